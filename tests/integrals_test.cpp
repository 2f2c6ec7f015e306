#include "support/allocations.hpp"
#include "support/checks.hpp"

namespace {

/// One event, with a value for each of the model's observables.
ff::dataset one_event(const ff::any_model& model, const numbers& at) {
  std::vector<ff::column> columns;
  for (const ff::observable& x : model.observables()) columns.emplace_back(x, numbers{at.at(columns.size())});
  return ff::dataset{columns};
}

ff::likelihood at_one_event(const ff::any_model& model, const numbers& at) { return {model, one_event(model, at)}; }

/// For a model of one parameter: its integral over its formula at the event, and the two derivatives of that.
void check_integral(const ff::any_model& model, const numbers& at, const std::array<double, 3>& expected) {
  const ff::likelihood like = at_one_event(model, at);
  INFO(model.describe() << '\n' << like.describe() << '\n' << like.explain());
  const auto [value, slope, curvature] = expected;
  CHECK_THAT(like.nll(), near(std::log(value), 1e-10));
  CHECK_THAT(like.gradient(like.start())(0), close_to(slope / value, 1e-8));
  CHECK_THAT(like.hessian(like.start())(0, 0), close_to(curvature / value - std::pow(slope / value, 2), 1e-5));
}

ff::pdf flat_where(const ff::condition& region, const std::vector<ff::observable>& axes) {
  ff::pdf flat = ff::uniform(axes.front());
  for (std::size_t i = 1; i < axes.size(); ++i) flat = flat * ff::uniform(axes[i]);
  return ff::within(region, flat);
}

} // namespace

TEST_CASE("roots, steps and regions in two observables", "[backend]") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::parameter a{"a", 0.3};
  const auto nll = [&](const auto& formula) { return at_one_event(ff::shape({x, y}, formula), {0.1, 0.2}).nll(); };
  CHECK_THAT(nll([&](auto u, auto v) { return 1 + a * sqrt(1 - u * u) * sqrt(1 - v * v); }), near(1.299532, 1e-6));
  CHECK_THAT(nll([&](auto u, auto v) { return 1 + a * u * select(v > 0, 1, -1); }), near(1.356736, 1e-6));
  CHECK_THAT(nll([&](auto u, auto v) { return select(u * u + v * v < 1, 1 + a * u, 0); }),
             near(std::log(pi / 1.03), 1e-11));

  const ff::observable s{"s", 0, 1};
  const ff::observable t{"t", 0, 1};
  const auto on_square = [&](const auto& formula) {
    return at_one_event(ff::shape({s, t}, formula), {0.1, 0.2}).nll();
  };
  CHECK_THAT(on_square([](auto u, auto v) { return select(u + v < 1, 1, 0); }), near(-std::log(2), 1e-11));
  CHECK_THAT(on_square([](auto u, auto v) { return abs(u - v); }), near(std::log(1 / 0.3), 1e-11));
  CHECK_THAT(on_square([](auto u, auto v) { return 1 / sqrt(u * u + v * v); }),
             near(std::log(2 * std::asinh(1) * std::sqrt(0.05)), 1e-10));
  CHECK_THAT(on_square([](auto u, auto v) { return -log(abs(u - v)); }), near(std::log(1.5 / std::log(10)), 1e-10));
}

TEST_CASE("roots, powers and logarithms at the ends") {
  const ff::observable x{"x", 0, 1};
  const auto nll = [&](const auto& formula) { return at_one_event(ff::shape(x, formula), {0.5}).nll(); };
  CHECK_THAT(nll([](auto t) { return -t * log(t); }), near(-std::log(2 * std::log(2)), 1e-10));
  CHECK_THAT(nll([](auto t) { return -log(1 - t); }), near(-std::log(std::log(2)), 1e-10));
  CHECK_THAT(nll([](auto t) { return 1 / sqrt(t * (1 - t)); }), near(std::log(pi / 2), 1e-10));
  CHECK_THAT(nll([](auto t) { return 1 / sqrt(abs(t - 0.25)); }), near(std::log((1 + std::sqrt(3)) / 2), 1e-10));
  const ff::pdf steep = ff::shape(x, [](auto t) { return pow(1 - t, -0.6); }, ff::accuracy{1e-5});
  CHECK_THAT(at_one_event(steep, {0}).nll(), near(std::log(2.5), 1e-5));
  const ff::parameter p{"p", -0.3};
  const double ln2 = std::log(2);
  const double value = std::pow(2, -0.3) / 0.7;
  const double slope = ln2 - 1 / 0.7;
  check_integral(ff::shape(x, [&](auto t) { return pow(t, p); }), {0.5},
                 {value, value * slope, value * (slope * slope + 1 / 0.49)});
}

