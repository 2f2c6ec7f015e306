// The NLL as a function of one or two parameters, the targets, minimised over the others.
//
// The others may have several local minima, or branches, and which is lowest changes along a profile. So a point
// that matters is minimised from several starts, unless it lies where the parabola of the covariance puts it.
#pragma once

#include <fusefit/fit/detail/restarts.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A point of a profile.
struct visit {
  std::vector<double> at{};     ///< the targets' values
  std::vector<double> others{}; ///< the best values of the others
  double rise = 0;              ///< above the fit's minimum
  bool converged = true;
};

/// The minimum that a profile starts from.
struct trough {
  likelihood like; ///< set to the minimum
  double nll = 0;
  double scale = 1; ///< turns a difference of NLLs into a rise: with weights, their own scale is off
  terrain around{};
  Eigen::MatrixXd covariance{}; ///< without it, a profile about a strong minimum keeps to its branch
  std::vector<double> start{};  ///< where the likelihood had started, which may lie on another branch
};

inline constexpr double full_effort = 1;
inline constexpr double shared_effort = 0.15;

class profiler {
public:
  profiler(trough from, std::vector<parameter> targets)
      : from_(std::move(from)), like_(from_.like), targets_(std::move(targets)) {
    const std::vector<double> x = like_.start();
    for (const parameter& p : targets_) target_rows_.push_back(index_of(like_.parameters(), p));
    for (std::size_t row = 0; row < x.size(); ++row)
      if (!contains(target_rows_, row)) other_rows_.push_back(row);
    best_ = {pick(x, target_rows_), pick(x, other_rows_)};
    for (const parameter& p : targets_) like_.fix(p);
    std::vector<double> errors = from_.around.errors;
    if (!from_.around.is_weak())
      for (Eigen::Index i = 0; i < from_.covariance.rows(); ++i)
        errors.push_back(std::sqrt(from_.covariance(i, i)));
    if (!errors.empty()) draw_ = scatter{pick(errors, other_rows_)};
    for (const std::vector<double>& rival : from_.around.rivals)
      rivals_.push_back(
          {pick(rival, target_rows_), pick(rival, other_rows_), from_.scale * (from_.like.nll(rival) - from_.nll)});
    several_branches_ = !rivals_.empty();
  }

  [[nodiscard]] const std::vector<parameter>& targets() const { return targets_; }
  [[nodiscard]] const visit& best() const { return best_; }
  /// The other minima that the fit has found.
  [[nodiscard]] const std::vector<visit>& rivals() const { return rivals_; }

  /// Descends from the branch of a point nearby, and if that fails from the fit's.
  visit follow(const std::vector<double>& at, const visit& nearby) {
    visit found = descend(at, nearby.others);
    if (!found.converged && nearby.others != best_.others) improve(found, best_.others);
    return found;
  }

  /// Descends from another start too, and keeps the better. Returns whether that was on a lower branch.
  bool improve(visit& point, const std::vector<double>& start) {
    visit other = descend(point.at, start);
    const bool lower = other.rise < point.rise - same_minimum;
    several_branches_ |= point.converged && other.converged && std::abs(other.rise - point.rise) > same_minimum &&
                         other.rise < point.rise + highest_rival;
    const bool as_low = other.rise < point.rise + same_minimum;
    if (other.converged ? (point.converged ? !lower : !as_low) : point.converged || !lower) return false;
    point = std::move(other);
    return lower;
  }

  /// Looks for a lower branch, and returns whether it found one. A point that has neighbours to pass theirs on to
  /// it needs only a share of the usual `effort`.
  bool explore(visit& point, double effort) {
    if (point.others.empty() || !std::isfinite(point.rise) || is_settled(point)) return false;
    bool lower = improve(point, best_.others);
    if (!from_.start.empty()) lower |= improve(point, pick(from_.start, other_rows_));
    for (const visit& rival : rivals_) lower |= improve(point, rival.others);
    for (int i = 1; i <= effort * static_cast<double>(starts_of_profile(!several_branches_)); ++i)
      lower |= improve(point, scattered(point.at, i % 2 == 0 ? point : best_));
    return lower;
  }

  /// Whether there is no call to look further: the minimum is strong, and the rise and the others' values are those
  /// of the parabola.
  [[nodiscard]] bool is_settled(const visit& point) const {
    if (from_.around.is_weak()) return false;
    if (from_.covariance.size() == 0) return true;
    const auto size = std::ssize(targets_);
    Eigen::MatrixXd block(size, size);
    Eigen::VectorXd offset(size);
    for (Eigen::Index i = 0; i < size; ++i) {
      offset(i) = point.at[i] - best_.at[i];
      for (Eigen::Index j = 0; j < size; ++j) block(i, j) = covariance(target_rows_[i], target_rows_[j]);
    }
    const std::optional<cholesky> factors = cholesky::of(block);
    if (!factors || !point.converged) return false;
    const Eigen::VectorXd pull = factors->solve(offset);
    const double squares = offset.dot(pull);
    for (std::size_t i = 0; i < other_rows_.size(); ++i) {
      double miss = point.others[i] - best_.others[i];
      for (Eigen::Index j = 0; j < size; ++j) miss -= covariance(other_rows_[i], target_rows_[j]) * pull(j);
      if (miss * miss > (1e-4 + 0.01 * squares) * covariance(other_rows_[i], other_rows_[i])) return false;
    }
    return std::abs(2 * point.rise - squares) <= 1e-4 + 0.1 * squares;
  }

private:
  static std::vector<double> pick(const std::vector<double>& x, const std::vector<std::size_t>& rows) {
    std::vector<double> picked(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) picked[i] = x[rows[i]];
    return picked;
  }

  [[nodiscard]] double covariance(std::size_t i, std::size_t j) const {
    return from_.covariance(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(j));
  }

  void set_targets(const std::vector<double>& at) {
    for (std::size_t i = 0; i < at.size(); ++i) like_.set(targets_[i], at[i]);
  }

  visit descend(const std::vector<double>& at, const std::vector<double>& start) {
    set_targets(at);
    minimum found = minimise(moved_to(like_, start), {.tolerance = 1e-6});
    return {at, std::move(found.point.x), from_.scale * (found.point.nll - from_.nll),
            found.status == fit_status::converged};
  }

  std::vector<double> scattered(const std::vector<double>& at, const visit& about) {
    set_targets(at);
    return draw_(like_, about.others);
  }

  trough from_;
  likelihood like_; ///< with the targets fixed
  std::vector<parameter> targets_;
  std::vector<std::size_t> target_rows_;
  std::vector<std::size_t> other_rows_;
  visit best_;
  std::vector<visit> rivals_;
  bool several_branches_ = false;
  scatter draw_{{}};
};

} // namespace fusefit::detail
