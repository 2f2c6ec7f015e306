#include "angular.hpp"
#include "dalitz.hpp"
#include "support/checks.hpp"

#include <complex>

namespace {

void check_complex(const ff::complex_expression& found, std::complex<double> expected) {
  CHECK_THAT(value_of(found.real()), close_to(expected.real()));
  CHECK_THAT(value_of(found.imag()), close_to(expected.imag()));
}

/// The NLLs, values, errors and fit fractions of an expected file.
void check_analysis(const std::string& name, const ff::pdf& model, const ff::dataset& data) {
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  INFO(result);
  REQUIRE(result.valid());
  for (const auto& row : reference::rows_of(name + ".expected.csv")) {
    INFO(row[0]);
    const double fitted = reference::number(row[2]);
    const double error = reference::number(row[3]);
    if (row[0] == "nll") {
      CHECK_THAT(like.nll(), near(reference::number(row[1]), 1e-6));
      CHECK_THAT(result.nll(), near(fitted, 1e-3));
      continue;
    }
    const ff::measurement found = row[0].starts_with("fraction_")
                                      ? result.propagate(ff::fit_fraction(model, row[0].substr(9)))
                                      : ff::measurement{result[row[0]].value, result[row[0]].error};
    CHECK_THAT(found.value, near(fitted, 0.05 * error));
    CHECK_THAT(found.error, near(error, 0.03 * error));
  }
}

ff::dataset dalitz_events(const std::string& name) {
  return ff::read_csv(reference::file(name), {dalitz::decay.s12(), dalitz::decay.s23()});
}

/// The sum of one series of a map.
double total_of(const ff::figure& map, const std::string& series) {
  double sum = 0;
  for (const numbers& row : series_of(map, series)) sum += row.back();
  return sum;
}

void check_unit_pulls(const ff::toy_results& study) {
  INFO(study);
  CHECK(study.failed() == 0);
  for (const ff::parameter& p : study.parameters()) {
    const ff::spread pull = study.pull(p);
    CHECK_THAT(pull.mean, near(0, 3.5 * pull.mean_error));
    CHECK_THAT(pull.width, near(1, 3.5 * pull.width_error));
  }
}

} // namespace

TEST_CASE("complex expressions compute as std::complex does") {
  using namespace std::complex_literals;
  const ff::parameter re{"re", 0.3};
  const ff::complex_expression z{re, -1.2};
  const std::complex<double> w{0.3, -1.2};
  check_complex((z * z - 2.0 * z + re) / (1.0i + z / 4.0) - conj(z),
                (w * w - 2.0 * w + 0.3) / (1.0i + w / 4.0) - conj(w));
  check_complex(exp(-z) * ff::polar(re, 2) + ff::norm(z), exp(-w) * std::polar(0.3, 2.0) + norm(w));
  check_complex(select(re > 1, z, 1.0i), 1.0i);
}

// The values are from 25-digit arithmetic, with the derivative and the constant d of Gounaris and Sakurai taken
// from their definitions.
TEST_CASE("line shapes have their independent values") {
  const ff::parameter s{"s", 1.5};
  const auto shape = [&](int spin) {
    return ff::relativistic_breit_wigner(s, 1.275, 0.185, {{0.49, 0.14}, spin, 1.5});
  };
  check_complex(shape(0), {1.8064089566858, 3.3341057962809});
  check_complex(shape(1), {2.0578885118286, 3.5360625684965});
  check_complex(shape(2), {2.4674717165023, 3.7163008609269});
  check_complex(ff::gounaris_sakurai(0.4, 0.775, 0.149, {{0.14, 0.14}, 1}), {4.8070752780924, 1.6089612676368});
  const std::vector<ff::flatte_channel> channels{{0.165, {0.14, 0.14}}, {0.695, {0.494, 0.494}}};
  check_complex(ff::flatte(0.9, 0.965, channels), {3.0434586876084, 2.0459591687227});
  check_complex(ff::flatte(1.1, 0.965, channels), {-0.98272228399463, 2.2038452201681});

  CHECK_REFUSED(model_error, ff::relativistic_breit_wigner(s, 0.9, 0.1, {{0.5, 0.5}}), "above the threshold, 1");
  CHECK_REFUSED(model_error, ff::relativistic_breit_wigner(s, 1.2, -0.1, {{0.5, 0.5}}),
                "the width must be above 0");
  CHECK_REFUSED(model_error, shape(5), "spin");
  CHECK_REFUSED(model_error, ff::gounaris_sakurai(s, 0.775, 0.149, {{0.14, 0.14}}), "spin must be 1");
}

