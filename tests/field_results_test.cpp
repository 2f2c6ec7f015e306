// A field's model from a catalogue, and the flux points and maps of its fit.
#include "support/crowded_field.hpp"

#include <sstream>

namespace sky = ff::sky;

namespace {

struct fitted_field {
  std::vector<sky::source> sources = crowded::sources(false);
  sky::observation seen = crowded::observe(sources);
  ff::fit_result result = ff::fit(sky::make_likelihood(seen, sources));

  /// The likelihood with one more source, in which all that was fitted is held.
  [[nodiscard]] ff::likelihood with(const sky::source& added) const {
    std::vector<sky::source> all = sources;
    all.push_back(added);
    ff::likelihood like = sky::make_likelihood(seen, all);
    for (const ff::parameter& p : result.parameters()) like.fix(p, result[p].value);
    return like;
  }
};

const fitted_field& fitted() {
  static const fitted_field once;
  return once;
}

double sum_of(const sky::pixel_map& image) {
  double sum = 0;
  for (const float value : image.values()) sum += std::isnan(value) ? 0 : value;
  return sum;
}

/// The names of the sources, with a star for those whose flux is free.
std::string census(const std::vector<sky::source>& sources) {
  std::string names;
  for (const sky::source& from : sources)
    names += from.name + (ff::detail::parameters_of({from.spectrum.amplitude()}).front().fixed() ? " " : "* ");
  return names;
}

} // namespace

TEST_CASE("a catalogue's sources are taken and freed by distance and significance") {
  const sky::observation seen = crowded::observe({});
  std::vector<sky::catalogue_source> catalogue{
      {.name = "far", .position = crowded::at(3.2, 0), .significance = 50, .flux_density = 1},
      {.name = "bright", .position = crowded::at(1.8, 1), .significance = 20, .flux_density = 1},
      {.name = "beyond", .position = crowded::at(2.5, 2), .significance = 50, .flux_density = 1},
      {.name = "wide",
       .position = crowded::at(3.3, 3),
       .flux_density = 1,
       .shape = sky::spatial_type::disc,
       .size = 0.5},
      {.name = "faint", .position = crowded::at(1.5, 4), .significance = 5, .flux_density = 1},
      {.name = "near", .position = crowded::at(0.5, 5), .pivot = 2, .flux_density = 3, .index = 3}};
  CHECK(census(sky::field_model(catalogue, seen)) == "near* faint* bright* beyond wide ");
  CHECK(census(sky::field_model(catalogue, seen, {.margin = 0, .free_within = 1, .free_above = 10})) ==
        "near* faint bright* ");

  const sky::source closest =
      sky::field_model(catalogue, seen,
                       {.index_above = 0, .locate = {"near"}, .flux_band = ff::interval{2, 4}, .flux_unit = 0.1})
          .front();
  const ff::likelihood like = sky::make_likelihood(seen, {closest});
  CHECK(ff::detail::join(like.parameters(), " ", [](const ff::parameter& p) { return p.name(); }) ==
        "near_flux near_index near_ra near_dec");
  CHECK_THAT(like.start().front(), close_to(22.5));
  CHECK_THAT(value_of(closest.spectrum(8.0)), close_to(3.0 / 64));

  CHECK_REFUSED(usage_error, sky::field_model(catalogue, seen, {.locate = {"far"}}), "no source 'far'");
  catalogue[3].shape = sky::spatial_type::image;
  catalogue[3].template_file = "wide.fits";
  CHECK_REFUSED(data_error, sky::field_model(catalogue, seen), "source 'wide'", "wide.fits");
}

TEST_CASE("a free source's index and curvature are held unless it has the photons for them") {
  const sky::observation seen = crowded::observe({});
  const auto free_in = [&](double density, const sky::field_options& options) {
    const sky::catalogue_source entry{.name = "a",
                                      .position = crowded::at(0, 0),
                                      .spectrum = sky::spectral_type::log_parabola,
                                      .flux_density = density};
    return sky::make_likelihood(seen, sky::field_model({entry}, seen, options)).parameters().size();
  };
  CHECK(free_in(8, {}) == 1);
  CHECK(free_in(12, {}) == 2);
  CHECK(free_in(1200, {}) == 3);
  CHECK(free_in(8, {.index_above = 0}) == 2);
  const sky::catalogue_source cut_off{.name = "pulsar",
                                      .position = crowded::at(0, 0),
                                      .spectrum = sky::spectral_type::cutoff,
                                      .pivot = 1e-4,
                                      .flux_density = 1,
                                      .curvature = 1};
  CHECK(sky::make_likelihood(seen, sky::field_model({cut_off}, seen)).nll() == 0);
}

TEST_CASE("a blinded source has no flux points and no map") {
  const std::vector sources{
      sky::uniform_background("hidden", crowded::power(ff::parameter{"flux", 50, {.blind = true}}))};
  const sky::observation seen = crowded::observe(sources);
  const ff::fit_result result = ff::fit(sky::make_likelihood(seen, sources));
  CHECK_REFUSED(usage_error, sky::flux_points(seen, sources, result, "hidden", {1, 30}), "'flux' is blinded");
  CHECK_REFUSED(usage_error, sky::map_counts(seen, sources, result), "'flux' is blinded");
}