TEST_CASE("narrow peaks and ridges in several observables") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::observable z{"z", 0, 1};
  const ff::parameter w{"w", 0.05};
  const double c3 = std::pow(2 * pi, 1.5);
  const auto ball = [&](auto u, auto v, auto t) {
    return exp(-(square(u - 0.5) + square(v - 0.5) + square(t - 0.5)) / (2 * w * w));
  };
  check_integral(ff::shape({x, y, z}, ball), {0.5, 0.5, 0.5}, {c3 * 1.25e-4, 3 * c3 * 0.0025, 6 * c3 * 0.05});
  const auto sheared = [&](auto u, auto v, auto t) {
    return ball(u, v + 0.3 * (u - 0.5), t - 0.4 * (v - 0.5) + 0.2 * (u - 0.5));
  };
  check_integral(ff::shape({x, y, z}, sheared), {0.5, 0.5, 0.5}, {c3 * 1.25e-4, 3 * c3 * 0.0025, 6 * c3 * 0.05});

  const auto tilted = [&](auto u, auto v) {
    return exp(-(square(u - 0.5) - 1.96 * (u - 0.5) * (v - 0.5) + square(v - 0.5)) /
               (2 * w * w * (1 - 0.98 * 0.98)));
  };
  const double c2 = 2 * pi * std::sqrt(1 - 0.98 * 0.98);
  check_integral(ff::shape({x, y}, tilted), {0.5, 0.5}, {c2 * 0.0025, 2 * c2 * 0.05, 2 * c2});

  random_stream random{3, 0};
  for (int trial = 0; trial < 12; ++trial) {
    const double u0 = 0.2 + 0.6 * random.uniform();
    const double v0 = 0.2 + 0.6 * random.uniform();
    const double width = std::pow(10, -2 - 3 * random.uniform());
    INFO(u0 << ' ' << v0 << ' ' << width);
    const auto spot = [&](auto u, auto v) {
      return 1 + exp(-(square(u - u0) + square(v - v0 + 0.7 * (u - u0))) / (2 * width * width)) / (width * width);
    };
    CHECK_THAT(at_one_event(ff::shape({x, y}, spot), {0, 0}).nll(), near(std::log(1 + 2 * pi), 1e-9));
    const auto ridge = [&](auto u, auto v) {
      return 1 + exp(-square(v - v0 - 0.1 * sin(9 * u)) / (2 * width * width)) / width;
    };
    CHECK_THAT(at_one_event(ff::shape({x, y}, ridge), {0, 0}).nll(), near(std::log(1 + std::sqrt(2 * pi)), 1e-9));
    const auto island = [&](auto u, auto v) {
      return select(square(u - u0) + square(v - v0) < width * width, 1 + 1 / (width * width), 1);
    };
    CHECK_THAT(at_one_event(ff::shape({x, y}, island), {0, 0}).nll(), near(std::log(1 + pi), 1e-9));
  }
}

TEST_CASE("curved boundaries that move have their terms in the derivatives") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::observable z{"z", -1, 1};
  const ff::parameter r{"r", 0.7};
  check_integral(flat_where(x * x + y * y < r * r, {x, y}), {0, 0}, {pi * 0.49, 1.4 * pi, 2 * pi});
  check_integral(flat_where(x * x + y * y + z * z < r * r, {x, y, z}), {0, 0, 0},
                 {4 * pi / 3 * 0.343, 4 * pi * 0.49, 8 * pi * 0.7});
  check_integral(ff::shape({x, y}, [&](auto u, auto v) { return sqrt(max(r * r - u * u - v * v, 0)); }), {0, 0},
                 {2 * pi / 3 * 0.49, 4 * pi / 3 * 0.7, 4 * pi / 3});
  check_integral(flat_where(x + y < r, {x, y}), {0, 0}, {4 - 1.3 * 1.3 / 2, 1.3, -1});
  check_integral(flat_where(x + y + z < r, {x, y, z}), {0, 0, 0}, {4 + 3 * 0.7 - 0.343 / 3, 3 - 0.49, -1.4});

  // A disc of radius 1/2 that reaches over an edge, of either axis; and one that overlaps another.
  const auto segment = [](double d) { return 0.25 * std::acos(2 * d) - d * std::sqrt(0.25 - d * d); };
  check_integral(flat_where(square(x - r) + y * y < 0.25, {x, y}), {0.5, 0}, {pi / 4 - segment(0.3), -0.8, -1.5});
  check_integral(flat_where(square(y - r) + x * x < 0.25, {x, y}), {0, 0.5}, {pi / 4 - segment(0.3), -0.8, -1.5});
  const auto disc = [&](const ff::expression& shift) {
    return square(x - 0.6 * shift) + square(y - 0.8 * shift) < 0.25;
  };
  const double half_chord = std::sqrt(0.25 - 0.35 * 0.35);
  check_integral(flat_where(disc(0.0) && disc(r), {x, y}), {0.21, 0.28},
                 {2 * segment(0.35), -2 * half_chord, 0.35 / half_chord});
}

