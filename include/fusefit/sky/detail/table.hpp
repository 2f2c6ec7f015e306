// What the instrument's tables share.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/math/detail/op.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The rising knots of a table that is interpolated linearly, in the value or in its logarithm.
class grid {
public:
  grid(std::span<const double> knots, bool logarithmic, std::string what)
      : knots_(knots.begin(), knots.end()), what_(std::move(what)), logarithmic_(logarithmic) {
    if (knots_.size() < 2) throw data_error(what_ + " needs at least two values");
    for (std::size_t i = 0; i < knots_.size(); ++i)
      if (!std::isfinite(mapped_.emplace_back(map(knots_[i]))) || (i > 0 && knots_[i] <= knots_[i - 1]))
        throw data_error(concat(what_, " must be finite, rising", logarithmic ? " and above 0" : "", ", but value ",
                                i, " is ", knots_[i]));
  }

  [[nodiscard]] const std::vector<double>& knots() const { return knots_; }

  /// The interval that holds x, and how far along it x is.
  [[nodiscard]] std::pair<std::size_t, double> locate(double x) const {
    const double slack = 1e-6 * std::abs(x); // tables are often stored in single precision
    if (!(x + slack >= knots_.front() && x - slack <= knots_.back()))
      throw data_error(concat(what_, " span [", knots_.front(), ", ", knots_.back(), "], which does not hold ", x));
    const std::size_t i = find_bin(knots_, x);
    return {i, std::clamp((map(x) - mapped_[i]) / (mapped_[i + 1] - mapped_[i]), 0.0, 1.0)};
  }

private:
  [[nodiscard]] double map(double x) const { return logarithmic_ ? std::log(x) : x; }

  std::vector<double> knots_;
  std::vector<double> mapped_;
  std::string what_;
  bool logarithmic_;
};

/// Each value once, in rising order.
inline std::vector<double> distinct(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

/// A share `along` the way from a to b on a power law; on a straight line if either is not above 0.
inline double geometric_mix(double a, double b, double along) {
  if (along == 0 || along == 1) return along == 0 ? a : b;
  return a > 0 && b > 0 ? a * std::pow(b / a, along) : std::lerp(a, b, along);
}

inline void check_table_values(std::span<const double> values, std::size_t expected, const std::string& what) {
  if (values.size() != expected)
    throw data_error(concat(what, " needs ", expected, " values, but has ", values.size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!(values[i] >= 0 && std::isfinite(values[i])))
      throw data_error(concat(what, ": value ", i, " is ", values[i], ", which is negative or not finite"));
}

} // namespace fusefit::detail
