// The responses to maps and to extended and moving sources, and fits of fields that have them.
#include "support/crowded_field.hpp"

#include <map>

namespace sky = ff::sky;

namespace {

constexpr double radian = 180 / pi;

/// Photons at one energy, along a line through the field.
sky::observation probes(double energy, const sky::instrument& telescope) {
  numbers ra;
  numbers dec;
  for (const double angle : {0.0, 0.2, 0.45, 0.7, 0.9, 1.3, 1.95}) {
    ra.push_back(crowded::at(angle, 1).ra);
    dec.push_back(crowded::at(angle, 1).dec);
  }
  return {
      ff::dataset{{crowded::energy(), numbers(ra.size(), energy)}, {{"ra", 0, 360}, ra}, {{"dec", -90, 90}, dec}},
      crowded::circle, telescope};
}

/// The responses must be the convolution of a brightness with the PSF, to a share of the largest.
void check_convolution(const sky::source& from, const sky::instrument& telescope, double tolerance,
                       const std::function<double(double, sky::position)>& brightness) {
  for (const double energy : {1.0, 5.5}) {
    const sky::observation seen = probes(energy, telescope);
    const std::vector<ff::observable>& columns = seen.photons().observables();
    numbers found(seen.photons().size());
    for (const auto [photon, value] : seen.component_of(from).responses) found[photon] = value;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const sky::position photon{seen.photons()[columns[1]][i], seen.photons()[columns[2]][i]};
      const auto ring = [&](double angle) {
        double sum = 0;
        for (int k = 0; k < 150; ++k)
          sum += brightness(energy, ff::detail::displaced(photon, angle, 2 * pi * k / 150 + 1e3 * angle));
        return sum * 2 * pi / 150 * telescope.psf(energy, angle) * std::sin(angle / radian) / radian;
      };
      INFO(from.name << ", photon " << i << " at the energy " << energy);
      CHECK_THAT(found[i], near(simpson(ring, 0, telescope.psf.reach(), 200), tolerance * std::ranges::max(found)));
    }
  }
}

/// Per steradian. Its factor for the curvature of the sky is below 1e-4.
double blob(sky::position where, sky::position centre, double sigma) {
  return normal_density(sky::separation(where, centre) / radian, 0, sigma / radian) *
         normal_density(0, 0, sigma / radian);
}

} // namespace

TEST_CASE("Galactic coordinates are those of the catalogues") {
  CHECK_THAT(sky::separation(sky::to_equatorial({0, 0}), {266.40499, -28.93617}), near(0, 2e-5));
  const sky::galactic_position crab = sky::to_galactic({83.63308, 22.0145});
  CHECK_THAT(crab.l, near(184.5575, 1e-4));
  CHECK_THAT(crab.b, near(-5.7844, 1e-4));
  random_stream random{3, 0};
  for (int i = 0; i < 50; ++i) {
    const sky::position where{360 * random.uniform(), 180 * random.uniform() - 90};
    CHECK_THAT(sky::separation(sky::to_equatorial(sky::to_galactic(where)), where), near(0, 1e-11));
  }
}

TEST_CASE("broken, cut-off and tabulated spectra have their fluxes") {
  const sky::spectrum broken = sky::broken_power_law(2.0, 1.0, 3.0, ff::parameter{"break", 10}, sky::at_pivot(1));
  CHECK_THAT(value_of(broken(40.0)), close_to(0.2 / 64));
  CHECK_THAT(value_of(broken.photon_flux(1, 100)), close_to(2 * std::log(10) + 0.99, 1e-9));
  CHECK_THAT(value_of(broken.photon_flux(20, 100)), close_to(0.24, 1e-9));
  CHECK_THAT(value_of(broken.photon_flux(1, 5)), close_to(2 * std::log(5), 1e-9));

  const sky::spectrum cut = sky::super_cutoff_power_law(3.0, 0.0, 5.0, 2.0, sky::at_pivot(1));
  CHECK_THAT(value_of(cut.photon_flux(1, 30)), close_to(7.5 * std::sqrt(pi) * std::erfc(0.2), 1e-6));

  const sky::spectrum table = sky::tabulated_spectrum({{1, 10, 100}, {2, 0.2, 2e-4}}, 3.0);
  CHECK_THAT(value_of(table(40.0)), close_to(0.6 / 64));
  CHECK_THAT(value_of(table.photon_flux(1, 100)), close_to(6 * std::log(10) + 2.97, 1e-9));
  CHECK_THAT(value_of(sky::tabulated_spectrum({{1, 10}, {1, 1}}, 1.0, 2.0, 4)(8.0)), close_to(0.25));
  CHECK_REFUSED(data_error, table.photon_flux(1, 200), "200");
}

