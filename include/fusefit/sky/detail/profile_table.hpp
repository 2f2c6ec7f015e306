// Radial profiles as formulas, so that a fit can move a source and change its size.
#pragma once

#include <fusefit/sky/detail/radial_profile.hpp>
#include <fusefit/sky/detail/spline_table.hpp>

#include <Eigen/Core>

#include <cmath>
#include <optional>
#include <vector>

namespace fusefit::detail {

/// The sizes for which a source is tabulated: equal steps in asinh(size / core). A source is even in its size,
/// which carries it to the two knots below 0.
class size_knots {
public:
  /// Sizes are in degrees.
  size_knots(const radial_knots& knots, double most) : core_(knots.core() / degree), most_(most) {}

  [[nodiscard]] Eigen::Index size() const { return static_cast<Eigen::Index>(place_of(most_)) + 4; }
  [[nodiscard]] double at(Eigen::Index knot) const {
    return core_ * std::sinh(step * (static_cast<double>(knot) - 2));
  }

  template <real T>
  [[nodiscard]] T place_of(const T& size) const {
    using std::asinh;
    return asinh(size / core_) / step + 2;
  }

private:
  static constexpr double step = 0.1;

  double core_;
  double most_;
};

/// A chord from its square. It is rounded off at 0, where a root has no derivative.
inline expression rounded_chord(const expression& square, const radial_knots& knots) {
  return sqrt(square + std::pow(0.01 * knots.core(), 2));
}

/// One profile, or one for each of some sizes.
class profile_table {
public:
  /// Of several, the formula takes the mix that a `size_place` among them gives.
  profile_table(const std::vector<radial_profile>& profiles, const std::optional<expression>& size_place)
      : knots_(profiles.front().knots()), table_(joined(profiles), knots_.size()) {
    if (size_place) sizes_ = taps_at(*size_place, std::ssize(profiles));
  }

  /// The knots around a chord, given its square.
  [[nodiscard]] spline_table::taps locate(const expression& squared_chord, const expression& edge) const {
    return taps_at(knots_.place_of(rounded_chord(squared_chord, knots_) - edge), knots_.size());
  }

  /// Its value there, a share `along` the way from one row to the next.
  [[nodiscard]] expression operator()(const spline_table::taps& at, const expression& row,
                                      const expression& along = 0.0) const {
    return table_(sizes_, at, row, along);
  }

private:
  static Eigen::MatrixXd joined(const std::vector<radial_profile>& profiles) {
    const Eigen::Index knots = profiles.front().knots().size();
    Eigen::MatrixXd all(profiles.front().coefficients().rows(), knots * std::ssize(profiles));
    for (Eigen::Index s = 0; const radial_profile& profile : profiles)
      all.middleCols(knots * s++, knots) = profile.coefficients();
    return profiles.size() == 1 ? all : spline_through(all, knots);
  }

  radial_knots knots_;
  spline_table table_;
  std::optional<spline_table::taps> sizes_;
};

} // namespace fusefit::detail
