#include "support/brute_force.hpp"
#include "support/sky_field.hpp"

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/sky/detail/patches.hpp>

namespace sky = ff::sky;

namespace {

void check_pulls(const reference::sky_field& field, const ff::fit_result& result) {
  INFO(result.message());
  REQUIRE(result.valid());
  const auto count = static_cast<double>(field.truths.size());
  double sum = 0;
  double squares = 0;
  for (const ff::parameter& p : field.truths) {
    const double pull = (result[p].value - p.value()) / result[p].error;
    sum += pull;
    squares += pull * pull;
  }
  CHECK_THAT(sum / count, near(0, 3 / std::sqrt(count)));
  CHECK_THAT(std::sqrt(squares / count), near(1, 3 / std::sqrt(2 * count)));
}

} // namespace

TEST_CASE("right ascension wraps, and the poles work") {
  CHECK_THAT(sky::separation({359.5, 0}, {0.5, 0}), close_to(1));
  CHECK_THAT(sky::separation({-0.5, 0}, {359.5, 0}), near(0, 1e-12));
  CHECK_THAT(sky::separation({10, 89}, {190, 89}), close_to(2));
  CHECK_THAT(sky::separation({0, 90}, {123, 90}), near(0, 1e-12));
  CHECK_THAT(sky::separation({5, 20}, {5, 20 + 1e-7}), near(1e-7, 1e-13));
  for (const sky::position from : {sky::position{0, 90}, {359.9, -89.9}, {100, 10}})
    CHECK_THAT(sky::separation(from, ff::detail::displaced(from, 3, 2)), close_to(3));
  CHECK_REFUSED(data_error, sky::separation({0, 91}, {0, 0}), "Dec 91");
}

TEST_CASE("spectra have their formulas and their fluxes") {
  const sky::spectrum power = sky::power_law(3.0, 2.5, sky::at_pivot(10));
  CHECK_THAT(value_of(power(40.0)), close_to(3.0 / 32));
  CHECK_THAT(value_of(power.photon_flux(10, 1000)), close_to(20 * (1 - 1e-3)));
  CHECK_THAT(value_of(power.energy_flux(10, 1000)), close_to(600 * 0.9));
  CHECK_THAT(value_of(sky::log_parabola(3.0, 2.0, 0.1, sky::at_pivot(10))(40.0)),
             close_to(3 * std::pow(4, -2 - 0.1 * std::log(4))));
  const sky::spectrum cut = sky::cutoff_power_law(3.0, 0.0, 20.0, sky::at_pivot(10));
  CHECK_THAT(value_of(cut.photon_flux(10, 1e4)), close_to(60 * std::exp(-0.5), 1e-11));
  CHECK_THAT(value_of(sky::cutoff_power_law(7.0, 1.0, 20.0, sky::in_band(5, 50)).photon_flux(5, 50)), close_to(7));
}

TEST_CASE("point-spread functions are normalised, interpolated and contained") {
  const sky::psf king = sky::psf::king({.sigma = 0.3, .gamma = 2, .reach = 4});
  const auto within = [&](double radius) {
    return simpson([&](double angle) { return king(1, angle) * 2 * pi * std::sin(angle * pi / 180) * pi / 180; }, 0,
                   radius);
  };
  CHECK_THAT(within(4), near(1, 1e-10));
  CHECK(king(1, 4.01) == 0);
  CHECK_THAT(king.containment(1, {0, 90}, {{77, 90}, 1}), near(within(1), 1e-7));
  CHECK_THAT(king.containment(1, {20, 0}, {{0, 90}, 90}), near(0.5, 1e-7)); // on the edge of a hemisphere
  CHECK_THAT(king.containment(1, {20, 0.4}, {{0, 90}, 90}) + king.containment(1, {20, -0.4}, {{0, 90}, 90}),
             near(1, 1e-7));

  const sky::psf table = sky::psf::table(numbers{100, 1, 1, 100}, numbers{0, 0, 2, 2}, numbers{8, 4, 0, 2});
  CHECK_THAT(table(10, 0.5), close_to((3 + 6.5) / 2));
  CHECK_REFUSED(data_error, table(200, 0), "does not hold 200");
  CHECK_REFUSED(data_error, sky::psf::table(numbers{1, 1, 100}, numbers{0, 2, 0}, numbers{1, 1, 1}),
                "one row for each");
  CHECK_THAT(sky::exposure(numbers{1, 100}, numbers{2, 4})(10), close_to(3));
}

