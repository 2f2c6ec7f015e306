// The outline of the region in which a profile of two parameters stays below a rise.
#pragma once

#include <fusefit/fit/detail/crossing.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The ellipse that the rays of an outline are spread over.
struct ellipse {
  std::array<double, 2> centre{};
  std::array<double, 2> half_widths{};
  double correlation = 0;

  [[nodiscard]] std::vector<double> radius(double angle) const {
    const double u = std::cos(angle);
    const double v = correlation * u + std::sqrt(1 - correlation * correlation) * std::sin(angle);
    return {half_widths[0] * u, half_widths[1] * v};
  }

  /// The one with the centre and second moments of a polygon's area, if it has a finite one.
  static std::optional<ellipse> of(const std::vector<crossing>& corners) {
    const std::vector<double>& origin = corners.front().point.at;
    double area = 0;
    std::array<double, 2> first{};
    std::array<std::array<double, 2>, 2> second{};
    for (std::size_t k = 2; k < corners.size(); ++k) { // a fan of triangles
      const std::array a{corners[k - 1].point.at[0] - origin[0], corners[k - 1].point.at[1] - origin[1]};
      const std::array b{corners[k].point.at[0] - origin[0], corners[k].point.at[1] - origin[1]};
      const double part = a[0] * b[1] - a[1] * b[0];
      area += part;
      for (std::size_t i = 0; i < 2; ++i) {
        first[i] += part * (a[i] + b[i]) / 3;
        for (std::size_t j = 0; j < 2; ++j)
          second[i][j] += part * ((a[i] + b[i]) * (a[j] + b[j]) + a[i] * a[j] + b[i] * b[j]) / 12;
      }
    }
    const auto spread = [&](std::size_t i, std::size_t j) {
      return (second[i][j] - first[i] * first[j] / area) / area;
    };
    const double rho = spread(0, 1) / (std::sqrt(spread(0, 0)) * std::sqrt(spread(1, 1)));
    if (!(std::abs(rho) < 1)) return std::nullopt;
    return ellipse{{origin[0] + first[0] / area, origin[1] + first[1] / area},
                   {2 * std::sqrt(spread(0, 0)), 2 * std::sqrt(spread(1, 1))},
                   rho};
  }
};

class outline {
public:
  outline(profiler& profile, double rise) : profile_(profile), rise_(rise), centre_(profile.best()) {}

  /// Once round, anticlockwise. A minimum on or near a limit is no centre for rays, since half of them end at
  /// once; so where rays meet a limit, they are cast again from the middle of what they found.
  std::vector<crossing> trace(ellipse guess, std::size_t count) {
    std::vector<crossing> points = cast(guess, count);
    for (int round = 0; round < 2 && std::ranges::any_of(points, &crossing::at_limit); ++round) {
      const std::optional<ellipse> better = ellipse::of(points);
      if (!better) break;
      visit middle = profile_.follow({better->centre.begin(), better->centre.end()}, centre_);
      if (!(middle.rise < rise_)) break;
      centre_ = std::move(middle);
      guess = *better;
      points = cast(guess, count);
    }
    for (std::size_t k = 0; k < 2 * count; ++k)
      take_lower_branch(points[k % count], points[(k + count - 1) % count]);
    for (std::size_t k = 2 * count; k-- > 0;) take_lower_branch(points[k % count], points[(k + 1) % count]);
    add_corners(points, guess);
    return points;
  }

private:
  std::vector<crossing> cast(const ellipse& guess, std::size_t count) {
    std::vector<crossing> points;
    for (std::size_t k = 0; k < count; ++k) {
      const double angle = 2 * pi * static_cast<double>(k) / static_cast<double>(count);
      points.push_back(ray_search{profile_, centre_, guess.radius(angle), rise_}.run(shared_effort));
    }
    return points;
  }

  /// Moves a point outwards if its neighbour's branch passes under it.
  void take_lower_branch(crossing& here, const crossing& neighbour) {
    if (here.at_limit || !here.valid || profile_.is_settled(here.point)) return;
    if (!profile_.improve(here.point, neighbour.point.others)) return;
    const std::vector<double> outwards{0.1 * (here.point.at[0] - centre_.at[0]),
                                       0.1 * (here.point.at[1] - centre_.at[1])};
    here = ray_search{profile_, here.point, outwards, rise_}.run(shared_effort);
  }

  /// Where the curve meets a limit, the nearest point on that limit moves along it into the corner.
  void add_corners(std::vector<crossing>& points, const ellipse& guess) {
    const std::vector<crossing> rays = points;
    const std::size_t count = points.size();
    for (std::size_t k = 0; k < count; ++k) {
      const std::vector<double>& at = rays[k].point.at;
      if (!rays[k].at_limit || !std::isfinite(at[0] + at[1])) continue;
      const std::size_t held = is_on_limit(at, 0) ? 0 : 1;
      bool moved = false;
      for (const std::size_t next : {(k + count - 1) % count, (k + 1) % count}) {
        if (rays[next].point.at[held] == at[held]) continue;
        // Anticlockwise is upwards on the right edge, and rightwards on the lower one.
        const bool rising = (at[held] == profile_.targets()[held].max()) == (held == 0);
        std::vector<double> along(2);
        along[1 - held] = (rising == (next == (k + 1) % count) ? 0.2 : -0.2) * guess.half_widths[1 - held];
        crossing corner = ray_search{profile_, rays[k].point, along, rise_}.run(shared_effort);
        corner.at_limit = true;
        if (corner.point.at == points[next].point.at) continue; // two limits meet here
        points[std::exchange(moved, true) ? next : k] = std::move(corner);
      }
    }
  }

  [[nodiscard]] bool is_on_limit(const std::vector<double>& at, std::size_t i) const {
    return at[i] == profile_.targets()[i].min() || at[i] == profile_.targets()[i].max();
  }

  profiler& profile_;
  double rise_;
  visit centre_;
};

} // namespace fusefit::detail
