// Fits at limits, at odd scales, and with parameters that move a kink, a step or an endpoint.
#include "support/checks.hpp"
#include "support/rough_models.hpp"

TEST_CASE("a tiny curvature at a limit is no error", "[backend]") {
  const ff::observable m{"m", 5, 7};
  const ff::parameter z{"z", 1, {.min = 0}};
  const ff::parameter b{"b", 3, {.min = 0}};
  const auto model = z * ff::gaussian(m, 6, 0.02) + b * ff::uniform(m);
  const ff::dataset data = events(m, {5.1, 5.75, 6.9});
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  REQUIRE(result.valid());
  CHECK(result[z].at_limit);
  CHECK_THAT(result[z].error, near(0.5, 1e-4));
  CHECK_THAT(result[b].error, near(std::sqrt(3), 1e-2));
  CHECK_THAT(ff::upper_limit(like, result, z), near(1.3528, 1e-4));
  CHECK_THAT(ff::scan(like, result, z).points.back().value, near(1.5, 1e-3));
  CHECK_THAT(ff::fit(model, data.with_weights(numbers(3, 10)))[z].error, near(5, 1e-2));
}

TEST_CASE("an absent signal over a few events always has a limit", "[slow]") {
  const ff::observable m{"m", 5, 7};
  const ff::parameter z{"z", 0, {.min = 0}};
  const auto model = z * ff::gaussian(m, 6, 0.02) + ff::parameter{"b", 3, {.min = 0}} * ff::uniform(m);
  for (std::size_t k = 0; k < 500; ++k) {
    const ff::toy one = ff::run_toy(model, {.seed = 3}, k);
    INFO(one.result);
    REQUIRE(one.result.valid());
    const double limit = ff::upper_limit(one.like, one.result, z);
    CHECK(limit > 1.35);
    CHECK_THAT((limit - one.result[z].value) / one.result[z].error, near(2.2, 1.2));
  }
}

TEST_CASE("a limit that is an impossible point does no harm") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter width{"width", 0.001, {.min = 0}};
  const ff::pdf model = ff::voigtian(x, ff::parameter{"mean", 0}, width, ff::parameter{"sigma", 0.1, {.min = 0}});
  int at_limit = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const ff::dataset data = ff::generate(model, {.events = 500, .seed = seed});
    const ff::likelihood like{model, data};
    const ff::fit_result result = ff::fit(like);
    INFO(result);
    REQUIRE(result.valid());
    if (!result[width].at_limit || at_limit++ > 0) continue;
    const ff::fit_result gaussian = ff::fit(ff::gaussian(x, like.parameters()[0], like.parameters()[2]), data);
    CHECK_THAT(result.nll(), near(gaussian.nll(), 1e-4));
    const ff::profile_bounds bounds = ff::profile_interval(like, result, width);
    CHECK((bounds.valid && bounds.lower_at_limit && bounds.lower == 0));
    CHECK_THAT(bounds.upper / result[width].error, near(1, 1e-3));
    CHECK(std::ranges::all_of(ff::scan(like, result, width).points, &ff::scan_point::converged));
  }
  CHECK(at_limit > 0);

  const ff::fit_result spike = ff::fit(ff::gaussian(x, 0.5, width), events(x, {0.5}));
  CHECK(!spike.valid());
}

TEST_CASE("a fit converges where the doubles lie far apart", "[backend]") {
  const double centre = 1.7e12;
  const ff::observable x{"x", centre - 20, centre + 20};
  const ff::parameter mean{"mean", centre + 0.3};
  const ff::parameter sigma{"sigma", 1, {.min = 0}};
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const ff::dataset data = ff::generate(ff::gaussian(x, centre, 1), {.events = 10'000, .seed = seed});
    double average = 0;
    for (const double value : data[x]) average += (value - centre) / 10'000;
    const ff::fit_result result = ff::fit(ff::gaussian(x, mean, sigma), data);
    CHECK(result.valid());
    CHECK_THAT(result[mean].value - centre, near(average, 2.5e-4));
    CHECK_THAT(result[mean].error, near(result[sigma].value / 100, 1e-5));
  }
}

TEST_CASE("a density may touch 0 within its rounding") {
  const ff::observable u{"u", 0, pi};
  const ff::observable v{"v", 0, pi};
  const ff::parameter a{"a", 1.5, {.max = 2}};
  const ff::pdf model =
      ff::shape({u, v}, [&](auto s, auto t) { return 1 - square(cos(s)) + square(sin(t)) - a * sin(s) * sin(t); });
  const ff::fit_result result = ff::fit(model, ff::generate(model, {.events = 300, .seed = 1}));
  CHECK(result.valid());
  CHECK_THAT(result[a].value, near(1.5, 4 * result[a].error));
  CHECK_REFUSED(model_error,
                ff::generate(ff::shape(u, [](auto s) { return 1 - square(cos(s)) - 1e-12; }), {.events = 1}),
                "negative");
}

TEST_CASE("a model that cannot be normalised gets one try") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::pdf restless = ff::shape(x, [&](auto t) { return 2 + a * sin(1e7 * t); });
  for (const ff::pdf& model :
       {restless, ff::pdf{ff::mix(a, ff::shape(x, [](auto t) { return 1 / t; }), ff::uniform(x))}}) {
    const ff::fit_result result = ff::fit(model, events(x, {0.1}));
    CHECK(result.status() == ff::fit_status::impossible_start);
    CHECK(result.passes() == 1);
    CHECK(has(result.message(), "quadrature cannot reach"));
  }
}