TEST_CASE("a source likelihood from a user's responses is its formula", "[backend]") {
  const ff::observable energy{"energy", 1, 100};
  const ff::dataset photons = events(energy, {2, 30, 7});
  const sky::spectrum first = sky::power_law(ff::parameter{"k", 0.5}, ff::parameter{"index", 2}, sky::at_pivot(1));
  const sky::spectrum second =
      sky::cutoff_power_law(ff::parameter{"k2", 0.1}, 0.0, ff::parameter{"cutoff", 10}, sky::at_pivot(1));
  const sky::exposure flat{4};
  const std::vector sources{
      sky::make_component("a", first, numbers{3, 0, 1}, flat, {1, 100}),
      sky::make_component("b", second, std::vector<sky::response>{{2, 2}, {1, 5}}, flat, {1, 100})};
  const ff::likelihood like = sky::make_likelihood(photons, sources);
  const double predicted = 4 * 0.5 * 0.99 + 4 * (std::exp(-0.1) - std::exp(-10));
  CHECK_THAT(
      like.nll(),
      close_to(predicted - std::log(1.5 / 4 * 0.5 * std::exp(-3) * (0.5 / 49 + 0.2 * std::exp(-0.7))), 1e-11));
  check_derivatives(like, like.start());
  CHECK(has(like.explain(numbers{0.5, 2, 0.1, -1}), "source 'b'"));

  CHECK_REFUSED(data_error, sky::make_likelihood(photons, {sources[0]}), "photon 1 has no response");
  CHECK_REFUSED(model_error, sky::make_likelihood(photons, {sources[0], sources[0]}), "two sources are named 'a'");
  CHECK_REFUSED(data_error,
                sky::make_likelihood(photons, {sky::make_component("a", first, numbers{1, -1, 1}, flat, {1, 100})}),
                "photon 1 is -1");
  CHECK_REFUSED(model_error,
                sky::make_likelihood(photons, {sky::make_component("a", first, numbers{1, 1, 1}, flat, {1, 10})}),
                "band [1, 10]", "[1, 100]");
  CHECK_REFUSED(data_error, sky::make_likelihood(events(energy, {}), sources), "only 0");
  CHECK_THAT(
      sky::make_likelihood(events(energy, {}), {sky::make_component("a", first, numbers{}, flat, {1, 100})}).nll(),
      close_to(1.98));
}

TEST_CASE("a source on the edge of a polar field is counted by its part inside, and an absent one gets a limit") {
  const ff::observable energy{"energy", 1, 100};
  const ff::parameter flux{"flux", 8000, {.min = 0}};
  const ff::parameter faint{"faint", 0, {.min = 0}};
  const auto spectrum = [](const ff::parameter& amplitude) {
    return sky::power_law(amplitude, 2.0, sky::in_band(1, 100));
  };
  const std::vector sources{
      sky::point_source("edge", {40, 87}, spectrum(flux), {.inside_only = true}),
      sky::point_source("absent", {200, 89}, spectrum(faint)),
      sky::uniform_background("background", spectrum(ff::parameter{"background", 2000, {.min = 0}}))};
  const sky::instrument telescope{sky::psf::king({.sigma = 0.3, .reach = 1.5}),
                                  sky::exposure{numbers{1, 100}, numbers{0.5, 2}}};
  const sky::observation seen = sky::simulate(sources, energy, {{0, 90}, 3}, telescope, {.seed = 1});
  CHECK_REFUSED(model_error, seen.component_of(sky::point_source("far", {0, 80}, spectrum(faint))),
                "'far' lies outside");
  const ff::likelihood like = sky::make_likelihood(seen, sources);
  const ff::fit_result result = ff::fit(like);
  REQUIRE(result.valid());
  CHECK_THAT(result[flux].value, near(8000, 3 * result[flux].error));
  CHECK_THAT(sky::integral_flux(sources[0].spectrum, result, 10, 100).error,
             close_to(result[flux].error / 11, 1e-9));
  CHECK(sky::test_statistic(like, result, sources[1].spectrum) < 9);
  const double limit = ff::upper_limit(like, result, faint);
  CHECK_THAT(2 * (ff::fit(like, {.fixed = {{faint, limit}}}).nll() - result.nll()), near(2.7055, 1e-3));
}

