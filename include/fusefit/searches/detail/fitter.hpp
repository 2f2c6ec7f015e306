// The two fits that every test statistic is made of: with the strength free, and with it held.
#pragma once

#include <fusefit/fit/detail/restarts.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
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
};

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
  [[nodiscard]] likelihood_state& state(std::size_t k) const { return choices_[k].free.state(); }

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
      const bool is_ruled_out = range.width() == 0 && found.point.nll == infinity;
      if (found.status != fit_status::converged && !is_ruled_out) best.status = found.status;
      best.has_rivals = best.has_rivals || !found.around.rivals.empty() || found.around.first_rise > 0;
      const double nll = found.point.nll + rules_.penalty * static_cast<double>(found.point.x.size());
      if (nll < best.nll) {
        best.nll = nll;
        best.strength = found.point.x[choices_[k].row];
        best.chosen = k;
      }
      best.points.push_back(std::move(found.point.x));
    }
    return best;
  }

  /// Twice the rise of the NLL from the `best` fit to a `held` one. It is negative where the best strength is the
  /// lower, and NaN if a fit has failed. A held fit that is lower shows the way to a better best one.
  double statistic(best_fit& best, const best_fit& held) {
    if (held.converged() && (!best.converged() || held.nll < best.nll - same_minimum)) best = free(held);
    if (!best.converged() || !held.converged() || held.nll < best.nll - 0.01) return not_a_number;
    return std::copysign(2 * std::max(held.nll - best.nll, 0.0), best.strength - held.strength);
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