TEST_CASE("a boundary may lie along either axis, or nearly") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  for (const double tilt : {0.0, 1e-9, 1e-4, 0.01, 0.5}) {
    const ff::parameter c{"c", tilt};
    // ∫ exp(x + y) where x > c y + 0.2, and its derivatives: moments of exp((1 + c) y).
    const auto moment = [&](int n) {
      return std::exp(0.2) * simpson([&](double v) { return std::pow(v, n) * std::exp((1 + tilt) * v); }, -1, 1);
    };
    const std::array expected{(std::exp(2) - 1 - moment(0)) / std::exp(2), -moment(1) / std::exp(2),
                              -moment(2) / std::exp(2)};
    const auto both = ff::exponential(x, 1) * ff::exponential(y, 1);
    check_integral(ff::within(x > c * y + 0.2, both), {1, 1}, expected);
    check_integral(ff::within(y > c * x + 0.2, both), {1, 1}, expected);
    const ff::likelihood turned = at_one_event(ff::within(x > ff::parameter{"c", 0.3} * y + 0.2, both), {1, 1});
    CHECK_THAT(turned.gradient(numbers{tilt})(0), near(expected[1] / expected[0], 1e-8));
    for (const ff::expression& angle : {ff::expression{c}, ff::expression{tilt}}) {
      const ff::condition rectangle =
          abs(x * cos(angle) + y * sin(angle)) < 0.7 && abs(y * cos(angle) - x * sin(angle) - 0.1) < 0.4;
      CHECK_THAT(at_one_event(flat_where(rectangle, {x, y}), {0, 0}).nll(), near(std::log(1.12), 1e-10));
    }
  }
}

TEST_CASE("a boundary may lie along two of three axes", "[slow]") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::observable z{"z", -1, 1};
  const ff::parameter c{"c", 0};
  // ∫ exp(x + y + z) where x > c (y + z) + 0.2. Its derivatives have the moments of exp(y) on [-1, 1].
  const double e = std::exp(1);
  const std::array moments{e - 1 / e, 2 / e, e - 5 / e};
  const double edge = std::exp(0.2 - 3);
  const std::array expected{(1 / (e * e) - edge) * moments[0] * moments[0], -2 * edge * moments[0] * moments[1],
                            -2 * edge * (moments[0] * moments[2] + moments[1] * moments[1])};
  const auto all = ff::exponential(x, 1) * ff::exponential(y, 1) * ff::exponential(z, 1);
  check_integral(ff::within(x > c * (y + z) + 0.2, all), {1, 1, 1}, expected);
  // Here its edges lie along y. The integral is linear in c.
  const auto sloping = ff::shape({x, y, z}, [](auto u, auto v, auto w) { return 2 + 0.4 * u * v + 0.5 * w; });
  check_integral(ff::within(x > 0.13 + c * y + 0.3 * z, sloping), {0.95, 0, 0}, {3.38, -0.8 * 0.13 / 3, 0});
}

TEST_CASE("two corners of a boundary may meet the ends of a range at once") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::observable z{"z", -1, 1};
  // A plane cuts the volume Σ ±(u + v c + w - 0.13)³ / 6c from a cube, over the corners (u, v, w) above it.
  const double far = 2.87;
  const double close = 0.87;
  const double volume = (std::pow(far, 3) - 3 * std::pow(close, 3)) / 6;
  const double slope = (far * far - close * close) / 2 - volume;
  check_integral(flat_where(x > 0.13 + ff::parameter{"c", 1} * y + z, {x, y, z}), {0.95, 0, 0},
                 {volume, slope, far - 3 * close - 2 * slope});
}

TEST_CASE("a boundary that moves may pass between two windows") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y = ff::observable{"y", -1, 1}.within({{-1, -0.5}, {0.5, 1}});
  check_integral(flat_where(x > ff::parameter{"t", 0.13} + 0.1 * y, {x, y}), {0.95, 0.7}, {0.87, -1, 0});
}

TEST_CASE("a narrow ridge may leave the range anywhere") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const double width = 1e-6;
  for (const double offset : {0.0, 0.002, 0.2495, 0.50001}) {
    const ff::pdf ridge =
        ff::shape({x, y}, [&](auto u, auto v) { return exp(-0.5 * square((v - u - offset) / width)); });
    const double integral = std::sqrt(2 * pi) * width * (1 - offset) - (offset == 0 ? 2 * width * width : 0);
    CHECK_THAT(at_one_event(ridge, {0, offset}).nll(), near(std::log(integral), 1e-9));
  }
}

