// A file that has been read and checked, and from which models are built when they are asked for.
#pragma once

#include <fusefit/hs3/detail/data_reader.hpp>
#include <fusefit/hs3/detail/links.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

struct source {
  hs3_read_options options;
  document file;
  variables known{file, options};
  samples data{file, known};
  std::vector<std::string> unused; ///< the functions and parameters that nothing refers to

  source(std::string_view text, const std::string& name, hs3_read_options how)
      : options(std::move(how)), file(text, name) {
    linker links{file, known};
    for (entry& each : file.entries()) each.needs = links.needs_of(each);
    unused = links.unused();
    check_nesting(file);
    check_scales();
    file.forget_events();
    for (const node& each : file.top().items("likelihoods")) check_likelihood(each);
    for (const node& each : file.top().items("analyses")) check_analysis(each);
  }

  [[nodiscard]] dataset events_of(const sample& found) const {
    if (found.events) return *found.events;
    if (found.bins || found.lone_value)
      found.at.fail("these data are ", found.bins ? "binned" : "one number", ", and not events");
    return found.at.blaming([&] { return joined_events(found, known); });
  }

private:
  void check_scales() const {
    for (const hs3_scale& each : options.scales) {
      const entry& scaled = file.distribution(each.resolution, file.top());
      if (!scaled.is("gauss_model_function")) scaled.at.fail("only a 'gauss_model_function' takes scale factors");
      if (std::ranges::count(options.scales, each.resolution, &hs3_scale::resolution) > 1)
        throw usage_error(concat("the scale factors of ", excerpt(each.resolution), " are given twice"));
    }
  }

  void check_analysis(const node& at) const {
    (void)file.listed("likelihoods", at["likelihood"].text(), at);
    for (const std::string_view key : {"parameters_of_interest", "parameter_of_interest"})
      for (const node& name : at.items(key))
        if (known.find(name.text()) == nullptr) name.fail("nothing is named ", excerpt(name.text()));
  }

  void check_likelihood(const node& at) const {
    at.allow({"distributions data aux_distributions fusefit_methods fusefit_parameters fusefit_penalties "
              "fusefit_notes"});
    for (const std::string_view key : {"distributions", "aux_distributions"})
      for (const node& name : at.items(key)) (void)file.distribution(name);
    for (const node& name : at.items("data"))
      if (!name.raw().is_number()) (void)data.named(name.text(), name);
  }
};

} // namespace fusefit::detail::hs3
