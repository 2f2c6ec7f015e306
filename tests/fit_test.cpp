#include "support/checks.hpp"

TEST_CASE("the reference models fit in a handful of passes", "[backend][reference]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name, reference::purpose::fit};
    const ff::likelihood like{model.pdf(), model.data()};
    const ff::fit_result result = ff::fit(like);
    check_fit(model, result);
    CHECK(result.passes() <= 6);
    CHECK(result.nll() == like.nll(result.values()));
  }
}

TEST_CASE("poor starts reach the minimum") {
  const reference::model mass{"mass"};
  const ff::likelihood like{mass.pdf(), mass.data()};
  for (const double width : {0.02, 0.18})
    for (const double mean : {5.16, 5.4})
      for (const double fraction : {0.1, 0.9})
        check_fit(
            mass,
            ff::fit(like, {.start = {{mass["sigma"], width}, {mass["mean"], mean}, {mass["fsig"], fraction}}}));
}

TEST_CASE("a fit recovers from an impossible start, or says why it cannot") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter sigma{"sigma", 0, {.min = 0}};
  const ff::parameter slope{"slope", 5};
  const ff::dataset data = events(x, {-0.1, 0.1});
  CHECK_THAT(ff::fit(ff::gaussian(x, 0, sigma), data)[sigma].value, near(0.1, 1e-4));
  CHECK_THAT(ff::fit(ff::polynomial(x, slope), events(x, {-0.9, 0.9}))[slope].value, near(0, 1e-3));
  const ff::fit_result never = ff::fit(ff::gaussian(x, 0, -1 - square(slope)), data);
  CHECK(never.status() == ff::fit_status::impossible_start);
  CHECK(has(never.message(), "sigma must be above 0"));
  CHECK(has(never.to_json(), "\"nll\": null"));
}

TEST_CASE("a fit leaves a saddle") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter gap{"gap", 0};
  const ff::fit_result result =
      ff::fit(ff::mix(0.5, ff::gaussian(x, gap, 1), ff::gaussian(x, -gap, 1)), events(x, {-5, 5}));
  CHECK(result.valid());
  CHECK_THAT(std::abs(result[gap].value), near(5, 0.01));
}

TEST_CASE("a minimum on a limit is found from anywhere, and flagged", "[backend]") {
  const ff::observable x{"x", -50, 50};
  for (const double start : {0.0, 0.5, 1.0}) {
    const ff::parameter mean{"mean", start, {.min = 0, .max = 1}};
    const ff::fit_result result = ff::fit(ff::gaussian(x, mean, 1), events(x, {2, 3, 4}));
    CHECK(result.valid());
    CHECK(result[mean].value == 1);
    CHECK(result[mean].at_limit);
    CHECK_THAT(result[mean].error, close_to(1 / std::sqrt(3)));
    CHECK(has(result.summary(), "at limit"));
  }
  const ff::parameter n{"n", 3, {.min = 0}};
  const ff::fit_result empty = ff::fit(n * ff::uniform(x), events(x, {}));
  CHECK(empty.valid());
  CHECK(empty[n].value == 0);
  CHECK(empty[n].error == 0.5);
}

TEST_CASE("a density that goes negative where there are no events is not valid", "[backend]") {
  const ff::observable x{"x", -1, 1};
  const ff::fit_result runaway = ff::fit(ff::polynomial(x, ff::parameter{"slope", 0}), events(x, {0.5, 0.6}));
  CHECK(!runaway.valid());
  CHECK(has(runaway.message(), "negative at x = -"));

  const ff::fit_result dip =
      ff::fit(ff::polynomial(x, ff::parameter{"slope", 0}), events(x, {0.5, 0.6, 0.7, -0.1}));
  CHECK(dip.status() == ff::fit_status::negative_density);
}

TEST_CASE("unconstrained parameters are named", "[backend]") {
  const reference::model mass{"mass"};
  const ff::parameter n_sig{"n_sig", 0, {.fixed = true}};
  const ff::parameter a{"a", 5000};
  const ff::parameter b{"b", 3};
  const ff::pdf background = ff::exponential(mass.m, mass["slope"]);
  const ff::fit_result absent =
      ff::fit(n_sig * ff::gaussian(mass.m, mass["mean"], 0.06) + a * background, mass.data());
  CHECK(!absent.valid());
  CHECK(has(absent.summary(), "the data leave 'mean' unconstrained"));
  CHECK(absent["mean"].error == infinity);
  CHECK_THAT(absent[a].error, near(100, 0.5));

  for (const ff::expression& yield : {a + b, a * b}) {
    const ff::fit_result twins = ff::fit(yield * background, mass.data());
    CHECK(twins.status() == ff::fit_status::not_positive_definite);
    CHECK(has(twins.message(), "leave 'a', 'b' unconstrained"));
  }
}

TEST_CASE("weighted fits have sandwich errors", "[backend]") {
  const ff::observable x{"x", -60, 60};
  const ff::parameter n{"n", 5};
  const ff::dataset data{{x, numbers{1, 2, 3, 5}}, ff::weights(numbers{1, 1, 2, 4})};
  const ff::fit_result result = ff::fit(n * ff::uniform(x), data);
  CHECK_THAT(result[n].value, near(8, 1e-4));
  CHECK_THAT(result[n].error, near(std::sqrt(22), 0.01));
  CHECK(has(result.summary(), "sandwich"));
  CHECK_THAT(ff::fit(n * ff::uniform(x), data, {.errors = ff::error_method::hessian})[n].error,
             near(std::sqrt(8), 0.01));

  // A mean with a negative weight, and a constraint: the variance is (Σ w² r² + 1) / (Σ w + 1)².
  const ff::parameter mean{"mean", 0};
  const ff::likelihood like{ff::gaussian(x, mean, 1),
                            ff::dataset{{x, numbers{1, 4, 2}}, ff::weights(numbers{3, 2, -1})}};
  const ff::fit_result constrained = ff::fit(like + ff::constraint(mean, 1, 1));
  CHECK_THAT(constrained[mean].value, near(2, 1e-4));
  CHECK_THAT(constrained[mean].error, near(std::sqrt(9 + 16 + 1) / 5, 1e-3));
}

