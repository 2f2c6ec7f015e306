#include "support/devices.hpp"
#include "support/shape_table.hpp"

#include <set>

namespace {

using reference::scaled_distance;
using reference::shape_case;

/// One row for each choice of shape, range and parameters.
std::vector<std::vector<std::string>> distinct_shapes() {
  auto rows = reference::rows_of("shapes.csv");
  std::erase_if(rows, [count = 0](const auto&) mutable { return count++ % 5 != 0; });
  return rows;
}

} // namespace

TEST_CASE("every row of shapes.csv", "[backend]") {
  const auto rows = reference::rows_of("shapes.csv");
  REQUIRE(rows.size() == 155);
  for (const auto& row : rows) {
    INFO(ff::detail::join(row, ","));
    const shape_case test{row};
    const ff::dataset one = events(test.x, {test.at});
    CHECK_THAT(-ff::likelihood(test.model, one).nll(), close_to(test.log_density, 1e-10));
    CHECK_THAT(ff::log_density(test.model, one).front(), close_to(test.log_density, 1e-10));
  }
}

TEST_CASE("NVRTC compiles the kernels of every shape", "[cuda][nvrtc]") {
  std::set<std::string> names;
  for (const auto& row : distinct_shapes()) {
    if (!names.insert(row[0]).second) continue;
    INFO(row[0]);
    const shape_case test{row};
    check_nvrtc_compiles(ff::likelihood{test.model, events(test.x, {test.at})});
  }
  CHECK(names.size() == 13);
  const ff::observable t{"t", -2, 8};
  const ff::parameter a{"a", 0.3};
  const auto others = ff::mix(a, ff::decay(t, 5 * a, 0.1, a), a, ff::histogram(t, {3, 1, 7}), ff::uniform(t));
  check_nvrtc_compiles(ff::likelihood{others, events(t, {1}).with_weights(numbers{2})});
}

TEST_CASE("every shape's derivatives match differences") {
  for (const auto& row : distinct_shapes()) {
    INFO(ff::detail::join(row, ","));
    const shape_case test{row};
    ff::likelihood like{test.model, ff::generate(test.model, {.events = 7, .seed = 1})};
    if (has(row[3], "1e-07 0.002")) like.fix(like.parameters()[1]); // a difference would step past a width of 0
    check_derivatives(like, like.start(), 2e-6);
  }
}