TEST_CASE("the summary names a channel without events") {
  const ff::observable x{"x", -5, 5};
  const ff::pdf model = ff::gaussian(x, ff::parameter{"mean", 0}, 1);
  const ff::likelihood full{model, events(x, {0.1, 0.2})};
  CHECK(ff::fit(full + full).notes().empty());
  const ff::fit_result result = ff::fit(full + ff::likelihood{model, events(x, {7})});
  CHECK(result.valid());
  CHECK(has(result.summary(), "term 1, gaussian(x), has no events (1 were outside the range) and no yield"));
  CHECK(has(result.to_json(), "has no events"));
}

TEST_CASE("a kink that moves has the error of its Fisher information", "[backend]") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::with_antiderivative ramp{[](auto t, auto at) { return 1 + 10 * max(t - at, 0.0); },
                                     [](auto t, auto at) { return t + 5 * square(max(t - at, 0.0)); }};
  const ff::pdf model = ff::shape(x, ramp, a);
  const ff::fit_result result =
      ff::fit(model, ff::generate(model, {.events = 2000, .seed = 1}), {.on_device = true});
  CHECK(result.valid());
  CHECK_THAT(result[a].error, near(1 / std::sqrt(2000 * (10 * std::log(8) / 3.45 - std::pow(7 / 3.45, 2))), 2e-3));
  CHECK(has(result.summary(), "a kink of the density moves with 'a'"));
}

TEST_CASE("a smooth join is no kink") {
  const ff::observable x{"x", -2, 8};
  const ff::parameter a{"a", 1.5};
  const ff::parameter b{"b", 0.5};
  for (const ff::pdf& model : {ff::crystal_ball(x, a, b, 1, 3), ff::double_crystal_ball(x, a, b, 1, 3, 2, 5),
                               ff::bifurcated_gaussian(x, a, b, 1), ff::decay(x, a, 0.1, b)}) {
    const ff::fit_result result = ff::fit(model, ff::generate(model, {.events = 300, .seed = 1}));
    CHECK(result.valid());
    CHECK(result.notes().empty());
  }
}

TEST_CASE("errors cover where a parameter moves a kink, a step or an endpoint", "[slow]") {
  for (const reference::rough_model& rough : reference::rough_models()) {
    const ff::toy_results study = ff::toy_study(rough.model, {.toys = 300, .seed = 5, .events = rough.events});
    INFO(rough.name << ": " << study);
    CHECK(study.failed() == 0);
    for (const ff::parameter& p : study.parameters()) CHECK_THAT(study.coverage(p), near(0.683, 0.1));
  }
}

TEST_CASE("an Argus shape in a product fits as it does alone", "[backend]") {
  const ff::observable m{"m", 5.2, 5.3};
  const ff::pdf alone = ff::argus(m, ff::parameter{"m0", 5.291}, ff::parameter{"c", -20});
  const ff::dataset data = ff::generate(alone, {.events = 1000, .seed = 2});
  const ff::fit_result expected = ff::fit(alone, data);
  const ff::fit_result result = ff::fit(alone * ff::uniform(m), data);
  CHECK(result.valid());
  for (const ff::parameter& p : expected.parameters()) {
    CHECK_THAT(result[p].value, near(expected[p].value, 0.01 * expected[p].error));
    CHECK_THAT(result[p].error, near(expected[p].error, 0.01 * expected[p].error));
  }
}

TEST_CASE("a step is found from far away, and what cannot be said of it is flagged") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::pdf model = ff::shape(x, [&](auto t) { return select(t < a, 3.0, 1.0); });
  const ff::dataset data = ff::generate(model, {.events = 300, .seed = 2});
  double lowest = infinity; // the best step lies just above an event
  for (const double at : data[x]) {
    const auto below =
        static_cast<double>(std::ranges::count_if(data[x], [&](double value) { return value <= at; }));
    lowest = std::min(lowest, 300 * std::log(1 + 2 * at) - below * std::log(3));
  }
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like, {.start = {{a, 0.8}}});
  CHECK(result.valid());
  CHECK_THAT(result.nll(), near(lowest, 1e-4));
  CHECK(!ff::profile_interval(like, result, a).valid);

  const ff::fit_result shared =
      ff::fit(ff::shape(x, [&](auto t) { return select(abs(t - a) < ff::parameter{"w", 0.1}, 3.0, 1.0); }), data);
  INFO(shared);
  CHECK(!shared.valid());
  CHECK(has(shared.message(), "one step of the density moves with 'a', 'w'"));
}