TEST_CASE("maps are interpolated, and say what they do not cover") {
  const sky::pixel_map cube = crowded::cube_of("ridge", 0.05, crowded::ridge_at);
  CHECK_THAT(cube(3, crowded::at(1, 2)) / crowded::ridge_at(3, crowded::at(1, 2)), near(1, 1e-3));
  CHECK_REFUSED(data_error, cube(3, crowded::at(6, 2)), "map 'ridge'", "does not cover");
  CHECK_REFUSED(data_error, cube(40, crowded::at(1, 2)), "map 'ridge'", "40");

  const sky::instrument telescope = crowded::telescope();
  CHECK_THAT(telescope.exposure.at(crowded::at(1, 2))(3),
             close_to(crowded::exposure_at(3, crowded::at(1, 2)), 1e-4));
  CHECK_REFUSED(data_error, sky::simulate({}, crowded::energy(), {crowded::circle.centre, 4}, telescope),
                "map 'exposure' does not cover the region");
  const sky::observation wide = sky::simulate({}, crowded::energy(), {crowded::circle.centre, 3.45}, telescope);
  const sky::spectrum one = sky::power_law(1.0, 0.0, sky::at_pivot(1));
  const sky::pixel_map holed =
      crowded::cube_of("holed", 0.5, [](double, sky::position where) { return where.dec - 40; });
  CHECK_REFUSED(data_error, wide.component_of(sky::diffuse_source("d", holed, one)), "map 'holed' is -",
                "0 or more");
  CHECK_REFUSED(data_error, sky::template_source("t", cube, one), "an image is needed");
}

TEST_CASE("discs, Gaussians, templates and cubes are convolved with the PSF") {
  const sky::position centre = crowded::at(0.3, 2);
  const sky::spectrum one = sky::power_law(1.0, 0.0, sky::at_pivot(1));
  const sky::instrument telescope = crowded::telescope();
  const sky::instrument even{telescope.psf, sky::exposure{1}};
  check_convolution(sky::gaussian_source("Gaussian", centre, 0.3, one), even, 1e-3,
                    [&](double, sky::position where) { return blob(where, centre, 0.3); });
  check_convolution(sky::disc_source("disc", centre, 0.6, one), even, 2e-3, [&](double, sky::position where) {
    return sky::separation(where, centre) < 0.6 ? radian * radian / (pi * 0.36) : 0;
  });
  const sky::pixel_map picture{
      "blob", {centre, 0.03, 100, 100}, [&](sky::position where) { return 7 * blob(where, centre, 0.3); }};
  check_convolution(
      sky::template_source("template", picture, one), telescope, 3e-3,
      [&](double e, sky::position where) { return crowded::exposure_at(e, where) * blob(where, centre, 0.3); });
  check_convolution(
      sky::diffuse_source("cube", crowded::cube_of("ridge", 0.05, crowded::ridge_at), one), telescope, 2e-3,
      [](double e, sky::position where) { return crowded::exposure_at(e, where) * crowded::ridge_at(e, where); });
  check_convolution(sky::isotropic_source("isotropic", one), telescope, 1e-4, crowded::exposure_at);
}