TEST_CASE("every shape's generator passes a Kolmogorov-Smirnov test") {
  for (const auto& row : distinct_shapes()) {
    INFO(ff::detail::join(row, ","));
    const shape_case test{row};
    CHECK(scaled_distance(test.model, test.x, 10'000) < reference::rare_distance);
  }
  const ff::observable t{"t", -2, 8};
  const auto wave = ff::shape(t, [](auto x) { return 1.2 + sin(3 * x); });
  for (const ff::pdf& model :
       std::vector<ff::pdf>{ff::uniform(t), ff::decay(t, 1.5, 0.1, 0.3), ff::histogram(t, {3, 0, 1, 7}), wave,
                            wave * ff::gaussian(t, 1, 2)})
    CHECK(scaled_distance(model, t, 10'000) < reference::rare_distance);
}

TEST_CASE("values and derivatives are smooth where a closed form is 0/0", "[backend]") {
  const ff::observable x{"x", 1, 3};
  const ff::parameter p{"p", 1};
  const std::vector<std::pair<ff::pdf, double>> cases{{ff::exponential(x, p), 0},
                                                      {ff::power_law(x, p), 1},
                                                      {ff::crystal_ball(x, 2, 0.2, 1, p), 1},
                                                      {ff::argus(x, 3.1, p), 0}};
  for (const auto& [model, special] : cases) {
    const ff::likelihood like{model, events(x, {1.2, 2.1, 2.7})};
    const numbers at{special};
    check_derivatives(like, at);
    for (const double step : {-1e-9, 1e-9}) {
      const numbers beside{special + step};
      CHECK_THAT(like.nll(beside), close_to(like.nll(at) + step * like.gradient(at)(0), 1e-14));
      CHECK_THAT(like.gradient(beside)(0), close_to(like.gradient(at)(0) + step * like.hessian(at)(0, 0), 1e-13));
      CHECK_THAT(like.hessian(beside)(0, 0), close_to(like.hessian(at)(0, 0), 1e-8));
    }
  }
}

TEST_CASE("the Argus closed form agrees with quadrature in every regime") {
  const ff::parameter m0{"m0", 2.9};
  const ff::parameter c{"c", 0};
  const ff::parameter half{"half", 0.5, {.fixed = true}};
  for (const double end : {2.0, 3.0}) {
    const ff::observable x{"x", 1, end};
    const ff::dataset data = events(x, {1.1, 1.9});
    for (const double value : {-900.0, -20.0, -0.29, -0.28, 0.28, 0.29, 7.0, 900.0}) {
      INFO("c = " << value << ", range to " << end);
      const ff::likelihood closed = ff::likelihood{ff::argus(x, m0, c), data}.set(c, value);
      const ff::likelihood numeric = ff::likelihood{ff::argus(x, m0, c, half), data}.set(c, value);
      check_agreement(closed, numeric, 1e-8);
    }
  }
}

TEST_CASE("Argus is 0 at and past its endpoint", "[backend]") {
  const ff::observable m{"m", 5.2, 5.3};
  const ff::pdf background = ff::argus(m, ff::parameter{"m0", 5.291}, ff::parameter{"c", -20});
  const ff::dataset data = events(m, {5.25, 5.291, 5.295});
  CHECK(ff::log_density(background, data)[1] == -infinity);
  CHECK(ff::log_density(background, data)[2] == -infinity);
  const ff::likelihood alone{background, data};
  CHECK(alone.nll() == infinity);
  CHECK(has(alone.explain(), "event 1 (m = 5.291): the density of argus(m) is 0"));
  const ff::likelihood mixed{ff::mix(0.5, ff::gaussian(m, 5.28, 0.01), background), data};
  CHECK(std::isfinite(mixed.nll()));
  CHECK(mixed.gradient(mixed.start()).allFinite());
  CHECK(mixed.hessian(mixed.start()).allFinite());
}

TEST_CASE("a decay is an exponential convolved with a Gaussian", "[backend]") {
  const ff::observable t{"t", -1, 6};
  const auto smeared = [](double at) {
    return simpson([=](double s) { return std::exp(-s / 1.5) * normal_density(at - s, 0.1, 0.3); },
                   std::max(0.0, at - 3), at + 3, 1000);
  };
  const double norm = simpson(smeared, -1, 6, 1000);
  const ff::pdf model =
      ff::decay(t, ff::parameter{"tau", 1.5}, ff::parameter{"bias", 0.1}, ff::parameter{"sigma", 0.3});
  for (const double at : {-0.9, 0.0, 0.16, 2.0, 6.0})
    CHECK_THAT(-ff::likelihood(model, events(t, {at})).nll(), close_to(std::log(smeared(at) / norm), 1e-8));
  const ff::likelihood like{model, events(t, {-0.9, 0.0, 2.0, 6.0})};
  check_derivatives(like, like.start());

  // A thousand lifetimes out it is a plain exponential.
  const ff::observable late{"t", 1000, 1002};
  CHECK_THAT(ff::log_density(ff::decay(late, 1.0, 0.0, 0.1), events(late, {1001})).front(),
             close_to(-1 - std::log(-std::expm1(-2)), 1e-11));
}

TEST_CASE("a histogram is its contents over its widths", "[backend]") {
  const ff::observable x{"x", 0, 4};
  const ff::pdf model = ff::histogram(x, {-1, 1, 2, 4}, {4, 6, 2});
  for (const auto& [at, density] : {std::pair{0.0, 0.2}, {1.0, 0.6}, {1.99, 0.6}, {2.0, 0.1}, {4.0, 0.1}})
    CHECK_THAT(ff::likelihood(model, events(x, {at})).nll(), close_to(-std::log(density)));
  // Equal bins take a faster route, on their edges too.
  const ff::dataset spread = events(x, {0, 0.3, std::nextafter(1, 0), 1, 1.7, 2.5, 3, 3.9, 4});
  CHECK_THAT(ff::likelihood(ff::histogram(x, {1, 2, 3, 4}), spread).nll(),
             close_to(-std::log(1e-9 * 2 * 2 * 3 * 4 * 4 * 4)));
  CHECK_THAT(ff::likelihood(ff::histogram(x, {1, 2, 3, 4}), events(x, {0.3, 1.7, 2.5, 3.9})).nll(),
             close_to(-std::log(24e-4)));
  CHECK_REFUSED(model_error, ff::histogram(x, {0, 1, 3}, {1, 1}), "histogram(x)", "does not cover [0, 4]");
  CHECK_REFUSED(model_error, ff::histogram(x, {1, -2}), "bin 1 holds -2");
  CHECK_REFUSED(model_error, ff::histogram(x, {0, 3, 2, 4}, {1, 1, 1}), "edge 2");
  CHECK_REFUSED(model_error, ff::histogram(x, {0, 0}), "integral");
}
