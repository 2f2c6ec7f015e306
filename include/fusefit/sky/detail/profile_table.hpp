// Radial profiles as formulas, so that a fit can move a source and change its size.
#pragma once

#include <fusefit/sky/detail/radial_profile.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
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

/// One profile, or one for each of some sizes.
class profile_table {
public:
  /// Of several, the formula takes the mix that a `size_place` among them gives.
  explicit profile_table(const std::vector<radial_profile>& profiles,
                         std::optional<expression> size_place = std::nullopt)
      : knots_(profiles.front().knots()), rows_(profiles.front().coefficients().rows()) {
    Eigen::MatrixXd all(rows_, knots_.size() * std::ssize(profiles));
    for (Eigen::Index s = 0; const radial_profile& profile : profiles)
      all.middleCols(knots_.size() * s++, knots_.size()) = profile.coefficients();
    if (size_place) {
      all = spline_through(all, knots_.size());
      sizes_ = taps_at(*size_place, std::ssize(profiles));
    }
    table_ = share_table({all.data(), all.data() + all.size()});
  }

  /// The knots around a chord, given its square. That is rounded off at 0, where a root has no derivative.
  [[nodiscard]] spline_taps<expression, expression> locate(const expression& squared_chord,
                                                           const expression& edge) const {
    const expression chord = sqrt(squared_chord + std::pow(0.01 * knots_.core(), 2));
    return taps_at(knots_.place_of(chord - edge), knots_.size());
  }

  /// Its value there, a share `along` the way from one row to the next.
  [[nodiscard]] expression operator()(const spline_taps<expression, expression>& at, const expression& row,
                                      const expression& along = 0.0) const {
    const auto rows = static_cast<double>(rows_);
    const double per_size = rows * static_cast<double>(knots_.size());
    const expression start = (sizes_ ? per_size * sizes_->first : 0.0) + (rows * at.first + row);
    const auto coefficient = [&](double offset) {
      const expression below = entry_of(table_, start + offset);
      return below + along * (entry_of(table_, start + (offset + 1)) - below);
    };
    expression sum = 0.0;
    for (int knot = 0; knot < 4; ++knot) {
      expression mixed = sizes_ ? 0.0 : coefficient(knot * rows);
      for (int s = 0; sizes_ && s < 4; ++s) mixed += sizes_->weights[s] * coefficient(s * per_size + knot * rows);
      sum += at.weights[knot] * mixed;
    }
    return sum;
  }

private:
  radial_knots knots_;
  Eigen::Index rows_;
  std::optional<spline_taps<expression, expression>> sizes_;
  shared_table table_;
};

} // namespace fusefit::detail
