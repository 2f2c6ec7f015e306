// Point-spread functions: the chance per steradian that a photon lands some angle away from its source.
#pragma once

#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/table.hpp>
#include <fusefit/sky/geometry.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::sky {

struct king_options {
  double sigma = 0.1; ///< the core's width in degrees, at the pivot energy
  double gamma = 2;   ///< the tail's index, above 1
  double reach = 5;   ///< degrees; it is 0 beyond, and normalised within
  double pivot = 1;   ///< the width goes as (E / pivot)^-slope, with `floor` added in quadrature
  double slope = 0;
  double floor = 0;
};

class psf {
public:
  /// A table in long form, a row for each energy and angle, in any order. It is interpolated linearly in ln E and
  /// in angle, is 0 beyond its last angle, and is used as it is, without normalising.
  static psf table(std::span<const double> energies, std::span<const double> angles,
                   std::span<const double> values) {
    detail::check_table_values(energies, values.size(), "the PSF's column of energies");
    detail::check_table_values(angles, values.size(), "the PSF's column of angles");
    detail::check_table_values(values, values.size(), "the PSF");
    const detail::grid rows{distinct(energies), true, "the PSF's energies"};
    const detail::grid columns{distinct(angles), false, "the PSF's angles"};
    const std::size_t width = columns.knots().size();
    if (columns.knots().front() != 0 || columns.knots().back() > 180)
      throw data_error("the PSF's angles must start at 0 and end by 180 degrees");
    std::vector<double> cells(values.size(), -1);
    const bool complete = values.size() == rows.knots().size() * width;
    for (std::size_t i = 0; i < values.size() && complete; ++i)
      cells[detail::index_of(rows.knots(), energies[i]) * width + detail::index_of(columns.knots(), angles[i])] =
          values[i];
    if (!complete || detail::contains(cells, -1.0))
      throw data_error(detail::concat("the PSF needs one row for each of its ", rows.knots().size(),
                                      " energies and ", width, " angles"));
    return {rows.knots(), columns.knots(), [=](double energy, double angle) {
              const auto [row, down] = rows.locate(energy);
              const auto [column, across] = columns.locate(angle);
              const auto along = [&, c = column, t = across](std::size_t r) {
                return std::lerp(cells[r * width + c], cells[r * width + c + 1], t);
              };
              return std::lerp(along(row), along(row + 1), down);
            }};
  }

  /// King's function (1 + x² / (2 gamma sigma²))^-gamma, where x is the chord 2 sin(angle / 2).
  static psf king(const king_options& k) {
    if (!(k.sigma > 0 && k.gamma > 1 && k.reach > 0 && k.reach <= 180 && k.pivot > 0 &&
          std::isfinite(k.sigma + k.gamma + k.slope + k.floor)))
      throw model_error(
          "a King PSF needs sigma and pivot above 0, gamma above 1, and a reach above 0 and up to 180 degrees");
    std::vector<double> angles{0};
    for (int i = 40; i >= 0; --i) angles.push_back(k.reach * std::pow(2, -0.5 * i));
    return {{}, angles, [k](double energy, double angle) {
              const double sigma =
                  std::hypot(k.sigma * std::pow(energy / k.pivot, -k.slope), k.floor) * detail::degree;
              const double area = 2 * k.gamma * sigma * sigma;
              const auto base = [&](double at) { return 1 + std::pow(detail::chord_of(at), 2) / area; };
              return (k.gamma - 1) / (detail::pi * area) * std::pow(base(angle), -k.gamma) /
                     (1 - std::pow(base(k.reach), 1 - k.gamma));
            }};
  }

  /// Per steradian, at an angle in degrees.
  [[nodiscard]] double operator()(double energy, double angle) const {
    return angle <= reach() ? density_(energy, angle) : 0;
  }
  [[nodiscard]] double reach() const { return angles_.back(); }

  /// It is smooth between these energies, and monotonic between these angles.
  [[nodiscard]] const std::vector<double>& energies() const { return energies_; }
  [[nodiscard]] const std::vector<double>& angles() const { return angles_; }

  /// The share of a source's photons that land inside a region.
  [[nodiscard]] double containment(double energy, position source, const region& circle) const {
    const double offset = separation(source, circle.centre);
    std::vector<double> knots = angles_;
    for (const double edge :
         {std::abs(circle.radius - offset), std::min(circle.radius + offset, 360 - circle.radius - offset)})
      if (edge < reach()) knots.insert(std::ranges::lower_bound(knots, edge), edge);
    // In a cosine variable, because the share of a ring starts and ends as a square root.
    static const auto rule = detail::gauss_legendre(12, 0, detail::pi);
    double sum = 0;
    for (std::size_t k = 1; k < knots.size(); ++k)
      for (const auto [t, weight] : rule) {
        const double angle = std::lerp(knots[k - 1], knots[k], (1 - std::cos(t)) / 2);
        const double ring = detail::pi * std::sin(angle * detail::degree) * (knots[k] - knots[k - 1]) *
                            detail::degree * std::sin(t) * weight;
        sum += ring * detail::share_inside(angle, offset, circle.radius) * density_(energy, angle);
      }
    return sum;
  }

private:
  psf(std::vector<double> energies, std::vector<double> angles, std::function<double(double, double)> density)
      : energies_(std::move(energies)), angles_(std::move(angles)), density_(std::move(density)) {}

  static std::vector<double> distinct(std::span<const double> values) {
    std::vector<double> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    return sorted;
  }

  std::vector<double> energies_;
  std::vector<double> angles_;
  std::function<double(double, double)> density_;
};

} // namespace fusefit::sky
