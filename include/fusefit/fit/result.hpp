#pragma once

#include <fusefit/fit/options.hpp>
#include <fusefit/model/model_graph.hpp>
#include <fusefit/numeric/scalar_program.hpp>
#include <fusefit/support/escape.hpp>
#include <fusefit/symbolic/derivative.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {

/// A fitted parameter.
struct estimate {
  std::string name{};
  double value = 0;
  double error = 0; ///< 0 if fixed, infinite if unconstrained, NaN if the fit ended without a Hessian
  bool fixed = false;
  bool at_limit = false;
  bool unconstrained = false;
};

struct measurement {
  double value = 0;
  double error = 0;
};

namespace detail {

struct fit_record {
  fit_status status = fit_status::converged;
  std::string message{};
  double nll = 0;
  double distance = 0;
  std::size_t passes = 0;
  std::size_t batches = 0;
  std::size_t events = 0;
  std::size_t dropped = 0;
  bool weighted = false;
  error_method errors = error_method::hessian;
  std::vector<parameter> all{};
  std::vector<estimate> estimates{}; ///< for each of `all`
  std::vector<parameter> free{};
  Eigen::MatrixXd covariance{};
  Eigen::MatrixXd inverse_hessian{};
};

struct result_access;

} // namespace detail

class fit_result {
public:
  explicit fit_result(detail::fit_record record) : record_(std::move(record)) {}

  /// The fit converged, its Hessian is positive definite, and the density is nowhere negative.
  [[nodiscard]] bool valid() const { return status() == fit_status::converged; }
  [[nodiscard]] fit_status status() const { return record_.status; }
  /// Why it is not valid; empty if it is.
  [[nodiscard]] const std::string& message() const { return record_.message; }

  [[nodiscard]] double nll() const { return record_.nll; }
  /// The estimated NLL still to be gained.
  [[nodiscard]] double distance_to_minimum() const { return record_.distance; }
  /// Passes over the events, of any kind.
  [[nodiscard]] std::size_t passes() const { return record_.passes; }
  /// Whether the minimiser stayed on the device.
  [[nodiscard]] bool on_device() const { return record_.batches != 0; }
  /// How often the host waited for the backend: once a pass, or on the device once a batch.
  [[nodiscard]] std::size_t round_trips() const { return on_device() ? record_.batches : passes(); }
  [[nodiscard]] std::size_t events() const { return record_.events; }
  [[nodiscard]] std::size_t dropped() const { return record_.dropped; }
  [[nodiscard]] error_method errors() const { return record_.errors; }

  /// The free parameters, in the order of values() and the matrices.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return record_.free; }
  /// The fixed parameters too.
  [[nodiscard]] const std::vector<estimate>& estimates() const { return record_.estimates; }

  [[nodiscard]] const estimate& operator[](const parameter& p) const {
    return estimates()[detail::place_of(record_.all, p)];
  }

  [[nodiscard]] const estimate& operator[](std::string_view name) const {
    const auto found = std::ranges::find(estimates(), name, &estimate::name);
    if (found == estimates().end())
      throw usage_error(
          detail::concat("no parameter is named '", name, "'; there are ", detail::quoted_names(record_.all)));
    return *found;
  }

  /// The minimum, as a point for the likelihood.
  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> x;
    for (const estimate& e : estimates())
      if (!e.fixed) x.push_back(e.value);
    return x;
  }

  /// Every parameter's value, to restart, generate or evaluate at.
  [[nodiscard]] std::vector<setting> settings() const { return settings(record_.all); }

  /// The values of just these parameters, such as those of one model of a simultaneous fit.
  [[nodiscard]] std::vector<setting> settings(const std::vector<parameter>& wanted) const {
    std::vector<setting> list;
    list.reserve(wanted.size());
    for (const parameter& p : wanted) list.push_back({p, (*this)[p].value});
    return list;
  }

  [[nodiscard]] const Eigen::MatrixXd& covariance() const { return record_.covariance; }

  [[nodiscard]] Eigen::MatrixXd correlation() const {
    Eigen::MatrixXd matrix = covariance();
    for (Eigen::Index i = 0; i < matrix.rows(); ++i)
      for (Eigen::Index j = 0; j < matrix.cols(); ++j)
        matrix(i, j) = i == j ? 1 : matrix(i, j) / (std::sqrt(covariance()(i, i)) * std::sqrt(covariance()(j, j)));
    return matrix;
  }

  [[nodiscard]] double correlation(const parameter& a, const parameter& b) const {
    return correlation()(row_of(a), row_of(b));
  }

  /// A function of the parameters, with its error propagated linearly.
  [[nodiscard]] measurement propagate(const expression& quantity) const {
    if (const auto found = detail::observables_of({quantity}); !found.empty())
      throw usage_error(detail::concat("the quantity depends on observable ", detail::quoted_names(found),
                                       ", not on parameters alone"));
    detail::model_graph g{record_.all};
    std::vector<std::size_t> free;
    for (const parameter& p : parameters()) free.push_back(detail::place_of(record_.all, p));
    std::vector<detail::node_id> roots{g(quantity)};
    const detail::sparse_gradient slopes = detail::forward_derivatives{g.nodes(), free}(roots.front());
    for (const auto& slope : slopes) roots.push_back(slope.second);
    detail::scalar_program program{g.nodes(), roots};
    const auto found = program.run(detail::values_of(record_.all, settings()));
    double variance = 0;
    for (std::size_t i = 0; i < slopes.size(); ++i)
      for (std::size_t j = 0; j < slopes.size(); ++j)
        variance +=
            found[1 + i] * found[1 + j] *
            covariance()(static_cast<Eigen::Index>(slopes[i].first), static_cast<Eigen::Index>(slopes[j].first));
    return {found.front(), std::sqrt(detail::max(variance, 0.0))};
  }

  /// The status, then a line for each parameter.
  [[nodiscard]] std::string summary() const;
  /// Numbers that are not finite are written as null.
  [[nodiscard]] std::string to_json() const;

  friend std::ostream& operator<<(std::ostream& out, const fit_result& result) { return out << result.summary(); }

