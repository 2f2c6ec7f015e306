#pragma once

#include <fusefit/error.hpp>
#include <fusefit/math/gauss_legendre.hpp>
#include <fusefit/math/interval.hpp>
#include <fusefit/support/lists.hpp>
#include <fusefit/support/text.hpp>
#include <fusefit/symbolic/op.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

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

inline void check_table_values(std::span<const double> values, std::size_t expected, const std::string& what) {
  if (values.size() != expected)
    throw data_error(concat(what, " needs ", expected, " values, but has ", values.size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!(values[i] >= 0 && std::isfinite(values[i])))
      throw data_error(concat(what, ": value ", i, " is ", values[i], ", which is negative or not finite"));
}

inline void check_band(interval band) {
  if (!(band.lo > 0 && band.lo < band.hi && std::isfinite(band.hi)))
    throw model_error(
        concat("the energy band [", band.lo, ", ", band.hi, "] is not a finite, rising range above 0"));
}

/// A fixed rule for ∫ dE over a band: six points on panels of at most 0.5 in ln E, which break at the knots.
inline std::vector<quadrature_point> energy_rule(interval band, std::vector<double> knots = {}) {
  check_band(band);
  std::erase_if(knots, [&](double e) { return e <= band.lo || e >= band.hi; });
  append(knots, {band.lo, band.hi});
  std::ranges::sort(knots);
  std::vector<quadrature_point> rule;
  for (std::size_t k = 1; k < knots.size(); ++k) {
    const double length = std::log(knots[k] / knots[k - 1]);
    const auto panels = static_cast<int>(std::ceil(length / 0.5));
    for (int panel = 0; panel < panels; ++panel)
      for (const auto [t, weight] : gauss_legendre(6, length * panel / panels, length * (panel + 1) / panels))
        rule.push_back({knots[k - 1] * std::exp(t), weight * knots[k - 1] * std::exp(t)});
  }
  return rule;
}

} // namespace detail

namespace sky {

/// Effective area times time, interpolated linearly in ln E. Asking for an energy outside the table is an error.
class exposure {
public:
  exposure(std::span<const double> energies, std::span<const double> values)
      : energies_(energies, true, "the exposure's energies"), values_(values.begin(), values.end()) {
    detail::check_table_values(values, energies.size(), "the exposure");
  }

  /// The same at all energies.
  explicit exposure(double value) : exposure(std::vector{1e-150, 1e150}, std::vector{value, value}) {}

  [[nodiscard]] double operator()(double energy) const {
    const auto [i, along] = energies_.locate(energy);
    return std::lerp(values_[i], values_[i + 1], along);
  }

  [[nodiscard]] const std::vector<double>& energies() const { return energies_.knots(); }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

private:
  detail::grid energies_;
  std::vector<double> values_;
};

} // namespace sky
} // namespace fusefit
