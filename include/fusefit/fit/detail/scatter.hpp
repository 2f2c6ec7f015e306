// Draws starts about a minimum, so that descents from them reach other minima.
#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/fit/detail/minimiser.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The same calls give the same starts.
class scatter {
public:
  /// One error for each free parameter; any may be infinite.
  explicit scatter(std::vector<double> errors) : errors_(std::move(errors)) {}

  std::vector<double> operator()(const likelihood& like, const std::vector<double>& about) {
    objective nll{like};
    const double boldness = random_.uniform();
    std::vector<double> x = drawn(nll, about, boldness);
    if (std::vector<double> other = drawn(nll, about, boldness); nll.scan_value(other) < nll.scan_value(x))
      x = std::move(other);
    x = settled(nll, std::move(x));
    passes_ += nll.passes() + nll.scanned();
    return x;
  }

  [[nodiscard]] std::size_t passes() const { return passes_; }

private:
  std::vector<double> drawn(const objective& nll, std::vector<double> x, double boldness) {
    for (std::size_t p = 0; p < x.size(); ++p) x[p] = moved(x[p], errors_[p], nll.limits()[p], boldness);
    return x;
  }

  /// Anywhere between two limits, with a liking for their neighbourhoods; or else a few errors away. A move that
  /// would cross a limit ends anywhere on the way.
  double moved(double x, double error, interval limits, double boldness) {
    if (std::isfinite(limits.width()) && (!std::isfinite(error) || random_.uniform() < 0.4 + boldness))
      return std::lerp(limits.lo, limits.hi, (1 - std::cos(pi * random_.uniform())) / 2);
    const double room = std::min(x - limits.lo, limits.hi - x);
    const double step = room > 0 && random_.uniform() < 0.5 ? std::min(error, room) : error;
    const double target = std::isfinite(step) ? x + 3 * step * random_.normal() : x;
    const double allowed = std::clamp(target, limits.lo, limits.hi);
    return allowed == target ? target : std::lerp(x, allowed, random_.uniform());
  }

  /// Holds some of the parameters that have two limits, half of them next to one, while the rest adapt. Set free at
  /// once, a narrow peak would widen to suit its yield, and miss the minimum where both are small.
  std::vector<double> settled(objective& nll, std::vector<double> x) {
    bool holds_any = false;
    for (std::size_t p = 0; p < x.size(); ++p) {
      const interval limits = nll.limits()[p];
      if (!std::isfinite(limits.width()) || random_.uniform() >= 0.6) continue;
      if (random_.uniform() < 0.5) x[p] = std::lerp(limits.lo, limits.hi, random_.uniform() < 0.5 ? 0.001 : 0.999);
      nll.hold(p, x[p]);
      holds_any = true;
    }
    const fit_options briefly{.tolerance = 0.01 * nll.unit(), .max_passes = nll.passes() + 20};
    return holds_any ? descent{nll, briefly, std::move(x), {}}.run().point.x : x;
  }

  std::vector<double> errors_;
  random_stream random_{0, 2};
  std::size_t passes_ = 0;
};

} // namespace fusefit::detail
