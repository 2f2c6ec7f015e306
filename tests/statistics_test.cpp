// Minima, errors, intervals and limits of random fits, against brute force. A result is right, or it is flagged.
//
// FUSEFIT_CASES=FIRST:COUNT chooses other seeds than the quick slice.
#include "support/random_fit.hpp"

#include <iostream>
#include <numeric>

namespace {

class audit {
public:
  explicit audit(std::uint64_t seed)
      : fit_(seed), nll_([this](const numbers& x) { return fit_.like.nll(x); }), result_(ff::fit(fit_.like)),
        minima_(brute::minima(nll_, fit_.limits, seed)), target_(seed / 100 % fit_.limits.size()) {
    INFO("seed " << seed << ", " << fit_.family.name << " at scale " << fit_.scale << '\n' << result_);
    well_posed = is_well_posed();
    flagged = !result_.valid();
    if (result_.valid()) {
      check_minimum();
      check_errors();
      if (!has_note("a step of the density moves with '" + result_.parameters()[target_].name())) check_intervals();
    }
    if (well_posed && flagged)
      WARN("this well-posed case is flagged: seed " << seed << ", " << fit_.family.name << ", target " << target_
                                                    << '\n'
                                                    << result_);
  }

  bool well_posed = false;
  bool flagged = false;

private:
  static constexpr double slack = 2e-3; ///< of the NLL: the brute force's own accuracy is the limit

  [[nodiscard]] bool has_note(const std::string& words) const {
    return has(ff::detail::join(result_.notes(), " "), words);
  }

  /// Judged by brute force alone: there are more events than parameters, no parameter's profile is flat at the
  /// minimum, and each rises by 0.5 on at least one side.
  [[nodiscard]] bool is_well_posed() const {
    const brute::point& best = minima_.front();
    for (std::size_t i = 0; i < best.x.size(); ++i) {
      const auto rise = [&](double end, double share) {
        return brute::profile(nll_, fit_.limits, i, std::lerp(best.x[i], end, share)) - best.value;
      };
      const auto [lo, hi] = fit_.limits[i];
      const auto [nearer, further] = best.x[i] - lo < hi - best.x[i] ? std::pair{lo, hi} : std::pair{hi, lo};
      if (rise(further, 1e-2) < 1e-8 || (rise(further, 1 - 1e-6) < 0.5 && rise(nearer, 1 - 1e-6) < 0.5))
        return false;
    }
    return fit_.count > best.x.size();
  }

  void check_minimum() const {
    const std::size_t events = std::min<std::size_t>(fit_.count, 30);
    const ff::likelihood first{fit_.model(), ff::dataset{{fit_.x, fit_.data[fit_.x].first(events)}},
                               ff::backend{"cpu:1"}};
    const auto [logs, yield] = fit_.plain(result_.values(), events);
    CHECK_THAT(first.nll(result_.values()), near(yield - std::accumulate(logs.begin(), logs.end(), 0.0), 1e-5));
    CHECK_THAT(result_.nll(), close_to(nll_(result_.values())));
    const double above_the_minimum = result_.nll() - minima_.front().value;
    CHECK(above_the_minimum < slack);
  }

  /// Brute force can miss a minimum too, so it tries harder before it says that the rise is above `expected`: many
  /// times, and every other time near the fit's minimum.
  [[nodiscard]] double rise_at(std::size_t i, double value, double expected) const {
    brute::box nearby = fit_.limits;
    for (std::size_t k = 0; ff::interval & side : nearby) {
      const double best = result_.values()[k++];
      side = {std::max(side.lo, best - side.width() / 10), std::min(side.hi, best + side.width() / 10)};
    }
    double rise = infinity;
    for (std::uint64_t seed = 0; seed < 60 && rise > expected + slack; ++seed)
      rise = std::min(rise,
                      brute::profile(nll_, seed % 2 == 0 ? fit_.limits : nearby, i, value, seed) - result_.nll());
    return rise;
  }

