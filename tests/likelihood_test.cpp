#include "support/allocations.hpp"
#include "support/checks.hpp"

#include <fusefit/detail/util/threads.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

TEST_CASE("the reference models have their nominal NLL", "[backend][reference]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name};
    const ff::likelihood like{model.pdf(), model.data()};
    INFO(name << " on " << like.describe());
    const double value = like.nll();
    CHECK_THAT(value, close_to(model.expected.at("nll").nominal));
    for (int repeat = 0; repeat < 3; ++repeat) CHECK(like.nll(like.start()) == value);
  }
}

TEST_CASE("an event 40 sigma out adds 800", "[backend]") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0};
  const ff::pdf unit = ff::gaussian(x, mean, 1);
  for (const ff::pdf& model :
       std::vector<ff::pdf>{unit, ff::mix(0.3, unit, unit), ff::mix(1.0, unit, ff::uniform(x))}) {
    const ff::likelihood like{model, events(x, {40})};
    CHECK_THAT(like.nll(), near(800.9189385332, 1e-9));
    CHECK_THAT(like.gradient(like.start())(0), close_to(-40));
    CHECK_THAT(like.hessian(like.start())(0, 0), near(1, 1e-9));
  }

  // Among many ordinary events, and in the narrow band where a density is subnormal.
  numbers values(5000, 0.5);
  values[1234] = 40;
  values[4999] = 38.4;
  const ff::likelihood like{ff::mix(0.3, unit, unit), events(x, values)};
  CHECK_THAT(like.nll(), close_to(5000 * std::log(2 * pi) / 2 + 4998 * 0.125 + 800 + 38.4 * 38.4 / 2));
  CHECK_THAT(like.gradient(like.start())(0), close_to(-2499 - 78.4));
}

TEST_CASE("impossible points are +infinity, and explained", "[backend]") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter a{"a", 0.5};
  const ff::dataset data = events(x, {0.1, -0.8, -0.9});
  const auto check = [&](const ff::any_model& model, double value, const std::string& explanation) {
    const ff::likelihood like{model, data};
    const numbers at{value};
    INFO(like.explain(at));
    CHECK(like.nll(at) == infinity);
    CHECK(has(like.explain(at), explanation));
    CHECK(std::isnan(like.gradient(at)(0)));
    CHECK(std::isfinite(like.nll()));
    CHECK(like.explain().empty());
  };
  check(ff::polynomial(x, a), 2, "event 1 (x = -0.8): the density of polynomial(x) is negative");
  check(ff::gaussian(x, 0, a), 0, "gaussian(x): sigma must be above 0, but is 0 (parameter 'a')");
  check(ff::gaussian(x, 0, a), -1, "sigma must be above 0");
  check(ff::gaussian(x, 0, a), NAN, "parameter 'a' is nan");
  check(ff::gaussian(x, a, 1), infinity, "parameter 'a' is inf");
  check(ff::polynomial(x, 0.0, a), -4, "integral");
  check(a * ff::uniform(x) + 1.0 * ff::gaussian(x, 0, 9), -2, "the total yield");
  check(ff::mix(a, ff::gaussian(x, 0, 0.2), ff::uniform(x)), 1.5, "event 1");

  const ff::likelihood like{a * ff::gaussian(x, 0, 0.2) + 100.0 * ff::uniform(x), data};
  CHECK(std::isfinite(like.nll(numbers{-10})));
}

TEST_CASE("two negative factors of one event do not cancel", "[backend]") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::likelihood like{ff::polynomial(x, 2.0) * ff::polynomial(y, 2.0),
                            ff::dataset{{x, numbers{-0.9}}, {y, numbers{-0.9}}}};
  CHECK(like.nll() == infinity);
  CHECK(has(like.explain(), "two factors"));
}

TEST_CASE("without events only the yields count", "[backend]") {
  const ff::observable x{"x", 0, 1};
  const ff::likelihood like{ff::parameter{"n", 3} * ff::uniform(x), events(x, {})};
  CHECK(like.nll() == 3);
  CHECK(like.gradient(like.start())(0) == 1);
  CHECK_REFUSED(data_error, ff::fit(ff::exponential(x, ff::parameter{"slope", 1}), events(x, {2})), "no events",
                "1 were outside");
}