TEST_CASE("a source counts by its share inside, whether it can move or not") {
  const sky::psf spread = sky::psf::king({.sigma = 0.1, .gamma = 3, .reach = 1});
  const sky::region north{{0, 90}, 90};
  const sky::observation seen = sky::simulate({}, crowded::energy(), north, {spread, sky::exposure{1}});
  const auto count = [&](const sky::location& centre, const ff::expression& radius) {
    return value_of(seen.component_of(sky::disc_source("disc", centre, radius, crowded::power(1.0))).predicted);
  };
  CHECK_THAT(count({20.0, 0.0}, 0.7), near(0.5, 1e-4));
  CHECK_THAT(count({20.0, 2.0}, 0.7), near(1, 1e-4));
  CHECK_THAT(count({20.0, -2.0}, 0.7), near(0, 1e-9));
  CHECK_THAT(count({20.0, 0.3}, 0.7) + count({20.0, -0.3}, 0.7), near(1, 1e-4));
  CHECK_THAT(count({20.0, ff::parameter{"dec", 0.3}}, ff::parameter{"radius", 0.7, {.max = 1}}),
             near(count({20.0, 0.3}, 0.7), 2e-4));
  CHECK_THAT(count({20.0, ff::parameter{"dec", -0.1}}, 0.0), near(spread.containment(1, {20, -0.1}, north), 2e-4));
}

TEST_CASE("a disc that can move and grow has its count where it grazes the edge") {
  const sky::observation seen = crowded::observe({});
  const sky::observation even{
      seen.photons(), crowded::circle, {sky::psf::king({.sigma = 0.03, .gamma = 2.2}), sky::exposure{1}}};
  const ff::parameter dec{"dec", 40};
  const ff::parameter radius{"radius", 1};
  const ff::expression count =
      even.component_of(sky::disc_source("disc", {359.6, dec}, radius, crowded::power(1.0))).predicted;
  for (const auto& [offset, size] : {std::pair{3.0, 1.0},
                                     {4.0, 1.98},
                                     {4.23, 1.98},
                                     {11.0, 9.1},
                                     {0.0, 2.0},
                                     {1.5, 0.5},
                                     {1.0, 3.0},
                                     {2.02, 0.0}}) {
    const sky::source still = sky::disc_source("disc", {359.6, 40 + offset}, size, crowded::power(1.0));
    const ff::detail::parameter_point there{{dec, radius}, {{dec, 40 + offset}, {radius, size}}};
    INFO(offset << " degrees away, with a radius of " << size);
    CHECK_THAT(there.evaluate({count}).front() / value_of(even.component_of(still).predicted), near(1, 1e-3));
  }
}

TEST_CASE("a source that has moved too far for its exposure makes a fit doubtful") {
  const sky::pixel_map steep = crowded::cube_of(
      "exposure", 0.1, [](double, sky::position where) { return 1 + std::pow(where.dec - 40, 2); });
  const auto sources = [](double start) {
    return std::vector{sky::point_source("source", {359.6, ff::parameter{"dec", start}},
                                         crowded::power(ff::parameter{"flux", 300}))};
  };
  const sky::observation seen =
      sky::simulate(sources(40.3), crowded::energy(), crowded::circle, {sky::psf::king({}), sky::exposure{steep}});
  CHECK(
      has(ff::fit(sky::make_likelihood(seen, sources(40))).message(), "source 'source' has moved or grown so far"));
  CHECK(ff::fit(sky::make_likelihood(seen, sources(40.3))).valid());
}