TEST_CASE("a negative flux beside a source leaves the fit valid, and that source's test statistic finite") {
  const ff::observable energy{"energy", 1, 100};
  const ff::parameter bright{"bright", 1};
  const ff::parameter ghost{"ghost", 1};
  const auto spectrum = [](const ff::expression& flux) { return sky::power_law(flux, 2.0, sky::in_band(1, 100)); };
  const std::vector sources{sky::point_source("bright", {10, 0}, spectrum(bright)),
                            sky::point_source("ghost", {10.1, 0}, spectrum(ghost)),
                            sky::uniform_background("background", spectrum(500.0))};
  const sky::instrument telescope{sky::psf::king({.sigma = 0.3, .reach = 1.5}), sky::exposure{1.0}};
  int negative = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const ff::likelihood like = sky::make_likelihood(
        sky::simulate(sources, energy, {{10, 0}, 3}, telescope, {.seed = seed, .at = {{bright, 2000}, {ghost, 0}}}),
        sources);
    const ff::fit_result result = ff::fit(like);
    REQUIRE(result.valid());
    CHECK_THAT(result[bright].value, near(2000, 4 * result[bright].error));
    negative += result[ghost].value < 0 ? 1 : 0;
    CHECK_THAT(sky::test_statistic(like, result, sources[0].spectrum),
               near(2 * (ff::fit(like, {.fixed = {{bright, 0}}}).nll() - result.nll()), 1e-3));
  }
  CHECK(negative > 0);
}

