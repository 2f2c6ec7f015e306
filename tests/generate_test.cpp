#include "support/checks.hpp"

#include <fusefit/generate/detail/generator.hpp>

namespace {

/// The share of events between two values must be within four binomial errors.
void check_share(std::span<const double> values, double lo, double hi, double expected) {
  const auto count = static_cast<double>(values.size());
  const auto inside =
      static_cast<double>(std::ranges::count_if(values, [=](double x) { return x >= lo && x <= hi; }));
  CHECK_THAT(inside / count, near(expected, 4 * std::sqrt(expected * (1 - expected) / count)));
}

} // namespace

TEST_CASE("generation depends on the seed alone") {
  const reference::model model{"etaprime29"};
  const auto draw = [&](std::uint64_t seed) {
    const ff::dataset data = ff::generate(model.pdf(), {.seed = seed});
    CHECK_THAT(static_cast<double>(data.size()), near(10'000, 400));
    return numbers(data[model.de].begin(), data[model.de].end());
  };
  CHECK(draw(1) == draw(1));
  CHECK(draw(1).size() != draw(2).size());
  CHECK(ff::generate(model.pdf(), {.events = 0}).size() == 0);
}

TEST_CASE("generation is right for narrow peaks, far tails, sidebands and a negative yield") {
  const ff::observable x{"x", 0, 1000};
  const auto draw = [&](const ff::any_model& model) { return ff::generate(model, {.events = 40'000, .seed = 3}); };
  const auto spike = ff::shape(x, [](auto t) { return 1 + 1e9 * exp(-0.5e12 * square(t - 321.7)); });
  const double peak = 1e3 * std::sqrt(2 * pi);
  check_share(draw(spike)[x], 321.7 - 1e-6, 321.7 + 1e-6, peak * (2 * normal_below(1) - 1) / (peak + 1000));
  check_share(draw(ff::gaussian(x, -30, 1))[x], 0, 0.02, 1 - normal_below(-30.02) / normal_below(-30));
  check_share(draw(ff::polynomial(x.within({{0, 100}, {900, 1000}}), 0.001))[x], 0, 100, 105.0 / 300);
  check_share(draw(1000.0 * ff::uniform(x) + -100.0 * ff::gaussian(x, 500, 50))[x], 450, 550,
              (100 - 100 * (2 * normal_below(1) - 1)) / 900);
  // One term is negative in places, but the sum is not.
  check_share(draw(ff::mix(0.1, ff::polynomial(x, -0.0015), ff::uniform(x)))[x], 0, 500, 0.1 * 312.5 / 250 + 0.45);
}

TEST_CASE("every factor of a product fills every event") {
  const ff::observable x{"x", -9, 9};
  const ff::observable y{"y", 1, 2};
  const ff::dataset data = ff::generate(ff::gaussian(x, 0, 1) * ff::polynomial(y, 1.0), {.events = 40'000});
  check_share(data[y], 1, 2, 1);
  check_share(data[y], 1, 1.5, 0.45);
}

TEST_CASE("conditional shapes are generated for each event's conditions") {
  const ff::observable x{"x", -20, 20};
  const ff::observable width{"width", 0.01, 2};
  const ff::dataset widths = ff::generate(ff::power_law(width, 1), {.events = 20'000, .seed = 1});
  const ff::dataset given = ff::generate(ff::gaussian(x, width, width), {.seed = 2, .conditions = widths});
  CHECK(std::ranges::equal(given[width], widths[width]));
  for (const ff::dataset& data :
       {given, ff::generate(ff::gaussian(x, width, width) * ff::uniform(width), {.events = 20'000})}) {
    numbers pulls;
    for (std::size_t i = 0; i < data.size(); ++i) pulls.push_back(data[x][i] / data[width][i] - 1);
    check_share(pulls, -1, 0.5, normal_below(0.5) - normal_below(-1));
    check_share(pulls, 2.5, 100, normal_below(-2.5));
  }
}

TEST_CASE("what cannot be generated is refused") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter sigma{"sigma", 1};
  CHECK_REFUSED(usage_error, ff::generate(ff::uniform(x)), ".events");
  CHECK_REFUSED(usage_error, ff::generate(ff::gaussian(x, 0, ff::observable{"y", 1, 2}), {.events = 1}), "'y'",
                ".conditions");
  CHECK_REFUSED(model_error, ff::generate(ff::polynomial(x, 1.5), {.events = 1}), "negative at x = -1");
  CHECK_REFUSED(model_error, ff::generate(ff::gaussian(x, 0, sigma), {.events = 1, .at = {{sigma, -1}}}),
                "sigma must be above 0");
  CHECK_REFUSED(model_error, ff::generate(10.0 * ff::uniform(x) + -1.0 * ff::gaussian(x, 0.37, 1e-4)),
                "negative at x = 0.3");
}

TEST_CASE("events that may come in any order follow the density too") {
  const ff::observable x{"x", 0, 4};
  const auto model = 30'000.0 * ff::gaussian(x, 1.0, 0.05) + 60'000.0 * ff::exponential(x, -2.0) +
                     10'000.0 * ff::histogram(x, {0, 1});
  random_stream random{1, 0};
  const ff::dataset data = ff::detail::generator{model, {}}(random, true);
  const auto below = [](double at) {
    return 30'000 * normal_below((at - 1) / 0.05) + 60'000 * std::expm1(-2 * at) / std::expm1(-8.0) +
           5000 * std::max(at - 2, 0.0);
  };
  constexpr std::size_t bins = 400;
  numbers counts(bins);
  for (const double value : data[x]) ++counts.at(static_cast<std::size_t>(value * 100));
  double squares = 0;
  for (std::size_t i = 0; i < bins; ++i) {
    const double expected = below(static_cast<double>(i + 1) / 100) - below(static_cast<double>(i) / 100);
    squares += std::pow(counts[i] - expected, 2) / expected;
  }
  CHECK_THAT(squares, near(bins, 3 * std::sqrt(2 * bins)));

  // Steps that are far too low show whether the events above them make up for it: the density is 2 x on [0, 1].
  const ff::detail::staircase steps{{{0, 0.5}, {0.5, 1}}, {0, 1}, {1, 2}};
  double sum = 0;
  for (int event = 0; event < 20'000; ++event) {
    double at = 0;
    if (random.uniform() < steps.mass())
      steps.fill(random, &at, std::array<std::size_t, 1>{});
    else
      while (true)
        if (const double height = steps.propose(random, std::array{&at}, 0); height < 2 * at) break;
    sum += at / 20'000;
  }
  CHECK_THAT(sum, near(2 / 3.0, 0.005));
}
