// Limits from toys: their speed beside RooStats, and how well they cover.
#include "problems.hpp"
#include "support/counting.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bench {
namespace {

std::string with_error(double value, double error) {
  return concat(cell(value), " ± ", ff::detail::significant(error, 2));
}

void time_limit(double events, int bins, std::size_t toys) {
  const ff::observable m{"m", 0, 10};
  const ff::parameter s{"s", 0, {.min = 0}}, b{"b", events, {.min = 0}}, slope{"slope", -0.2};
  const auto model = s * ff::gaussian(m, 5.0, 0.4) + b * ff::exponential(m, slope);
  const ff::dataset data = ff::generate(model, {.seed = 1});
  const ff::backend one_core{"cpu:1"};
  const auto make = [&] {
    return bins == 0
               ? ff::likelihood{model, data, one_core}
               : ff::binned_likelihood(model, {{{m, static_cast<std::size_t>(bins)}}, data}, {.runs_on = one_core});
  };
  limit_task wanted{{}, toys, bins};
  const double guess = ff::cls_limit(make(), s).observed.value;
  for (const double share : {0.5, 0.75, 1.0, 1.25, 1.5}) wanted.values.push_back(share * guess);

  ff::measurement ours;
  std::array<double, 2> theirs{NAN, NAN};
  std::vector<task> tasks{
      [&] { ours = ff::cls_limit(make(), s, {.toys = toys, .values = wanted.values}).observed; }};
  for (const char* const backend : {"legacy", "cpu"}) {
    // The legacy backend is four times slower from a thousand events on, and would take minutes.
    const bool is_tried = backend != std::string{"legacy"} || bins != 0 || events <= 1000;
    const auto rival = roostats_limit(describe(model, data), wanted, backend);
    tasks.push_back(rival && is_tried ? task{[&theirs, rival] { theirs = rival(); }} : task{});
  }
  const std::vector<double> seconds = side_by_side(tasks, 3);
  if (tasks.back())
    check_agreement("RooStats' limit", theirs[0], ours.value, 4 * std::hypot(theirs[1], ours.error));
  row({concat(data.size()), bins == 0 ? "none" : concat(bins), concat(toys), cell(1e3 * seconds[1]),
       cell(1e3 * seconds[2]), cell(1e3 * seconds[0]), cell(std::fmin(seconds[1], seconds[2]) / seconds[0]),
       with_error(theirs[0], theirs[1]), with_error(ours.value, ours.error)});
}

/// The least and the mean chance that a count's range holds the true signal, over signals up to `most`.
std::string coverage_of(const std::vector<ff::interval>& ranges, int first_count, double background, double most) {
  constexpr int steps = 1000;
  double least = 1;
  double mean = 0;
  for (int step = 0; step < steps; ++step) {
    const double signal = most * (step + 0.5) / steps;
    double chance = 0;
    for (int count = first_count; const ff::interval range : ranges) {
      chance += range.contains(signal) ? counting::chance_of(count, signal + background) : 0;
      ++count;
    }
    least = std::min(least, chance);
    mean += chance / steps;
  }
  return concat(decimals(100 * least, 1), ", ", decimals(100 * mean, 1));
}

} // namespace

void limits() {
  table("A CLs limit from toys at five strengths on one core, ms",
        {"events", "bins", "toys", "RooStats, legacy", "RooStats, cpu", "fusefit", "times faster",
         "RooStats' limit", "our limit"});
  time_limit(30, 0, 500);
  time_limit(1000, 0, 300);
  time_limit(10'000, 0, 200);
  time_limit(10'000, 50, 500);
}

void coverage() {
  constexpr std::size_t toys = 10'000;
  table("Coverage at 95 % of a counting experiment, in %: the least over the signals, and their mean",
        {"background", "signals up to", "CLs from toys", "Feldman-Cousins", "asymptotic CLs"});
  for (const auto& [background, most] : {std::pair{0.5, 8.0}, {3.0, 12.0}, {100.0, 40.0}}) {
    const counting::experiment count{background};
    const int first = std::max(0, static_cast<int>(background - 3.6 * std::sqrt(background)));
    std::array<std::vector<ff::interval>, 3> ranges;
    for (int seen = first; seen < background + most + 4.5 * std::sqrt(background + most); ++seen) {
      const ff::likelihood like = count.binned(seen);
      const ff::unified_interval unified = ff::feldman_cousins(like, count.signal, {.toys = toys});
      ranges[0].push_back({0, ff::cls_limit(like, count.signal, {.toys = toys}).observed.value});
      ranges[1].push_back({unified.lower.value, unified.upper.value});
      ranges[2].push_back({0, ff::cls_limit(like, count.signal).observed.value});
    }
    row({concat(background), concat(most), coverage_of(ranges[0], first, background, most),
         coverage_of(ranges[1], first, background, most), coverage_of(ranges[2], first, background, most)});
  }
}

} // namespace bench