TEST_CASE("fits can be fixed, restarted, limited and cancelled") {
  const reference::model mass{"mass", reference::purpose::fit};
  const ff::likelihood like{mass.pdf(), mass.data()};
  const ff::fit_result held = ff::fit(like, {.fixed = {{mass["mean"], 5.3}}});
  CHECK(held["mean"].value == 5.3);
  CHECK(held["mean"].fixed);
  CHECK(held.covariance().rows() == 3);
  check_fit(mass, ff::fit(like, {.start = held.settings()}));
  CHECK(ff::fit(like, {.max_passes = 1}).status() == ff::fit_status::pass_limit);

  numbers seen;
  const ff::fit_result stopped = ff::fit(like, {.progress = [&](const ff::fit_progress& now) {
                                           seen.push_back(now.nll);
                                           return seen.size() < 2;
                                         }});
  CHECK(stopped.status() == ff::fit_status::cancelled);
  CHECK(seen == numbers{seen.front(), stopped.nll()});
  CHECK_THAT(seen.front(), close_to(like.nll()));
  CHECK_REFUSED(usage_error, held["width"], "'width'", "'sigma'");
  CHECK_REFUSED(usage_error, ff::fit(like, {.tolerance = 0}), "tolerance");
}

TEST_CASE("a result has correlations, propagates errors, and writes names as text") {
  const ff::parameter a{"a\"\\\n\xFF", 0};
  const ff::parameter b{"b", 0};
  Eigen::MatrixXd covariance(2, 2);
  covariance << 4, 1, 1, 1;
  const ff::fit_result result = ff::fit(ff::constraint({a, b}, {3, 2}, covariance));
  CHECK(result.covariance().isApprox(covariance, 1e-9));
  CHECK_THAT(result.correlation(a, b), near(0.5, 1e-9));
  CHECK_THAT(result.propagate(a * b).value, near(6, 1e-6));
  CHECK_THAT(result.propagate(a * b).error, near(std::sqrt(16 + 9 + 12), 1e-6));
  CHECK(has(result.to_json(), "\"name\": \"a\\\"\\\\\\u000a\xC3\xBF\""));
  CHECK(has(result.to_json(), "\"version\": 1"));
}

TEST_CASE("start values move no fixed parameter") {
  const reference::model mass{"mass"};
  ff::likelihood like{mass.pdf(), mass.data()};
  const ff::fit_result earlier = ff::fit(like);
  CHECK(ff::fit(like.fix(mass["mean"], 5.3), {.start = earlier.settings()})["mean"].value == 5.3);
  CHECK_REFUSED(usage_error, ff::fit(like, {.start = {{ff::parameter{"stranger", 1}, 2}}}), "'stranger'");
}

TEST_CASE("a weighted fit gets no ratio test or contour, whatever its errors") {
  const reference::model mass{"mass"};
  const ff::likelihood like{mass.pdf(), mass.data().with_weights(numbers(10'000, 100))};
  const ff::fit_result wider = ff::fit(like, {.errors = ff::error_method::hessian});
  const ff::fit_result null = ff::fit(like, {.fixed = {{mass["mean"], 5.28}}, .errors = ff::error_method::hessian});
  CHECK_REFUSED(usage_error, ff::likelihood_ratio_test(null, wider), "weighted");
  CHECK_REFUSED(usage_error, ff::contour(like, wider, mass["mean"], mass["sigma"]), "weighted");
}

TEST_CASE("a common factor on all weights changes no value, error or interval", "[backend]") {
  const reference::model mass{"mass", reference::purpose::fit};
  const ff::likelihood plain{mass.pdf(), mass.data()};
  const double upper = ff::profile_interval(plain, ff::fit(plain), mass["fsig"]).upper;
  for (const double weight : {1e-12, 1e-7, 1e6}) {
    INFO(weight);
    const ff::likelihood like{mass.pdf(), mass.data().with_weights(numbers(10'000, weight))};
    const ff::fit_result result = ff::fit(like, {.start = {{mass["fsig"], 0.6}}});
    REQUIRE(result.valid());
    for (const ff::parameter& p : result.parameters()) {
      const reference::expectation& expected = mass.expected.at(p.name());
      CHECK_THAT(result[p].value, near(expected.fitted, 0.02 * expected.error));
      CHECK_THAT(result[p].error, near(expected.error, 0.05 * expected.error)); // the sandwich's own scatter
    }
    CHECK_THAT(ff::profile_interval(like, result, mass["fsig"]).upper, near(upper, 3e-4));
  }
}

TEST_CASE("a failed fit says that its start was impossible, or that its events were all dropped") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter sigma{"sigma", -0.1};
  const ff::parameter n{"n", 5};
  CHECK(has(
      ff::fit(ff::gaussian(x, ff::parameter{"mean", 0.5}, sigma), events(x, {0.5}), {.max_passes = 200}).message(),
      "sigma must be above 0"));
  CHECK(has(ff::fit(n * ff::gaussian(x, ff::parameter{"mean", 0.5}, 1), events(x, {7, 8})).message(),
            "all 2 events were outside"));
}
