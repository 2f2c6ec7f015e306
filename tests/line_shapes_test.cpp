// The shapes of line_shapes.csv, the multivariate Gaussian, and the special functions that they brought.
#include "support/checks.hpp"
#include "support/shape_table.hpp"

#include <numeric>

namespace line_shapes {
namespace {

using reference::number;
using reference::shape_case;

/// The rows of line_shapes.csv that share a shape, a range and arguments.
struct table_case : shape_case {
  std::string name;
  std::string text;
  numbers points{};
  numbers expected{};

  explicit table_case(const std::vector<std::string>& row) : shape_case(row), name(row[0]), text(key_of(row)) {}

  static std::string key_of(const std::vector<std::string>& row) {
    return ff::detail::concat(row[0], " on [", row[1], ", ", row[2], "] with ", row[3]);
  }
};

std::vector<table_case> all_cases() {
  std::vector<table_case> cases;
  for (const auto& row : reference::rows_of("line_shapes.csv")) {
    if (cases.empty() || cases.back().text != table_case::key_of(row)) cases.emplace_back(row);
    cases.back().points.push_back(number(row[4]));
    cases.back().expected.push_back(row[5] == "-inf" ? -infinity : number(row[5]));
  }
  REQUIRE(cases.size() == 49);
  return cases;
}

/// The first case of each shape.
std::vector<table_case> everyday_cases() {
  std::vector<table_case> cases;
  for (const table_case& c : all_cases())
    if (cases.empty() || cases.back().name != c.name) cases.push_back(c);
  REQUIRE(cases.size() == 12);
  return cases;
}

void check_values(const table_case& c) {
  INFO(c.text);
  const numbers found = ff::log_density(c.model, events(c.x, c.points));
  for (std::size_t i = 0; i < found.size(); ++i) {
    INFO("at " << c.points[i]);
    if (c.expected[i] == -infinity)
      CHECK(found[i] == -infinity);
    else
      CHECK_THAT(found[i], close_to(c.expected[i], 1e-11));
  }
}

/// Fixes the start of a gamma shape that has a pole or a step there. No likelihood is smooth in that.
ff::likelihood regular_likelihood(const table_case& c, const ff::dataset& data) {
  ff::likelihood like{c.model, data};
  if (c.name == "gamma_shape" && like.parameters()[0].value() <= 1) like.fix(like.parameters()[2]);
  return like;
}

/// A formula's value, slopes and second derivatives at the declared values, row by row.
numbers derivatives_of(const ff::expression& formula, const std::vector<ff::parameter>& p) {
  using namespace ff::detail;
  model_graph g{p};
  std::vector<node_id> roots{g(formula)};
  const std::vector<node_id> slopes = reverse_derivatives(g.nodes(), roots.front(), one_node, p.size());
  append(roots, slopes);
  for (const node_id slope : slopes) append(roots, reverse_derivatives(g.nodes(), slope, one_node, p.size()));
  numbers at;
  for (const ff::parameter& one : p) at.push_back(one.value());
  scalar_program program{g.nodes(), roots};
  const std::span<const double> found = program.run(at);
  return {found.begin(), found.end()};
}

/// The rows of line_functions.csv for one function: its operands, and then what derivatives_of() should give.
void check_function(const std::string& name, double tolerance,
                    const std::function<ff::expression(const std::vector<ff::parameter>&)>& formula) {
  std::size_t count = 0;
  for (const auto& row : reference::rows_of("line_functions.csv")) {
    if (row[0] != name) continue;
    INFO(name << " at " << row[1]);
    std::vector<ff::parameter> p;
    for (const std::string& text : reference::split(row[1], ' '))
      p.emplace_back("p" + std::to_string(p.size()), number(text));
    const numbers found = derivatives_of(formula(p), p);
    const std::vector<std::string> expected = reference::split(row[2], ' ');
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) CHECK_THAT(found[i], close_to(number(expected[i]), tolerance));
    ++count;
  }
  CHECK(count > 5);
}

std::vector<ff::observable> axes(std::size_t count, double reach) {
  std::vector<ff::observable> list;
  for (std::size_t i = 0; i < count; ++i) list.emplace_back("x" + std::to_string(i), -reach, reach);
  return list;
}

/// 0.5^|i - j|. Its inverse is tridiagonal, and its determinant is 0.75^(size - 1).
Eigen::MatrixXd fading_correlations(int size) {
  Eigen::MatrixXd matrix(size, size);
  for (int i = 0; i < size; ++i)
    for (int j = 0; j < size; ++j) matrix(i, j) = std::pow(0.5, std::abs(i - j));
  return matrix;
}

} // namespace