TEST_CASE("weights multiply, and a weight of 0 adds exactly 0", "[backend]") {
  const ff::observable x{"x", 0, 3};
  const ff::pdf model = ff::argus(x, 2, ff::parameter{"c", -1});
  const ff::likelihood weighted{
      model, ff::dataset{{x, numbers{0.5, 2.5, 1.5, 1.0, 1.0}}, ff::weights(numbers{2, 0, 1, -1, 1})}};
  check_agreement(weighted, {model, events(x, {0.5, 0.5, 1.5})});
  const ff::dataset hidden{{x, numbers{2.5, 1.0}}, ff::weights(numbers{0, 0})};
  CHECK(ff::likelihood(model, hidden).nll() == 0);
  CHECK(ff::log_density(model, hidden).size() == 2);
  CHECK(ff::log_density(model, hidden).front() == -infinity);
}

TEST_CASE("likelihoods and constraints add", "[backend]") {
  const ff::observable x{"x", -30, 30};
  const ff::parameter mean{"mean", 0.5};
  const ff::parameter n{"n", 2};
  ff::likelihood all;
  double expected = 0;
  for (int i = 1; i <= 3; ++i) {
    all += ff::likelihood{n * ff::gaussian(x, mean, 1), events(x, numbers(static_cast<std::size_t>(i - 1), i))};
    expected += 2 - (i - 1) * std::log(2 * normal_density(i, 0.5, 1));
  }
  Eigen::MatrixXd covariance(2, 2);
  covariance << 4, 1, 1, 1;
  all = all + ff::likelihood{ff::gaussian(x, mean, 2), events(x, {0}), ff::backend{"reference"}} +
        ff::constraint(2 * mean, 1.2, 0.1) + ff::constraint({n, mean}, {0, 1.5}, covariance);
  expected += -std::log(normal_density(0, 0.5, 2)) + 2 + 0.5 * (4 + 4 + 4) / 3;
  CHECK(all.parameters() == std::vector{n, mean});
  CHECK(all.events() == 4);
  CHECK_THAT(all.nll(), close_to(expected));
  check_derivatives(all, all.start());

  CHECK_REFUSED(model_error, ff::constraint(mean, 0, -1), "'mean'", "sigma must be above 0");
  covariance(0, 0) = 0.5;
  CHECK_REFUSED(model_error, ff::constraint({n, mean}, {0, 0}, covariance), "not positive definite");
  CHECK_REFUSED(model_error, ff::constraint({n, mean}, {0}, covariance), "1 means");
}

TEST_CASE("each copy of a likelihood has its own settings") {
  const reference::model mass{"mass"};
  const ff::likelihood original{mass.pdf(), mass.data()};
  ff::likelihood copy = original;
  copy.fix(mass["mean"], 5.3).set(mass["slope"], -2);
  CHECK(copy.start() == numbers{0.3, 0.06, -2});
  CHECK(copy.nll() == original.nll(numbers{0.3, 5.3, 0.06, -2}));
  CHECK((copy + original).start() == copy.start());
  CHECK(copy.release(mass["mean"]).parameters() == original.parameters());
  CHECK(original.start() == numbers{0.3, 5.28, 0.06, -1});
  CHECK_REFUSED(usage_error, copy.set(mass["fsig"], 2), "'fsig'", "limits");
  CHECK_REFUSED(usage_error, copy.fix(ff::parameter{"mean", 1}), "'mean' is not part",
                "another parameter of that name");
}

TEST_CASE("adding to a likelihood changes no copy of it, and an error changes nothing") {
  const ff::parameter a{"a", 1};
  const ff::parameter b{"b", 2};
  const ff::parameter c{"c", 3, {.fixed = true}};
  const auto half_square = [](const ff::expression& e) { return ff::likelihood(ff::constraint{e, 0, 1}); };
  ff::likelihood sum = half_square(a);
  REQUIRE(sum.nll() == 0.5);
  sum += half_square(b); // what the call has compiled no longer serves
  CHECK(sum.nll() == 2.5);

  const ff::likelihood copy = sum;
  sum += half_square(a + c).fix(a, 2).release(c);
  CHECK(sum.parameters() == std::vector{b, c});
  CHECK(sum.nll() == 2 + 2 + 12.5);
  CHECK(copy.all_parameters() == std::vector{a, b});
  CHECK(copy.nll() == 2.5);

  CHECK_REFUSED(model_error, sum += half_square(ff::parameter{"d", 1} + ff::parameter{"b", 1}),
                "two different parameters are named 'b'");
  CHECK(sum.all_parameters() == std::vector{a, b, c});
  const ff::likelihood& itself = sum;
  sum += itself;
  CHECK(sum.parameters() == std::vector{b, c});
  CHECK(sum.nll() == 33);
}

