// The errors at a minimum. They are those of the inverse Hessian, except where that does not tell the whole story:
//
// - On a limit, the slope of the NLL may bound a parameter long before its curvature does.
// - Where a parameter moves a kink, the Hessian lacks the share of the events at the kink. The scores' outer
//   product estimates the same information, and lacks nothing.
// - Where it moves a step or an endpoint, the few nearest events decide and no matrix will do. The error is then
//   the distance within which 68.3 % of the likelihood lies, which covers exactly for a pure shift.
#pragma once

#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/fit/detail/crossing.hpp>
#include <fusefit/fit/detail/line_scan.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class error_analysis {
public:
  error_analysis(const likelihood& like, const minimum& found, bool with_sandwich)
      : like_(like), found_(found), point_(found.point), nll_(like), size_(std::ssize(point_.x)),
        curved_(found.rough.size()) {
    const Eigen::MatrixXd filling = with_sandwich ? nll_(point_.x, pass_kind::variance).outer : Eigen::MatrixXd{};
    if (with_sandwich) weight_ = typical_weight(filling);
    invert_where_curved();
    scales_.assign(curved_.size(), 1 / weight_);
    if (with_sandwich) {
      const Eigen::MatrixXd bread = std::exchange(report_.covariance, sandwich(report_.covariance, filling));
      for (Eigen::Index p = 0; p < size_; ++p)
        if (curved_[p]) scales_[p] = bread(p, p) / report_.covariance(p, p);
    }
    for (Eigen::Index p = 0; p < size_; ++p)
      if (found.rough[p] > roughness::kink) add_spread(p);
    for (Eigen::Index p = 0; p < size_; ++p)
      if (!curved_[p] && found.rough[p] <= roughness::kink) add_rise(p);
    for (Eigen::Index p = 0; p < size_; ++p)
      if (double& variance = report_.covariance(p, p); report_.unconstrained[p] || !(variance > 0))
        variance = infinity;
    for (Eigen::Index p = 0; p < size_; ++p)
      if (curved_[p] && !found.at_limit[p] && is_misjudged_at_zero(p)) at_edge_.push_back(like.parameters()[p]);
  }

  /// Infinite on the diagonal for a parameter that is unconstrained.
  [[nodiscard]] const Eigen::MatrixXd& covariance() const { return report_.covariance; }
  /// For each parameter, what makes the NLL rise by 0.5 over its error. 1 without weights.
  [[nodiscard]] const std::vector<double>& scales() const { return scales_; }
  /// The parameters whose profile could not be followed.
  [[nodiscard]] const std::vector<parameter>& lost() const { return lost_; }
  /// Those that have run into the impossible value 0, where the Hessian misjudges their error.
  [[nodiscard]] const std::vector<parameter>& at_edge() const { return at_edge_; }
  [[nodiscard]] std::size_t passes() const { return nll_.passes() + nll_.scanned(); }