TEST_CASE("tables of thousands of bins are integrated bin by bin") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter k{"k", -2};
  for (const std::size_t bins : {1000, 50'000}) {
    random_stream random{bins, 0};
    numbers contents(bins);
    double sum = 0;
    for (std::size_t i = 0; i < bins; ++i) {
      const double width = 1 / static_cast<double>(bins);
      sum += (contents[i] = 1 + random.uniform()) * std::exp(-2 * width * static_cast<double>(i)) *
             std::expm1(-2 * width) / -2;
    }
    const ff::likelihood like = at_one_event(ff::histogram(x, contents) * ff::exponential(x, k), {0});
    CHECK_THAT(like.nll(), near(std::log(sum / contents.front()), 1e-11));
    check_derivatives(like, like.start());
    if (bins > 1000) continue;
    double below_diagonal = 0;
    for (std::size_t i = 0; i < bins; ++i) below_diagonal += contents[i] * (static_cast<double>(i) + 0.5) / 1e6;
    for (const ff::pdf& table : {ff::pdf{ff::histogram(x, contents) * ff::uniform(y)},
                                 ff::pdf{ff::uniform(y) * ff::histogram(x, contents)}})
      CHECK_THAT(ff::likelihood(ff::within(y < x, table), ff::dataset{{x, numbers{1}}, {y, numbers{0.5}}}).nll(),
                 near(std::log(below_diagonal / contents.back()), 1e-10));
  }
}

TEST_CASE("a separable formula may have six observables", "[backend]") {
  std::vector<ff::observable> v;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) v.emplace_back(name, 0, 1);
  const ff::parameter p{"p", 0.4};
  const ff::parameter k{"k", 1.5};
  const auto formula = [&](auto a, auto b, auto c, auto d, auto e, auto f) {
    return (1 + p * a * b * c * d * sqrt(e)) * exp(k * f) + p * p * abs(a - b) * sin(pi * (c + d) / 2);
  };
  const ff::likelihood like = at_one_event(ff::shape({v[0], v[1], v[2], v[3], v[4], v[5]}, formula), numbers(6, 0));
  CHECK_THAT(like.nll(), near(std::log((1 + 0.4 / 24) * std::expm1(1.5) / 1.5 + 0.16 / 3 * 8 / (pi * pi)), 1e-11));
  CHECK(has(like.describe(), "shape(a, b, c, d, e, f): separated into 3 terms"));
  check_derivatives(like, like.start());

  const ff::pdf entangled =
      ff::shape({v[0], v[1], v[2], v[3]}, [](auto a, auto b, auto c, auto d) { return 1 / (1 + a * b * c * d); });
  CHECK_REFUSED(model_error, at_one_event(entangled, numbers(4, 0)), "shape(a, b, c, d)", "at most 3",
                "normalised_on");
}

TEST_CASE("terms that cancel are not integrated apart") {
  const ff::observable x{"x", 1000, 1001};
  const ff::observable y{"y", 0, 1};
  const ff::parameter centre{"centre", 0};
  const ff::likelihood like =
      at_one_event(ff::shape({x, y}, [&](auto u, auto v) { return pow(u - centre, 6) * (1 + v); }), {1001, 0});
  CHECK(has(like.describe(), "separated"));
  CHECK_THAT(like.nll(numbers{1000.5}), near(std::log(1.5 / 7), 1e-10));
  CHECK_THAT(like.nll(numbers{1000}), near(std::log(1.5 / 7), 1e-10));
}

TEST_CASE("an integral that does not exist is refused by name") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 0.3};
  const std::vector<std::function<ff::expression(ff::expression, ff::expression)>> formulas{
      [&](auto u, auto v) { return 1 + a * v / u; }, [&](auto u, auto v) { return 1 / square(u - v + a); },
      [&](auto u, auto v) { return 1 / (u * u + v * v); }, [&](auto u, auto v) { return sqrt(a - u * v); },
      [&](auto u, auto v) { return 2 + sin(1e7 * u * v); }};
  for (const auto& formula : formulas) {
    const ff::likelihood like = at_one_event(ff::shape({x, y}, formula), {0.1, 0.2});
    CHECK(like.nll() == infinity);
    CHECK(has(like.explain(), "shape(x, y): quadrature cannot reach"));
  }
}

TEST_CASE("a fit that runs into an integral that cannot be done names it") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter power{"power", 0.2};
  numbers values; // the quantiles for a power of -0.9
  for (int i = 50; i < 1000; ++i) values.push_back(1 - std::pow(i / 1000.0, 10));
  const ff::fit_result result = ff::fit(ff::shape(x, [&](auto u) { return pow(1 - u, power); }), events(x, values));
  CHECK(result.status() == ff::fit_status::stalled);
  CHECK(has(result.message(), "a step further, shape(x): quadrature cannot reach"));
}

TEST_CASE("a narrow negative dip between the events is found in any number of observables") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::observable z{"z", 0, 1};
  for (const double depth : {0.9, 1.1}) {
    const auto dip = [=](auto... u) { return 1 - depth * exp(-1e6 * (square(u - 0.3217) + ...)); };
    for (const ff::pdf& shape : {ff::shape(x, dip), ff::shape({x, y}, dip), ff::shape({x, y, z}, dip)}) {
      INFO(shape);
      CHECK(ff::fit(ff::parameter{"n", 2} * shape, one_event(shape, {0.9, 0.9, 0.9})).status() ==
            (depth > 1 ? ff::fit_status::negative_density : ff::fit_status::converged));
    }
  }
}

