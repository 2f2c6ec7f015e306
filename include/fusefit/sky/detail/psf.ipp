#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/detail/table.hpp>
#include <fusefit/sky/psf.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE psf psf::table(std::span<const double> energies, std::span<const double> angles,
                              std::span<const double> values) {
  detail::check_table_values(energies, values.size(), "the PSF's column of energies");
  detail::check_table_values(angles, values.size(), "the PSF's column of angles");
  detail::check_table_values(values, values.size(), "the PSF");
  const detail::grid rows{detail::distinct(energies), true, "the PSF's energies"};
  const detail::grid columns{detail::distinct(angles), false, "the PSF's angles"};
  const std::size_t width = columns.knots().size();
  if (columns.knots().front() != 0 || columns.knots().back() > 180)
    throw data_error("the PSF's angles must start at 0 and end by 180 degrees");
  std::vector<double> cells(values.size(), -1);
  const bool complete = values.size() == rows.knots().size() * width;
  for (std::size_t i = 0; i < values.size() && complete; ++i)
    cells[detail::index_of(rows.knots(), energies[i]) * width + detail::index_of(columns.knots(), angles[i])] =
        values[i];
  if (!complete || detail::contains(cells, -1.0))
    throw data_error(detail::concat("the PSF needs one row for each of its ", rows.knots().size(), " energies and ",
                                    width, " angles"));
  return {rows.knots(), columns.knots(), [=](double energy, double angle) {
            const auto [row, down] = rows.locate(energy);
            const auto [column, across] = columns.locate(angle);
            const auto along = [&, c = column, t = across](std::size_t r) {
              return std::lerp(cells[r * width + c], cells[r * width + c + 1], t);
            };
            return std::lerp(along(row), along(row + 1), down);
          }};
}

FUSEFIT_INLINE psf psf::king(const king_options& k) {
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

FUSEFIT_INLINE double psf::containment(double energy, position source, const region& circle) const {
  const double offset = separation(source, circle.centre);
  std::vector<double> knots = angles_;
  for (const double edge : detail::crossing_rings(offset, circle.radius))
    if (edge < reach()) knots.insert(std::ranges::lower_bound(knots, edge), edge);
  // In a cosine variable, because the share of a ring starts and ends as a square root.
  static const auto rule = [] {
    auto points = detail::gauss_legendre(12, 0, detail::pi);
    for (auto& point : points) point = {(1 - std::cos(point.x)) / 2, point.weight * std::sin(point.x) / 2};
    return points;
  }();
  const double apart = detail::chord_of(offset);
  const double radius = detail::chord_of(circle.radius);
  double sum = 0;
  for (std::size_t k = 1; k < knots.size() && knots[k - 1] < offset + circle.radius; ++k)
    for (const auto [along, weight] : rule) {
      const double angle = knots[k - 1] + along * (knots[k] - knots[k - 1]);
      const double chord = detail::chord_of(angle);
      const double ring =
          2 * detail::pi * detail::sine_of(chord) * (knots[k] - knots[k - 1]) * detail::degree * weight;
      const double inside = detail::share_inside(chord, apart, radius);
      if (inside > 0) sum += ring * inside * density_(energy, angle);
    }
  return sum;
}

} // namespace fusefit::sky
