#include "support/checks.hpp"

TEST_CASE("a decay is projected over a histogram of its errors") {
  const ff::observable t{"t", -1, 8};
  const ff::observable error{"error", 0.05, 0.55};
  const ff::parameter tau{"tau", 1.5};
  numbers contents(100);
  for (std::size_t i = 0; i < contents.size(); ++i) contents[i] = 1 + static_cast<double>(i % 7);
  const auto model = ff::decay(t, tau, 0, error) * ff::histogram(error, contents);
  const ff::dataset data = ff::generate(model, {.events = 20'000, .seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  CHECK(ff::chi_square(model, data, result, t).p_value > 0.01);
  double expected = 0;
  for (const numbers& row : series_of(ff::plot(model, data, result, t), "Expected")) expected += row[3];
  CHECK_THAT(expected, near(20'000, 1e-3));
}

TEST_CASE("a plot has the counts, their Poisson errors, and the model's projection under a cut") {
  const ff::observable x{"x", 0, 4, {.label = "a<b & c", .unit = "GeV"}};
  const ff::observable y{"y", 0, 2};
  const auto model = 6.0 * ff::named("</text>", ff::uniform(x) * ff::polynomial(y, 1.0)) +
                     4.0 * ff::polynomial(x, 1.0) * ff::uniform(y);
  const ff::dataset data{{x, numbers{0.5, 1.0, 1.5, 4.0, 2.5}}, {y, numbers{0.1, 0.2, 0.3, 1.0, 1.5}}};
  const ff::figure shown =
      ff::plot(model, data, ff::fit(model, data), x, {.bins = 4, .cuts = {y.within({{0, 1}})}});
  const auto counts = series_of(shown, "Data");
  CHECK(numbers{counts[0][3], counts[1][3], counts[2][3], counts[3][3]} == numbers{1, 2, 0, 1});
  CHECK_THAT(counts[0][4], near(0.17275, 1e-4));
  CHECK_THAT(counts[0][5], near(3.2995, 1e-4));
  CHECK_THAT(counts[2][5], near(1.8410, 1e-4));
  const auto expected = [](double at) { return 6 * 0.375 / 4 + 2 * (1 + at) / 12; };
  for (const char* name : {"Fit", "Expected"})
    for (const numbers& row : series_of(shown, name)) CHECK_THAT(row[3], close_to(expected(row[0])));
  CHECK_THAT(series_of(shown, "</text>").front()[3], close_to(6 * 0.375 / 4));
  CHECK_THAT(series_of(shown, "Pull")[2][3], close_to(-std::sqrt(2 * expected(2.5))));
  CHECK(has(shown.svg(), ">a&#60;b &#38; c [GeV]</text>"));
  CHECK(has(shown.svg(), ">&#60;/text&#62;</text>"));

  const scratch_folder folder;
  shown.save(folder / "fit.SVG");
  CHECK(contents_of(folder / "fit.SVG") == shown.svg());
  CHECK_REFUSED(usage_error, shown.save(folder / "fit.png"), ".svg or .csv");
  CHECK_REFUSED(data_error, shown.save(folder / "missing/fit.csv"), "cannot be written");
}

TEST_CASE("a bin that is half in a gap is drawn in its window, at twice its count") {
  const ff::observable x = ff::observable{"x", 0, 4}.within({{0, 1.5}, {3, 4}});
  const ff::dataset data = events(x, {0.5, 1.2, 3.5});
  const numbers half =
      series_of(ff::plot(ff::uniform(x), data, ff::fit(ff::uniform(x), data), x, {.bins = 4}), "Data")[1];
  CHECK(numbers(half.begin(), half.begin() + 4) == numbers{1.25, 1, 1.5, 2});
}

TEST_CASE("weighted, windowed, conditional and joint models are projected", "[slow]") {
  const ff::observable x{"x", -9, 9};
  const ff::observable y{"y", -9, 9};
  const auto fit_curve = [&](const ff::any_model& model, const ff::dataset& data, const ff::observable& along,
                             const std::function<double(double)>& expected) {
    const ff::figure shown = ff::plot(model, data, ff::fit(model, data), along, {.bins = 18, .log_y = true});
    for (const numbers& row : series_of(shown, "Fit")) CHECK_THAT(row[3], near(expected(row[0]), 1e-7));
    CHECK(!has(shown.svg(), "nan"));
    return series_of(shown, "Data");
  };
  const ff::dataset data{{x, numbers{0.2, 0.4}}, {y, numbers{-1, 2}}, ff::weights(numbers{3, 4})};
  const auto counts = fit_curve(ff::gaussian(x, y, 1), data, x, [](double at) {
    return 3 * normal_density(at, -1, 1) + 4 * normal_density(at, 2, 1);
  });
  CHECK_THAT(counts[9][0], close_to(0.5));
  CHECK(numbers(counts[9].begin() + 3, counts[9].end()) == numbers{7, 2, 12});
  fit_curve(ff::gaussian(x, y, 0.6) * ff::gaussian(y, 0, 0.8), data, x,
            [](double at) { return 7 * normal_density(at, 0, 1); });
  fit_curve(ff::shape({x, y}, [](auto u, auto v) { return exp(-u * u / 2 - v * v); }), data, x,
            [](double at) { return 7 * normal_density(at, 0, 1); });
  const ff::observable sidebands = x.within({{-9, -5}, {5, 9}});
  CHECK(fit_curve(ff::uniform(sidebands), events(sidebands, {-5, 6}), sidebands, [](double) {
          return 0.25;
        }).size() == 8);
}

TEST_CASE("goodness of fit has its closed forms") {
  const ff::observable x{"x", 0, 3};
  const ff::dataset data = events(x, {0.1, 0.2, 0.3, 0.6, 1.5, 2.5});
  const ff::fit_result result = ff::fit(ff::uniform(x), data);
  const ff::chi_square_test test = ff::chi_square(ff::uniform(x), data, result, x, {.bins = 3});
  CHECK_THAT(test.statistic, close_to(4 * std::log(2)));
  CHECK(test.degrees_of_freedom == 2);
  CHECK_THAT(test.p_value, close_to(0.25));
  CHECK_THAT(ff::kolmogorov_smirnov(ff::uniform(x), data, result, x).distance, close_to(4.0 / 6 - 0.2));
  CHECK_THAT(ff::kolmogorov_smirnov(ff::gaussian(x, 1.5, 0.1), events(x, {1.6}), result, x).distance,
             near(normal_below(1), 1e-6));
  const ff::dataset cancelling = events(x, {1.5, 1.5, 1.5}).with_weights(numbers{-5, 1, 5});
  CHECK_THAT(ff::kolmogorov_smirnov(ff::uniform(x), cancelling, result, x).distance, close_to(0.5));
  CHECK_REFUSED(usage_error, ff::chi_square(ff::uniform(x), data, result, x, {.bins = 1}), "no degree of freedom");
}

TEST_CASE("goodness of fit tells the right model from a wrong one") {
  const reference::model mass{"mass"};
  const ff::dataset data = mass.data();
  const ff::fit_result right = ff::fit(mass.pdf(), data);
  const ff::fit_result wrong = ff::fit(mass.pdf(), data, {.fixed = {{mass["sigma"], 0.09}}});
  CHECK(ff::chi_square(mass.pdf(), data, right, mass.m).degrees_of_freedom == 45);
  CHECK(ff::chi_square(mass.pdf(), data, right, mass.m).p_value > 0.01);
  CHECK(ff::chi_square(mass.pdf(), data, wrong, mass.m).p_value < 1e-9);
  CHECK(ff::kolmogorov_smirnov(mass.pdf(), data, right, mass.m).p_value > 0.1);
  CHECK(ff::kolmogorov_smirnov(mass.pdf(), data, wrong, mass.m).p_value < 1e-3);
}

TEST_CASE("scans, contours, pulls and spectra are plotted from their numbers") {
  const ff::parameter a{"a", 1};
  const ff::parameter b{"b", 1};
  const ff::likelihood like = ff::constraint(a, 3, 0.5) + ff::constraint(b, 2, 0.1);
  const ff::fit_result result = ff::fit(like);
  for (const numbers& row : series_of(ff::plot(ff::scan(like, result, a)), "Profile"))
    CHECK_THAT(row[3], near(2 * std::pow(row[0] - 3, 2), 1e-6));
  CHECK(series_of(ff::plot(ff::contour(like, result, a, b, {.points = 8})), "68.3 %").size() == 9);

  const ff::figure spectrum = ff::sky::plot(
      {ff::sky::uniform_background("flat", ff::sky::power_law(a, 2.0, ff::sky::at_pivot(1)))}, result, {1, 1e3});
  for (const numbers& row : series_of(spectrum, "flat ±1σ")) CHECK_THAT(row[5], near(3 * std::exp(0.5 / 3), 1e-5));

  const ff::observable x{"x", -9, 9};
  double counted = 0;
  const ff::figure pulls = ff::plot(ff::toy_study(ff::gaussian(x, a, 1), {.toys = 40, .events = 5}), a);
  for (const numbers& row : series_of(pulls, "\"40 toys, 0 failed\"")) counted += row[3];
  CHECK(counted == 40);
}

TEST_CASE("a weighted bin that falls short is held to the variance that the model expects") {
  const ff::observable x{"x", 0, 10};
  numbers values{9.5};
  numbers weights{0.01};
  for (int i = 0; i < 18; ++i) {
    values.push_back(0.25 + 0.5 * i);
    weights.push_back(1);
  }
  const ff::dataset data{{x, values}, ff::weights(weights)};
  const auto model = 20.0 * ff::uniform(x);
  const ff::fit_result result = ff::fit(model, data);
  CHECK_THAT(ff::chi_square(model, data, result, x, {.bins = 10}).statistic, near(1.99 * 1.99 / 2, 0.01));
  CHECK_THAT(series_of(ff::plot(model, data, result, x, {.bins = 10}), "Pull").back()[3],
             near(-1.99 / std::sqrt(2), 0.01));
}

TEST_CASE("weighted p-values are near uniform", "[slow]") {
  const ff::observable x{"x", 0, 1};
  const ff::pdf falling = ff::exponential(x, -3);
  // Random weights; weights that undo the slope; and a flat background that negative weights take away.
  const auto toy = [&](int kind, std::size_t count, std::uint64_t seed) {
    const ff::dataset drawn = ff::generate(falling, {.events = count, .seed = seed});
    numbers values(drawn[x].begin(), drawn[x].end());
    numbers weights;
    random_stream random{seed, 9};
    for (const double value : values)
      weights.push_back(kind == 1 ? std::exp(3 * value) : -std::log(random.uniform()));
    for (std::size_t i = 0; i < count && kind == 2; ++i) {
      values.push_back(random.uniform());
      weights.push_back(0.6 * random.normal());
    }
    return ff::dataset{{x, values}, ff::weights(weights)};
  };
  for (const int kind : {0, 1, 2})
    for (const std::size_t count : {100U, 2000U}) {
      const ff::pdf model = kind == 1 ? ff::uniform(x) : falling;
      numbers p;
      for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const ff::dataset data = toy(kind, count, seed);
        p.push_back(ff::chi_square(model, data, ff::fit(model, data), x, {.bins = 25}).p_value);
      }
      std::ranges::sort(p);
      INFO("kind " << kind << " with " << count << " events");
      CHECK(p.front() > 1e-6);
      for (const std::size_t k : {20U, 100U, 180U})
        CHECK_THAT(p[k], near(static_cast<double>(k) / 200, k == 100 ? 0.13 : 0.07));
    }
}