TEST_CASE("any shape can be conditional", "[backend]") {
  const ff::observable t{"t", 0, 5};
  const ff::observable error{"error", 0.02, 0.5};
  const ff::parameter tau{"tau", 1.5};
  const ff::pdf model = ff::shape(t, [](auto u) { return 1 - 0.1 * u; }) * ff::decay(t, tau, 0, error);
  const numbers times{0.05, 1, 4.5};
  const numbers errors{0.02, 0.21, 0.5};
  const auto expected = [&](double lifetime) {
    double nll = 0;
    for (std::size_t i = 0; const double s : errors) {
      const auto rate = [&](double u) {
        return (1 - 0.1 * u) * std::exp(-u / lifetime) * normal_below(u / s - s / lifetime);
      };
      nll += std::log(simpson(rate, 0, 5) / rate(times[i++]));
    }
    return nll;
  };
  const ff::likelihood like{model, ff::dataset{{t, times}, {error, errors}}};
  CHECK(has(like.describe(), "interpolated in error"));
  CHECK_THAT(like.nll(), near(expected(1.5), 3e-9));
  check_derivatives(like, like.start());
  CHECK_THAT(like.nll(numbers{0.03}), near(expected(0.03), 1e-7)); // far from where the nodes were chosen

  const ff::observable wider{"error", 0, 1};
  CHECK(has(ff::likelihood(model, ff::dataset{{t, numbers{1}}, {wider, numbers{0.7}}}).explain(),
            "'error' must lie in [0.02, 0.5]"));
  CHECK_REFUSED(model_error, ff::generate(model, {.conditions = events(wider, {0.7})}), "'error' must lie in");
}

TEST_CASE("conditions may be linear, sharp, several, or move the range") {
  const ff::observable x{"x", 0, 1};
  const ff::observable c{"c", 0, 1};
  const ff::observable d{"d", 1, 2};
  const ff::parameter a{"a", 0.5};
  const auto check = [&](const ff::pdf& model, const std::function<double(double, double)>& integral_over_formula) {
    for (const double at : {0.001, 0.3, 0.42, 0.5, 0.77, 1.0}) {
      INFO(model << " at " << at);
      const ff::dataset data{{x, numbers{0}}, {c, numbers{at}}, {d, numbers{2 - at * at}}};
      const double expected = std::log(integral_over_formula(at, 2 - at * at));
      CHECK_THAT(-ff::log_density(model, data).front(), close_to(expected, 2e-9));
      if (at == 0.3) CHECK_THAT(ff::likelihood(model, data).nll(), close_to(expected, 2e-9));
    }
  };
  const ff::pdf linear = ff::shape(x, [&](auto u) { return 1 + a * (1 - 2 * c) * u * u; });
  check(linear, [](double k, double) { return 1 + (1 - 2 * k) / 6; });
  CHECK(!has(at_one_event(linear, {0, 0}).describe(), "interpolated"));
  check(ff::shape(x, [&](auto u) { return exp(-square((u - c) / (0.08 * a))); }), [](double k, double) {
    return 0.02 * std::sqrt(pi) * (std::erf(k / 0.04) + std::erf((1 - k) / 0.04)) * std::exp(k * k / 16e-4);
  });
  check(ff::shape(x, [&](auto u) { return exp(-a * u * (c + d)); }),
        [](double k, double l) { return -std::expm1(-(k + l) / 2) / ((k + l) / 2); });
  check(ff::within(x < 2 * c, ff::exponential(x, a)),
        [](double k, double) { return 2 * std::expm1(std::min(2 * k, 1.0) / 2); });
  check(ff::shape(x, [&](auto u) { return sqrt(1 + u * 3 * exp(-square((c - 0.42) / 1e-4))); }),
        [](double k, double) { return k == 0.42 ? 14.0 / 9 : 1; });
}

TEST_CASE("a condition may be a tag, with a few exact values") {
  const ff::observable t{"t", 0, 1};
  const ff::observable tag{"tag", -1, 1};
  const ff::parameter rate{"rate", 2};
  const ff::dataset data{{t, numbers{0, 0, 0}}, {tag, numbers{-1, 0, 1}}};
  const auto check = [&](const ff::expression& slope, const numbers& expected) {
    const ff::pdf model = ff::shape(t, [&](auto u) { return exp(-slope * u); });
    double nll = 0;
    for (const double k : expected) nll += std::log(-std::expm1(-k) / k);
    CHECK_THAT(ff::likelihood(model, data).nll(), near(nll, 3e-9));
  };
  check(select(equal(tag, 0), rate, 5), {5, 2, 5});
  check(select(equal(tag * tag, 1), rate, 5), {2, 5, 2});
  check(select(tag < 0, rate, select(tag >= 1, 3, 5)), {2, 5, 3});
}

