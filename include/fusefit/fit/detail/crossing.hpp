// Where a profile has risen by a given amount, along a ray.
#pragma once

#include <fusefit/fit/detail/profiler.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct crossing {
  visit point; ///< on a limit, or at infinity, if the profile never rises that far
  bool at_limit = false;
  bool valid = true;
  bool beyond_gap = false; ///< the ray left the region and entered it again on the way
};

class ray_search {
public:
  /// `origin` lies inside the region. `direction` is about the step that leaves it.
  ray_search(profiler& profile, const visit& origin, std::vector<double> direction, double rise)
      : profile_(profile), origin_(origin.at), direction_(std::move(direction)), rise_(rise), inside_{0, origin} {
    for (std::size_t i = 0; i < origin_.size(); ++i) room_ = std::min(room_, reach(i));
  }

  /// The outermost crossing that it finds. Each candidate is put in doubt twice: a lower branch may pass under it,
  /// and the profile may fall again beyond it.
  crossing run(double effort) {
    bool beyond_gap = false;
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::optional<stop> end = close_in();
      if (!end) break;
      if (end->t == room_ && is_inside(*end)) {
        end->point.at = along(infinity);
        return {end->point, true, true, beyond_gap};
      }
      if (profile_.explore(end->point, effort) && is_inside(*end)) {
        inside_ = *end;
      } else if (const std::optional<stop> further = inside_beyond(*end)) {
        inside_ = *further;
        beyond_gap = true;
      } else {
        return {end->point, false, end->point.converged && end->point.rise > below_minimum, beyond_gap};
      }
    }
    return {inside_.point, false, false, beyond_gap};
  }

private:
  static constexpr double below_minimum = -0.01;

  struct stop {
    double t = 0;
    visit point;
  };

  [[nodiscard]] double limit(std::size_t i) const {
    return direction_[i] < 0 ? profile_.targets()[i].min() : profile_.targets()[i].max();
  }

  [[nodiscard]] double reach(std::size_t i) const {
    return direction_[i] == 0 ? infinity : (limit(i) - origin_[i]) / direction_[i];
  }

  /// An infinite `t` gives the point at which the ray meets a limit.
  [[nodiscard]] std::vector<double> along(double t) const {
    for (std::size_t i = 0; i < origin_.size(); ++i) t = std::min(t, reach(i));
    std::vector<double> at = origin_;
    for (std::size_t i = 0; i < at.size(); ++i) {
      if (direction_[i] == 0) continue;
      const parameter& p = profile_.targets()[i];
      at[i] = t == reach(i) ? limit(i) : std::clamp(at[i] + t * direction_[i], p.min(), p.max());
    }
    return at;
  }

  /// A limit that is an impossible point, such as a width of 0, counts as its neighbourhood.
  stop go_to(double t, const visit& nearby) {
    visit point = profile_.follow(along(t), nearby);
    if (t == room_ && point.rise == infinity) point = profile_.follow(along(t * (1 - 1e-9)), nearby);
    return {t, std::move(point)};
  }

  /// 1 at the crossing. It is nearly straight along the ray, so the secant method needs few steps.
  [[nodiscard]] double root(const stop& s) const { return std::sqrt(std::max(0.0, s.point.rise / rise_)); }
  [[nodiscard]] bool is_inside(const stop& s) const { return root(s) < 1; }

  /// From the last point inside to the next crossing, wall or limit. Nothing, if it passes below the fit's minimum.
  std::optional<stop> close_in() {
    double outside = infinity;
    stop last = inside_;
    double t = std::min(inside_.t == 0 ? 1 : 1.2 * inside_.t, room_);
    for (int step = 0; step < 200 && inside_.point.rise > below_minimum; ++step) {
      stop here = go_to(t, inside_.point);
      if (std::abs(root(here) - 1) < 1e-5) return here;
      if (is_inside(here)) {
        if (t == room_ && here.point.rise > below_minimum) return here;
        if (t == outside) outside = infinity; // it had been reached on a worse branch
        inside_ = here;
      } else if (t == outside) {
        return inside_; // the NLL itself jumps here, or the targets can go no finer
      } else {
        outside = t;
      }
      const double secant = t + (1 - root(here)) * (t - last.t) / (root(here) - root(last));
      const interval allowed{inside_.t, std::min(outside, 8 * std::max(t, inside_.t))};
      const std::vector<double> middle = along(allowed.middle());
      if (allowed.width() < 1e-9 * t ||
          (outside == allowed.hi && (middle == inside_.point.at || middle == along(outside))))
        t = outside;
      else
        t = std::min(room_,
                     secant > allowed.lo && secant < allowed.hi && step % 6 != 5 ? secant : allowed.middle());
      last = std::move(here);
    }
    return std::nullopt;
  }

  /// A point inside beyond a crossing: another minimum, or one of some steps on until the profile is well above it.
  std::optional<stop> inside_beyond(stop here) {
    if (profile_.is_settled(here.point)) return std::nullopt;
    for (const visit& rival : profile_.rivals())
      if (const double t = (rival.at[0] - origin_[0]) / direction_[0];
          origin_.size() == 1 && rival.rise < rise_ && t > here.t)
        return stop{t, rival};
    for (const double factor : {1.1, 1.15, 1.2, 1.3, 1.5, 2.0, 4.0, 8.0}) {
      if (here.t == room_ || here.t == 0 || !(here.point.rise < rise_ + 3)) break;
      here = go_to(std::min(factor * here.t, room_), here.point);
      profile_.improve(here.point, profile_.best().others);
      if (root(here) < 1 - 1e-3) return here;
    }
    return std::nullopt;
  }

  profiler& profile_;
  std::vector<double> origin_;
  std::vector<double> direction_;
  double rise_;
  double room_ = 1e9; ///< the way to a limit; a profile that is still low this far out never rises
  stop inside_;
};

} // namespace fusefit::detail
