// The NLL along a line, from values alone: for parameters in which it is too rough for derivatives.
#pragma once

#include <fusefit/fit/detail/covariance.hpp>
#include <fusefit/fit/detail/objective.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// About the least move of a parameter that changes the NLL by 0.1, on the side where that is the longer.
inline double felt_move(objective& nll, const local_model& point, std::size_t p) {
  const double tiny = std::max(1e-12 * std::abs(point.x[p]), 1e-25);
  double longest = tiny;
  for (const double side : {-1.0, 1.0}) {
    std::vector<double> x = point.x;
    for (int step = 0; step < 45; ++step) {
      x[p] = nll.within_limits(p, point.x[p] + side * std::ldexp(tiny, 3 * step));
      if (std::abs(nll.scan_value(x) - point.nll) > 0.1 * nll.unit()) {
        longest = std::max(longest, std::abs(x[p] - point.x[p]));
        break;
      }
      if (nll.is_on_limit(p, x[p])) break;
    }
  }
  return longest;
}

/// A move of parameter `p` by about its error, with the `followers` staying near their best values. The scores say
/// nothing of a step, which therefore moves alone.
inline Eigen::VectorXd line_of(objective& nll, const local_model& point, std::size_t p, roughness kind,
                               std::vector<bool> followers) {
  const auto row = static_cast<Eigen::Index>(p);
  for (Eigen::Index i = 0; i < point.outer.rows(); ++i)
    followers[i] = i == row || (followers[i] && point.outer(i, i) > steering::least_curvature);
  const curvature_report report = invert(point.outer, point.outer, followers);
  if (kind < roughness::step && report.complete())
    return report.covariance.col(row) * std::sqrt(nll.unit() / report.covariance(row, row));
  Eigen::VectorXd alone = Eigen::VectorXd::Zero(point.outer.rows());
  alone(row) = felt_move(nll, point, p);
  return alone;
}

/// Samples the line of a rough parameter outwards until the NLL has risen for good, and then wherever the
/// likelihood is largest.
class line_scan {
public:
  /// `unit` is the rise of the NLL over which the likelihood falls by a factor of e.
  line_scan(objective& nll, const local_model& origin, std::size_t p, roughness kind,
            const std::vector<bool>& followers, double unit)
      : nll_(nll), origin_(origin.x), line_(line_of(nll, origin, p, kind, followers)), unit_(unit),
        lowest_(origin.nll), samples_{{0, origin.nll}} {
    const double speed = line_(static_cast<Eigen::Index>(p));
    for (const double limit : {nll.limits()[p].lo, nll.limits()[p].hi})
      if (limit != origin.x[p]) reach_out((limit - origin.x[p]) / speed, kind >= roughness::step);
    for (std::size_t i = 0; i < refinements && samples_.size() > 1; ++i) refine();
  }

  [[nodiscard]] const Eigen::VectorXd& line() const { return line_; }

  /// Whether the NLL is level all along, or never rises by half a unit on a side that has no limit.
  [[nodiscard]] bool is_open() const {
    return open_ || std::ranges::all_of(samples_, [&](const sample& s) { return s.nll < lowest_ + 1e-6 * unit_; });
  }

  /// The bottoms of the few lowest dips, as points.
  std::vector<std::vector<double>> dips() {
    std::vector<std::array<sample, 3>> found;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const std::array around{samples_[i - std::min<std::size_t>(i, 1)], samples_[i],
                              samples_[std::min(i + 1, samples_.size() - 1)]};
      if ((i == 0 || around[1].nll < around[0].nll) && around[1].nll <= std::min(around[2].nll, lowest_ + unit_))
        found.push_back(around);
    }
    std::ranges::sort(found, {}, [](const auto& around) { return std::pair{around[1].nll, around[1].t}; });
    found.resize(std::min(found.size(), most_dips));
    std::vector<std::vector<double>> points;
    for (const auto& around : found) points.push_back(point_at(bottom_of(around).t));
    return points;
  }

  /// How far from the origin, in lengths of the line, 68.3 % of the likelihood lies.
  [[nodiscard]] double spread() const {
    const auto mass_within = [&](double reach) {
      double mass = 0;
      for (std::size_t i = 1; i < samples_.size(); ++i)
        mass += std::max(0.0, std::min(samples_[i].t, reach) - std::max(samples_[i - 1].t, -reach)) *
                (height(samples_[i - 1]) + height(samples_[i]));
      return mass;
    };
    interval reach{0, std::max(-samples_.front().t, samples_.back().t)};
    const double wanted = std::erf(1 / sqrt_2) * mass_within(reach.hi);
    for (int step = 0; step < 100; ++step)
      (mass_within(reach.middle()) < wanted ? reach.lo : reach.hi) = reach.middle();
    return reach.hi;
  }

  /// The likelihood's second moment about the origin.
  [[nodiscard]] double mean_square() const {
    double mass = 0;
    double moment = 0;
    for (std::size_t i = 1; i < samples_.size(); ++i)
      for (const sample& end : {samples_[i - 1], samples_[i]}) {
        const double share = (samples_[i].t - samples_[i - 1].t) * height(end);
        mass += share;
        moment += share * end.t * end.t;
      }
    return moment / mass;
  }

