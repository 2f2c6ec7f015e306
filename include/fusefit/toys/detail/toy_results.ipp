#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace fusefit {
namespace detail {

/// NaN where there are too few values.
inline spread spread_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) sum += value;
  double squares = 0;
  for (const double value : values) squares += (value - sum / count) * (value - sum / count);
  const double width = values.size() > 1 ? std::sqrt(squares / (count - 1)) : not_a_number;
  return {sum / count, width, width / std::sqrt(count), width / std::sqrt(2 * (count - 1))};
}

} // namespace detail

FUSEFIT_INLINE std::size_t toy_results::failed() const {
  std::size_t count = 0;
  for (const toy_record& toy : toys_) count += toy.valid() ? 0 : 1;
  return count;
}

FUSEFIT_INLINE double toy_results::truth(const parameter& p) const {
  if (const std::optional<double> known = truths_[place(p)]) return *known;
  throw usage_error(
      detail::concat("the generating model has no parameter named '", p.name(), "', so it has no true value"));
}

FUSEFIT_INLINE std::vector<double> toy_results::pulls(const parameter& p) const {
  const double true_value = truth(p);
  const std::size_t i = place(p);
  std::vector<double> list;
  for (const toy_record& toy : toys_)
    if (toy.valid()) list.push_back((toy.values[i] - true_value) / toy.errors[i]);
  return list;
}

FUSEFIT_INLINE spread toy_results::pull(const parameter& p) const { return detail::spread_of(pulls(p)); }

FUSEFIT_INLINE spread toy_results::bias(const parameter& p) const {
  const double true_value = truth(p);
  const std::size_t i = place(p);
  std::vector<double> residuals;
  for (const toy_record& toy : toys_)
    if (toy.valid()) residuals.push_back(toy.values[i] - true_value);
  return detail::spread_of(residuals);
}

FUSEFIT_INLINE double toy_results::coverage(const parameter& p, double errors) const {
  std::vector<double> covered = pulls(p);
  for (double& pull : covered) pull = std::abs(pull) <= errors ? 1 : 0;
  return detail::spread_of(covered).mean;
}

FUSEFIT_INLINE std::size_t toy_results::place(const parameter& p) const {
  const auto found = std::ranges::find(parameters_, p.name(), &parameter::name);
  if (found == parameters_.end())
    throw usage_error(detail::concat("parameter '", p.name(), "' was not fitted in this study"));
  return static_cast<std::size_t>(found - parameters_.begin());
}

FUSEFIT_INLINE std::string toy_results::to_csv() const {
  using namespace detail;
  std::string text = "toy,events,status,nll";
  for (const parameter& p : parameters_)
    text += concat(',', csv_text(p.name()), ',', csv_text(p.name() + "_error"));
  for (const toy_record& toy : toys_) {
    text += concat('\n', toy.number, ',', toy.events, ',', to_string(toy.status), ',', toy.nll);
    for (std::size_t i = 0; i < toy.values.size(); ++i)
      text += concat(',', parameters_[i].blinded() ? "blinded" : to_text(toy.values[i]), ',', toy.errors[i]);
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
