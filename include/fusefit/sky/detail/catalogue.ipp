#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/catalogue.hpp>
#include <fusefit/sky/detail/source_image.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline sky::spectrum catalogue_spectrum(const sky::catalogue_source& entry, const expression& amplitude,
                                        const expression& index, const expression& curvature,
                                        const sky::normalisation& scale) {
  if (entry.spectrum == sky::spectral_type::power_law) return sky::power_law(amplitude, index, scale);
  if (entry.spectrum == sky::spectral_type::log_parabola)
    return sky::log_parabola(amplitude, index, curvature, scale);
  return {amplitude,
          [=, b = entry.sharpness](const expression& t) {
            return -index * t - curvature * (expm1(b * t) - b * t) / (b * b);
          },
          scale};
}

/// Its amplitude is a flux in a band, which starts at that of the catalogue's spectrum.
inline sky::spectrum fitted_spectrum(const sky::catalogue_source& entry, const sky::observation& seen,
                                     const sky::field_options& options, bool is_free) {
  if (!(entry.flux_density >= 0 && entry.pivot > 0 &&
        std::isfinite(entry.flux_density + entry.pivot + entry.index + entry.curvature + 1 / entry.sharpness)))
    throw data_error(
        concat("the catalogue's spectrum of source '", entry.name, "' has a missing or impossible value"));
  const interval band = options.flux_band.value_or(seen.band());
  const auto listed = [&](double density) {
    return catalogue_spectrum(entry, density, entry.index, entry.curvature, sky::at_pivot(entry.pivot));
  };
  const sky::spectrum shape = listed(1);
  const sky::exposure exposed = exposure_of({entry.position}, seen.seen_with().exposure);
  const std::vector<double> per_density = parameter_point{{}, {}}.evaluate(
      {shape.photon_flux(band.lo, band.hi), shape.formula().integral({seen.band(), exposed.energies(), exposed})});
  if (per_density[0] < 1e-100 * entry.pivot)
    return listed(entry.flux_density); // a cut-off has left it no flux to fit
  const double photons = entry.flux_density * per_density[1];

  const parameter amplitude{
      entry.name + "_flux", entry.flux_density * per_density[0] / options.flux_unit, {.min = 0, .fixed = !is_free}};
  // A source that has faded must not grow so steep that it describes a single photon. Each limit is on one side
  // only: two would have the fit search between them for other minima.
  const parameter index{entry.name + "_index",
                        entry.index,
                        {.max = std::max(entry.index, 10.0), .fixed = !is_free || photons < options.index_above}};
  const double least = entry.spectrum == sky::spectral_type::cutoff ? std::min(entry.curvature, 0.0) : -infinity;
  const parameter curvature{entry.name + "_curvature",
                            entry.curvature,
                            {.min = least, .fixed = !is_free || photons < options.curvature_above}};
  return catalogue_spectrum(entry, options.flux_unit * amplitude, index, curvature, {entry.pivot, band});
}

inline sky::source source_of(const sky::catalogue_source& entry, const sky::spectrum& flux, bool is_located) {
  if (entry.shape == sky::spatial_type::image) {
    if (!entry.image)
      throw data_error(concat("source '", entry.name, "' needs its template '", entry.template_file,
                              "': give read_catalogue the folder that holds it, or leave the source out"));
    if (is_located) throw usage_error(concat("source '", entry.name, "' is a template, which cannot be moved"));
    return sky::template_source(entry.name, *entry.image, flux);
  }
  if (entry.shape == sky::spatial_type::point && !is_located)
    return sky::point_source(entry.name, entry.position, flux, {.inside_only = true});
  const auto value = [&](const char* ending, double listed, const parameter_options& limits) {
    return is_located ? expression{parameter{entry.name + ending, listed, limits}} : expression{listed};
  };
  const sky::location centre{value("_ra", entry.position.ra, {}), value("_dec", entry.position.dec, {})};
  if (entry.shape == sky::spatial_type::point) return sky::point_source(entry.name, centre, flux);
  const expression size = value("_size", entry.size, {.min = 0});
  return (entry.shape == sky::spatial_type::disc ? sky::disc_source : sky::gaussian_source)(entry.name, centre,
                                                                                            size, flux);
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE std::vector<source> field_model(const std::vector<catalogue_source>& catalogue,
                                               const observation& seen, const field_options& options) {
  using namespace detail;
  const auto [centre, radius] = seen.circle();
  for (const auto& [name, value] : {std::pair{"margin", options.margin},
                                    {"free_within", options.free_within.value_or(0)},
                                    {"free_above", options.free_above},
                                    {"index_above", options.index_above},
                                    {"curvature_above", options.curvature_above}})
    if (!(value >= 0)) throw usage_error(concat("field_options::", name, " must be 0 or more, but is ", value));
  if (!(options.flux_unit > 0))
    throw usage_error(concat("field_options::flux_unit must be above 0, but is ", options.flux_unit));
  std::vector<std::pair<double, const catalogue_source*>> near;
  for (const catalogue_source& entry : catalogue) {
    const double distance = separation(entry.position, centre);
    const double rim =
        entry.shape == spatial_type::point ? 0 : entry.size * (entry.shape == spatial_type::gaussian ? 2 : 1);
    if (!(distance - rim > radius + options.margin)) near.emplace_back(distance, &entry);
  }
  std::ranges::sort(near);

  std::vector<source> sources;
  for (const auto& [distance, entry] : near) {
    const bool is_located = contains(options.locate, entry->name);
    const bool is_free = is_located || distance <= options.free_within.value_or(radius) ||
                         (distance <= radius && entry->significance >= options.free_above);
    sources.push_back(source_of(*entry, fitted_spectrum(*entry, seen, options, is_free), is_located));
  }
  for (const std::string& name : options.locate)
    if (std::ranges::find(sources, name, &source::name) == sources.end())
      throw usage_error(concat("the field has no source '", name, "' to locate"));
  if (options.diffuse)
    sources.push_back(diffuse_source("diffuse", *options.diffuse,
                                     power_law(parameter{"diffuse_scale", 1, {.min = 0}},
                                               parameter{"diffuse_tilt", 0}, at_pivot(seen.band().lo))));
  if (options.isotropic)
    sources.push_back(isotropic_source(
        "isotropic", tabulated_spectrum(*options.isotropic, parameter{"isotropic_scale", 1, {.min = 0}})));
  return sources;
}

} // namespace fusefit::sky
