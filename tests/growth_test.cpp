#include "support/checks.hpp"
#include "support/sized_models.hpp"

namespace growth {

const double log_root_two_pi = std::log(2 * pi) / 2;

/// An NLL and its derivatives, from their closed forms. The matrices are empty where they are not to be checked.
struct closed_form {
  double nll = 0;
  numbers gradient{};
  numbers outer{};
  numbers hessian{};

  closed_form(std::size_t parameters, bool with_matrices)
      : gradient(parameters), outer(with_matrices ? parameters * parameters : 0), hessian(outer) {}

  /// Adds to the entries (i, j) and (j, i).
  void add(std::size_t i, std::size_t j, double to_outer, double to_hessian) {
    if (outer.empty()) return;
    const std::size_t n = gradient.size();
    outer[j * n + i] = outer[i * n + j] += to_outer;
    hessian[j * n + i] = hessian[i * n + j] += to_hessian;
  }
};

/// How many entries are not within rounding of those expected.
std::size_t wrong_entries(const double* found, const numbers& expected) {
  std::size_t wrong = 0;
  for (const double x : expected)
    if (!(std::abs(*found++ - x) <= 1e-10 * (1e-3 + std::abs(x)))) ++wrong;
  return wrong;
}

void check(const ff::likelihood& like, const closed_form& expected) {
  REQUIRE(like.parameters().size() == expected.gradient.size());
  CHECK_THAT(like.nll(), close_to(expected.nll, 1e-11));
  CHECK(wrong_entries(like.gradient(like.start()).data(), expected.gradient) == 0);
  if (expected.outer.empty()) return;
  CHECK(wrong_entries(like.score_outer_product(like.start()).data(), expected.outer) == 0);
  for (int repeat = 0; repeat < 2; ++repeat) // nothing may be left over from the first call
    CHECK(wrong_entries(like.hessian(like.start()).data(), expected.hessian) == 0);
}

double amount(std::size_t i) { return 2 + sized::scattered(i); }
double peak(std::size_t i, double x) { return normal_density(x, 3 * sized::scattered(i), 1); }

closed_form channels(std::size_t n, bool with_matrices) {
  closed_form form{n + 1, with_matrices};
  constexpr std::size_t mean = 1;
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t own = i == 0 ? 0 : i + 1;
    const double yield = amount(i);
    const double offset = sized::scattered(i) - 0.25;
    form.nll += yield - 2 * std::log(yield) + offset * offset + 1 + 2 * log_root_two_pi;
    form.gradient[own] = 1 - 2 / yield;
    form.gradient[mean] -= 2 * offset;
    form.add(own, own, 2 / (yield * yield), 2 / (yield * yield));
    form.add(own, mean, 2 * offset / yield, 0);
    form.add(mean, mean, 2 * offset * offset + 2, 2);
  }
  return form;
}

closed_form constraints(std::size_t n, bool with_matrices) {
  closed_form form{n, with_matrices};
  for (std::size_t i = 0; i < n; ++i) {
    form.nll += 2 * std::pow(amount(i) - 2, 2);
    form.gradient[i] = 4 * (amount(i) - 2);
    form.add(i, i, 4, 4);
  }
  return form;
}

closed_form sum_of_species(std::size_t n, std::size_t events, bool with_matrices) {
  closed_form form{n, with_matrices};
  for (std::size_t i = 0; i < n; ++i) {
    form.nll += amount(i);
    form.gradient[i] = 1;
  }
  for (const double x : sized::scattered_events(events)) {
    double density = 0;
    for (std::size_t i = 0; i < n; ++i) density += amount(i) * peak(i, x);
    form.nll -= std::log(density);
    numbers score;
    for (std::size_t i = 0; i < n; ++i) {
      form.gradient[i] -= score.emplace_back(peak(i, x) / density);
      for (std::size_t j = 0; j <= i && with_matrices; ++j)
        form.add(i, j, score[i] * score[j], score[i] * score[j]);
    }
  }
  return form;
}

