#pragma once

#include <fusefit/fit/options.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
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
  std::size_t number = 0;
  std::size_t events = 0;
  fit_status status = fit_status::converged;
  double nll = 0;
  std::vector<double> values{}; ///< of the study's parameters()
  std::vector<double> errors{};

  [[nodiscard]] bool valid() const { return status == fit_status::converged; }
};

/// The mean and standard deviation of a quantity over the valid toys, and the statistical error of each.
struct spread {
  double mean = 0;
  double width = 0;
  double mean_error = 0;
  double width_error = 0;
};

namespace detail {

struct study_record {
  std::vector<parameter> fitted;
  std::vector<std::optional<double>> truths; ///< for each of those
  std::vector<toy_record> toys;
};

} // namespace detail

class toy_results {
public:
  explicit toy_results(detail::study_record record)
      : parameters_(std::move(record.fitted)), truths_(std::move(record.truths)), toys_(std::move(record.toys)) {}

  /// The free parameters of the fit.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return parameters_; }
  /// Every toy, failed ones too, by number.
  [[nodiscard]] const std::vector<toy_record>& toys() const { return toys_; }
  [[nodiscard]] std::size_t size() const { return toys_.size(); }

  /// The toys whose fit is not valid. The statistics leave them out.
  [[nodiscard]] std::size_t failed() const {
    return size() - static_cast<std::size_t>(std::ranges::count_if(toys_, &toy_record::valid));
  }

  /// The value that the generating model has for the parameter of this name.
  [[nodiscard]] double truth(const parameter& p) const {
    if (const std::optional<double> known = truths_[place(p)]) return *known;
    throw usage_error(
        detail::concat("the generating model has no parameter named '", p.name(), "', so it has no true value"));
  }

  /// (fitted - true) / error of each valid toy.
  [[nodiscard]] std::vector<double> pulls(const parameter& p) const {
    return each_valid(p, [truth = truth(p)](double value, double error) { return (value - truth) / error; });
  }

  [[nodiscard]] spread pull(const parameter& p) const { return spread_of(pulls(p)); }

  /// Of fitted - true.
  [[nodiscard]] spread bias(const parameter& p) const {
    return spread_of(each_valid(p, [truth = truth(p)](double value, double) { return value - truth; }));
  }

  /// The share of valid toys whose true value is within this many errors; 0.683 for one, if all is well.
  [[nodiscard]] double coverage(const parameter& p, double errors = 1) const {
    std::vector<double> covered = pulls(p);
    for (double& pull : covered) pull = std::abs(pull) <= errors ? 1 : 0;
    return spread_of(covered).mean;
  }

  /// A row for each toy: its number, events, status and NLL, then each parameter's value and error.
  [[nodiscard]] std::string to_csv() const;

  void save_csv(const std::filesystem::path& file) const;

  [[nodiscard]] std::string summary() const;

  friend std::ostream& operator<<(std::ostream& out, const toy_results& study) { return out << study.summary(); }

private:
  [[nodiscard]] std::size_t place(const parameter& p) const {
    const auto found = std::ranges::find(parameters_, p.name(), &parameter::name);
    if (found == parameters_.end())
      throw usage_error(detail::concat("parameter '", p.name(), "' was not fitted in this study"));
    return static_cast<std::size_t>(found - parameters_.begin());
  }

  template <std::invocable<double, double> Quantity>
  [[nodiscard]] std::vector<double> each_valid(const parameter& p, Quantity quantity) const {
    const std::size_t i = place(p);
    std::vector<double> values;
    for (const toy_record& toy : toys_)
      if (toy.valid()) values.push_back(quantity(toy.values[i], toy.errors[i]));
    return values;
  }

  /// NaN where there are too few values.
  static spread spread_of(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    double sum = 0;
    for (const double value : values) sum += value;
    double squares = 0;
    for (const double value : values) squares += (value - sum / count) * (value - sum / count);
    const double width = values.size() > 1 ? std::sqrt(squares / (count - 1)) : detail::not_a_number;
    return {sum / count, width, width / std::sqrt(count), width / std::sqrt(2 * (count - 1))};
  }

  std::vector<parameter> parameters_;
  std::vector<std::optional<double>> truths_;
  std::vector<toy_record> toys_;
};

} // namespace fusefit
