// The two fits that every test statistic is made of: with the strength free, and with it held.
#pragma once

#include <fusefit/fit/detail/restarts.hpp>
#include <fusefit/searches/detail/roots.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The lowest minimum of some alternatives.
struct best_fit {
  double nll = infinity; ///< with the penalty; infinite if the data rule the hypothesis out
  double strength = 0;
  std::size_t chosen = 0;
  std::vector<std::vector<double>> points{}; ///< of each alternative: its nuisance parameters and the strength
  fit_status status = fit_status::converged;
  bool has_rivals = false; ///< other minima that are nearly as low

  [[nodiscard]] bool converged() const { return status == fit_status::converged; }
  /// Whether it is a good start for a fit nearby.
  [[nodiscard]] bool is_guide() const { return converged() && nll < infinity; }
};

/// Twice a rise of the NLL above the best fit, with the sign of the best strength's excess over the tested one.
inline double signed_statistic(double rise, double excess) {
  return excess == 0 && rise < same_minimum ? 0 : std::copysign(2 * std::max(rise, 0.0), excess);
}

/// Which side of the tested strength the best one must lie on, to count against it.
enum class sided : std::uint8_t { excess, deficit, both };

/// From that to q0, q-tilde, or Feldman and Cousins' ratio.
inline double one_of(sided side, double statistic) {
  const bool counts = side == sided::both || (side == sided::excess ? !(statistic < 0) : !(statistic > 0));
  return counts ? std::abs(statistic) : 0;
}

/// What a fitter needs to know besides the likelihoods.
struct fit_rules {
  parameter strength;
  interval range; ///< its physical values
  double penalty = 0;
  bool is_thorough = false; ///< looks for other minima, as `fit` does
};

class fitter {
public:
  fitter(const std::vector<likelihood>& choices, fit_rules rules) : rules_(std::move(rules)) {
    for (likelihood like : choices) {
      const std::size_t row = index_of(like.release(rules_.strength).parameters(), rules_.strength);
      start_.points.push_back(like.start());
      choices_.push_back({like, likelihood{like}.fix(rules_.strength), row});
    }
  }

  [[nodiscard]] const fit_rules& rules() const { return rules_; }
  [[nodiscard]] const best_fit& start() const { return start_; }
  /// With the strength free.
  [[nodiscard]] const likelihood& choice_at(std::size_t k) const { return choices_[k].free; }
  [[nodiscard]] std::size_t row_of_strength(std::size_t k) const { return choices_[k].row; }
  [[nodiscard]] double penalty_of(std::size_t k) const {
    return rules_.penalty * static_cast<double>(start_.points[k].size());
  }

  /// Changes a fixed parameter of all the alternatives.
  void set(const parameter& p, double value) {
    for (choice& each : choices_) {
      const std::size_t place = each.free.state().parts.parameters.place_of(p);
      each.free.settings().values[place] = each.held.settings().values[place] = value;
    }
  }

  best_fit free(const best_fit& from) { return within(rules_.range, from); }
  best_fit held(double value, const best_fit& from) { return within({value, value}, from); }

  best_fit within(interval range, const best_fit& from) {
    best_fit best{.strength = range.lo};
    for (std::size_t k = 0; k < choices_.size(); ++k) {
      minimum found = descend(choices_[k], range, from.points[k]);
      if ((found.status != fit_status::converged || rules_.is_thorough) && from.points[k] != start_.points[k])
        found = lower_of(std::move(found), descend(choices_[k], range, start_.points[k]));
      if (is_stuck(found, choices_[k].row, range)) {
        minimum inside = descend(choices_[k], range, moved_inside(choices_[k], found.point, range));
        found = lower_of(std::move(found), std::move(inside));
      }
      const bool is_ruled_out = range.width() == 0 && found.point.nll == infinity;
      if (found.status != fit_status::converged && !is_ruled_out) best.status = found.status;
      best.has_rivals = best.has_rivals || !found.around.rivals.empty() || found.around.first_rise > 0;
      const double nll = found.point.nll + penalty_of(k);
      if (nll < best.nll) {
        best.nll = nll;
        best.strength = found.point.x[choices_[k].row];
        best.chosen = k;
      }
      best.points.push_back(std::move(found.point.x));
    }
    return best;
  }

  /// The signed_statistic of a `held` fit, or NaN if a fit has failed. A held fit that is lower shows the way to a
  /// better best one.
  double statistic(best_fit& best, const best_fit& held) {
    if (held.converged() && (!best.converged() || held.nll < best.nll - same_minimum)) best = free(held);
    if (!best.converged() || !held.converged() || held.nll < best.nll - 0.01) return not_a_number;
    return signed_statistic(held.nll - best.nll, best.strength - held.strength);
  }

  /// The chosen alternative at a fit's point, but for the strength.
  [[nodiscard]] likelihood at(const best_fit& fit, double strength) const {
    const choice& chosen = choices_[fit.chosen];
    likelihood like = chosen.free;
    move(like, chosen, fit.points[fit.chosen], strength);
    return like;
  }

  [[nodiscard]] likelihood at(const best_fit& fit) const { return at(fit, fit.strength); }

private:
  /// Both share their data.
  struct choice {
    likelihood free;
    likelihood held;
    std::size_t row = 0; ///< of the strength, among the free parameters
  };

  static void move(likelihood& like, const choice& of, const std::vector<double>& x, double strength) {
    for (std::size_t i = 0; i < x.size(); ++i)
      like.settings().values[of.free.settings().free[i]] = i == of.row ? strength : x[i];
  }

  /// A signal that goes as the cube of the strength, or a higher power, has no slope or curvature at 0.
  static bool is_stuck(const minimum& found, std::size_t row, interval range) {
    const auto i = static_cast<Eigen::Index>(row);
    return range.width() > 0 && found.point.x[row] == range.lo && found.point.usable && found.point.exact &&
           found.point.gradient(i) == 0 && found.point.hessian(i, i) == 0;
  }

  /// To a strength at which the NLL has changed a little, either way.
  static std::vector<double> moved_inside(choice& of, const local_model& point, interval range) {
    std::vector<double> x = point.x;
    const auto change = [&](double strength) {
      x[of.row] = strength;
      return std::pow(std::abs(of.free.nll(x) - point.nll), 0.25);
    };
    const double inside = rise_to(0.3, change, range, 1);
    x[of.row] = std::isnan(inside) ? point.x[of.row] : inside;
    return x;
  }

  static minimum lower_of(minimum a, minimum b) {
    const bool a_converged = a.status == fit_status::converged;
    const bool b_converged = b.status == fit_status::converged;
    const double margin = a_converged == b_converged ? 0 : (a_converged ? -same_minimum : same_minimum);
    return std::move(b.point.nll < a.point.nll + margin ? b : a);
  }

  minimum descend(choice& of, interval range, const std::vector<double>& start) const {
    const bool is_held = range.width() == 0;
    likelihood& like = is_held ? of.held : of.free;
    move(like, of, start, std::clamp(start[of.row], range.lo, range.hi));
    if (!is_held) like.settings().narrowed = {like.settings().free[of.row], range};
    minimum found = like.parameters().empty()
                        ? minimum{{.x = {}, .nll = like.nll()}}
                        : (rules_.is_thorough ? lowest_minimum(like, {}) : minimise(like, {}));
    if (is_held) found.point.x.insert(found.point.x.begin() + static_cast<std::ptrdiff_t>(of.row), range.lo);
    return found;
  }

  fit_rules rules_;
  std::vector<choice> choices_;
  best_fit start_;
};

} // namespace fusefit::detail