TEST_CASE("flux points of a lone source are its counts over its exposure") {
  const std::vector sources{
      sky::point_source("lone", crowded::at(0, 0), crowded::power(ff::parameter{"flux", 5, {.min = 0}}))};
  const ff::dataset photons{{crowded::energy(), numbers{1, 1.5, 2, 2.5}},
                            {{"ra", 0, 360}, numbers(4, 359.6)},
                            {{"dec", -90, 90}, numbers(4, 40.1)}};
  const sky::observation seen{photons, crowded::circle, {crowded::telescope().psf, sky::exposure{2}}};
  const ff::fit_result result = ff::fit(sky::make_likelihood(seen, sources));
  const std::vector points = sky::flux_points(seen, sources, result, "lone", {1, 4, 30});
  REQUIRE(points.size() == 2);
  CHECK_THAT(points[0].flux, close_to(2, 1e-8));
  for (const double end : {points[0].range.lo, points[0].range.hi})
    CHECK_THAT(2 * end - 4 - 4 * std::log(end / 2), near(0.5, 2e-3));
  CHECK(!points[0].is_limit);
  CHECK_THAT(points[0].density_per_flux, close_to(0.25 / 0.75));
  CHECK(points[1].is_limit);
  CHECK(points[1].flux == 0);
  CHECK_THAT(points[1].upper_limit, near(1.644854 * 1.644854 / 4, 2e-3));

  const ff::figure shown = sky::plot(sources, result, crowded::band, {.points = points});
  CHECK_THAT(series_of(shown, "lone points").front()[3], close_to(4 * 2 / 3.0, 1e-5));

  CHECK_REFUSED(usage_error, sky::flux_points(seen, sources, result, "other", {1, 4}),
                "no source is named 'other'");
  CHECK_REFUSED(usage_error, sky::flux_points(seen, sources, result, "lone", {1, 40}), "[1, 40]");
  CHECK_REFUSED(data_error, sky::flux_points(seen, sources, result, "lone", {4, 2}), "edges");
}

TEST_CASE("a flux point over the whole band is the fitted flux") {
  const fitted_field& field = fitted();
  for (const std::string name : {"steady", "disc", "edge"}) {
    const sky::flux_point point = sky::flux_points(field.seen, field.sources, field.result, name, {1, 30}).front();
    const ff::estimate flux = field.result[name + "_flux"];
    CHECK_THAT(point.flux, near(flux.value, 0.02 * flux.error));
    CHECK_THAT(point.range.width() / 2 / flux.error, near(0.95, 0.06));
  }
  CHECK_REFUSED(usage_error, sky::flux_points(field.seen, field.sources, field.result, "ridge", {1, 30}),
                "only scales a cube");
}

TEST_CASE("the maps of counts and model add up to the photons") {
  const fitted_field& field = fitted();
  const auto photons = static_cast<double>(field.seen.photons().size());
  const auto [counts, model, residuals] = sky::map_counts(
      field.seen, field.sources, field.result, {.pixel = 0.25, .frame = sky::frame::galactic, .smoothing = 0});
  CHECK(sum_of(counts) == photons);
  CHECK_THAT(sum_of(model), near(photons, 1e-3 * photons));
  double squares = 0;
  double pixels = 0;
  for (const float pull : residuals.values())
    if (!std::isnan(pull)) {
      squares += pull * pull;
      ++pixels;
    }
  CHECK_THAT(squares / pixels, near(1, 0.3));
  CHECK(std::isnan(model.values().front()));
  CHECK(has(sky::plot({counts, residuals}, {.title = "<a&b>"}).svg(), "&#60;a&#38;b&#62;"));
  CHECK_REFUSED(usage_error, sky::map_counts(field.seen, field.sources, field.result, {.pixel = 1e-4}),
                "1001 pixels");
}

TEST_CASE("the map of the test statistic is that of a fit at each pixel") {
  fitted_field field = fitted();
  field.sources.erase(field.sources.begin() + 3);
  field.result = ff::fit(sky::make_likelihood(field.seen, field.sources));
  std::ostringstream progress;
  const sky::pixel_map found = sky::map_test_statistic(field.seen, field.sources, field.result,
                                                       {.pixel = 0.2, .threads = 2, .progress = &progress});
  CHECK(has(progress.str(), "test statistic"));
  std::size_t peak = found.values().size() / 2;
  for (std::size_t pixel = 0; pixel < found.values().size(); ++pixel)
    if (found.values()[pixel] > found.values()[peak]) peak = pixel;
  const auto place = [&](std::size_t pixel) {
    return found.position_of(pixel % found.width(), pixel / found.width());
  };
  CHECK(sky::separation(place(peak), crowded::at(0.5, 1)) < 0.15);
  for (const std::size_t pixel : {peak, peak + 2, found.values().size() / 2 + 9}) {
    const ff::likelihood like = field.with(sky::point_source(
        "trial", place(pixel), crowded::power(ff::parameter{"trial", 10, {.min = 0}}), {.inside_only = true}));
    CHECK_THAT(found.values()[pixel], close_to(2 * (like.nll(numbers{0}) - ff::fit(like).nll()), 3e-3));
  }
}
