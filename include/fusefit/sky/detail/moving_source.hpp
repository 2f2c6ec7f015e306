// A source whose position or size is fitted. Its pattern and its share inside the region are formulas.
#pragma once

#include <fusefit/model/detail/tree.hpp>
#include <fusefit/sky/detail/disc_shares.hpp>
#include <fusefit/sky/detail/moving_exposure.hpp>
#include <fusefit/sky/detail/profile_table.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What a likelihood needs of such a source, besides its component.
struct source_motion {
  /// For each photon: the three parts of its direction, its row of energy, and how far it lies towards the next.
  std::array<std::vector<double>, 5> columns;
  std::function<expression(std::span<const observable>)> factor; ///< of the responses, given those columns
  std::vector<expression> arguments;
  requirement size_in_table;
  claim formulas_hold;
};

/// The largest size in degrees that a source is tabulated for.
inline double most_size_of(const expression& size) {
  constexpr double limit = 10;
  if (const std::optional<double> fixed = constant_value(size)) return *fixed;
  return size.root().code == op::parameter ? std::clamp(as_parameter(size).max(), 0.0, limit) : limit;
}

/// A source's pattern at any size, and for each row the share of it that lands in a region.
inline std::pair<profile_table, std::vector<expression>>
formulas_of(const morphology& shape, const radial_profile& spread, const sky::region& circle) {
  std::vector<radial_profile> patterns;
  std::optional<expression> size_place;
  if (const std::optional<double> fixed = constant_value(shape.size)) {
    patterns.push_back(spread.spread_by(shape.form, *fixed));
  } else {
    const size_knots sizes{spread.knots(), most_size_of(shape.size)};
    size_place = sizes.place_of(shape.size);
    for (Eigen::Index s = 0; s < sizes.size(); ++s) patterns.push_back(spread.spread_by(shape.form, sizes.at(s)));
  }
  const profile_table pattern{patterns, size_place};
  const expression apart =
      squared_chord(direction_at(shape.centre.ra, shape.centre.dec), direction_of(circle.centre));
  if (shape.form == source_form::disc) {
    const expression offset = 2 / degree * atan(rounded_chord(apart, spread.knots()) / sqrt(4 + 1e-12 - apart));
    return {pattern, disc_shares(spread, circle.radius, offset, shape.size)};
  }
  for (radial_profile& each : patterns) each = each.inside(circle.radius);
  const profile_table inside{patterns, size_place};
  const spline_table::taps offset = inside.locate(apart, chord_of(circle.radius));
  std::vector<expression> shares;
  for (Eigen::Index k = 0; k < spread.coefficients().rows(); ++k)
    shares.push_back(inside(offset, static_cast<double>(k)));
  return {pattern, shares};
}

/// That its formulas hold where a fit has left a source: they must give the count of a fixed source there.
inline claim motion_claim(const sky::observation& seen, const sky::source& from, const expression& predicted,
                          double slope) {
  const std::vector<observable>& columns = seen.photons().observables();
  const sky::observation empty{dataset{event_table{columns, false}}, seen.circle(), seen.seen_with()};
  return [=, shape = *from.shape](const parameter_point& point) {
    const round_shape fitted = round_shape_at(shape, point);
    const unit_vector centre = direction_of(fitted.centre);
    const std::vector<double> found = point.evaluate({shape.centre.ra, shape.centre.dec, predicted});
    if (std::abs(found[0]) > 720 || std::abs(found[1]) > 90)
      return concat("source '", from.name, "' has gone over or around a pole: start it at ", place_name(centre));
    const sky::exposure& whole = empty.seen_with().exposure;
    if (whole.cube() != nullptr && !whole.cube()->stencil_at(centre).is_covered)
      return concat("source '", from.name, "' has left the exposure's cube: limit its position");
    const weighting exposed = round_image(empty, fitted, exposure_of(fitted, whole)).exposed();
    const double photons = std::abs(point.evaluate({from.spectrum.formula().integral(exposed)}).front());
    const double error = std::sqrt(std::max(photons, 1.0));
    if (std::abs(std::abs(found[2]) - photons) > std::max(0.1 * error, 0.005 * photons))
      return concat("source '", from.name, "' has moved or grown so far that its count is taken as ",
                    significant(std::abs(found[2]) / photons, 4),
                    " of the true one: start it at the fitted values, or limit them");
    // A slope of the exposure shifts the photons' centre by itself times their variance.
    if (slope * chord_holding(fitted, 0.3) * error > 0.2 &&
        !parameters_of({shape.centre.ra, shape.centre.dec}).empty())
      return concat("the exposure changes too much across source '", from.name, "' for its position to be fitted");
    return std::string{};
  };
}

inline sky::component moving_component(const sky::observation& seen, const sky::source& from) {
  const morphology& shape = *from.shape;
  const moving_exposure exposed = moving_exposure_of(seen, from);
  const grid rows = profile_rows(seen.seen_with().psf, seen.band());
  const auto [pattern, shares] = formulas_of(shape, {seen.seen_with().psf, rows.knots()}, seen.circle());
  const std::array centre = direction_at(shape.centre.ra, shape.centre.dec);

  const weighting gain{seen.band(), exposed.at_start.energies(), exposed.at_start};
  std::vector<expression> photons = photons_of_rows(from.spectrum.formula(), rows, gain);
  for (std::size_t k = 0; k < photons.size(); ++k) photons[k] *= shares[k];
  const expression predicted = exposed.change * pairwise_sum(photons);

  const double most = most_size_of(shape.size);
  const expression edge = shape.form == source_form::disc ? 2 * sin(shape.size * (degree / 2)) : 0.0;
  source_motion motion{
      .columns = {},
      .factor =
          [=, table = pattern, change = exposed.change](std::span<const observable> photon) {
            const std::array<expression, 3> direction{photon[0], photon[1], photon[2]};
            return change * table(table.locate(squared_chord(centre, direction), edge), photon[3], photon[4]);
          },
      .arguments = arguments_of(shape),
      .size_in_table = {shape.size,
                        {0, most},
                        concat("the size of source '", from.name, "' must be from 0 to ", most, " degrees")},
      .formulas_hold = motion_claim(seen, from, predicted, exposed.slope)};
  std::vector<sky::response> responses;
  for (std::size_t i = 0; const double energy : seen.energies()) {
    const auto [row, along] = rows.locate(energy);
    const auto [x, y, z] = seen.directions()[i];
    for (std::size_t c = 0; const double value : {x, y, z, static_cast<double>(row), along})
      motion.columns[c++].push_back(value);
    responses.push_back({i++, gain.at(energy)});
  }
  return {from.name, from.spectrum, std::move(responses),
          predicted, seen.band(),   std::make_shared<const source_motion>(std::move(motion))};
}

} // namespace fusefit::detail