TEST_CASE("an observable can be integrated out", "[backend]") {
  const ff::observable x{"x", -8, 8};
  const ff::observable y{"y", -6, 6};
  const ff::parameter slope{"slope", 0.6};
  const ff::parameter n{"n", 50};
  const ff::parameter other{"other", 0.3};
  const auto joint = n * (ff::gaussian(x, slope * y, 0.8) * ff::gaussian(y, 0, 0.75)) +
                     20 * (ff::exponential(x, -0.1) * ff::exponential(y, other));
  const ff::extended_pdf model = ff::integrated_out({y}, joint);
  CHECK(ff::any_model{model}.parameters() == std::vector{n, slope});
  const ff::dataset data = events(x, {-2, 0.1, 1.5, 7});
  const ff::likelihood like{model, data};
  const ff::likelihood closed{
      n * ff::gaussian(x, 0, sqrt(0.64 + square(0.75 * slope))) + 20 * ff::exponential(x, -0.1), data};
  CHECK_THAT(like.nll(), near(closed.nll(), 1e-7));
  CHECK(disagreement(like, closed) < 1e-6);

  const ff::observable u{"u", -1, 1};
  const ff::observable v{"v", -1, 1};
  const ff::pdf disc = ff::within(u * u + v * v < 1, ff::polynomial(u, slope) * ff::uniform(v));
  const ff::pdf shadow = ff::integrated_out({v}, disc);
  for (const double at : {-0.999, 0.2, 0.9})
    CHECK_THAT(ff::likelihood(shadow, events(u, {at})).nll(),
               near(-std::log(2 / pi * std::sqrt(1 - at * at) * (1 + 0.6 * at)), 1e-8));
  const ff::dataset drawn = ff::generate(shadow, {.events = 5000, .seed = 2});
  const ff::fit_result result = ff::fit(shadow, drawn);
  REQUIRE(result.valid());
  CHECK_THAT(result[slope].value, near(0.6, 4 * result[slope].error));
  CHECK_REFUSED(usage_error, ff::integrated_out({u, v}, disc), "no observable left");
  CHECK_REFUSED(usage_error, ff::integrated_out({x}, disc), "not in 'x'");
}

TEST_CASE("what is integrated out may have far tails, roots at its ends, or go in steps") {
  const ff::observable x{"x", -3, 3};
  const ff::observable y{"y", -1, 1};
  const ff::observable z{"z", -1, 1};
  const ff::parameter w{"w", 0.05};
  const ff::likelihood box{ff::integrated_out({y}, ff::gaussian(x, y, w) * ff::uniform(y)), events(x, {0.2, 1.03})};
  CHECK_THAT(box.nll(), near(-std::log(normal_below(-0.6) / 4), 1e-8));
  check_derivatives(box, box.start());
  const ff::likelihood far{ff::integrated_out({y}, ff::gaussian(x, y, w) * ff::uniform(y)), events(x, {2.6})};
  CHECK_THAT(far.nll(), near(-std::log(normal_below(-32) / 2), 1e-8));
  check_derivatives(far, far.start());

  const ff::pdf disc = ff::within(y * y + z * z < 1, ff::gaussian(y, 0, 10 * w) * ff::gaussian(z, 0, 10 * w));
  const ff::likelihood shadow{ff::integrated_out({z}, disc), events(y, {0.8})};
  CHECK_THAT(shadow.nll(),
             near(-std::log(normal_density(0.8, 0, 0.5) * (2 * normal_below(1.2) - 1) / -std::expm1(-2)), 1e-8));
  check_derivatives(shadow, shadow.start());

  const ff::pdf half = ff::integrated_out({y}, ff::integrated_out({z}, flat_where(x + y + z < 0, {x, y, z})));
  CHECK_THAT(at_one_event(half, {1}).nll(), near(std::log(24), 1e-8));
}

TEST_CASE("what is integrated out keeps its digits in a steep tail that ends in a zero") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::parameter sigma{"sigma", 0.4};
  const ff::pdf disc = ff::within(x * x + y * y < 1, ff::gaussian(x, 0, sigma) * ff::gaussian(y, 0, sigma));
  for (const double at : {0.9, 0.9999}) {
    const auto expected = [&](double s) {
      const double chord = 2 * normal_below(std::sqrt(1 - at * at) / s) - 1;
      return at * at / (2 * s * s) - std::log(normal_density(0, 0, s) * chord / -std::expm1(-0.5 / (s * s)));
    };
    const ff::likelihood like = at_one_event(ff::integrated_out({y}, disc), {at});
    for (const double s : {0.4, 0.2, 0.114, 0.02}) {
      INFO(at << ' ' << s);
      const double step = 1e-4 * s;
      CHECK_THAT(like.nll(numbers{s}), near(expected(s), 1e-7));
      CHECK_THAT(like.hessian(numbers{s})(0, 0),
                 close_to((expected(s + step) - 2 * expected(s) + expected(s - step)) / (step * step), 1e-5));
    }
  }
}