private:
  static constexpr std::size_t refinements = 96;
  static constexpr std::size_t most_dips = 4;

  struct sample {
    double t = 0;
    double nll = 0;
  };

  [[nodiscard]] std::vector<double> point_at(double t) const {
    std::vector<double> x = origin_;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = nll_.within_limits(i, x[i] + t * line_.data()[i]);
    return x;
  }

  sample take(double t) {
    const sample taken{t, nll_.scan_value(point_at(t))};
    lowest_ = std::min(lowest_, taken.nll);
    samples_.insert(std::ranges::lower_bound(samples_, t, {}, &sample::t), taken);
    return taken;
  }

  [[nodiscard]] double height(const sample& s) const { return std::exp((lowest_ - s.nll) / unit_); }

  /// Doubles the distance until the NLL has been high, or level, for some time. It levels off where the cut leaves
  /// the range, and that plateau is left out. A step has false dips everywhere, so it is followed far and closely.
  void reach_out(double room, bool is_step) {
    const auto take_at = [&](double octave) {
      return take(std::copysign(std::min(0.25 * std::exp2(octave), std::abs(room)), room));
    };
    sample last = take_at(0);
    int octave = 0;
    int level = 0;
    for (int quiet = 0; quiet < 4 && last.t != room && octave < 60;) {
      const double before = std::exchange(last, take_at(++octave)).nll;
      level = octave > 3 && (last.nll == before || std::abs(last.nll - before) < 0.01 * unit_) ? level + 1 : 0;
      quiet = level > 0 || last.nll > lowest_ + (is_step ? 15 : 2) * unit_ ? quiet + 1 : 0;
      if (!is_step && last.nll > lowest_ + 10 * unit_) break;
    }
    if (last.nll > lowest_ + 0.5 * unit_) {
      samples_.erase(room < 0 ? samples_.begin() : samples_.end() - level,
                     room < 0 ? samples_.begin() + level : samples_.end());
      octave -= level;
    } else if (!std::isfinite(room)) {
      open_ = true;
    } else if (last.t != room) {
      take(room);
    }
    for (int i = 1; i < 8 * octave && is_step; ++i)
      if (i % 8 != 0 && 0.25 * std::exp2(i / 8.0) < std::abs(room)) take_at(i / 8.0);
  }

  /// Halves the gap that may hold the most likelihood, with a bias towards the tails, where a dip may hide.
  void refine() {
    const auto promise = [&](std::size_t i) {
      return (samples_[i].t - samples_[i - 1].t) *
             std::sqrt(std::max(height(samples_[i - 1]), height(samples_[i])));
    };
    std::size_t best = 1;
    for (std::size_t i = 2; i < samples_.size(); ++i) best = promise(i) > promise(best) ? i : best;
    take(std::midpoint(samples_[best - 1].t, samples_[best].t));
  }

  /// A golden-section search between the neighbours of a low sample.
  sample bottom_of(std::array<sample, 3> around) {
    auto& [below, low, above] = around;
    for (int step = 0; step < 26 && below.t < above.t; ++step) {
      const bool upwards = above.t - low.t > low.t - below.t;
      const sample next = take(std::lerp(low.t, upwards ? above.t : below.t, 2 - std::numbers::phi));
      if (next.nll < low.nll)
        (upwards ? below : above) = std::exchange(low, next);
      else
        (upwards ? above : below) = next;
    }
    return low;
  }

  objective& nll_;
  std::vector<double> origin_;
  Eigen::VectorXd line_;
  double unit_;
  double lowest_;
  std::vector<sample> samples_; ///< by rising t
  bool open_ = false;
};

} // namespace fusefit::detail