private:
  friend detail::result_access;

  [[nodiscard]] Eigen::Index row_of(const parameter& p) const {
    if ((*this)[p].fixed) throw usage_error(detail::concat("parameter '", p.name(), "' was fixed in this fit"));
    return static_cast<Eigen::Index>(detail::index_of(parameters(), p));
  }

  detail::fit_record record_;
};

namespace detail {

struct result_access {
  static const fit_record& record(const fit_result& result) { return result.record_; }
  static Eigen::Index row_of(const fit_result& result, const parameter& p) { return result.row_of(p); }
};

inline void demand_valid(const fit_result& result, const char* what) {
  if (!result.valid()) throw usage_error(concat(what, " needs a valid fit, but: ", result.message()));
}

/// The value to the place of its error's fourth digit.
inline std::string value_text(const estimate& e) {
  const double digits = std::floor(std::log10(std::abs(e.value))) - std::floor(std::log10(e.error)) + 4;
  return significant(e.value, std::isfinite(digits) ? static_cast<int>(std::clamp(digits, 4.0, 15.0)) : 8);
}

} // namespace detail

inline std::string fit_result::summary() const {
  using namespace detail;
  std::string text =
      concat(valid() ? "valid fit: " : "INVALID fit: ", to_string(status()), valid() ? "" : ": ", message(), '\n');
  text += concat("NLL ", decimals(nll(), 4), ", distance to minimum ", significant(distance_to_minimum(), 2), ", ",
                 passes(), " passes, minimised on the ", on_device() ? "device" : "host", '\n');
  text += concat(events(), record_.weighted ? " weighted" : "", " events, ", dropped(),
                 " dropped outside the range; errors: ",
                 errors() == error_method::sandwich ? "sandwich estimate" : "inverse Hessian", '\n');
  std::size_t width = 0;
  for (const estimate& e : estimates()) width = std::max(width, e.name.size());
  for (const estimate& e : estimates()) {
    const std::string error = e.fixed || e.unconstrained ? "" : concat("+/- ", significant(e.error, 4));
    const std::string line =
        concat(pad_right(e.name, width), pad_left(value_text(e), 15), "  ", pad_right(error, 15),
               e.fixed ? " fixed" : "", e.at_limit ? " at limit" : "", e.unconstrained ? " unconstrained" : "");
    text += concat("  ", trim(line), '\n');
  }
  return text;
}

inline std::string fit_result::to_json() const {
  using namespace detail;
  const auto flag = [](bool on) { return on ? "true" : "false"; };
  const auto parameter_json = [&](const estimate& e) {
    return concat("\n    {\"name\": ", json_text(e.name), ", \"value\": ", json_number(e.value),
                  ", \"error\": ", json_number(e.error), ", \"fixed\": ", flag(e.fixed),
                  ", \"at_limit\": ", flag(e.at_limit), ", \"unconstrained\": ", flag(e.unconstrained), '}');
  };
  const auto size = static_cast<std::size_t>(covariance().rows());
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < size; ++i)
    rows.push_back(
        concat("\n    [", join(std::span{covariance().data() + i * size, size}, ", ", json_number), ']'));
  return concat("{\n  \"format\": \"fusefit-fit-result\",\n  \"version\": 1,\n  \"valid\": ", flag(valid()),
                ",\n  \"status\": ", json_text(to_string(status())), ",\n  \"message\": ", json_text(message()),
                ",\n  \"nll\": ", json_number(nll()),
                ",\n  \"distance_to_minimum\": ", json_number(distance_to_minimum()), ",\n  \"passes\": ", passes(),
                ",\n  \"on_device\": ", flag(on_device()), ",\n  \"events\": ", events(),
                ",\n  \"dropped\": ", dropped(),
                ",\n  \"errors\": ", json_text(errors() == error_method::sandwich ? "sandwich" : "hessian"),
                ",\n  \"parameters\": [", join(estimates(), ",", parameter_json), "\n  ],\n  \"covariance\": [",
                join(rows, ","), "\n  ]\n}\n");
}

} // namespace fusefit