TEST_CASE("what is integrated out may fall to 0 like any power, which may be free") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  for (const double start : {1.0, 2.5, 8.0}) {
    const ff::parameter power{"power", start};
    const auto wedge = ff::within(y > x, ff::shape({x, y}, [&](auto u, auto v) { return pow(v - u, power); }));
    const ff::pdf model = ff::integrated_out({y}, wedge); // (p + 2) (1 - x)^(p + 1)
    for (const double at : {0.3, 0.999}) {
      INFO(start << ' ' << at);
      const ff::likelihood like = at_one_event(model, {at});
      CHECK_THAT(like.nll(), near(-std::log(start + 2) - (start + 1) * std::log(1 - at), 1e-8));
      CHECK_THAT(like.gradient(like.start())(0), near(-1 / (start + 2) - std::log(1 - at), 1e-7));
      CHECK_THAT(like.hessian(like.start())(0, 0), near(1 / ((start + 2) * (start + 2)), 1e-6));
    }
  }
}

TEST_CASE("a term that is absent has its derivative next to a zero of what is integrated out") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  for (const double start : {0.0, 0.5}) {
    const ff::parameter a{"a", start};
    const auto wedge = ff::within(y > x, ff::shape({x, y}, [&](auto u, auto v) { return sin(v - u + a); }));
    // The density is (cos a - cos(d + a)) / (cos a + sin a - sin(1 + a)), for d = 1 - x.
    for (const double d : {0.7, 0.001}) {
      const double expected = (1 - std::cos(1)) / (1 - std::sin(1)) - std::sin(d) / (1 - std::cos(d));
      CHECK_THAT(at_one_event(ff::integrated_out({y}, wedge), {1 - d}).gradient(numbers{0})(0),
                 close_to(expected, 1e-6));
    }
  }
}

TEST_CASE("a formula's overall size does not matter") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.4};
  for (const double size : {1e-200, 1e200})
    check_integral(ff::shape(x, [&](auto u) { return size * (1 + a * u); }), {0}, {1.2, 0.5, 0});
}

TEST_CASE("events are drawn from a density that has a pole at each end") {
  const ff::observable x{"x", -1, 1};
  const ff::dataset drawn =
      ff::generate(ff::shape(x, [](auto t) { return 1 / sqrt(1 - t * t); }), {.events = 100'000, .seed = 1});
  for (const double edge : {0.5, 0.9999}) {
    const double expected = 1e5 * std::acos(edge) * 2 / pi;
    CHECK_THAT(static_cast<double>(drawn.within(abs(x) > edge).size()), near(expected, 4 * std::sqrt(expected)));
  }
}

TEST_CASE("a yield counts the events in a region") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::parameter n_peak{"n_peak", 2000};
  const ff::parameter n_flat{"n_flat", 3000};
  const ff::parameter width{"width", 0.4};
  const ff::condition ring = x * x + y * y < 1 && x * x + y * y > 0.04;
  const auto whole =
      n_peak * (ff::gaussian(x, 0, width) * ff::gaussian(y, 0, width)) + n_flat * (ff::uniform(x) * ff::uniform(y));
  const ff::extended_pdf model = ff::within(ring, whole);
  const auto beyond = [](double r) { return std::exp(-r * r / 0.32); };
  const double density = 2000 * beyond(0.5) / (0.32 * pi) / (beyond(0.2) - beyond(1)) + 3000 / (0.96 * pi);
  CHECK_THAT(at_one_event(model, {0.3, 0.4}).nll(), close_to(5000 - std::log(density)));
  CHECK(has(at_one_event(model, {0.1, 0.1}).explain(), "event 0 (x = 0.1, y = 0.1)"));

  const ff::dataset data = ff::generate(model, {.seed = 4});
  CHECK(data.within(ring).size() == data.size());
  const ff::dataset inner = data.within(x * x + y * y < 0.25);
  CHECK(inner.size() + inner.dropped() == data.size());
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  CHECK_THAT(result[width].value, near(0.4, 4 * result[width].error));
  CHECK_THAT(ff::integral(model, result, x * x + y * y < 0.25).value, near(static_cast<double>(inner.size()), 100));
  const double inside = 2000 * (beyond(0.2) - beyond(0.5)) / (beyond(0.2) - beyond(1)) + 3000 * 0.21 / 0.96;
  CHECK_THAT(value_of(ff::integral(model, x * x + y * y < 0.25)), close_to(inside, 1e-10));
  CHECK(ff::chi_square(model, data, result, x).p_value > 1e-3);
  CHECK_REFUSED(model_error, ff::within(width > 0, whole), "depends on none of its observables");
}

TEST_CASE("a model is normalised on a weighted sample in any number of observables", "[backend]") {
  random_stream random{7, 0};
  std::vector<ff::observable> v;
  std::vector<numbers> values(9, numbers(3001));
  std::vector<ff::column> columns;
  for (numbers& column : values)
    for (double& value : column) value = random.uniform();
  for (std::size_t i = 0; i < 8; ++i)
    columns.emplace_back(v.emplace_back("x" + std::to_string(i), 0, 1), values[i]);
  const ff::dataset plain{columns};
  const ff::parameter a{"a", 0.7};
  const ff::parameter b{"b", 0.4};
  const auto formula = [](const auto& p, const auto& q, const auto&... x) {
    return p * sqrt((x + ...)) + 1 / (q + (x * ...));
  };
  const auto at = [&](std::size_t e) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return formula(0.7, 0.4, values[I][e]...);
    }(std::make_index_sequence<8>{});
  };
  const ff::pdf shape =
      ff::shape({v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]}, [&](auto... x) { return formula(a, b, x...); });
  for (const bool weighted : {false, true}) {
    double sum = 0;
    double weights = 0;
    double logarithms = 0;
    for (std::size_t e = 0; e < 3001; ++e) {
      sum += (weighted ? values[8][e] : 1) * at(e);
      weights += weighted ? values[8][e] : 1;
      logarithms += std::log(at(e));
    }
    const ff::likelihood like{ff::normalised_on(weighted ? plain.with_weights(values[8]) : plain, shape), plain};
    CHECK_THAT(like.nll(), near(3001 * std::log(sum / weights) - logarithms, 1e-9));
    CHECK(has(like.describe(), "Monte Carlo on 3001 events"));
    check_derivatives(like, like.start());
  }
}

