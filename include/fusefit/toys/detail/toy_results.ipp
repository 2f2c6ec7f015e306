#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE std::string toy_results::to_csv() const {
  using namespace detail;
  std::string text = "toy,events,status,nll";
  for (const parameter& p : parameters_)
    text += concat(',', csv_text(p.name()), ',', csv_text(p.name() + "_error"));
  for (const toy_record& toy : toys_) {
    text += concat('\n', toy.number, ',', toy.events, ',', to_string(toy.status), ',', toy.nll);
    for (std::size_t i = 0; i < toy.values.size(); ++i) text += concat(',', toy.values[i], ',', toy.errors[i]);
  }
  return text + '\n';
}

FUSEFIT_INLINE void toy_results::save_csv(const std::filesystem::path& file) const {
  detail::write_file(file, to_csv());
}

FUSEFIT_INLINE std::string toy_results::summary() const {
  using namespace detail;
  std::string text = concat(size(), " toys, ", failed(), " failed\n");
  std::size_t width = 9;
  for (const parameter& p : parameters_) width = std::max(width, p.name().size());
  const auto row = [&](const std::string& name, const std::vector<std::string>& cells) {
    text += concat("  ", pad_right(name, width),
                   join(cells, "", [](const std::string& cell) { return pad_left(cell, 21); }), '\n');
  };
  const auto pair = [](double value, double error) {
    return concat(decimals(value, 3), " +/- ", decimals(error, 3));
  };
  row("parameter", {"bias", "pull mean", "pull width", "coverage"});
  for (const parameter& p : parameters_) {
    if (!truths_[place(p)])
      row(p.name(), {"no true value"});
    else
      row(p.name(), {concat(significant(bias(p).mean, 2), " +/- ", significant(bias(p).mean_error, 2)),
                     pair(pull(p).mean, pull(p).mean_error), pair(pull(p).width, pull(p).width_error),
                     decimals(coverage(p), 3)});
  }
  return text;
}

} // namespace fusefit
