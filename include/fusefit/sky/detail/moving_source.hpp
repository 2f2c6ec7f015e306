// A source whose position or size is fitted. Its pattern and its share inside the region are formulas.
#pragma once

#include <fusefit/model/detail/tree.hpp>
#include <fusefit/sky/detail/profile_table.hpp>
#include <fusefit/sky/detail/source_image.hpp>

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
  claim exposure_holds;
};

/// The exposure of a source as it moves: that at its start, times the exponential of a slope along the sky.
class moving_exposure {
public:
  moving_exposure(const sky::observation& seen, const sky::source& from)
      : name_(from.name), shape_(*from.shape), whole_(seen.seen_with().exposure), energy_(seen.band().lo),
        start_(round_shape_at(from, declared_point(from))), at_start_(exposure_of(name_, start_, whole_)) {
    constexpr double step = 0.1; // degrees
    const auto slope_towards = [&](double bearing) {
      const auto at = [&](double about) {
        return mean_at({displaced(start_.centre, step, bearing + about), start_.size, start_.form});
      };
      const double slope = std::log(at(0) / at(pi)) / (2 * step * degree);
      return std::isfinite(slope) ? slope : 0;
    };
    slope_ = triad::at(start_.centre).sum_of({0, slope_towards(pi / 2), slope_towards(0)});
    const auto centre = direction_at(shape_.centre.ra, shape_.centre.dec);
    change_ = exp(slope_[0] * centre[0] + slope_[1] * centre[1] + slope_[2] * centre[2]);
  }

  [[nodiscard]] const sky::exposure& at_start() const { return at_start_; }
  [[nodiscard]] const expression& change() const { return change_; }

  /// Says how this falls short for a source of so many photons; empty if it does not.
  [[nodiscard]] std::string fault_at(const parameter_point& point, double photons) const {
    const round_shape fitted = round_shape_at(shape_, point);
    const double precision = 1 / std::sqrt(std::max(photons, 1.0));
    const double ratio = at_start_(energy_) * point.evaluate({change_}).front() / mean_at(fitted);
    if (photons >= 1 && std::abs(ratio - 1) > std::max(0.1 * precision, 0.005))
      return concat("source '", name_, "' has moved or grown so far that its exposure is taken as ",
                    significant(ratio, 4), " of the true one: start it at the fitted values");
    // A slope shifts the photons' centre by itself times their variance.
    const double shift = std::sqrt(dot(slope_, slope_)) * chord_holding(fitted, 0.3);
    if (shift > 0.3 * precision && !parameters_of({shape_.centre.ra, shape_.centre.dec}).empty())
      return concat("the exposure changes too much across source '", name_, "' for its position to be fitted");
    return {};
  }

private:
  [[nodiscard]] double mean_at(const round_shape& shape) const { return exposure_of(shape, whole_)(energy_); }

  std::string name_;
  morphology shape_;
  sky::exposure whole_;
  double energy_; ///< the lowest, where most photons are
  round_shape start_;
  sky::exposure at_start_;
  unit_vector slope_{}; ///< of the logarithm, per radian
  expression change_;
};

/// The largest size in degrees that a source is tabulated for.
inline double most_size_of(const expression& size) {
  constexpr double limit = 10;
  if (const std::optional<double> fixed = constant_value(size)) return *fixed;
  return size.root().code == op::parameter ? std::clamp(as_parameter(size).max(), 0.0, limit) : limit;
}

/// A source's pattern, and the share of it that lands in a region, at any position and size.
inline std::array<profile_table, 2> tables_of(const morphology& shape, const radial_profile& spread,
                                              double radius) {
  std::vector<radial_profile> patterns;
  std::optional<expression> size_place;
  if (const std::optional<double> fixed = constant_value(shape.size)) {
    patterns.push_back(spread.spread_by(shape.form, *fixed));
  } else {
    const size_knots sizes{spread.knots(), most_size_of(shape.size)};
    size_place = sizes.place_of(shape.size);
    for (Eigen::Index s = 0; s < sizes.size(); ++s) patterns.push_back(spread.spread_by(shape.form, sizes.at(s)));
  }
  std::vector<radial_profile> shares;
  for (const radial_profile& pattern : patterns) shares.push_back(pattern.inside(radius));
  return {profile_table{patterns, size_place}, profile_table{shares, size_place}};
}

inline sky::component moving_component(const sky::observation& seen, const sky::source& from) {
  const morphology& shape = *from.shape;
  const moving_exposure exposed{seen, from};
  const grid rows = profile_rows(seen.seen_with().psf, seen.band());
  const auto [pattern, share] = tables_of(shape, {seen.seen_with().psf, rows.knots()}, seen.circle().radius);
  const std::array centre = direction_at(shape.centre.ra, shape.centre.dec);

  const weighting gain{seen.band(), exposed.at_start().energies(), exposed.at_start()};
  std::vector<expression> photons = photons_of_rows(from.spectrum.formula(), rows, gain);
  const auto offset =
      share.locate(squared_chord(centre, direction_of(seen.circle().centre)), chord_of(seen.circle().radius));
  for (std::size_t k = 0; k < photons.size(); ++k) photons[k] *= share(offset, static_cast<double>(k));
  const expression predicted = exposed.change() * pairwise_sum(photons);

  const double most = most_size_of(shape.size);
  const expression edge = shape.form == source_form::disc ? 2 * sin(shape.size * (degree / 2)) : 0.0;
  source_motion motion{
      .columns = {},
      .factor =
          [=, table = pattern, change = exposed.change()](std::span<const observable> photon) {
            const std::array<expression, 3> direction{photon[0], photon[1], photon[2]};
            return change * table(table.locate(squared_chord(centre, direction), edge), photon[3], photon[4]);
          },
      .arguments = arguments_of(shape),
      .size_in_table = {shape.size,
                        {0, most},
                        concat("the size of source '", from.name, "' must be from 0 to ", most, " degrees")},
      .exposure_holds =
          [=](const parameter_point& point) {
            return exposed.fault_at(point, point.evaluate({predicted}).front());
          }};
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