TEST_CASE("Legendre polynomials and Wigner's d-functions") {
  const auto factorial = [](double n) { return std::tgamma(n + 1); };
  const double angle = 0.8;
  for (int twice = 0; twice <= 8; ++twice)
    for (int row = 0; row <= twice; ++row)
      for (int column = 0; column <= twice; ++column) {
        const double j = twice / 2.0;
        const double m1 = row - j;
        const double m2 = column - j;
        double sum = 0; // Wigner's own formula
        for (int k = std::max(0, column - row); k <= std::min(column, twice - row); ++k)
          sum += std::pow(-1, row - column + k) * std::pow(std::cos(angle / 2), twice + column - row - 2 * k) *
                 std::pow(std::sin(angle / 2), row - column + 2 * k) /
                 (factorial(column - k) * factorial(k) * factorial(row - column + k) * factorial(twice - row - k));
        INFO(j << ' ' << m1 << ' ' << m2);
        CHECK_THAT(value_of(ff::wigner_d(j, m1, m2, std::cos(angle))),
                   close_to(sum * std::sqrt(factorial(j + m1) * factorial(j - m1) * factorial(j + m2) *
                                            factorial(j - m2))));
      }
  CHECK_THAT(value_of(ff::wigner_d(1, 1, 0, std::cos(angle))), close_to(-std::sin(angle) / std::sqrt(2)));
  for (const unsigned degree : {0, 1, 2, 7, 100})
    CHECK_THAT(value_of(ff::legendre(static_cast<int>(degree), 0.37)), close_to(std::legendre(degree, 0.37)));
  CHECK_REFUSED(model_error, ff::wigner_d(1, 0.5, 0, 0.0), "0.5");
  CHECK_REFUSED(model_error, ff::legendre(-1, 0.0), "degree");
}

