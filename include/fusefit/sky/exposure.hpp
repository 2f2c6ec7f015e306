#pragma once

#include <fusefit/sky/detail/table.hpp>
#include <fusefit/sky/pixel_map.hpp>

#include <optional>
#include <span>
#include <vector>

namespace fusefit::sky {

/// Effective area times time, interpolated linearly in ln E. Asking for an energy outside the table is an error.
class exposure {
public:
  /// A table of two or more rising energies above 0, and a value of 0 or more for each. Otherwise a data_error.
  exposure(std::span<const double> energies, std::span<const double> values);

  /// The same at all energies.
  explicit exposure(double value) : exposure(std::vector{1e-150, 1e150}, std::vector{value, value}) {}

  /// One that varies over the sky.
  explicit exposure(const pixel_map& cube);

  /// Its value at an energy. One that varies over the sky has none: ask at() first.
  [[nodiscard]] double operator()(double energy) const;

  /// As it is at one position. Throws a data_error if its cube does not cover that.
  [[nodiscard]] exposure at(position where) const;

  /// Those of the table or cube, in rising order.
  [[nodiscard]] const std::vector<double>& energies() const { return energies_.knots(); }
  /// One for each of energies(); of a cube, the greatest in each plane.
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// @private
  [[nodiscard]] const detail::map_pixels* cube() const { return cube_ ? &cube_->pixels() : nullptr; }
  /// @private
  [[nodiscard]] const detail::grid& planes() const { return energies_; }

private:
  detail::grid energies_;
  std::vector<double> values_;
  std::optional<pixel_map> cube_;
};

} // namespace fusefit::sky
