#pragma once

#include <fusefit/fit/options.hpp>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// What is kept of one toy's fit.
struct toy_record {
  std::size_t number = 0;                    ///< from 0; run_toy repeats the toy of a number
  std::size_t events = 0;                    ///< how many were generated
  fit_status status = fit_status::converged; ///< how its fit ended
  double nll = 0;                            ///< where its fit ended
  std::vector<double> values{};              ///< of the study's parameters()
  std::vector<double> errors{};              ///< for each of `values`

  /// Whether its fit was valid, so that it counts in the statistics.
  [[nodiscard]] bool valid() const { return status == fit_status::converged; }
};

/// The mean and standard deviation of a quantity over the valid toys, and the statistical error of each.
struct spread {
  double mean = 0;        ///< NaN without a valid toy
  double width = 0;       ///< the standard deviation; NaN with fewer than two valid toys
  double mean_error = 0;  ///< width / √n, for n valid toys
  double width_error = 0; ///< width / √(2 (n - 1)), as for a Gaussian
};

namespace detail {

struct study_record {
  std::vector<parameter> fitted;
  std::vector<std::optional<double>> truths; ///< for each of those
  std::vector<toy_record> toys;
};

} // namespace detail

/// The fits of a toy study, and their statistics. Parameters are matched by name; one that was not fitted, or that
/// has no true value, is a usage_error.
class toy_results {
public:
  /// @private
  explicit toy_results(detail::study_record record)
      : parameters_(std::move(record.fitted)), truths_(std::move(record.truths)), toys_(std::move(record.toys)) {}

  /// The free parameters of the fit.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return parameters_; }
  /// Every toy, failed ones too, by number.
  [[nodiscard]] const std::vector<toy_record>& toys() const { return toys_; }
  /// The number of toys, failed ones too.
  [[nodiscard]] std::size_t size() const { return toys_.size(); }

  /// The toys whose fit is not valid. The statistics leave them out.
  [[nodiscard]] std::size_t failed() const;

  /// The value that the generating model has for the parameter of this name.
  [[nodiscard]] double truth(const parameter& p) const;

  /// (fitted - true) / error of each valid toy.
  [[nodiscard]] std::vector<double> pulls(const parameter& p) const;

  /// The mean and width of pulls(). They are 0 and 1 if the fit has no bias and its errors are right.
  [[nodiscard]] spread pull(const parameter& p) const;

  /// The mean and width of fitted - true.
  [[nodiscard]] spread bias(const parameter& p) const;

  /// The share of valid toys whose true value is within this many errors; 0.683 for one, if all is well.
  [[nodiscard]] double coverage(const parameter& p, double errors = 1) const;

  /// A row for each toy: its number, events, status and NLL, then each parameter's value and error.
  [[nodiscard]] std::string to_csv() const;

  /// Writes to_csv(), in place of any file of that name.
  void save_csv(const std::filesystem::path& file) const;

  /// The number of failed toys, then a line for each parameter with its bias, pull and coverage.
  [[nodiscard]] std::string summary() const;

  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const toy_results& study) { return out << study.summary(); }

private:
  [[nodiscard]] std::size_t place(const parameter& p) const;

  std::vector<parameter> parameters_;
  std::vector<std::optional<double>> truths_;
  std::vector<toy_record> toys_;
};

} // namespace fusefit
