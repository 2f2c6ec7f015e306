#include "support/brute_force.hpp"

#include <fusefit/model/detail/event_function.hpp>

namespace {

/// Every function that a user's formula can call, for doubles and for expressions.
template <ff::detail::real T>
T everything(const T& x, const T& a) {
  using std::abs, std::asinh, std::atan, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::log,
      std::log1p;
  using std::max, std::min, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;
  const T t = a * x;
  return 30 + sin(9 * t) + cos(t) + tan(t / 3) + sinh(t) * cosh(a) + tanh(t) + asinh(t) + atan(t) + erf(t) +
         erfc(2 * t) + expm1(t) + log1p(t) - log(t) + sqrt(t) / exp(t) + pow(x, a) + pow(t - 1, 3) + pow(t, -1.5) +
         abs(t - 0.5) + min(t, T(0.7)) * max(x, a);
}

} // namespace

TEST_CASE("every function of a formula has the right value and derivatives", "[backend]") {
  const ff::observable x{"x", 0.2, 2};
  const ff::parameter a{"a", 0.83};
  const ff::parameter n{"n", 5};
  const ff::pdf shape = ff::shape(x, [](auto t, auto k) { return everything(t, k); }, a);
  const double norm =
      brute::integral([](double t) { return everything(t, 0.83); }, {0.2, 0.5 / 0.83, 0.83, 0.7 / 0.83, 2});
  const numbers values{0.21, 0.5, 0.77, 1.3, 1.99};
  const ff::likelihood like{n * shape, events(x, values)};
  double expected = 5;
  for (const double value : values) expected -= std::log(5 * everything(value, 0.83) / norm);
  CHECK_THAT(like.nll(), close_to(expected));
  check_derivatives(like, like.start());
}

TEST_CASE("interval bounds hold every value in their box") {
  const ff::observable x{"x", 0.2, 2};
  const ff::detail::event_function function{
      {everything<ff::expression>(x, 0.83)}, {{}, {}}, ff::detail::evaluation::fast};
  ff::detail::enclosure bounds = function.bounds();
  random_stream random{3, 0};
  for (int trial = 0; trial < 300; ++trial) {
    const double lo = 0.2 + random.uniform();
    const ff::interval side{lo, lo + std::pow(random.uniform(), 4) * 0.8};
    bounds.enclose(std::array{side});
    CHECK(bounds.bounds(0).width() < 1000 * side.width() + 1e-12);
    for (int i = 0; i <= 8; ++i) {
      const double value = everything(std::lerp(side.lo, side.hi, i / 8.0), 0.83);
      CHECK(ff::interval{bounds.bounds(0).lo - 1e-12, bounds.bounds(0).hi + 1e-12}.contains(value));
    }
  }
}

TEST_CASE("a branch that is not taken may be NaN", "[backend]") {
  const ff::observable x{"x", 0, 2};
  const ff::parameter edge{"edge", 1.1};
  const auto formula = [](auto t, auto e) {
    return 1 + select(t < e && !(t < 0), pow(e - t, 3) * log(2 + log(1 + e - t) + sqrt(e - t)), 0.0);
  };
  const ff::likelihood like{ff::shape(x, formula, edge), events(x, {0.3, 0.9, 1.5, 2.0})};
  check_derivatives(like, like.start());
}

TEST_CASE("a graph shares equal subexpressions and gathers uniform factors") {
  using ff::detail::op;
  ff::detail::graph g;
  const auto a = g.leaf(op::input, 0);
  const auto b = g.leaf(op::input, 1);
  const auto x = g.leaf(op::column, 0);
  CHECK(g.add(a, x) == g.add(x, a));
  const ff::detail::scaled product = g.split(g.multiply(g.multiply(a, x), g.multiply(x, b)));
  CHECK(product.scale == g.multiply(a, b));
  CHECK(product.shape == g.multiply(x, x));
}