/// The outermost fraction is the first parameter. Fraction i moves the share (i + 1) / n of the density from the
/// average of the earlier peaks to peak i.
closed_form nested_mix(std::size_t n, std::size_t events) {
  closed_form form{n - 1, false};
  for (const double x : sized::scattered_events(events)) {
    numbers sums{0};
    for (std::size_t i = 0; i < n; ++i) sums.push_back(sums.back() + peak(i, x));
    form.nll -= std::log(sums.back() / static_cast<double>(n));
    for (std::size_t i = 1; i < n; ++i)
      form.gradient[n - 1 - i] -=
          static_cast<double>(i + 1) * (peak(i, x) - sums[i] / static_cast<double>(i)) / sums.back();
  }
  return form;
}

closed_form long_formula(std::size_t n, bool with_matrices) {
  closed_form form{n, with_matrices};
  const double share = 1 / static_cast<double>(n);
  double mean = 0;
  for (std::size_t i = 0; i < n; ++i) mean += share * amount(i);
  form.nll = mean * mean / 2 + log_root_two_pi;
  for (std::size_t i = 0; i < n; ++i) {
    form.gradient[i] = share * mean;
    for (std::size_t j = 0; j <= i && with_matrices; ++j) form.add(i, j, std::pow(share * mean, 2), share * share);
  }
  return form;
}

constexpr double rho = 0.6;

/// The squares of the amounts are known to be 4, with sized::chained_covariance.
ff::constraint on_squares(std::size_t n) {
  std::vector<ff::expression> squares;
  for (std::size_t i = 0; i < n; ++i) squares.push_back(ff::square(sized::amount(i)));
  return {squares, numbers(n, 4), sized::chained_covariance(n, rho)};
}

closed_form constraint_on_squares(std::size_t n) {
  closed_form form{n, true};
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = i == 0 ? 0 : i - 1; j < std::min(i + 2, n); ++j) {
      const double precision = (i != j ? -rho : (i == 0 || i + 1 == n ? 1 : 1 + rho * rho)) / (1 - rho * rho);
      const double pull = precision * (amount(j) * amount(j) - 4);
      const double slopes = 4 * amount(i) * amount(j) * precision;
      form.nll += (amount(i) * amount(i) - 4) * pull / 2;
      form.gradient[i] += 2 * amount(i) * pull;
      form.add(i, i, 2 * pull, 2 * pull);
      if (j <= i) form.add(i, j, slopes, slopes);
    }
  return form;
}

} // namespace growth

// Above 256 parameters or scores, and 32 quantities of a constraint, loops take over from the graph.

TEST_CASE("many channels and constraints have their closed forms") {
  growth::check(sized::channels(270), growth::channels(270, true));
  growth::check(sized::constraints(270), growth::constraints(270, true));
}

TEST_CASE("a sum of many species has its closed forms") {
  growth::check(sized::one_sum(260, 3), growth::sum_of_species(260, 3, true));
  growth::check(sized::growing_sum(100, 3), growth::sum_of_species(100, 3, false));
  growth::check(sized::nested_mix(100, 3), growth::nested_mix(100, 3));
}

TEST_CASE("a large outer product adds up over many blocks of events", "[slow]") {
  growth::check(sized::one_sum(258, 5000), growth::sum_of_species(258, 5000, true));
}

TEST_CASE("a formula of many parameters has its closed forms") {
  for (const std::size_t n : {20U, 270U}) growth::check(sized::long_formula(n), growth::long_formula(n, true));
}

TEST_CASE("a correlated constraint has its closed forms at any size") {
  for (const std::size_t n : {3U, 33U, 300U}) {
    INFO(n << " quantities");
    growth::check(growth::on_squares(n), growth::constraint_on_squares(n));
  }
}