TEST_CASE("every row of line_shapes.csv") {
  for (const table_case& c : all_cases()) check_values(c);
}

TEST_CASE("a mixture of the line shapes agrees with the CPU", "[backend]") {
  const ff::observable x{"x", 0, 8};
  const ff::parameter a{"a", 2.5};
  const ff::parameter b{"b", 0.7};
  const std::vector<ff::pdf> shapes{ff::landau(x, a, b),
                                    ff::log_normal(x, a, b),
                                    ff::gamma_shape(x, a, b, 0.4),
                                    ff::chi_square_shape(x, a),
                                    ff::beta_shape(x, a, b),
                                    ff::student_t(x, 3, b, a),
                                    ff::novosibirsk(x, a, 1, b),
                                    ff::bukin(x, a, 1, b, -0.1, -0.2),
                                    ff::cruijff(x, a, b, 1, 0.1, 0.2),
                                    ff::hypatia(x, -a, b, 0.1, 1, 3, 1, 2, 2, 3),
                                    ff::bifurcated_crystal_ball(x, a, b, 1, 1, 2, 2, 3),
                                    ff::dstar_d0(x, b, a, 0.5, -0.1),
                                    ff::shape(x, [&](auto t) { return 9 + lgamma(t + b) + atan2(t - 3, a - t); })};
  std::vector<ff::extended_pdf> terms;
  for (const ff::pdf& shape : shapes) terms.emplace_back(1.0 * shape);
  const ff::dataset data = events(x, {0, 0.3, 0.9, 2.2, 2.6, 3.5, 5, 8});
  const ff::likelihood like{ff::sum(terms), data};
  REQUIRE(std::isfinite(like.nll()));
  check_agreement(like, ff::likelihood{ff::sum(terms), data, ff::backend{"reference"}});
}

TEST_CASE("Landau's density has the values that RooFit gives") {
  const ff::observable x{"x", -2.5, 50};
  const numbers found = ff::log_density(ff::landau(x, 0, 1), events(x, {-2, 0, 40}));
  CHECK_THAT(found[0], near(-3.100212573, 1e-9));
  CHECK_THAT(found[1], near(-1.697501387, 1e-9));
  CHECK_THAT(found[2], near(-7.220348823, 1e-9));
}

TEST_CASE("special functions and two orders of their derivatives match line_functions.csv") {
  check_function("lgamma", 1e-13, [](const auto& p) { return lgamma(p[0]); });
  check_function("atan2", 1e-14, [](const auto& p) { return atan2(p[0], p[1]); });
  check_function("log_landau", 1e-9, [](const auto& p) { return ff::detail::log_landau<ff::expression>(p[0]); });
  check_function("log_bessel", 1e-11, [](const auto& p) { return ff::detail::log_bessel(p[0], p[1]); });
}

TEST_CASE("lgamma and atan2 at their special points, as expressions and plain") {
  using ff::detail::plain;
  const auto check_lgamma = [](double x, double expected) {
    CHECK(value_of(lgamma(ff::parameter{"x", x})) == expected);
    CHECK(lgamma(plain{x}).value == expected);
  };
  for (const double pole : {0.0, -1.0, -6.0, -1e9}) check_lgamma(pole, infinity);
  CHECK_THAT(lgamma(plain{11}).value, close_to(std::log(3628800), 1e-15));
  CHECK_THAT(lgamma(plain{-0.5}).value, close_to(std::log(4 * pi) / 2, 1e-14));
  for (const auto& [y, x, angle] : std::vector<std::array<double, 3>>{
           {0, 0, 0}, {0, -2, pi}, {-0.0, -2, pi}, {-1e-300, -2, -pi}, {3, 0, pi / 2}, {-1e200, 1e200, -pi / 4}}) {
    CHECK_THAT(value_of(atan2(ff::parameter{"y", y}, ff::parameter{"x", x})), near(angle, 1e-15));
    CHECK_THAT(atan2(plain{y}, plain{x}).value, near(angle, 1e-15));
  }
}