TEST_CASE("patches hold few more responses than are not 0, and change no answer") {
  const reference::sky_field field{20, 30'000};
  const sky::observation seen = field.observe();
  std::vector<sky::component> components;
  components.reserve(field.sources.size());
  for (const sky::source& source : field.sources) components.push_back(seen.component_of(source));
  const std::span<const double> energies = seen.photons()[field.energy];
  numbers rates(energies.size());
  double expected = 0;
  std::size_t pairs = 0;
  for (std::size_t s = 0; s < components.size(); ++s) {
    const double flux = field.truths[2 * s].value();
    const double index = field.truths[2 * s + 1].value();
    expected += flux;
    pairs += components[s].responses.size();
    for (const auto [photon, value] : components[s].responses)
      rates[photon] +=
          value * flux * (1 - index) / (std::pow(1000, 1 - index) - 1) * std::pow(energies[photon], -index);
  }
  for (const double rate : rates) expected -= std::log(rate);
  CHECK_THAT(sky::make_likelihood(seen.photons(), components).nll(), close_to(expected, 1e-11));
  std::size_t held = 0;
  for (const auto& patch : ff::detail::response_rows{energies.size(), components}.patches())
    held += patch.photons.size() * patch.sources.size();
  CHECK(held < 3 * pairs);
}

TEST_CASE("a hundred sources and a million photons give unit pulls", "[slow]") {
  const reference::sky_field field{100, 1e6};
  check_pulls(field, ff::fit(field.started(sky::make_likelihood(field.observe(), field.sources))));
}

TEST_CASE("a field of several patches fits on the device", "[device]") {
  const reference::sky_field field{10, 10'000};
  const ff::fit_result result =
      ff::fit(field.started(sky::make_likelihood(field.observe(), field.sources)), {.on_device = true});
  CHECK(result.on_device());
  check_pulls(field, result);
}

TEST_CASE("a power law has its closed-form integrals at any index") {
  const sky::exposure rising{numbers{1, 10, 100}, numbers{2, 5, 3}};
  for (const double index : {-7000.0, -30.0, -3.01, -2.99, 0.5, 4.99, 5.01, 30.0, 7000.0, 1e7}) {
    INFO(index);
    const double rate = 1 - index;
    const sky::spectrum in_band = sky::power_law(3.0, index, sky::in_band(1, 100));
    CHECK_THAT(value_of(sky::make_component("a", in_band, numbers{}, sky::exposure{2}, {1, 100}).predicted),
               close_to(6));
    const double edge = index < 0 ? 100 : 1;
    const double flux = (std::pow(100 / edge, rate) - std::pow(1 / edge, rate)) * edge / rate;
    const sky::spectrum power = sky::power_law(1.0, index, sky::at_pivot(edge));
    CHECK_THAT(value_of(power.photon_flux(1, 100)) / flux, close_to(1, 1e-11));
    const double seen = brute::integral([&](double e) { return rising(e) * std::pow(e / edge, -index); },
                                        {1, 1.00001, 1.01, 10, 99, 100});
    CHECK_THAT(value_of(sky::make_component("a", power, numbers{}, rising, {1, 100}).predicted) / seen,
               close_to(1, 1e-7));
  }
}

TEST_CASE("an absent source with a free index has a test statistic in every field", "[slow]") {
  const ff::observable energy{"energy", 1, 1000};
  const auto spectrum = [](const std::string& name, double flux) {
    return sky::power_law(ff::parameter{name + "_flux", flux, {.min = 0}}, ff::parameter{name + "_index", 2.2},
                          sky::in_band(1, 1000));
  };
  const std::vector sources{sky::uniform_background("background", spectrum("background", 500)),
                            sky::point_source("absent", {10, 10}, spectrum("absent", 5))};
  const sky::instrument telescope{sky::psf::king({.sigma = 0.2, .reach = 1.5}), sky::exposure{1.0}};
  int significant = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const ff::likelihood like = sky::make_likelihood(
        sky::simulate({sources[0]}, energy, {{10, 10}, 3}, telescope, {.seed = seed}), sources);
    const ff::fit_result result = ff::fit(like);
    INFO("seed " << seed << ": " << result);
    const double statistic = sky::test_statistic(like, result, sources[1].spectrum);
    CHECK(statistic >= 0);
    significant += statistic > 9.21 ? 1 : 0; // 1 % of a χ² with two degrees of freedom
  }
  CHECK(significant < 9);
}

TEST_CASE("a spectrum that is too sharp for its integral makes a fit doubtful") {
  const ff::observable energy{"energy", 1, 100};
  const ff::dataset photons = events(energy, numbers(100, 10));
  const auto fitted = [&](double curvature) {
    const sky::spectrum line = sky::log_parabola(ff::parameter{"k", 1}, 0.0, curvature, sky::at_pivot(10));
    return ff::fit(sky::make_likelihood(
        photons, {sky::make_component("line", line, numbers(100, 1), sky::exposure{1}, {1, 100})}));
  };
  CHECK(fitted(1).valid());
  CHECK(has(fitted(3000).message(), "source 'line' is too steep or too sharp"));
}

TEST_CASE("structs that have grown unpack into the members of their release") {
  sky::source lone = sky::point_source("lone", {10, 20}, sky::power_law(1.0, 2.0, sky::at_pivot(1)));
  auto& [name, spectrum, position, inside_only] = lone;
  inside_only = true;
  CHECK(position.has_value());
  CHECK(lone.inside_only);
  const auto [same_name, flux, responses, predicted, band] =
      sky::make_component(name, spectrum, numbers{3}, sky::exposure{4}, {1, 2});
  CHECK((same_name == "lone" && responses.size() == 1 && band.hi == 2));
  CHECK_THAT(value_of(predicted), close_to(2));
  const auto& [energy_unit, flux_unit, title] = sky::spectrum_plot_options{"a", "b", "c"};
  CHECK(energy_unit + flux_unit + title == "abc");
}