TEST_CASE("large constraints add to events and to each other, and are fitted", "[backend]") {
  constexpr std::size_t n = 40;
  const ff::observable x = sized::axis();
  std::vector<ff::expression> known;
  for (std::size_t i = 0; i < n; ++i) known.push_back(sized::amount(i));
  const Eigen::MatrixXd covariance = sized::chained_covariance(n, growth::rho);
  // Together they say 3, with half the covariance. Two events at 4 weigh as much, and move the first to 3.5.
  const ff::likelihood like = ff::likelihood{ff::gaussian(x, known.front(), 1), events(x, {4, 4})} +
                              ff::constraint{known, numbers(n, 2), covariance} +
                              ff::constraint{known, numbers(n, 4), covariance};
  const ff::fit_result result = ff::fit(like, {.tolerance = 1e-12, .on_device = true});
  REQUIRE(result.valid());
  for (std::size_t i = 0; i < n; ++i) {
    const double reach = std::pow(growth::rho, static_cast<double>(i));
    CHECK_THAT(result[like.parameters()[i]].value, near(3 + reach / 2, 1e-5));
    CHECK_THAT(result[like.parameters()[i]].error, close_to(std::sqrt(0.5 - reach * reach / 4), 1e-9));
  }

  known.back() = ff::log(known.back() - 10);
  const ff::likelihood impossible = ff::constraint{known, numbers(n, 2), covariance};
  CHECK(impossible.nll() == infinity);
  CHECK(has(impossible.explain(), "a constraint is not finite (parameter 'p39')"));
}

TEST_CASE("toys move the centres of a large constraint") {
  constexpr std::size_t n = 33;
  constexpr std::size_t toys = 20;
  const ff::observable x = sized::axis();
  std::vector<ff::parameter> known;
  for (std::size_t i = 0; i < n; ++i) known.emplace_back("k" + std::to_string(i), 5);
  const ff::constraint measured{{known.begin(), known.end()}, numbers(n, 0), sized::chained_covariance(n, 0)};
  const ff::toy_results study = ff::toy_study(ff::gaussian(x, ff::parameter{"mean", 0}, 1),
                                              {.toys = toys, .seed = 1, .events = 10, .constraints = {measured}});
  REQUIRE(study.failed() == 0);
  double chi_square = 0;
  for (const ff::toy_record& toy : study.toys())
    for (std::size_t i = 1; i <= n; ++i) chi_square += std::pow(toy.values[i] - 5, 2);
  CHECK_THAT(chi_square / (n * toys), near(1, 4 * std::sqrt(2.0 / (n * toys))));
}

// These two would take minutes and gigabytes if they grew with the square of the size.

TEST_CASE("a formula can be the product of many exponentials", "[slow]") {
  constexpr std::size_t n = 30'000;
  const auto product = [](auto x) {
    ff::expression all = 1.0;
    for (std::size_t i = 0; i < n; ++i) all *= exp(-0.5 / n * x * x);
    return all;
  };
  const ff::observable x = sized::axis();
  CHECK_THAT(ff::likelihood(ff::shape(x, product), events(x, {1})).nll(),
             close_to(0.5 + growth::log_root_two_pi, 1e-8));
}

TEST_CASE("a study of a deep mixture is saved and resumed", "[slow]") {
  const ff::observable x = sized::axis();
  ff::pdf model = ff::gaussian(x, ff::parameter{"mean", 0}, 1);
  for (int i = 0; i < 2000; ++i) model = ff::mix(1e-6, ff::uniform(x), model);
  const scratch_folder folder;
  for (const std::size_t toys : {1U, 2U})
    CHECK(ff::toy_study(model, {.toys = toys, .events = 10, .checkpoint = folder / "toys.txt"}).failed() == 0);
}

TEST_CASE("sizes far beyond the depth of the stack work", "[slow]") {
  constexpr std::size_t n = 10'000;
  growth::check(sized::channels(n), growth::channels(n, false));
  growth::check(sized::constraints(n), growth::constraints(n, false));
  growth::check(sized::one_sum(n, 3), growth::sum_of_species(n, 3, false));
  growth::check(sized::growing_sum(n, 3), growth::sum_of_species(n, 3, false));
  growth::check(sized::nested_mix(n, 3), growth::nested_mix(n, 3));
  growth::check(sized::long_formula(3 * n), growth::long_formula(3 * n, false));

  const scratch_folder folder;
  sized::write_columns(folder / "wide.csv", n);
  CHECK_THAT(sized::read_columns(folder / "wide.csv", n).nll(),
             close_to(-std::log(normal_density((n - 1) % 7, growth::amount(0), 1))));
}