TEST_CASE("a template is convolved with a PSF whose width changes a hundredfold", "[slow]") {
  const sky::instrument wide{sky::psf::king({.sigma = 2, .gamma = 3, .reach = 20, .slope = 1.35}),
                             sky::exposure{1}};
  const sky::position centre = crowded::at(0.3, 2);
  const sky::observation seen = sky::simulate({sky::gaussian_source("", centre, 0.1, crowded::power(300.0, 1.0))},
                                              crowded::energy(), {crowded::circle.centre, 15}, wide);
  const sky::pixel_map picture{
      "blob", {centre, 0.01, 100, 100}, [&](sky::position where) { return blob(where, centre, 0.1); }};
  const auto nll = [&](const sky::source& from) {
    return sky::make_likelihood(seen, {from, sky::uniform_background("background", crowded::power(300.0))}).nll();
  };
  CHECK_THAT(nll(sky::template_source("blob", picture, crowded::power(300.0, 1.0))),
             near(nll(sky::gaussian_source("blob", centre, 0.1, crowded::power(300.0, 1.0))), 0.2));
}

TEST_CASE("moving sources have the likelihood of still ones, and exact derivatives", "[backend]") {
  const std::vector<sky::source> still = crowded::sources(false);
  const sky::observation seen = crowded::observe(still);
  const ff::likelihood like = sky::make_likelihood(seen, crowded::sources(true));
  CHECK_THAT(like.nll(), near(sky::make_likelihood(seen, still).nll(), 0.05));
  check_derivatives(like, like.start(), 1e-5);
}

TEST_CASE("a size beyond its table is an impossible point, and other faults are named") {
  const ff::parameter radius{"radius", 0.4, {.max = 1}};
  const std::vector sources{sky::disc_source("disc", crowded::at(0, 0), 2 * radius, crowded::power(50.0)),
                            sky::uniform_background("background", crowded::power(50.0))};
  const ff::likelihood like = sky::make_likelihood(crowded::observe(sources), sources);
  CHECK(has(like.explain(numbers{-0.1}), "the size of source 'disc' must be from 0 to 10"));
  CHECK_REFUSED(model_error, sky::disc_source("disc", crowded::at(0, 0), -1.0, crowded::power(1.0)), "'disc'",
                "-1");
  CHECK_REFUSED(model_error,
                sky::gaussian_source("blob", crowded::at(0, 0), crowded::energy(), crowded::power(1.0)),
                "parameters only");
}

TEST_CASE("a field with moving sources fits on the device", "[device]") {
  const std::vector<sky::source> sources = crowded::sources(true);
  const sky::observation seen = crowded::observe(sources);
  const ff::fit_result result = ff::fit(sky::make_likelihood(seen, sources), {.on_device = true});
  const ff::fit_result expected = ff::fit(sky::make_likelihood(seen, sources, ff::backend{"cpu"}));
  INFO(result);
  REQUIRE(result.valid());
  CHECK(result.on_device());
  for (const ff::parameter& p : result.parameters()) {
    CHECK_THAT(result[p].value, near(expected[p].value, 0.02 * expected[p].error));
    CHECK_THAT(result[p].error / expected[p].error, near(1, 0.01));
  }
}

TEST_CASE("crowded fields give unit pulls, for positions and sizes too", "[slow]") {
  constexpr int fields = 60;
  const std::vector<sky::source> sources = crowded::sources(true);
  std::map<std::string, numbers> pulls;
  for (int seed = 0; seed < fields; ++seed) {
    const ff::fit_result result = ff::fit(sky::make_likelihood(crowded::observe(sources, seed), sources));
    INFO("seed " << seed << ": " << result);
    REQUIRE(result.valid());
    for (const ff::parameter& p : result.parameters())
      pulls[p.name()].push_back((result[p].value - p.value()) / result[p].error);
  }
  CHECK(pulls.size() == 17);
  for (auto& [name, values] : pulls) {
    const Eigen::Map<Eigen::ArrayXd> all{values.data(), fields};
    INFO(name);
    CHECK_THAT(all.mean(), near(0, 3.5 / std::sqrt(fields)));
    CHECK_THAT(std::sqrt(all.square().mean()), near(1, 3.5 / std::sqrt(2 * fields)));
  }
}