TEST_CASE("a term can be any sum over a table's rows", "[backend]") {
  const ff::observable x{"x", -10, 10};
  const ff::observable y{"y", -10, 10};
  const ff::parameter a{"a", 0.5};
  const ff::parameter b{"b", 1.5};
  const numbers xs{-2, 0, 1, 3};
  const numbers ys{-3, 1, 2, 7};
  const numbers ws{1, 0.5, 2, 3};
  // Weighted least squares for the line a + b² x, and a b for a part without rows.
  ff::detail::likelihood_parts parts{.parameters = ff::detail::parameter_list{{a, b}}};
  parts.add({.name = "least squares",
             .summand = {1.0, {-0.5 * ff::square(y - a - b * b * x)}},
             .data = ff::dataset{{x, xs}, {y, ys}, ff::weights(ws)},
             .runs_on = {},
             .yields = a * b,
             .needs = {ff::detail::positive(b, "the root of the slope")}});
  const ff::likelihood like{parts};

  double value = 0.75;
  Eigen::VectorXd gradient{{1.5, 0.5}};
  Eigen::MatrixXd hessian{{0, 1}, {1, 0}};
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const double residual = ys[i] - 0.5 - 2.25 * xs[i];
    const Eigen::VectorXd slopes{{1, 3 * xs[i]}};
    value += ws[i] * residual * residual / 2;
    gradient -= ws[i] * residual * slopes;
    hessian += ws[i] * slopes * slopes.transpose();
    hessian(1, 1) -= ws[i] * residual * 2 * xs[i];
  }
  CHECK_THAT(like.nll(), close_to(value));
  CHECK(like.gradient(like.start()).isApprox(gradient, 1e-13));
  CHECK(like.hessian(like.start()).isApprox(hessian, 1e-13));
  CHECK(has(like.explain(numbers{0, -1}), "the root of the slope must be above 0"));
  CHECK(ff::fit(like, {.errors = ff::error_method::hessian}).valid());
}

TEST_CASE("a call allocates nothing") {
  if (!allocations_are_counted()) {
    WARN("skipped: allocations are counted only with the GNU C library and without sanitizers");
    return;
  }
  // The pointer is volatile, so that the compiler cannot leave an allocation out.
  const void* volatile kept = nullptr;
  struct alignas(256) aligned_byte {
    char value;
  };
  const std::size_t at_first = allocations();
  kept = std::make_unique<char>().get();
  const std::size_t after_new = allocations();
  kept = std::make_unique<aligned_byte>().get();
  const std::size_t after_aligned_new = allocations();
  kept = Eigen::VectorXd{100}.data();
  const std::size_t after_eigen = allocations();
  REQUIRE(kept != nullptr);
  REQUIRE(after_new == at_first + 1);
  REQUIRE(after_aligned_new == at_first + 2);
  REQUIRE(after_eigen == at_first + 3);

  const reference::model model{"etaprime29"};
  for (const char* name : {"cpu:1", "cpu:2"}) {
    INFO(name);
    const ff::likelihood like{model.pdf(), model.data(), ff::backend{name}};
    const numbers usual = like.start();
    numbers rescued = usual;
    rescued[0] = -3000; // some densities are negative, so their blocks are done again
    numbers gradient = usual;

    ff::detail::parallel_for(2, 2, [](std::size_t, std::size_t) {}); // OpenMP makes its threads at their first use
    const std::size_t before_values = allocations();
    const double value = like.nll(usual);
    const double impossible = like.nll(rescued);
    const std::size_t after_values = allocations();
    CHECK(after_values == before_values);
    CHECK(value < impossible);

    // The first gradient derives its formulas. Inside a parallel region it keeps to one thread, and must still
    // make room for the other.
    ff::detail::parallel_for(1, 2, [&](std::size_t, std::size_t) { like.nll_and_gradient(usual, gradient); });
    const std::size_t before_gradients = allocations();
    for (int repeat = 0; repeat < 10; ++repeat) like.nll_and_gradient(usual, gradient);
    like.nll_and_gradient(rescued, gradient);
    const std::size_t after_gradients = allocations();
    CHECK(after_gradients == before_gradients);
    CHECK(has(like.explain(rescued), "event"));
  }
}