TEST_CASE("a sample carries an efficiency, and a small one gets a note") {
  const ff::observable x{"x", 0, 1};
  const ff::observable m{"m", -3, 3};
  const ff::parameter slope{"slope", -2};
  const ff::parameter f{"f", 0.6};
  const ff::pdf efficiency = ff::shape(x, [](auto t) { return 0.1 + t; });
  const auto physics =
      ff::mix(f, ff::exponential(x, slope) * ff::gaussian(m, 0, 0.5), ff::uniform(x) * ff::uniform(m));
  const auto seen =
      ff::mix(f, efficiency * ff::exponential(x, slope) * ff::gaussian(m, 0, 0.5), efficiency * ff::uniform(m));
  const ff::dataset data = ff::generate(seen, {.events = 4000, .seed = 1});
  const ff::fit_result exact = ff::fit(seen, data);

  const ff::pdf model = ff::normalised_on(ff::generate(efficiency, {.events = 400'000, .seed = 2}), physics);
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  CHECK(result.notes().empty());
  for (const ff::parameter& p : {slope, f}) CHECK_THAT(result[p].value, near(exact[p].value, 0.3 * exact[p].error));
  for (const ff::observable& along : {x, m}) {
    CHECK_THAT(ff::chi_square(model, data, result, along).statistic,
               near(ff::chi_square(seen, data, exact, along).statistic, 5));
    CHECK_THAT(ff::kolmogorov_smirnov(model, data, result, along).distance,
               near(ff::kolmogorov_smirnov(seen, data, exact, along).distance, 2e-3));
  }
  const ff::observable low = x.within({{0, 0.3}});
  CHECK_THAT(ff::integral(model, result, {low}).value, near(ff::integral(seen, exact, {low}).value, 3e-3));

  const ff::dataset few = ff::generate(efficiency, {.events = 2000, .seed = 3});
  const ff::fit_result doubtful = ff::fit(ff::normalised_on(few, physics), data);
  REQUIRE(doubtful.notes().size() == 1);
  CHECK(has(doubtful.notes().front(), "Monte Carlo sample"));
  CHECK_REFUSED(model_error, ff::any_model(ff::mix(f, ff::normalised_on(few, efficiency), ff::uniform(x))),
                "apply ff::normalised_on to their sum");
  CHECK_REFUSED(data_error, ff::normalised_on(events(x, {2}), efficiency), "positive sum", "1 were outside");
  CHECK_REFUSED(model_error, ff::normalised_on(few.within({low}), efficiency), "in the sample");
  CHECK_REFUSED(model_error, ff::normalised_on(few, ff::uniform(m)), "the sample has 'x'");
}

TEST_CASE("calls with numerical integrals repeat their bits, and allocate nothing") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 0.7};
  const ff::pdf shape = ff::shape({x, y}, [&](auto u, auto v) { return 1 / (a + sqrt(u) * v); });
  const ff::dataset data = ff::generate(shape, {.events = 3000, .seed = 1});
  for (const ff::pdf& model : {shape, ff::normalised_on(data, shape)}) {
    const ff::likelihood like{model, data, ff::backend{"cpu:2"}};
    const numbers here{0.7};
    const numbers there{0.8};
    const double first = like.nll(here);
    const std::size_t before = allocations();
    const double other = like.nll(there);
    const double again = like.nll(here);
    CHECK(allocations() == before);
    CHECK(other != first);
    CHECK(again == first);
    CHECK(ff::likelihood(model, data, ff::backend{"cpu:1"}).nll() == first);
  }
}
