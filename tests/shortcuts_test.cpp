// Kept fixed parts, the start on a subsample, and plans that outlive their likelihood. `direct` has none of them.
#include "support/allocations.hpp"
#include "support/checks.hpp"

#include <fusefit/fit/detail/approach.hpp>

namespace {

const ff::backend with_shortcuts{"cpu:1"};
const ff::backend without_shortcuts{"direct:1"};

/// A peak in two observables over a background. The peak's tails are fixed, and costly.
struct peak_in_plane {
  ff::observable x{"x", 0, 10};
  ff::observable y{"y", -3, 3};
  ff::parameter signal;
  ff::parameter background;
  ff::parameter mean{"mean", 5};
  ff::parameter width{"width", 0.8, {.min = 0, .fixed = true}};
  ff::parameter slope{"slope", -0.2};
  ff::any_model model = signal * (ff::gaussian(x, mean, 0.1) * ff::johnson_su(y, 0.0, width, 0.2, 1.3)) +
                        background * (ff::exponential(x, slope) * ff::uniform(y));

  peak_in_plane(double in_peak, double all)
      : signal("signal", in_peak, {.min = 0}), background("background", all - in_peak, {.min = 0}) {}
};

/// Returns how many passes the shortcuts spared.
std::ptrdiff_t check_same_minimum(const ff::any_model& model, const ff::dataset& data,
                                  const ff::fit_options& options = {}) {
  const ff::fit_result ours = ff::fit({model, data, with_shortcuts}, options);
  const ff::fit_result expected = ff::fit({model, data, without_shortcuts}, options);
  INFO(ours << expected);
  CHECK(ours.status() == expected.status());
  CHECK_THAT(ours.nll(), close_to(expected.nll(), 1e-13));
  for (const ff::parameter& p : expected.parameters()) {
    CHECK_THAT(ours[p].value, near(expected[p].value, 1e-4 * expected[p].error));
    CHECK_THAT(ours[p].error, near(expected[p].error, 2e-4 * expected[p].error));
    CHECK(ours[p].at_limit == expected[p].at_limit);
  }
  return static_cast<std::ptrdiff_t>(expected.passes()) - static_cast<std::ptrdiff_t>(ours.passes());
}

} // namespace

TEST_CASE("kept fixed parts follow the fixed values and what is free, and leave no trace in the bits",
          "[threads]") {
  const peak_in_plane peak{10'000, 70'000};
  const ff::dataset data = ff::generate(peak.model, {.seed = 1});
  ff::likelihood like{peak.model, data, ff::backend{"cpu:2"}};
  ff::likelihood expected{peak.model, data, without_shortcuts};
  const double first = like.nll();
  const std::size_t before = allocations();
  const double again = like.set(peak.width, 0.7).nll();
  CHECK(allocations() == before);
  CHECK(again != first);
  CHECK(has(like.describe(), "kept: "));
  check_agreement(like, expected.set(peak.width, 0.7));

  check_agreement(like.fix(peak.mean, 5.01), expected.fix(peak.mean, 5.01));
  check_agreement(like.release(peak.mean).release(peak.width), expected.release(peak.mean).release(peak.width));
  CHECK(!has(like.describe(), "kept: "));
  CHECK(like.set(peak.mean, 5).fix(peak.width, 0.8).nll() == first);
  CHECK(ff::likelihood{peak.model, data, with_shortcuts}.nll() == first);
}

