// Constraints that are not Gaussian, impacts, discrete profiling and blinding.
#include "support/checks.hpp"
#include "support/counting.hpp"

TEST_CASE("Poisson and log-normal constraints") {
  const ff::parameter b{"b", 3};
  CHECK_THAT(ff::likelihood{ff::constraint::poisson(2 * b, 4)}.nll(), close_to(6 - 4 + 4 * std::log(4 / 6.0)));
  CHECK(ff::likelihood{ff::constraint::poisson(b, 0)}.nll() == 3);
  CHECK_THAT(ff::likelihood{ff::constraint::log_normal(b, 3 / 1.44, 1.2)}.nll(), close_to(2));
  for (const ff::constraint& known :
       {ff::constraint::poisson(b, 0), ff::constraint::poisson(b, 2), ff::constraint::log_normal(b, 1, 2)}) {
    CHECK(ff::likelihood{known}.nll(numbers{-0.1}) == infinity);
    check_derivatives(known, {3});
  }
  CHECK_REFUSED(model_error, ff::constraint::poisson(b, -1), "'b'", "count");
  CHECK_REFUSED(model_error, ff::constraint::log_normal(b, 1, 0.2), "'b'", "factor above 1");

  // Li and Ma's significance of 30 events beside 60 in four times the time.
  const ff::parameter s{"s", 1};
  const ff::likelihood on_off =
      ff::constraint::poisson(s + b, 30) + ff::likelihood{ff::constraint::poisson(4 * b, 60)};
  CHECK_THAT(ff::discovery(on_off, s).significance,
             near(std::sqrt(2 * (30 * std::log(30 / 18.0) + 60 * std::log(60 / 72.0))), 1e-6));
}

TEST_CASE("a toy study draws a Poisson constraint as a count") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter n{"n", 20, {.min = 0}};
  const ff::toy_results study =
      ff::toy_study(n * ff::uniform(x), {.toys = 400, .constraints = {ff::constraint::poisson(3 * n, 1)}});
  for (const ff::toy_record& toy : study.toys()) CHECK_THAT(std::remainder(4 * toy.values[0], 1), near(0, 1e-3));
  CHECK_THAT(study.bias(n).width, near(std::sqrt(80) / 4, 0.25));
}

TEST_CASE("quick Poisson numbers have their chances, and binomial and gamma numbers their moments") {
  random_stream random{1, 0};
  for (const double mean : {30.0, 250.0}) {
    constexpr int many = 200'000;
    numbers counts(500);
    for (int i = 0; i < many; ++i) ++counts.at(static_cast<std::size_t>(random.quick_poisson(mean)));
    double squares = 0;
    double bins = 0;
    for (std::size_t k = 0; k < counts.size(); ++k)
      if (const double expected = many * counting::chance_of(static_cast<int>(k), mean); expected > 5) {
        squares += std::pow(counts[k] - expected, 2) / expected;
        ++bins;
      }
    CHECK_THAT(squares, near(bins, 3 * std::sqrt(2 * bins)));
  }
  constexpr int draws = 4000;
  for (const std::size_t trials : {10U, 1000U, 1'000'000'000U}) {
    const double mean = 0.3 * static_cast<double>(trials);
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < draws; ++i) {
      const double pull = (static_cast<double>(random.binomial(trials, 0.3)) - mean) / std::sqrt(0.7 * mean);
      sum += pull / draws;
      squares += pull * pull / draws;
    }
    CHECK_THAT(sum, near(0, 0.05));
    CHECK_THAT(squares, near(1, 0.07));
  }
  double sum = 0;
  for (int i = 0; i < draws; ++i) sum += random.gamma(0.2) / draws;
  CHECK_THAT(sum, near(0.2, 0.025));
}

TEST_CASE("impacts and pulls of a linear model are those of its covariance") {
  const ff::parameter s{"s", 0}, a{"a", 0}, b{"<b>", 0}, c{"c", 0};
  // a is measured as 1 ± 2, and by a second count as 3 ± 2. So it is 2 ± √2.
  const ff::likelihood like = ff::constraint(s + 0.5 * a - 3 * b, 10, 1) + ff::likelihood{ff::constraint(a, 1, 2)} +
                              ff::constraint(b, 0, 0.5) + ff::constraint(a + c, 3, 2) + ff::constraint(c, 0, 1e-6);
  const ff::impact_table table = ff::impacts(like, ff::fit(like), s);
  REQUIRE(table.impacts.size() == 3);
  CHECK(table.impacts[0].name == "<b>");
  CHECK_THAT(table.impacts[0].up, near(1.5, 1e-3));
  CHECK_THAT(table.impacts[1].down, near(0.5 * std::sqrt(2), 1e-3));
  CHECK_THAT(table.impacts[1].pull.value().value, near(0.5, 1e-3));
  CHECK_THAT(table.impacts[1].pull.value().error, near(std::sqrt(0.5), 1e-3));
  CHECK(has(table.summary(), "0.50 +/- 0.71"));
  CHECK(has(ff::plot(table).svg(), "&#60;b&#62;"));
  CHECK_THAT(series_of(ff::plot(table), "a")[0][2], near(-0.5 * std::sqrt(2), 1e-3));
}

