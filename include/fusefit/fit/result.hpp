#pragma once

#include <fusefit/fit/detail/record.hpp>
#include <fusefit/fit/estimate.hpp>
#include <fusefit/fit/options.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {

/// What a fit found. It is an immutable value, and stays usable when the likelihood is gone. Check valid() before
/// you trust its numbers.
class fit_result {
public:
  /// @private
  explicit fit_result(detail::fit_record record) : record_(std::move(record)) {}

  /// The fit converged, its Hessian is positive definite, the density is nowhere negative, and nothing casts doubt.
  [[nodiscard]] bool valid() const { return status() == fit_status::converged; }
  /// How the fit ended. If several things went wrong this is the first, and message() has them all.
  [[nodiscard]] fit_status status() const { return record_.status; }
  /// Why it is not valid; empty if it is.
  [[nodiscard]] const std::string& message() const { return record_.message; }
  /// What a reader should know of a fit, valid or not, such as a term without events.
  [[nodiscard]] const std::vector<std::string>& notes() const { return record_.notes; }

  /// The negative log-likelihood where the fit ended.
  [[nodiscard]] double nll() const { return record_.nll; }
  /// The estimated NLL still to be gained.
  [[nodiscard]] double distance_to_minimum() const { return record_.distance; }
  /// Passes over the events, of any kind.
  [[nodiscard]] std::size_t passes() const { return record_.passes; }
  /// Whether the minimiser stayed on the device.
  [[nodiscard]] bool on_device() const { return record_.batches != 0; }
  /// How often the host waited for the backend: once a pass, or on the device once a batch.
  [[nodiscard]] std::size_t round_trips() const { return on_device() ? record_.batches : passes(); }
  /// The events of all terms, whatever their weights.
  [[nodiscard]] std::size_t events() const { return record_.events; }
  /// The events that the datasets left out, because they lay outside a range.
  [[nodiscard]] std::size_t dropped() const { return record_.dropped; }
  /// Whether any dataset had weights.
  [[nodiscard]] bool weighted() const { return record_.weighted; }
  /// How the errors were found: `hessian` or `sandwich`, never `automatic`.
  [[nodiscard]] error_method errors_from() const { return record_.errors; }

  /// The free parameters, in the order of values() and the matrices.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return record_.free; }
  /// One for every parameter, the fixed ones too.
  [[nodiscard]] const std::vector<estimate>& estimates() const { return record_.estimates; }

  /// Throws a usage_error for a parameter that is not in the model, even if another there has its name.
  [[nodiscard]] const estimate& operator[](const parameter& p) const;

  /// The same by name.
  [[nodiscard]] const estimate& operator[](std::string_view name) const;

  /// The minimum, as a point for the likelihood.
  [[nodiscard]] std::vector<double> values() const;

  /// Every parameter's value, to restart, generate or evaluate at.
  [[nodiscard]] std::vector<setting> settings() const { return settings(record_.all); }

  /// The values of just these parameters, such as those of one model of a simultaneous fit.
  [[nodiscard]] std::vector<setting> settings(const std::vector<parameter>& wanted) const;

  /// Of the free parameters, in the order of parameters(). NaN if the fit ended without a Hessian.
  [[nodiscard]] const Eigen::MatrixXd& covariance() const { return record_.covariance; }

  /// The covariance scaled to a diagonal of 1.
  [[nodiscard]] Eigen::MatrixXd correlation() const;

  /// That of two free parameters; a usage_error if either was fixed.
  [[nodiscard]] double correlation(const parameter& a, const parameter& b) const;

  /// A function of the parameters, with its error propagated linearly. Throws a usage_error if it depends on an
  /// observable, or on a parameter that is not in the model.
  [[nodiscard]] measurement propagate(const expression& quantity) const;

  /// The status, a line for each parameter, then the notes.
  [[nodiscard]] std::string summary() const;
  /// The status, estimates and covariance as a JSON object, whose keys later releases keep. Numbers that are not
  /// finite are written as null.
  [[nodiscard]] std::string to_json() const;

  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const fit_result& result) { return out << result.summary(); }

  /// @private
  [[nodiscard]] const detail::fit_record& record() const { return record_; }

private:
  detail::fit_record record_;
};

} // namespace fusefit
