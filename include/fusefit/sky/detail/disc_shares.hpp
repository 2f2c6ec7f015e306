// The share of a disc's photons that land in a region, as a formula in its offset and its size.
//
// The share changes fastest where the disc's near or far rim touches the region's edge. So it is tabulated in the
// signed distances of those two rims from the region's centre, on knots that crowd at the edge on either side.
#pragma once

#include <fusefit/sky/detail/radial_profile.hpp>
#include <fusefit/sky/detail/spline_table.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <vector>

namespace fusefit::detail {

/// Equal steps in asinh((distance - radius) / core) + asinh((distance + radius) / core). All are in degrees.
class rim_knots {
public:
  rim_knots(double radius, double core) : radius_(radius), core_(core) { middle_ = std::ceil(place_of(270.0)) + 3; }

  [[nodiscard]] Eigen::Index size() const { return 2 * static_cast<Eigen::Index>(middle_) + 1; }

  template <real T>
  [[nodiscard]] T place_of(const T& distance) const {
    using std::asinh;
    return (asinh((distance - radius_) / core_) + asinh((distance + radius_) / core_)) / step + middle_;
  }

  [[nodiscard]] double at(Eigen::Index knot) const {
    const double half = step * (static_cast<double>(knot) - middle_) / 2;
    return std::sinh(half) * std::hypot(core_, radius_ / std::cosh(half));
  }

private:
  static constexpr double step = 0.15;

  double radius_;
  double core_;
  double middle_ = 0;
};

/// One for each row of the PSF. The region's radius, the offset from its centre and the size are in degrees.
inline std::vector<expression> disc_shares(const radial_profile& spread, double radius, const expression& offset,
                                           const expression& size) {
  const radial_profile of_point = spread.inside(radius);
  const rim_knots knots{radius, spread.knots().core() / degree};
  const Eigen::Index count = knots.size();
  Eigen::MatrixXd samples(spread.coefficients().rows(), count * count);
  // The share is even in the size and in the offset, so each sample fills four places.
  for (Eigen::Index near = 0; near <= count / 2; ++near)
    for (Eigen::Index far = near; far < count - near; ++far) {
      const double apart = angle_of(std::abs(chord_of((knots.at(far) + knots.at(near)) / 2)));
      const double half = std::min((knots.at(far) - knots.at(near)) / 2, 180.0);
      const Eigen::VectorXd share =
          far == near ? of_point(chord_of(apart)) : of_point.inside(half, apart) / solid_angle(half);
      for (const Eigen::Index place : {near * count + far, far * count + near})
        samples.col(place) = samples.col(count * count - 1 - place) = share;
    }
  const spline_table table{spline_through(spline_through(samples), count), count};
  const auto near = taps_at(knots.place_of(offset - size), count);
  const auto far = taps_at(knots.place_of(offset + size), count);
  std::vector<expression> shares;
  for (Eigen::Index k = 0; k < samples.rows(); ++k) shares.push_back(table(near, far, static_cast<double>(k)));
  return shares;
}

} // namespace fusefit::detail