TEST_CASE("an event that underflows in a kept part is done again in logarithms") {
  const ff::observable x{"x", -50, 50};
  const ff::observable y{"y", -50, 50};
  const auto blob = [&](double sigma) {
    return ff::gaussian(x, 0.0, sigma) * ff::johnson_su(y, 0.0, sigma, 0.0, 1.0);
  };
  const ff::pdf model = ff::mix(ff::parameter{"share", 0.5}, blob(0.5), blob(1));
  numbers values(30'000, 0.25);
  values[777] = 49;
  const ff::dataset data{{x, values}, {y, values}};
  const ff::likelihood like{model, data, with_shortcuts};
  check_agreement(like, {model, data, ff::backend{"reference"}});
  CHECK(has(like.describe(), "kept: "));
}

TEST_CASE("a fit that starts on a subsample ends at the same minimum in fewer passes") {
  const peak_in_plane peak{60'000, 300'000};
  const ff::dataset data = ff::generate(peak.model, {.seed = 2});
  const ff::fit_options off{.start = {{peak.signal, 90'000}, {peak.mean, 5.1}, {peak.slope, -0.1}}};
  CHECK(check_same_minimum(peak.model, data, off) >= 2);

  // Sorted, and with weights of both signs.
  numbers xs(data[peak.x].begin(), data[peak.x].end());
  std::ranges::sort(xs);
  numbers weights(xs.size());
  random_stream random{3, 3};
  for (double& w : weights) w = 0.01 * (1 + random.normal());
  const ff::dataset sorted{{peak.x, xs}, {peak.y, data[peak.y]}, ff::weights(weights)};
  CHECK(check_same_minimum(peak.model, sorted, {.start = {{peak.signal, 300}, {peak.background, 2000}}}) >= 1);
}

TEST_CASE("a mean near 0 is not taken for a faint yield") {
  const ff::observable x{"x", -20, 20};
  const double inner = std::sqrt(4 - 1.85 * 1.85);
  numbers values; // with the first four moments of a unit Gaussian
  for (int i = 0; i < 100; ++i) values.insert(values.end(), {-1.85, -inner, 0, 0, 0, 0, inner, 1.85});
  const ff::likelihood like{ff::gaussian(x, ff::parameter{"mean", 0}, ff::parameter{"width", 1}),
                            events(x, values)};
  ff::detail::objective nll{like};
  const ff::detail::local_model point = nll(like.start(), ff::detail::pass_kind::hessian);
  const auto hessian = ff::detail::cholesky::of(point.hessian);
  REQUIRE(point.is_amount(0));
  CHECK((hessian && ff::detail::is_well_measured(point, nll, *hessian, 1)));
}

TEST_CASE("a subsample has no say where it would see too little of a peak") {
  for (const double in_peak : {0.0, 300.0, 1000.0})
    for (const std::uint64_t seed : {1U, 2U}) {
      const peak_in_plane peak{in_peak, 250'000};
      const ff::dataset data = ff::generate(peak.model, {.seed = seed});
      ff::fit_options options{.start = {{peak.signal, 500}, {peak.slope, -0.1}}};
      if (in_peak == 0) options.fixed = {{peak.mean, 5}};
      CHECK(check_same_minimum(peak.model, data, options) == 0);
    }
}

TEST_CASE("plans that another likelihood has left give the same bits, and serve only the same formulas") {
  const ff::observable x{"x", 0, 4};
  const numbers values{0.5, 1, 1.2, 1.7, 2, 3.5};
  const auto hessian_of = [&](const std::string& name, double start, double sigma, const ff::dataset& data,
                              const ff::backend& runs_on) {
    const ff::likelihood like{ff::mix(ff::parameter{name, start}, ff::gaussian(x, ff::parameter{"mean", 1}, sigma),
                                      ff::exponential(x, -0.123)),
                              data, runs_on};
    CHECK(has(like.explain(numbers{NAN, 1}), name));
    return like.hessian(like.start());
  };
  const ff::dataset plain = events(x, values);
  const auto allocations_for = [&](const std::string& name, double start, double sigma, const ff::dataset& data) {
    const std::size_t before = allocations();
    const Eigen::MatrixXd found = hessian_of(name, start, sigma, data, with_shortcuts);
    const std::size_t made = allocations() - before;
    CHECK(found == hessian_of(name, start, sigma, data, without_shortcuts));
    return made;
  };
  const std::size_t first = allocations_for("f", 0.3, 0.5, plain);
  const std::size_t later = allocations_for("g", 0.6, 0.5, events(x, {1, 2, 3}));
  if (allocations_are_counted()) CHECK(2 * later < first);
  allocations_for("f", 0.3, 0.6, plain);
  allocations_for("f", 0.3, 0.5, plain.with_weights(values));
}
