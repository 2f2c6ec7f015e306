// A file that has been read and checked, and from which models are built when they are asked for.
#pragma once

#include <fusefit/hs3/detail/data_reader.hpp>
#include <fusefit/hs3/detail/links.hpp>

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

  source(std::string_view text, const std::string& name, hs3_read_options how)
      : options(std::move(how)), file(text, name) {
    link_entries(file, known);
    file.forget_events();
    const std::vector<node> likelihoods = file.top().named_items("likelihoods");
    for (const node& each : likelihoods) check_likelihood(each);
    for (const node& each : file.top().named_items("analyses"))
      item_named(likelihoods, each["likelihood"].text(), "likelihood", each);
  }

  [[nodiscard]] dataset events_of(const sample& found) const {
    if (found.events) return *found.events;
    if (found.bins || found.lone_value)
      found.at.fail("these data are ", found.bins ? "binned" : "one number", ", and not events");
    return found.at.blaming([&] { return joined_events(found, known); });
  }

private:
  void check_likelihood(const node& at) const {
    at.allow({"distributions data aux_distributions fusefit_methods fusefit_parameters fusefit_penalties "
              "fusefit_notes"});
    for (const std::string_view key : {"distributions", "aux_distributions"})
      for (const node& name : at.has(key) ? at[key].items() : std::vector<node>{}) (void)file.distribution(name);
    for (const node& name : at.has("data") ? at["data"].items() : std::vector<node>{})
      if (!name.raw().is_number()) (void)data.named(name.text(), name);
  }
};

} // namespace fusefit::detail::hs3
