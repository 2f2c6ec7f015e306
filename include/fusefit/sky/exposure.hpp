#pragma once

#include <fusefit/sky/detail/table.hpp>

#include <cmath>
#include <span>
#include <vector>

namespace fusefit::sky {

/// Effective area times time, interpolated linearly in ln E. Asking for an energy outside the table is an error.
class exposure {
public:
  /// A table of two or more rising energies above 0, and a value of 0 or more for each. Otherwise a data_error.
  exposure(std::span<const double> energies, std::span<const double> values)
      : energies_(energies, true, "the exposure's energies"), values_(values.begin(), values.end()) {
    detail::check_table_values(values, energies.size(), "the exposure");
  }

  /// The same at all energies.
  explicit exposure(double value) : exposure(std::vector{1e-150, 1e150}, std::vector{value, value}) {}

  /// Its value at an energy.
  [[nodiscard]] double operator()(double energy) const {
    const auto [i, along] = energies_.locate(energy);
    return std::lerp(values_[i], values_[i + 1], along);
  }

  /// Those of the table, in rising order.
  [[nodiscard]] const std::vector<double>& energies() const { return energies_.knots(); }
  /// One for each of energies().
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

private:
  detail::grid energies_;
  std::vector<double> values_;
};

} // namespace fusefit::sky
