#include "support/checks.hpp"

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/simd/machine.hpp>

#include <limits>

TEST_CASE("the vector exponential is within 2 ulp") {
  using ff::detail::pack;
  const auto ours = [](double x) { return ff::detail::to_array(ff::detail::exp(pack(x))).front(); };
  random_stream random{1, 0};
  double worst = 0;
  for (int i = 0; i < 200'000; ++i) {
    const double x = i % 2 == 0 ? std::lerp(-708, 709, random.uniform()) : 2 * random.uniform() - 1;
    const long double exact = std::exp(static_cast<long double>(x));
    const double ulp = std::ldexp(1.0, std::ilogb(static_cast<double>(exact)) - 52);
    worst = std::max(worst, static_cast<double>(std::abs(ours(x) - exact) / ulp));
  }
  CHECK(worst < 2);
  CHECK(ours(0) == 1);
  for (const double x : {-709.0, -1e5, -1e300, -infinity}) CHECK(ours(x) == 0);
  for (const double x : {710.0, 1e5, 1e300, infinity}) CHECK(ours(x) == infinity);
  CHECK(std::isnan(ours(NAN)));
  CHECK(std::isnan(ours(-NAN)));
}

TEST_CASE("the vector logarithms match the standard library's") {
  using ff::detail::pack;
  const auto lane = [](pack x) { return ff::detail::to_array(x).front(); };
  random_stream random{1, 1};
  double worst = 0;
  for (int i = 0; i < 50'000; ++i) {
    const double x = std::exp((i % 2 == 0 ? 1400 : 2) * (random.uniform() - 0.5));
    worst = std::max({worst, std::abs(lane(ff::detail::log(pack(x))) / std::log(x) - 1),
                      std::abs(lane(ff::detail::log1p(pack(x))) / std::log1p(x) - 1),
                      std::abs(lane(ff::detail::asinh(pack(-x))) / std::asinh(-x) - 1)});
  }
  CHECK(worst < 7e-16);
  for (const double x : {0.0, 1e-320, 1.0, infinity}) CHECK(lane(ff::detail::log(pack(x))) == std::log(x));
  for (const double x : {-1.0, 0.0, infinity}) CHECK(lane(ff::detail::log1p(pack(x))) == std::log1p(x));
  CHECK(std::isnan(lane(ff::detail::log(pack(-1.0)))));
}

TEST_CASE("each event gets the polynomial of its own piece, among few pieces or many") {
  using ff::detail::piecewise;
  const std::size_t count = GENERATE(1, 2, 24, 25, 48, 49, 96, 97, 1024);
  INFO(count << " pieces");
  random_stream random{1, count};
  std::vector<double> edges{-3};
  std::vector<piecewise::polynomial> pieces(count);
  std::vector<double> points{-1e300};
  std::vector<double> expected;
  const auto expect = [&](const piecewise::polynomial& piece, double t) {
    double& sum = expected.emplace_back(0);
    for (std::size_t k = 0; k < piece.size(); ++k) sum += piece[k] * std::pow(t, k);
  };
  for (piecewise::polynomial& piece : pieces) {
    for (double& c : piece) c = 2 * random.uniform() - 1;
    if (expected.empty()) expect(piece, -1);
    const double lo = edges.back();
    const double hi = edges.emplace_back(lo + std::floor(1 + 8 * random.uniform()));
    for (const double t : {-1.0, -0.375, 0.9375}) {
      points.push_back(std::lerp(lo, hi, (t + 1) / 2));
      expect(piece, t);
    }
  }
  points.push_back(infinity);
  expect(pieces.back(), 1);

  auto table = std::make_shared<std::vector<double>>(piecewise::length(count));
  piecewise::write(edges, pieces, *table);
  ff::detail::recipe look_up;
  look_up.stores = {
      look_up.nodes.make(ff::detail::op::series, {.table = table}, look_up.nodes.leaf(ff::detail::op::column, 0))};
  const ff::detail::program loop = assemble(look_up);
  ff::detail::machine machine;
  machine.load(loop, {});
  std::vector<double> found(points.size());
  machine.map(std::array<const double*, 1>{points.data()}, points.size(), std::array{found.data()});
  for (std::size_t i = 0; i < found.size(); ++i) CHECK_THAT(found[i], near(expected[i], 1e-14));
}

TEST_CASE("special functions match their defining integrals") {
  for (const double x : {0.0, 0.01, 0.4, 0.875, 2.1, 5.0, 9.0}) {
    INFO(x);
    CHECK_THAT(ff::detail::erfcx_formula(x) / (std::exp(x * x) * std::erfc(x)), near(1, 1e-13));
    CHECK_THAT(ff::detail::dawson_formula(x),
               near(simpson([=](double t) { return std::exp(t * t - x * x); }, 0, x, 100'000), 1e-13));
    for (const double y : {0.05, 1.3, 8.0}) {
      const double expected =
          y / pi * simpson([=](double t) { return std::exp(-t * t) / ((x - t) * (x - t) + y * y); }, -9, 9);
      CHECK_THAT(ff::detail::voigt_formula(-x, y) / expected, near(1, 1e-12));
    }
  }
}

TEST_CASE("a compensated sum keeps what a plain one loses") {
  ff::compensated sum;
  for (const double term : {1e17, 1.0, -1e17, 0.5}) sum += term;
  CHECK(sum.value() == 1.5);
}

TEST_CASE("chi-square and Kolmogorov tails match the tables") {
  using ff::detail::log_chi_square_tail;
  CHECK_THAT(std::exp(log_chi_square_tail(3.841458820694124, 1)), near(0.05, 1e-12));
  CHECK_THAT(log_chi_square_tail(3000, 2), close_to(-1500));
  CHECK_THAT(std::exp(log_chi_square_tail(11.0705, 5)), near(0.05, 1e-6));
  CHECK_THAT(std::exp(log_chi_square_tail(124.342, 100)), near(0.05, 1e-5));
  CHECK_THAT(ff::detail::chi_square_at_tail(std::log(0.1), 1), near(2.705543, 1e-6));
  CHECK_THAT(ff::detail::kolmogorov_tail(1.3581), near(0.05, 1e-5));
}

TEST_CASE("Poisson counts have their mean as mean and variance") {
  constexpr int draws = 20'000;
  for (const double mean : {0.3, 12.0, 450.0, 1e9}) {
    random_stream random{2, 0};
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < draws; ++i) {
      const double excess = static_cast<double>(random.poisson(mean)) - mean;
      sum += excess;
      squares += excess * excess;
    }
    CHECK_THAT(sum / draws, near(0, 4 * std::sqrt(mean / draws)));
    CHECK_THAT(squares / draws / mean, near(1, 4 * std::sqrt((2 + 1 / mean) / draws)));
  }
}