TEST_CASE("three-body kinematics agree with momenta") {
  // In the frame of particles 1 and 2, with an angle of 1.1 between 1 and 3.
  const double q = 0.4;
  const double p = 0.7;
  const double cosine = std::cos(1.1);
  const std::array masses{0.5, 0.14, 0.9};
  const std::array energies{std::hypot(0.5, q), std::hypot(0.14, q), std::hypot(0.9, p)};
  const ff::three_body decay{std::sqrt(std::pow(energies[0] + energies[1] + energies[2], 2) - p * p), masses};
  const auto at_point = [&](const ff::expression& e) {
    const double s23 = 0.14 * 0.14 + 0.81 + 2 * (energies[1] * energies[2] + p * q * cosine);
    return value_of(
        ff::detail::substitute(e, {decay.s12(), decay.s23()}, {std::pow(energies[0] + energies[1], 2), s23}));
  };
  CHECK_THAT(at_point(decay.s(3, 1)), close_to(0.25 + 0.81 + 2 * (energies[0] * energies[2] - p * q * cosine)));
  CHECK_THAT(at_point(decay.helicity_cosine(1, 2)), close_to(cosine));
  CHECK_THAT(at_point(decay.spin_factor(2, 1, 1)), close_to(-4 * p * q * cosine));
  CHECK_THAT(at_point(decay.spin_factor(1, 2, 2)), close_to(std::pow(4 * p * q, 2) * (cosine * cosine - 1.0 / 3)));
  const double recoil =
      p * (energies[0] + energies[1]) / std::sqrt(std::pow(energies[0] + energies[1] + energies[2], 2) - p * p);
  CHECK_THAT(at_point(decay.parent_barrier(1, 2, 9.0, 1, 5)), close_to(1 / std::sqrt(1 + 25 * recoil * recoil)));
  CHECK_REFUSED(usage_error, decay.s(1, 1), "not 1 and 1");
  CHECK_REFUSED(model_error, ff::three_body(1, masses), "must be above");

  // Without masses the plot is a triangle, whose centre lies at a third of its sides.
  const ff::three_body massless{2, {0, 0, 0}};
  const ff::dataset events = massless.phase_space(40'000, 1);
  REQUIRE(events.size() == 40'000);
  CHECK(events.within(massless.s12() + massless.s23() <= 4).size() == 40'000);
  for (const ff::observable& s : events.observables())
    CHECK_THAT(std::accumulate(events[s].begin(), events[s].end(), 0.0) / 40'000, near(4.0 / 3, 0.02));
}

TEST_CASE("the angular fit has its expected values", "[backend]") {
  check_analysis("angular", angular::model(),
                 ff::read_csv(reference::file("angular.csv"), {angular::cos_l, angular::cos_k, angular::phi}));
}

TEST_CASE("the Dalitz fit has its expected values and fractions", "[backend]") {
  check_analysis("dalitz", ff::normalised_on(dalitz_events("phase_space.csv"), dalitz::intensity()),
                 dalitz_events("dalitz.csv"));
}

TEST_CASE("the Dalitz model is normalised by quadrature too") {
  const ff::pdf intensity = dalitz::intensity();
  const ff::pdf model = ff::within(dalitz::decay.is_allowed(), intensity);
  const ff::dataset event{{dalitz::decay.s12(), numbers{1.2}}, {dalitz::decay.s23(), numbers{0.7}}};
  const ff::expression formula = ff::any_model{intensity}.declared()->formula->density;
  const double at_event = value_of(ff::detail::substitute(formula, event.observables(), {1.2, 0.7}));
  const ff::likelihood like{model, event};
  CHECK_THAT(std::exp(like.nll()) * at_event, close_to(183.155729369169, 1e-11));
  CHECK_THAT(std::exp(-ff::log_density(model, event).front()) * at_event, close_to(183.155729369169, 1e-11));
  CHECK(has(like.describe(), "integrated once by nested quadrature in 2 observables"));
}

TEST_CASE("fractions add up to 1, with an efficiency and a background") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter size{"size", 0.8};
  const ff::parameter phase{"phase", 0.5};
  const ff::pdf waves = ff::coherent_sum(
      {x}, {{"S", 1.0}, {"P", ff::polar(size, phase) * ff::legendre(1, x)}, {"D", 0.5 * ff::legendre(2, x)}});
  const double whole = 1 + 0.64 / 3 + 0.25 / 5;
  CHECK_THAT(value_of(ff::fit_fraction(waves, "P")), close_to(0.64 / 3 / whole));
  CHECK_THAT(value_of(ff::interference_fraction(waves, "S", "P")), near(0, 1e-12));

  const auto model = 900 * (ff::polynomial(x, 0.3) * waves) + 100 * ff::uniform(x);
  const double mixed = 0.3 * 2 * 0.8 * std::cos(0.5);
  CHECK_THAT(value_of(ff::interference_fraction(model, "P", "S")),
             close_to(mixed / 3 / (whole + mixed / 3 + 0.5 * mixed * 2 / 15)));
  ff::expression sum = ff::interference_fraction(model, "S", "P") + ff::interference_fraction(model, "S", "D") +
                       ff::interference_fraction(model, "P", "D");
  for (const char* term : {"S", "P", "D"}) sum += ff::fit_fraction(model, term);
  CHECK_THAT(value_of(sum), close_to(1));
  CHECK_REFUSED(usage_error, ff::fit_fraction(model, "F"), "there are 'S', 'P', 'D'");
  CHECK_REFUSED(model_error, ff::coherent_sum({x}, {{"S", 1.0}, {"S", x}}), "two terms are named 'S'");
}

TEST_CASE("a fixed line shape is summed once, until it is released or changed", "[backend]") {
  const ff::three_body& decay = dalitz::decay;
  const ff::parameter mass{"mass", 0.8955, {.fixed = true}};
  const ff::parameter size{"size", 0.3};
  const auto likelihood_with = [&](const ff::expression& m) {
    const ff::pdf sum = ff::coherent_sum({decay.s12(), decay.s23()},
                                         {{"flat", 1.0}, {"kst", size * decay.resonance(1, 2, m, 0.05, {1, 1.5})}});
    return ff::likelihood{ff::normalised_on(decay.phase_space(3000, 1), sum), decay.phase_space(500, 2)};
  };
  const ff::likelihood held = likelihood_with(mass);
  CHECK(!has(held.describe(), "in each call"));
  check_agreement(held, likelihood_with(0.8955));
  check_agreement(ff::likelihood{held}.set(mass, 0.91), likelihood_with(0.91));
  const ff::likelihood released = ff::likelihood{held}.release(mass);
  check_agreement(released, likelihood_with(ff::parameter{"mass", 0.8955}));
  CHECK(has(released.describe(), "in each call"));
  check_agreement(held, likelihood_with(0.8955));
}

TEST_CASE("amplitude fits have projections, maps, tests and profiles", "[slow]") {
  const ff::three_body& decay = dalitz::decay;
  const ff::pdf intensity = dalitz::intensity();
  const ff::pdf exact = ff::within(decay.is_allowed(), intensity);
  const ff::dataset data = ff::generate(exact, {.events = 5000, .seed = 5});
  const ff::pdf sampled = ff::normalised_on(decay.phase_space(200'000, 6), intensity);
  for (const ff::pdf& model : {exact, sampled}) {
    const ff::fit_result result = ff::fit(model, data);
    REQUIRE(result.valid());
    CHECK(ff::chi_square(model, data, result, decay.s12()).p_value > 1e-3);
    CHECK(ff::kolmogorov_smirnov(model, data, result, decay.s23()).p_value > 1e-2);
    const ff::figure map =
        ff::plot(model, data, result, decay.s12(), decay.s23(), {.x_bins = 9, .y_bins = 7, .title = "a < b"});
    CHECK(total_of(map, "Data") == 5000);
    CHECK_THAT(total_of(map, "Model"), near(5000, 1e-4));
    CHECK(has(map.svg(), "a &#60; b"));

    double area = 0; // under the curve of one term
    const std::vector<numbers> curve = series_of(ff::plot(model, data, result, decay.s23()), "rho");
    for (std::size_t i = 1; i < curve.size(); ++i)
      area += (curve[i][0] - curve[i - 1][0]) * (curve[i][3] + curve[i - 1][3]) / 2;
    CHECK_THAT(area * 50 / (decay.s23().max() - decay.s23().min()) / 5000,
               near(result.propagate(ff::fit_fraction(model, "rho")).value, 1e-3));
  }
  const ff::likelihood like{sampled, data};
  const ff::fit_result result = ff::fit(like);
  const ff::parameter& mass = *std::ranges::find(like.parameters(), "kst0_mass", &ff::parameter::name);
  const auto range = ff::profile_interval(like, result, mass);
  CHECK_THAT((range.upper - range.lower) / 2 / result[mass].error, near(1, 0.05));
}

TEST_CASE("500 angular toys have unit pulls", "[slow]") {
  check_unit_pulls(ff::toy_study(angular::model(), {.toys = 500, .seed = 1, .events = 10'000}));
}

TEST_CASE("500 Dalitz toys have unit pulls", "[slow]") {
  const ff::pdf intensity = dalitz::intensity();
  const ff::pdf sampled = ff::normalised_on(dalitz::decay.phase_space(100'000, 1), intensity);
  check_unit_pulls(ff::toy_study(sampled, {.toys = 500, .seed = 1, .events = 10'000}));
}
