#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit {
namespace detail {

/// The value to the place of its error's fourth digit.
inline std::string value_text(const estimate& e) {
  const double digits = std::floor(std::log10(std::abs(e.value))) - std::floor(std::log10(e.error)) + 4;
  return significant(e.value, std::isfinite(digits) ? static_cast<int>(std::clamp(digits, 4.0, 15.0)) : 8);
}

} // namespace detail

FUSEFIT_INLINE const estimate& fit_result::operator[](const parameter& p) const {
  return estimates()[detail::place_of(record_.all, p)];
}

FUSEFIT_INLINE const estimate& fit_result::operator[](std::string_view name) const {
  for (const estimate& e : estimates())
    if (e.name == name) return e;
  throw usage_error(
      detail::concat("no parameter is named '", name, "'; there are ", detail::quoted_names(record_.all)));
}

FUSEFIT_INLINE std::vector<double> fit_result::values() const {
  std::vector<double> x;
  for (const estimate& e : estimates())
    if (!e.fixed) x.push_back(e.value);
  return x;
}

FUSEFIT_INLINE std::vector<setting> fit_result::settings(const std::vector<parameter>& wanted) const {
  std::vector<setting> list;
  list.reserve(wanted.size());
  for (const parameter& p : wanted) list.push_back({p, (*this)[p].value});
  return list;
}

FUSEFIT_INLINE Eigen::MatrixXd fit_result::correlation() const {
  Eigen::MatrixXd matrix = covariance();
  for (Eigen::Index i = 0; i < matrix.rows(); ++i)
    for (Eigen::Index j = 0; j < matrix.cols(); ++j)
      matrix(i, j) = i == j ? 1 : matrix(i, j) / (std::sqrt(covariance()(i, i)) * std::sqrt(covariance()(j, j)));
  return matrix;
}

FUSEFIT_INLINE double fit_result::correlation(const parameter& a, const parameter& b) const {
  return correlation()(detail::row_of(*this, a), detail::row_of(*this, b));
}

FUSEFIT_INLINE measurement fit_result::propagate(const expression& quantity) const {
  if (const auto found = detail::observables_of({quantity}); !found.empty())
    throw usage_error(detail::concat("the quantity depends on observable ", detail::quoted_names(found),
                                     ", not on parameters alone"));
  detail::planned_point at{detail::values_of(record_.all, settings())};
  for (const estimate& e : estimates()) at.held.push_back(e.fixed && quantity.root().has_survey);
  detail::model_graph g{record_.all, at};
  std::vector<std::size_t> free;
  for (const parameter& p : parameters()) free.push_back(detail::place_of(record_.all, p));
  std::vector<detail::node_id> roots{g(quantity)};
  const detail::sparse_gradient slopes = detail::forward_derivatives{g.nodes(), free}(roots.front());
  for (const auto& slope : slopes) roots.push_back(slope.second);
  detail::scalar_program program{g.nodes(), roots};
  const auto found = program.run(at.values);
  double variance = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i)
    for (std::size_t j = 0; j < slopes.size(); ++j)
      variance +=
          found[1 + i] * found[1 + j] *
          covariance()(static_cast<Eigen::Index>(slopes[i].first), static_cast<Eigen::Index>(slopes[j].first));
  return {found.front(), std::sqrt(detail::max(variance, 0.0))};
}

FUSEFIT_INLINE std::string fit_result::summary() const {
  using namespace detail;
  std::string text =
      concat(valid() ? "valid fit: " : "INVALID fit: ", to_string(status()), valid() ? "" : ": ", message(), '\n');
  text += concat("NLL ", decimals(nll(), 4), ", distance to minimum ", significant(distance_to_minimum(), 2), ", ",
                 passes(), " passes, minimised on the ", on_device() ? "device" : "host", '\n');
  text += concat(events(), record_.weighted ? " weighted" : "", " events, ", dropped(),
                 " dropped outside the range; errors: ",
                 errors_from() == error_method::sandwich ? "sandwich estimate" : "inverse Hessian", '\n');
  std::size_t width = 0;
  for (const estimate& e : estimates()) width = std::max(width, e.name.size());
  for (std::size_t p = 0; const estimate& e : estimates()) {
    const bool hidden = record_.all[p++].blinded();
    const std::string error = e.fixed || e.unconstrained ? "" : concat("+/- ", significant(e.error, 4));
    const std::string line = concat(
        pad_right(e.name, width), pad_left(hidden ? "blinded" : value_text(e), 15), "  ", pad_right(error, 15),
        e.fixed ? " fixed" : "", e.at_limit && !hidden ? " at limit" : "", e.unconstrained ? " unconstrained" : "");
    text += concat("  ", trim(line), '\n');
  }
  for (const std::string& note : notes()) text += concat("note: ", note, '\n');
  return text;
}

FUSEFIT_INLINE std::string fit_result::to_json() const {
  using namespace detail;
  const auto flag = [](bool on) { return on ? "true" : "false"; };
  const auto parameter_json = [&](std::size_t p) {
    const estimate& e = estimates()[p];
    const bool hidden = record_.all[p].blinded();
    return concat("\n    {\"name\": ", json_text(e.name), ", \"value\": ", hidden ? "null" : json_number(e.value),
                  ", \"error\": ", json_number(e.error), ", \"fixed\": ", flag(e.fixed),
                  ", \"at_limit\": ", flag(e.at_limit && !hidden), ", \"unconstrained\": ", flag(e.unconstrained),
                  hidden ? ", \"blinded\": true}" : "}");
  };
  const auto size = static_cast<std::size_t>(covariance().rows());
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < size; ++i)
    rows.push_back(
        concat("\n    [", join(std::span{covariance().data() + i * size, size}, ", ", json_number), ']'));
  return concat("{\n  \"format\": \"fusefit-fit-result\",\n  \"version\": 1,\n  \"valid\": ", flag(valid()),
                ",\n  \"status\": ", json_text(to_string(status())), ",\n  \"message\": ", json_text(message()),
                ",\n  \"notes\": [", join(notes(), ", ", json_text), "],\n  \"nll\": ", json_number(nll()),
                ",\n  \"distance_to_minimum\": ", json_number(distance_to_minimum()), ",\n  \"passes\": ", passes(),
                ",\n  \"on_device\": ", flag(on_device()), ",\n  \"events\": ", events(),
                ",\n  \"dropped\": ", dropped(),
                ",\n  \"errors\": ", json_text(errors_from() == error_method::sandwich ? "sandwich" : "hessian"),
                ",\n  \"parameters\": [", join(first_numbers(estimates().size()), ",", parameter_json),
                "\n  ],\n  \"covariance\": [", join(rows, ","), "\n  ]\n}\n");
}

} // namespace fusefit