TEST_CASE("formulas with lgamma and atan2 are normalised and generated") {
  const ff::observable k{"k", 0, 30};
  const ff::parameter mean{"mean", 6};
  const ff::pdf counts = ff::shape(k, [](auto n, auto mu) { return exp(n * log(mu) - lgamma(n + 1)); }, mean);
  const auto poisson = [](double n) { return std::pow(6, n) / std::tgamma(n + 1); };
  CHECK_THAT(ff::log_density(counts, events(k, {4})).front(),
             close_to(std::log(poisson(4) / simpson(poisson, 0, 30)), 1e-11));
  CHECK(reference::scaled_distance(counts, k, 2000) < reference::rare_distance);

  // The angle is odd in y, so it adds nothing to the integral.
  const ff::observable x{"x", -1, 2};
  const ff::observable y{"y", -1, 1};
  const ff::pdf swirl = ff::shape({x, y}, [](auto u, auto v) { return 4 + atan2(v, u); });
  CHECK_THAT(ff::log_density(swirl, ff::dataset{{x, numbers{-0.5}}, {y, numbers{0.5}}}).front(),
             close_to(std::log((4 + 0.75 * pi) / 24), 1e-10));
}

TEST_CASE("the derivatives of every line shape match differences") {
  for (const table_case& c : all_cases()) {
    INFO(c.text);
    if (c.name == "hypatia" && !has(c.text, "-1.7") && !has(c.text, "-2.6 0 ")) continue; // they take long
    ff::likelihood like = regular_likelihood(c, ff::generate(c.model, {.events = 7, .seed = 1}));
    // A difference would step past an end of what is allowed.
    if (has(c.text, "-2.6 0 ")) like.fix(like.parameters()[1]);
    if (has(c.text, "0.001 0.3 0")) like.fix(like.parameters()[4]);
    // Where a join lies on an end of the range, the next derivative jumps.
    if (has(c.text, "[0, 5] with 0 ") || has(c.text, "[0.13957")) like.fix(like.parameters()[0]);
    check_derivatives(like, like.start(), 1e-5);
  }
}

TEST_CASE("the generator of every line shape passes a Kolmogorov-Smirnov test") {
  for (const table_case& c : everyday_cases()) {
    INFO(c.text);
    CHECK(reference::scaled_distance(c.model, c.x, 5000) < reference::rare_distance);
  }
}

