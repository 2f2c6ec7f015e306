#pragma once

#include <fusefit/fit/detail/terrain.hpp>
#include <fusefit/fit/options.hpp>

#include <Eigen/Core>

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
  std::vector<double> nll_scales{};  ///< for each of `free`: what makes the NLL rise by 0.5 over its error
  std::vector<parameter> on_steps{}; ///< those that move a step
  std::vector<std::string> notes{};
  terrain around{};
};

struct result_access;

} // namespace detail

class fit_result {
public:
  explicit fit_result(detail::fit_record record) : record_(std::move(record)) {}

  /// The fit converged, its Hessian is positive definite, the density is nowhere negative, and nothing casts doubt.
  [[nodiscard]] bool valid() const { return status() == fit_status::converged; }
  [[nodiscard]] fit_status status() const { return record_.status; }
  /// Why it is not valid; empty if it is.
  [[nodiscard]] const std::string& message() const { return record_.message; }
  /// What a reader should know of a fit, valid or not, such as a term without events.
  [[nodiscard]] const std::vector<std::string>& notes() const { return record_.notes; }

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
  [[nodiscard]] bool weighted() const { return record_.weighted; }
  /// `hessian` or `sandwich`.
  [[nodiscard]] error_method errors_from() const { return record_.errors; }

  /// The free parameters, in the order of values() and the matrices.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return record_.free; }
  /// The fixed parameters too.
  [[nodiscard]] const std::vector<estimate>& estimates() const { return record_.estimates; }

  [[nodiscard]] const estimate& operator[](const parameter& p) const {
    return estimates()[detail::place_of(record_.all, p)];
  }

  [[nodiscard]] const estimate& operator[](std::string_view name) const;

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

  [[nodiscard]] Eigen::MatrixXd correlation() const;

  [[nodiscard]] double correlation(const parameter& a, const parameter& b) const {
    return correlation()(row_of(a), row_of(b));
  }

  /// A function of the parameters, with its error propagated linearly.
  [[nodiscard]] measurement propagate(const expression& quantity) const;

  /// The status, a line for each parameter, then the notes.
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

} // namespace detail

} // namespace fusefit