TEST_CASE("a step leaves false dips, gaps and a height of nothing behind", "[slow]") {
  const ff::observable whole{"x", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::parameter height{"height", 3, {.min = 0}};
  for (const ff::observable& x : {whole, whole.within({{0, 0.6}, {0.8, 1}})})
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
      const ff::pdf model = ff::shape(x, [&](auto t) { return select(t < a, height, 1.0); });
      const ff::likelihood like{model, ff::generate(model, {.events = 500, .seed = seed})};
      for (const ff::fit_options& options : {ff::fit_options{.start = {{a, 0.7}}},
                                             {.start = {{height, 1}}},
                                             {.start = {{a, 0.95}}, .fixed = {{height, 3}}}}) {
        const ff::fit_result result = ff::fit(like, options);
        INFO("seed " << seed << ": " << result);
        CHECK(result.valid());
        CHECK(result.nll() < like.nll());
        CHECK(result[a].error < 0.05);
      }
    }
}

TEST_CASE("a step that the events hardly feel has a wide error, and one without a yield has none") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.5, {.min = 0.2, .max = 0.8}};
  const ff::parameter height{"height", 1.01};
  const ff::parameter share{"share", 1};
  const ff::pdf step = ff::shape(x, [&](auto t) { return select(t < a, height, 1.0); });
  const ff::likelihood like{ff::mix(share, step, ff::uniform(x)), events(x, {0.1, 0.3, 0.5, 0.6, 0.9})};
  const ff::fit_result faint = ff::fit(like, {.fixed = {{share, 1}, {height, 1.01}}});
  CHECK(faint.valid());
  CHECK_THAT(faint[a].error, near(0.3, 0.12)); // 68 % of a flat likelihood, from its middle or from an end
  CHECK(!ff::fit(like, {.fixed = {{share, 0}, {height, 3}}}).valid());
}

TEST_CASE("a kink is noticed under a narrow peak, and leaves other channels alone") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::parameter mean{"mean", 0.5};
  const ff::pdf ramp = ff::shape(x, [&](auto t) { return 1 + 10 * max(t - a, 0.0); });
  const ff::pdf model = ff::mix(0.5, ramp * ff::gaussian(y, 0.37, 0.002), ff::uniform(x) * ff::uniform(y));
  const ff::likelihood kinked{model, ff::generate(model, {.events = 500, .seed = 1})};
  for (const numbers& few : {numbers{0.45, 0.47}, numbers{0.45}}) {
    const ff::fit_result result = ff::fit(kinked + ff::likelihood{ff::gaussian(y, mean, 0.05), events(y, few)});
    INFO(result);
    CHECK(result.valid());
    CHECK(has(result.summary(), "a kink of the density moves with 'a'"));
    CHECK_THAT(result[mean].error, near(0.05 / std::sqrt(few.size()), 1e-6));
  }
}

TEST_CASE("an endpoint does not fall onto an event of negative weight", "[slow]") {
  const ff::observable m{"m", 5.2, 5.3};
  const ff::parameter m0{"m0", 5.29};
  const ff::pdf model = ff::argus(m, m0, ff::parameter{"c", -20});
  numbers weights(500, 1);
  std::fill_n(weights.begin(), 50, -1);
  int valid = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const ff::fit_result result =
        ff::fit(model, ff::generate(model, {.events = 500, .seed = seed}).with_weights(weights));
    INFO("seed " << seed << ": " << result);
    if (result.valid()) CHECK_THAT(result[m0].value, near(5.29, 7 * result[m0].error));
    valid += result.valid() ? 1 : 0;
  }
  CHECK(valid > 30);
}

TEST_CASE("a fit with limits searches for other minima only if it is weak") {
  const ff::observable m{"m", 5, 7};
  const ff::parameter mean{"mean", 5.5, {.min = 5.1, .max = 6.9}};
  const auto model = ff::parameter{"s", 2, {.min = 0}} * ff::gaussian(m, mean, 0.02) +
                     ff::parameter{"b", 5, {.min = 0}} * ff::uniform(m);
  const ff::fit_result weak = ff::fit(model, events(m, {5.2, 5.5, 5.51, 5.9, 6.49, 6.5, 6.5, 6.51, 6.8}));
  CHECK_THAT(weak[mean].value, near(6.5, 1e-4));
  CHECK(has(weak.summary(), "several minima"));

  const ff::pdf peak = ff::crystal_ball(m, mean, ff::parameter{"sigma", 0.05, {.min = 0.01, .max = 1}},
                                        ff::parameter{"alpha", 1.2, {.min = 0.1, .max = 5}},
                                        ff::parameter{"n", 3, {.min = 1, .max = 50}});
  CHECK(ff::fit(peak, ff::generate(peak, {.events = 5000, .seed = 1})).passes() < 10);
}