TEST_CASE("the envelope of alternatives spans the intervals of those that are low enough") {
  const ff::observable x{"x", 0, 2}, y{"y", -100, 100};
  const ff::parameter s{"s", 0}, b{"b", 0};
  const ff::dataset points{{x, numbers{0, 1}}, {y, numbers{0.6, 5}}};
  // Without a background, s = 5 ± 1 at an NLL of 0.18. With one, s = 4.4 ± √2 at an NLL of 0, plus the penalty.
  const std::vector choices{ff::least_squares(s * x, points, y, 1.0), ff::least_squares(s * x + b, points, y, 1.0)};
  const ff::profile_envelope found = ff::discrete_profile(ff::alternatives{choices}, s, 2);
  CHECK(found.best == 0);
  CHECK(found.interval.valid);
  CHECK_THAT(found.rises[1], near(0.32, 1e-6));
  CHECK_THAT(found.interval.lower, near(4.4 - 2 * std::sqrt(1.68), 1e-3));
  CHECK_THAT(found.interval.upper, near(7, 1e-3));
  for (const numbers& row : series_of(ff::plot(found), "Envelope"))
    CHECK_THAT(row[3], near(std::min(std::pow(row[0] - 5, 2) / 2, 0.32 + std::pow(row[0] - 4.4, 2) / 4), 1e-5));
  CHECK(ff::discrete_profile(ff::alternatives{choices, 0}, s).best == 1);
  CHECK_THAT(ff::discovery(ff::alternatives{choices}, s).test.statistic, near(2 * (0.32 + 4.4 * 4.4 / 4), 1e-5));
  CHECK(ff::cls_limit(ff::alternatives{choices}, s, {.toys = 300}).valid);

  const ff::dataset others{{x, numbers{0, 1}}, {y, numbers{0.7, 5}}};
  CHECK_REFUSED(usage_error, (ff::alternatives{{choices[0], ff::least_squares(s * x, others, y, 1.0)}}),
                "differ in their data");
}

TEST_CASE("a blinded value is in no summary, file or plot") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter s{"s", 100, {.blind = true}}, b{"b", 1000};
  const auto model = s * ff::gaussian(x, 5.0, 0.3) + b * ff::uniform(x);
  const ff::dataset data = ff::generate(model, {.seed = 1, .at = {{s, 7654}}});
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  REQUIRE_THAT(result[s].value, near(7654, 300));
  CHECK(has(result.summary(), "blinded  +/-"));
  CHECK(has(result.to_json(), R"("name": "s", "value": null)"));

  for (const ff::figure& shown : {ff::plot(ff::scan(like, result, s)), ff::plot(ff::contour(like, result, s, b)),
                                  ff::plot(ff::discrete_profile(like, s))}) {
    CHECK(has(shown.svg(), "(blinded)"));
    for (const std::string& line : reference::split(shown.csv(), '\n'))
      if (!line.empty() && !line.starts_with("series"))
        CHECK(std::abs(reference::number(reference::split(line, ',')[1])) < 1000);
  }
  for (const ff::figure& shown : {ff::plot(model, data, result, x, {.band = 1}),
                                  ff::plot(model, ff::binned_data{{{x, 20}}, data}, result, x)}) {
    for (const char* const name : {"\nFit,", "\nExpected,", "\ns,"}) CHECK(!has(shown.csv(), name));
    CHECK(has(shown.csv(), "\nb,"));
  }

  const ff::cls_result limit = ff::cls_limit(like, s);
  CHECK(limit.valid);
  CHECK(std::isnan(limit.observed.value));
  CHECK(limit.expected[2].value > 0);
  CHECK(limit.points.back().value < 2 * limit.expected[4].value);
  CHECK(!has(ff::plot(limit).csv(), "Observed"));
  CHECK(has(ff::discovery(like, s).summary(), "observed               blinded"));
  CHECK_REFUSED(usage_error, ff::feldman_cousins(like, s), "unblind");

  // A curve that ends on a limit would show the way there.
  const counting::experiment faint{100, {"s", 5, {.min = 0, .blind = true}}};
  const ff::likelihood near_zero = faint.binned(112);
  CHECK_REFUSED(usage_error, ff::scan(near_zero, ff::fit(near_zero), faint.signal), "unblind");
  CHECK_REFUSED(usage_error, ff::plot(ff::discrete_profile(near_zero, faint.signal)), "unblind");
  CHECK(has(ff::discrete_profile(near_zero, faint.signal).summary(), "blinded +blinded -blinded"));
  CHECK_THAT(ff::scan(like, result, s, {result[s].error}).points[0].delta_nll, near(0.5, 0.01));

  const scratch_folder folder;
  CHECK(has(ff::toy_study(model, {.toys = 1, .at = result.settings()}).to_csv(), ",blinded,"));
  CHECK_REFUSED(usage_error,
                ff::toy_study(model, {.toys = 1, .at = result.settings(), .checkpoint = folder / "toys.txt"}),
                "blinded");
}