private:
  [[nodiscard]] double typical_weight(const Eigen::MatrixXd& filling) const {
    double sum = 0;
    double count = 0;
    for (Eigen::Index p = 0; p < size_; ++p)
      if (point_.outer(p, p) > 0 && filling(p, p) > 0) {
        sum += filling(p, p) / point_.outer(p, p);
        ++count;
      }
    return count > 0 ? sum / count : nll_.unit();
  }

  /// Towards the inside, for a parameter on a limit.
  [[nodiscard]] double inwards(Eigen::Index p) const {
    const interval limits = nll_.limits()[p];
    return point_.x[p] - limits.lo < limits.hi - point_.x[p] ? 1 : -1;
  }

  /// How far the NLL rises over `step`, beyond what its slope gives.
  double curving(const Eigen::VectorXd& step) {
    std::vector<double> x = point_.x;
    for (Eigen::Index i = 0; i < size_; ++i) x[i] += step(i);
    return (nll_.value(x) - point_.nll - point_.gradient.dot(step)) / weight_;
  }

  bool curves_by_half(const Eigen::VectorXd& step) { return std::abs(curving(step) - 0.5) < 0.05; }

  /// A width that has no limit may end next to 0, and be too narrow for the Hessian to say anything of wider ones.
  bool is_misjudged_at_zero(Eigen::Index p) {
    const double error = std::sqrt(report_.covariance(p, p));
    if (!(error < infinity && std::abs(point_.x[p]) < 1e-3 * error)) return false;
    const Eigen::VectorXd away = report_.covariance.col(p) / std::copysign(error, point_.x[p]);
    return !std::isfinite(curving(-0.01 * away)) && weight_ * scales_[p] * curving(away) < 0.5 / 4;
  }

  /// Whether the vertex of the Hessian's parabola is near, and the NLL follows it for an error from the limit, both
  /// with the other parameters held and with them following.
  bool is_parabola(Eigen::Index p) {
    const Eigen::VectorXd together =
        inwards(p) * std::sqrt(weight_ / report_.covariance(p, p)) * report_.covariance.col(p);
    Eigen::VectorXd alone = Eigen::VectorXd::Zero(size_);
    alone(p) = inwards(p) * std::sqrt(weight_ / information()(p, p));
    return std::abs(point_.gradient(p) * together(p)) < 10 * weight_ && curves_by_half(alone) &&
           curves_by_half(together);
  }

  /// The Hessian lacks something only among the parameters that move a kink. That block is made to hold what the
  /// outer product knows of them, once the other parameters have taken their share.
  [[nodiscard]] Eigen::MatrixXd information() const {
    Eigen::MatrixXd matrix = point_.hessian;
    if (!contains(found_.rough, roughness::kink)) return matrix;
    std::vector<bool> smooth = curved_;
    for (Eigen::Index p = 0; p < size_; ++p) smooth[p] = smooth[p] && found_.rough[p] == roughness::none;
    const auto share_of_smooth = [&](const Eigen::MatrixXd& m) {
      return sandwich(m, invert(m, point_.outer, smooth).covariance);
    };
    const Eigen::MatrixXd of_outer = share_of_smooth(point_.outer);
    const Eigen::MatrixXd of_hessian = share_of_smooth(point_.hessian);
    for (Eigen::Index i = 0; i < size_; ++i)
      for (Eigen::Index j = 0; j < size_; ++j)
        if (found_.rough[i] == roughness::kink && found_.rough[j] == roughness::kink)
          matrix(i, j) = point_.outer(i, j) - of_outer(i, j) + of_hessian(i, j);
    return matrix;
  }

  /// Inverts the information for all the parameters that it speaks for, with the others held.
  void invert_where_curved() {
    for (Eigen::Index p = 0; p < size_; ++p) curved_[p] = found_.rough[p] <= roughness::kink;
    for (bool again = true; std::exchange(again, false);) {
      report_ = invert(information(), point_.outer, curved_);
      for (Eigen::Index p = 0; p < size_; ++p)
        if (curved_[p] && found_.at_limit[p] && !(report_.complete() && is_parabola(p))) {
          curved_[p] = false;
          again = true;
        }
    }
  }

  /// Whether the followers could win back much of the rise at one end of a move. Their valley is then curved, and a
  /// straight line says too little: the profile takes its place.
  bool leaves_valley(const Eigen::VectorXd& move, const std::vector<bool>& followers) {
    if (std::ranges::count(followers, true) < 2) return false;
    for (const double side : {-1.0, 1.0}) {
      std::vector<double> x = point_.x;
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = nll_.within_limits(i, x[i] + side * move.data()[i]);
      Eigen::VectorXd slope = nll_(x, pass_kind::gradient).gradient;
      for (Eigen::Index i = 0; i < size_; ++i) slope(i) = followers[i] ? slope(i) / weight_ : 0;
      if (slope.dot(times(report_.covariance, slope)) / 2 > 0.15) return true;
    }
    return false;
  }

  /// How far a parameter goes before its profile has risen by 0.5, from a `guess` of that move. If the profile
  /// cannot be followed, the parameter is lost.
  std::optional<double> rise_distance(Eigen::Index p, double guess) {
    if (found_.status != fit_status::converged) return std::nullopt;
    const parameter& target = like_.parameters()[p];
    profiler profile{{moved_to(like_, point_.x), point_.nll, 1 / weight_, found_.around}, {target}};
    const crossing end = ray_search{profile, profile.best(), {guess}, 0.5}.run(full_effort);
    if (end.valid) return std::abs(end.point.at.front() - point_.x[p]);
    enrol(lost_, target);
    return std::nullopt;
  }

  /// The error of a parameter that moves a step or an endpoint, and what it adds to those that follow it.
  void add_spread(Eigen::Index p) {
    std::vector<bool> followers(curved_.size());
    for (Eigen::Index i = 0; i < size_; ++i) followers[i] = curved_[i] && !found_.at_limit[i];
    const line_scan scan{nll_, point_, static_cast<std::size_t>(p), found_.rough[p], followers, weight_};
    const Eigen::VectorXd& line = scan.line();
    report_.unconstrained[p] = scan.is_open();
    if (scan.is_open()) return;
    double spread = scan.spread();
    if (found_.rough[p] == roughness::endpoint && leaves_valley(spread * line, followers)) {
      const double step = spread * line(p);
      spread *= (rise_distance(p, step).value_or(step) + rise_distance(p, -step).value_or(step)) / (2 * step);
    }
    // The likelihood has long tails. Added to a follower's own error, they count by their whole variance.
    const double variance = std::max(spread * spread, scan.mean_square());
    for (Eigen::Index i = 0; i < size_; ++i)
      for (Eigen::Index j = 0; j < size_; ++j)
        report_.covariance(i, j) += line(i) * line(j) * (i == p || j == p ? spread * spread : variance);
  }

  /// The error of a parameter on a limit: the distance over which its profile rises by 0.5.
  void add_rise(Eigen::Index p) {
    const double slope = std::abs(point_.gradient(p)) / weight_;
    double error = 1 / (slope + std::sqrt(slope * slope + std::max(0.0, point_.hessian(p, p) / weight_)));
    if (std::isfinite(error * error) && report_.complete())
      error = rise_distance(p, inwards(p) * error).value_or(error);
    report_.covariance(p, p) = error * error;
  }

  const likelihood& like_;
  const minimum& found_;
  const local_model& point_;
  objective nll_;
  Eigen::Index size_;
  double weight_ = 1;
  std::vector<bool> curved_; ///< whose errors come from the information
  curvature_report report_;
  std::vector<double> scales_;
  std::vector<parameter> lost_;
  std::vector<parameter> at_edge_;
};

} // namespace fusefit::detail