TEST_CASE("events are generated next to a pole") {
  // Half of a χ² of one degree lies below 0.4549, and a third of the arcsine law below 1/4.
  const ff::observable x{"x", -1, 60};
  const auto share_below = [&](const ff::pdf& model, double end) {
    const ff::dataset data = ff::generate(model, {.events = 10'000, .seed = 2});
    CHECK(std::isfinite(ff::likelihood{model, data}.nll()));
    return static_cast<double>(std::ranges::count_if(data[x], [=](double at) { return at < end; })) / 10'000;
  };
  CHECK_THAT(share_below(ff::chi_square_shape(x, 1), 0.4549), near(0.5, 0.02));
  CHECK_THAT(share_below(ff::gamma_shape(x, 0.5, 2, 5), 5.4549), near(0.5, 0.02));
  CHECK_THAT(share_below(ff::beta_shape(x, 0.5, 0.5), 0.25), near(1.0 / 3, 0.02));
  CHECK_THAT(share_below(ff::beta_shape(x, 0.05, 1), 1e-20), near(0.1, 0.012));
}

TEST_CASE("every line shape fits with all its parameters free") {
  for (const table_case& c : everyday_cases()) {
    INFO(c.text);
    const ff::likelihood like{c.model, ff::generate(c.model, {.events = 5000, .seed = 3})};
    const ff::fit_result result = ff::fit(like);
    INFO(result);
    CHECK(result.valid());
    // Twice the gain is a χ² of up to nine degrees.
    CHECK(like.nll() - result.nll() > 0);
    CHECK(like.nll() - result.nll() < 14);
  }
}

TEST_CASE("a line shape that is 0 at an event leaves the derivatives of a mixture finite") {
  const ff::observable x{"x", -900, 9};
  const ff::parameter a{"a", 0.6};
  const ff::parameter b{"b", 1.4};
  for (const ff::pdf& shape : {ff::landau(x, a, b / 2), ff::log_normal(x, a, b), ff::gamma_shape(x, b + 2, a, a),
                               ff::chi_square_shape(x, a), ff::beta_shape(x, a, b), ff::novosibirsk(x, b, a, -a),
                               ff::dstar_d0(x, a, b, a, b)}) {
    INFO(shape);
    const ff::likelihood like{ff::mix(0.5, shape, ff::uniform(x)), events(x, {-900, -300, -3, 0, 0.8, 2})};
    check_derivatives(like, like.start());
  }
}

TEST_CASE("a line shape's own integral agrees with quadrature, in windows and in a product") {
  const ff::observable x = ff::observable{"x", -2, 7}.within({{-2, -1}, {-0.5, 0.7}, {0.8, 3}, {6, 7}});
  const ff::parameter a{"a", 2.3};
  const ff::parameter b{"b", 0.6};
  const ff::dataset data = events(x, {0.5, 0.9});
  for (const ff::pdf& shape :
       {ff::log_normal(x, a, b), ff::gamma_shape(x, a + 2, b, b - 0.5), ff::chi_square_shape(x, a + 1),
        ff::beta_shape(x, b + 0.3, a), ff::novosibirsk(x, a, b, b / 2),
        ff::bifurcated_crystal_ball(x, a, b, a, b, a, 1, 3)}) {
    INFO(shape);
    check_agreement(ff::likelihood{shape, data}, ff::likelihood{shape * ff::uniform(x), data}, 1e-7);
  }
}

TEST_CASE("line shapes may be conditional") {
  const ff::observable x{"x", 0, 12};
  const ff::observable w{"w", 0.8, 1.6};
  const std::vector<std::function<ff::pdf(const ff::expression&)>> makers{
      [&](const ff::expression& s) { return ff::landau(x, 3, s); },
      [&](const ff::expression& s) { return ff::gamma_shape(x, 2 * s, s); },
      [&](const ff::expression& s) { return ff::beta_shape(x, s, 2); },
      [&](const ff::expression& s) { return ff::hypatia(x, -2, 0.5, 0, s, 5, 1, 2, 2, 3); }};
  for (const auto& make : makers) {
    INFO(make(w));
    CHECK_THAT(ff::log_density(make(w), ff::dataset{{x, numbers{0.7}}, {w, numbers{1.3}}}).front(),
               close_to(ff::log_density(make(1.3), events(x, {0.7})).front(), 1e-8));
  }
}

TEST_CASE("a Landau shape with a width for each event can be projected") {
  const ff::observable x{"x", 0, 10};
  const ff::observable w{"w", 1, 3};
  const ff::pdf model = ff::landau(x, 3, ff::parameter{"scale", 1.2} * w) * ff::uniform(w);
  const ff::dataset data = ff::generate(model, {.events = 500, .seed = 1});
  CHECK(ff::chi_square(model, data, ff::fit(model, data), x, {.bins = 6}).p_value > 1e-3);
}

TEST_CASE("line shapes refuse what has no meaning") {
  const ff::observable x{"x", -5, 5};
  const ff::observable below{"x", -5, -1};
  CHECK_REFUSED(model_error, ff::landau(x, 0, 0), "landau(x)", "scale must be above 0");
  CHECK_REFUSED(model_error, ff::log_normal(x, 1, 1), "|ln k| must be above 0");
  CHECK_REFUSED(model_error, ff::log_normal(below, 1, 2), "integral over the range");
  CHECK_REFUSED(model_error, ff::gamma_shape(x, 0, 1), "gamma must be above 0");
  CHECK_REFUSED(model_error, ff::gamma_shape(below, 2, 1), "integral over the range");
  CHECK_REFUSED(model_error, ff::chi_square_shape(x, -1), "degrees must be above 0");
  CHECK_REFUSED(model_error, ff::beta_shape(x, 1, 0), "beta must be above 0");
  CHECK_REFUSED(model_error, ff::beta_shape(below, 1, 2), "integral over the range");
  CHECK_REFUSED(model_error, ff::student_t(x, 0, 1, 0), "degrees must be above 0");
  CHECK_REFUSED(model_error, ff::novosibirsk(below, 3, 1, -1), "integral over the range");
  CHECK_REFUSED(model_error, ff::bukin(x, 0, -1, 0, 0, 0), "width must be above 0");
  CHECK_REFUSED(model_error, ff::cruijff(x, 0, 1, 1, 0, -0.1), "alpha_right must be 0 or more");
  CHECK_REFUSED(model_error, ff::bifurcated_crystal_ball(x, 0, 1, 0, 1, 1, 1, 1), "sigma_right must be above 0");
  CHECK_REFUSED(model_error, ff::dstar_d0(x, 1, 0, 1, 1), "c must be above 0");
  CHECK_REFUSED(model_error, ff::hypatia(x, 1, 0, 0, 1, 0, 1, 1, 1, 1), "with zeta = 0, -lambda must be above 0");
  CHECK_REFUSED(model_error, ff::hypatia(x, -2, -1, 0, 1, 0, 1, 1, 1, 1), "zeta must be 0, or at least 1e-12");
  CHECK_REFUSED(model_error, ff::hypatia(x, -2, 0, 3, 1, 0, 1, 1, 1, 1), "the right tail rises");
  CHECK_NOTHROW(ff::hypatia(x, -2, 0, 3, 1, 0, 1, 1, 9, 1)); // that tail starts beyond the range
  CHECK_REFUSED(usage_error, ff::plain_nll(ff::shapes::gamma_shape{x, 2.0, 1.0}, events(x, {1})), "closed form");
}

TEST_CASE("a multivariate Gaussian is normalised over the ranges that cut it") {
  // The chance that centred Gaussians are all positive has a closed form in up to three dimensions.
  const ff::observable x{"x", 0, 20};
  const ff::observable y{"y", 0, 20};
  const ff::observable z{"z", 0, 20};
  const ff::parameter mean{"mean", 0};
  const ff::parameter c{"c", -1.2};
  const ff::pdf two = ff::multivariate_gaussian({x, y}, {mean, 0}, {{1, c}, {c, 4}});
  CHECK(ff::any_model{two}.describe() == "multivariate_gaussian(x, y, mean, 0, 1, c, c, 4)");
  const ff::dataset data{{x, numbers{1}}, {y, numbers{2}}, {z, numbers{3}}};
  const double in_two = -0.5 * 3.2 / 0.64 - std::log(2 * pi * 1.6 * (0.25 + std::asin(-0.6) / (2 * pi)));
  const ff::likelihood like{two, data};
  CHECK_THAT(-like.nll(), close_to(in_two, 1e-10));
  check_derivatives(like, like.start());

  const ff::pdf three = ff::multivariate_gaussian({x, y, z}, {0, 0, 0}, fading_correlations(3));
  const double octant = 0.125 + (2 * std::asin(0.5) + std::asin(0.25)) / (4 * pi);
  CHECK_THAT(ff::log_density(three, data).front(),
             close_to(-0.5 * (1 + (2.25 + 4) / 0.75) - std::log(std::pow(2 * pi, 1.5) * 0.75 * octant), 1e-10));

  // Observables without a correlation are normalised apart, in any number and order.
  const ff::observable w{"w", 0, 1};
  const ff::pdf four = ff::multivariate_gaussian({x, w, y, z}, {0, 0.3, 0, 1},
                                                 {{1, 0, c, 0}, {0, 4, 0, 0}, {c, 0, 4, 0}, {0, 0, 0, 9}});
  const ff::dataset more{{x, numbers{1}}, {y, numbers{2}}, {z, numbers{3}}, {w, numbers{0.9}}};
  CHECK_THAT(
      ff::log_density(four, more).front(),
      close_to(in_two + ff::log_density(ff::gaussian(w, 0.3, 2) * ff::gaussian(z, 1, 3), more).front(), 1e-10));
}

TEST_CASE("a multivariate Gaussian in five observables is normalised over all space") {
  const std::vector<ff::observable> x = axes(5, 8);
  std::vector<ff::expression> means;
  for (const ff::observable& one : x) means.push_back(ff::parameter{"mean_" + one.name(), 0});
  const ff::parameter scale{"scale", 1};
  std::vector<std::vector<ff::expression>> covariance = ff::shapes::covariance_matrix{fading_correlations(5)}.rows;
  for (auto& row : covariance)
    for (ff::expression& entry : row) entry *= scale;
  const ff::pdf model = ff::multivariate_gaussian(x, means, covariance);

  const ff::dataset corner{
      {x[0], numbers{8}}, {x[1], numbers{8}}, {x[2], numbers{0}}, {x[3], numbers{-2}}, {x[4], numbers{1}}};
  CHECK_THAT(ff::log_density(model, corner).front(),
             close_to(-0.5 * (64 + (16 + 16 + 4 + 4) / 0.75) - 2.5 * std::log(2 * pi) - 2 * std::log(0.75)));

  const ff::dataset data = ff::generate(model, {.events = 4000, .seed = 1});
  CHECK_THAT(std::inner_product(data[x[1]].begin(), data[x[1]].end(), data[x[3]].begin(), 0.0) / 4000,
             near(0.25, 0.06));
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  CHECK_THAT(result[scale].value, near(1, 0.04));
  CHECK_THAT(result[scale].error, near(0.01, 0.001));
  CHECK(has(ff::likelihood(model, data).set(scale, 2).explain(), "reaches 7 standard deviations"));
}

TEST_CASE("a multivariate Gaussian is generated in twenty observables") {
  const std::vector<ff::observable> x = axes(20, 50);
  const ff::pdf model = ff::multivariate_gaussian(x, std::vector<ff::expression>(20, 0.0), fading_correlations(20));
  const ff::dataset data = ff::generate(model, {.events = 1000, .seed = 1});
  // The mean of the NLL is the entropy, and its variance is half the number of observables.
  CHECK_THAT(ff::likelihood(model, data).nll() / 1000,
             near(10 * (1 + std::log(2 * pi)) + 9.5 * std::log(0.75), 0.4));
}

TEST_CASE("a multivariate Gaussian refuses what is none") {
  const std::vector<ff::observable> x = axes(2, 5);
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0}, {{1, 0}, {0, 1}}), "2 means");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0, 0}, {{1, 0}, {1}}), "2 by 2 covariance");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0, 0}, {{1, 0.5}, {0, 1}}), "not symmetric");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0, 0}, {{1, 2}, {2, 1}}), "not positive definite");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0, 0}, {{1, 0}, {0, -1}}), "variance of 'x1'");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian({x[0], x[0]}, {0, 0}, {{1, 0}, {0, 1}}), "listed twice");
  CHECK_REFUSED(model_error, ff::multivariate_gaussian(x, {0, x[0]}, {{1, 0}, {0, 1}}), "own observable");

  const std::vector<ff::observable> four = axes(4, 2);
  const ff::pdf cut = ff::multivariate_gaussian(four, {0, 0, 0, 0}, fading_correlations(4));
  CHECK_REFUSED(model_error, ff::generate(cut, {.events = 1}), "the range of 'x0'", "7 standard deviations");
  const ff::dataset sample = ff::generate(
      ff::uniform(four[0]) * ff::uniform(four[1]) * ff::uniform(four[2]) * ff::uniform(four[3]), {.events = 50});
  CHECK(ff::likelihood{cut, sample}.nll() == infinity);
  CHECK(std::isfinite(ff::likelihood{ff::normalised_on(sample, cut), sample}.nll()));
  CHECK_REFUSED(model_error, ff::likelihood(cut * ff::exponential(four[1], 1), sample).nll(),
                "at most 3 observables");
}

} // namespace line_shapes

TEST_CASE("a threshold's error is that of its profile, where the other parameters follow it along a curve",
          "[slow]") {
  const ff::observable x{"x", 139, 160};
  const ff::parameter threshold{"threshold", 139.57}, c{"c", 3, {.min = 0.01}}, a{"a", 0.5}, b{"b", 0.3};
  const ff::pdf model = ff::dstar_d0(x, threshold, c, a, b);
  for (const unsigned seed : {3, 4}) {
    const ff::likelihood like{model, ff::generate(model, {.events = 20'000, .seed = seed})};
    const ff::fit_result result = ff::fit(like);
    REQUIRE(result.valid());
    const auto ends = ff::profile_interval(like, result, threshold);
    CHECK_THAT(2 * result[threshold].error / (ends.upper - ends.lower), near(1, 0.35));
  }
}
