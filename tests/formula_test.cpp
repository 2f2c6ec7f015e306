// Formulas from text.
#include "support/checks.hpp"

namespace {

double value_of_text(const std::string& text) {
  return value_of(ff::parse_formula(text, {ff::parameter{"x", 3}, ff::parameter{"a", 0.4}, {"σ_2", -2.0}}));
}

} // namespace

TEST_CASE("a formula's operators bind as in HS3 and in ROOT") {
  const std::vector<std::pair<std::string, double>> cases{{"1 + 2*x - 4/x/2", 7 - 2.0 / 3},
                                                          {"-x^2", -9},
                                                          {"2^x^2", 512},
                                                          {"x**-2", 1 / 9.0},
                                                          {"2*-x^2", -18},
                                                          {"2/3", 2.0 / 3},
                                                          {"σ_2^3", -8},
                                                          {"1.5e1+.5+2.E-1", 15.7},
                                                          {" (\tx\n) ", 3},
                                                          {"--x", 3},
                                                          {"@0 - x[1]", 2.6},
                                                          {"x-1-1", 1},
                                                          {"x > 2 && a > 1 || x == 3", 1},
                                                          {"x > 2 || a > 1 && x == 4", 1},
                                                          {"!x + 1", 1},
                                                          {"x && a", 1},
                                                          {"x !== 3", 0},
                                                          {"x != 2", 1},
                                                          {"(x >= 3) + (x <= 3) + (x < 3) + (x === 3)", 3},
                                                          {"x < 1 ? 1 : x < 4 ? 2 : 3", 2},
                                                          {"x ? a : x", 0.4},
                                                          {"ifelse(FALSE, 1, 2) + TRUE", 3},
                                                          {"PI + EULER", pi + std::exp(1)},
                                                          {"TMath::Pi() * sqrt2", pi * std::sqrt(2)}};
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK_THAT(value_of_text(text), close_to(expected, 1e-14));
  }
}

TEST_CASE("a formula's functions are those of the standard library") {
  const std::vector<std::pair<std::string, double>> cases{{"exp(a)", std::exp(0.4)},
                                                          {"TMath::Log(a)", std::log(0.4)},
                                                          {"std::sqrt(a)", std::sqrt(0.4)},
                                                          {"fabs(σ_2)", 2},
                                                          {"pow(x, a)", std::pow(3, 0.4)},
                                                          {"min(x, a) - max(x, a)", -2.6},
                                                          {"sin(a)", std::sin(0.4)},
                                                          {"cos(a)", std::cos(0.4)},
                                                          {"tan(a)", std::tan(0.4)},
                                                          {"asin(-a)", std::asin(-0.4)},
                                                          {"acos(-a)", std::acos(-0.4)},
                                                          {"acos(2 - x)", pi},
                                                          {"atan(x)", std::atan(3)},
                                                          {"atan2(a, σ_2)", std::atan2(0.4, -2)},
                                                          {"sinh(a)", std::sinh(0.4)},
                                                          {"cosH(a)", std::cosh(0.4)},
                                                          {"tanh(a)", std::tanh(0.4)},
                                                          {"asinh(x)", std::asinh(3)},
                                                          {"acosh(x)", std::acosh(3)},
                                                          {"atanh(a)", std::atanh(0.4)},
                                                          {"erf(a)", std::erf(0.4)},
                                                          {"erfc(x)", std::erfc(3)},
                                                          {"log10(x)", std::log10(3)},
                                                          {"log2(x)", std::log2(3)},
                                                          {"log1p(a)", std::log1p(0.4)},
                                                          {"expm1(a)", std::expm1(0.4)},
                                                          {"tgamma(a)", std::tgamma(0.4)},
                                                          {"TMath::LnGamma(x)", std::log(2)},
                                                          {"cyl_bessel_k(a, x)", std::cyl_bessel_k(0.4, 3)},
                                                          {"log(exp(1000*x))", 3000},
                                                          {"sq(x)", 9},
                                                          {"hypot(x, 4)", 5},
                                                          {"sign(x, σ_2)", -3},
                                                          {"TMath::Gaus(x, 1, 2)", std::exp(-0.5)},
                                                          {"TMath::Gaus(x, 1, 2, true)", normal_density(3, 1, 2)},
                                                          {"TMath::BreitWigner(x, 1, 2)", 1 / (5 * pi)},
                                                          {"TMath::Landau(x, 3, 2)", 0.1788541609}};
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK_THAT(value_of_text(text), close_to(expected, has(text, "Landau") ? 1e-8 : 1e-13));
  }
}

TEST_CASE("a shape from text is the shape that is written in C++") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter a{"a", 0.5}, b{"b", 2};
  const ff::pdf written = ff::shape(x, [&](auto t) { return (1 + a * t * t) * exp(-t / b) + 0.1 * abs(sin(t)); });
  const ff::dataset data = ff::generate(written, {.events = 200, .seed = 1});
  const ff::likelihood parsed{ff::parse_shape({x}, "(1+a*x^2)*exp(-x/b)+0.1*abs(sin(x))", {a, b}), data};
  check_agreement(parsed, {written, data});
  check_derivatives(parsed, parsed.start());
}

TEST_CASE("a formula's mistakes are named with their place") {
  CHECK_REFUSED(model_error, value_of_text("x + y"), "character 5", "nothing is named 'y'");
  CHECK_REFUSED(model_error, value_of_text("floor(x)"), "no function 'floor'");
  CHECK_REFUSED(model_error, value_of_text("pow(x)"), "takes 2 arguments, not 1");
  CHECK_REFUSED(model_error, value_of_text("(x"), "expected ')'", "the end");
  CHECK_REFUSED(model_error, value_of_text("2x"), "character 2", "an operator");
  CHECK_REFUSED(model_error, value_of_text("x = 2"), "an operator");
  CHECK_REFUSED(model_error, value_of_text(""), "a number, a name");
  CHECK_REFUSED(model_error, value_of_text("1e999"), "a double can hold");
  CHECK_REFUSED(model_error, value_of_text("@3"), "place 3");
  CHECK_REFUSED(model_error, ff::parse_formula("a", {ff::parameter{"a", 1}, ff::parameter{"a", 2}}),
                "two different");
  for (const char sign : {'(', '-', '!'})
    CHECK_REFUSED(model_error, value_of_text(std::string(100'000, sign) + 'x'), "deeper than");
  CHECK_REFUSED(model_error, value_of_text(std::string(2'000'000, ' ') + 'x'), "longer than");

  std::string sum = "x";
  for (int i = 0; i < 5000; ++i) sum += "+x";
  CHECK(value_of_text(sum) == 15'003);
}