  /// Errors at a kink, a step or an endpoint have no one right value; other tests hold them to their coverage.
  void check_errors() const {
    if (has_note("of the density moves")) return;
    const numbers x = result_.values();
    std::vector<std::size_t> curved;
    for (std::size_t i = 0; i < x.size(); ++i)
      if (!result_[result_.parameters()[i]].at_limit || !error_is_rise(i)) curved.push_back(i);
    numbers start;
    brute::box sides;
    for (const std::size_t i : curved) {
      // Differences need room on both sides, which a limit that is an impossible point does not give.
      const bool on_impossible_limit = result_[result_.parameters()[i]].at_limit && x[i] > 0 &&
                                       fit_.limits[i].lo == 0 && x[i] < fit_.limits[i].hi;
      start.push_back(on_impossible_limit ? 2e-3 * fit_.limits[i].hi : x[i]);
      sides.push_back(fit_.limits[i]);
    }
    const auto of_curved = [&](const numbers& part) {
      numbers whole = x;
      for (std::size_t k = 0; k < part.size(); ++k) whole[curved[k]] = part[k];
      return nll_(whole);
    };
    if (curved.empty()) return;
    const std::vector<ff::interval> expected = brute::errors_around(of_curved, start, sides);
    // An error beyond the limits says "anything". It is a valley whose floor differences resolve only roughly.
    bool valley = false;
    for (std::size_t k = 0; k < curved.size(); ++k) valley = valley || expected[k].hi > sides[k].width();
    for (std::size_t k = 0; k < curved.size(); ++k) {
      const ff::estimate& e = result_[result_.parameters()[curved[k]]];
      INFO(e.name);
      const double nearest = std::clamp(e.error, expected[k].lo, expected[k].hi);
      const double error_ratio = std::min(e.error, sides[k].width()) / std::min(nearest, sides[k].width());
      CHECK_THAT(error_ratio, near(1, valley ? 0.2 : 0.03));
    }
  }

  [[nodiscard]] bool error_is_rise(std::size_t i) const {
    const ff::estimate& e = result_[result_.parameters()[i]];
    const ff::interval side = fit_.limits[i];
    const double end = e.value + (e.value < side.middle() ? e.error : -e.error);
    if (std::abs(e.error / side.width() - 1) < 1e-6) return rise_at(i, std::lerp(end, e.value, 1e-6), 0.5) < 0.5;
    const Eigen::MatrixXd others = result_.correlation().row(static_cast<Eigen::Index>(i));
    return others.cwiseAbs().sum() == 1 && side.contains(end) && std::abs(rise_at(i, end, 0.5) - 0.5) < slack;
  }

  void check_end(double end, bool at_limit, double rise, double outwards) const {
    const ff::interval side = fit_.limits[target_];
    const double best = result_.values()[target_];
    INFO(result_.parameters()[target_].name() << " = " << end << " for a rise of " << rise);
    if (at_limit) {
      CHECK(end == (outwards < 0 ? side.lo : side.hi));
      const double rise_at_limit = rise_at(target_, std::lerp(end, best, 1e-9), rise);
      CHECK(rise_at_limit < rise + slack);
      return;
    }
    // Where the NLL jumps, as at the last event of an endpoint, the two sides of the end straddle the rise.
    const double rise_outside =
        rise_at(target_, std::clamp(std::lerp(best, end, 1 + 1e-6), side.lo, side.hi), rise);
    CHECK(rise_outside > rise - slack);
    const double rise_inside =
        rise_outside < rise + slack ? rise_outside : rise_at(target_, std::lerp(best, end, 1 - 1e-6), rise);
    CHECK(rise_inside < rise + 10 * slack);
  }

  void check_intervals() {
    const ff::parameter& p = result_.parameters()[target_];
    const ff::profile_bounds bounds = ff::profile_interval(fit_.like, result_, p);
    const double limit = ff::upper_limit(fit_.like, result_, p);
    flagged = !bounds.valid || std::isnan(limit);
    if (bounds.valid) check_end(bounds.lower, bounds.lower_at_limit, 0.5, -1);
    if (bounds.valid) check_end(bounds.upper, bounds.upper_at_limit, 0.5, 1);
    if (!std::isnan(limit)) check_end(limit, limit == p.max(), 2.705543 / 2, 1);
  }

  random_fit fit_;
  brute::function nll_;
  ff::fit_result result_;
  std::vector<brute::point> minima_;
  std::size_t target_;
};

} // namespace

TEST_CASE("random fits are right or flagged, and few well-posed ones are flagged", "[slow][statistics]") {
  const char* const chosen = std::getenv("FUSEFIT_CASES"); // NOLINT(concurrency-mt-unsafe)
  const std::vector<std::string> words = reference::split(chosen != nullptr ? chosen : "0:220", ':');
  const std::uint64_t first = std::stoul(words.at(0));
  const std::uint64_t count = std::stoul(words.at(1));
  std::size_t well_posed = 0;
  std::size_t flagged = 0;
  std::size_t others_flagged = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const audit done{seed};
    well_posed += done.well_posed ? 1 : 0;
    (done.well_posed ? flagged : others_flagged) += done.flagged ? 1 : 0;
  }
  std::cout << count << " random fits: " << well_posed << " well-posed, of which " << flagged << " flagged; "
            << others_flagged << " others flagged\n";
  CHECK(2 * well_posed > count);
  CHECK(100 * flagged <= well_posed);
}
