// Gamma-ray sources.
#include "functions.hpp"
#include "sky_types.hpp"

#include <fusefit/model/detail/observables.hpp>
#include <fusefit/sky/detail/morphology.hpp>

namespace fusefit::python {
namespace {

using numbers = const std::vector<double>&;
using text = const std::string&;
using sources = const std::vector<sky::source>&;

/// Python has traced the shape with a stand-in for ln(E / pivot).
sky::spectrum own_spectrum(const expression& amplitude, const observable& stand_in, const expression& log_shape,
                           const sky::normalisation& scale) {
  return {amplitude, [=](const expression& t) { return detail::substitute(log_shape, {stand_in}, {t}); }, scale};
}

std::pair<std::vector<sky::source>, std::vector<parameter>>
field_with_parameters(const std::vector<sky::catalogue_source>& catalogue, const sky::observation& seen,
                      const sky::field_options& options) {
  const std::vector<sky::source> field = sky::field_model(catalogue, seen, options);
  return {field, detail::parameters_of_sources(field)};
}

void add_spectra(function_table& table) {
  table.quick("sky.at_pivot", sky::at_pivot);
  table.quick("sky.in_band", sky::in_band);
  table.quick("sky.power_law", sky::power_law);
  table.quick("sky.log_parabola", sky::log_parabola);
  table.quick("sky.cutoff_power_law", sky::cutoff_power_law);
  table.quick("sky.super_cutoff_power_law", sky::super_cutoff_power_law);
  table.quick("sky.broken_power_law", sky::broken_power_law);
  table.quick("sky.tabulated_spectrum", sky::tabulated_spectrum);
  table.quick("sky.Spectrum", own_spectrum);
  table.quick("sky.Spectrum.__call__", &sky::spectrum::operator());
  table.quick("sky.Spectrum.amplitude", &sky::spectrum::amplitude);
  table.quick("sky.Spectrum.photon_flux", &sky::spectrum::photon_flux);
  table.quick("sky.Spectrum.energy_flux", &sky::spectrum::energy_flux);
}

/// Where a map asks for its values, in turn.
std::vector<sky::position> pixel_centres(const sky::map_layout& layout) {
  std::vector<sky::position> centres;
  const sky::pixel_map blank{"", layout, [&](sky::position where) {
                               centres.push_back(where);
                               return 0.0;
                             }};
  return centres;
}

/// The values are for each of pixel_centres(), and within that for each energy.
sky::pixel_map filled_map(text name, numbers values, const std::optional<std::vector<double>>& energies,
                          const sky::map_layout& layout) {
  std::size_t next = 0;
  if (!energies) return {name, layout, [&](sky::position) { return values.at(next++); }};
  return {name, layout, *energies, [&](double, sky::position) { return values.at(next++); }};
}

void add_maps(function_table& table) {
  table.quick("sky.separation", sky::separation);
  table.quick("sky.to_galactic", sky::to_galactic);
  table.quick("sky.to_equatorial", sky::to_equatorial);
  table.slow("sky.PixelMap#centres", pixel_centres);
  table.slow("sky.PixelMap", filled_map);
  table.quick("sky.PixelMap.name", &sky::pixel_map::name);
  table.quick("sky.PixelMap.width", &sky::pixel_map::width);
  table.quick("sky.PixelMap.height", &sky::pixel_map::height);
  table.quick("sky.PixelMap.energies", &sky::pixel_map::energies);
  table.quick("sky.PixelMap.position_of", &sky::pixel_map::position_of);
  table.quick("sky.PixelMap.values", [](const sky::pixel_map& map) { return view_of(map.values(), map); });
  table.quick("sky.PixelMap.__call__",
              [](const sky::pixel_map& map, sky::position where, std::optional<double> energy) {
                return energy ? map(*energy, where) : map(where);
              });
}

void add_instruments(function_table& table) {
  table.quick("sky.Psf.table", &sky::psf::table);
  table.quick("sky.Psf.king", &sky::psf::king);
  table.quick("sky.Psf.reach", &sky::psf::reach);
  table.quick("sky.Psf.energies", &sky::psf::energies);
  table.quick("sky.Psf.angles", &sky::psf::angles);
  table.quick("sky.Psf.containment", &sky::psf::containment);
  table.quick("sky.Psf.__call__", &sky::psf::operator());
  table.quick("sky.Exposure", [](numbers energies, numbers values) { return sky::exposure{energies, values}; });
  table.quick("sky.Exposure#constant", [](double value) { return sky::exposure{value}; });
  table.quick("sky.Exposure#cube", [](const sky::pixel_map& cube) { return sky::exposure{cube}; });
  table.quick("sky.Exposure.__call__", &sky::exposure::operator());
  table.quick("sky.Exposure.at", &sky::exposure::at);
  table.quick("sky.Exposure.energies", &sky::exposure::energies);
  table.quick("sky.Exposure.values", &sky::exposure::values);
  table.slow("sky.Observation",
             [](const dataset& events, const sky::region& circle, const sky::instrument& seen_with) {
               return sky::observation{events, circle, seen_with};
             });
  table.quick("sky.Observation.photons", &sky::observation::photons);
  table.quick("sky.Observation.band", &sky::observation::band);
  table.quick("sky.Observation.circle", &sky::observation::circle);
  table.quick("sky.Observation.seen_with", &sky::observation::seen_with);
  table.quick("sky.Observation.energies", &sky::observation::energies);
  table.slow("sky.Observation.component_of", &sky::observation::component_of);
  table.slow("sky.simulate", sky::simulate);
}

void add_sources(function_table& table) {
  table.quick("sky.point_source",
              [](text name, sky::position where, const sky::spectrum& flux, sky::point_source_options options) {
                return sky::point_source(name, where, flux, options);
              });
  table.quick("sky.disc_source", sky::disc_source);
  table.quick("sky.gaussian_source", sky::gaussian_source);
  table.quick("sky.uniform_background", sky::uniform_background);
  table.quick("sky.isotropic_source", sky::isotropic_source);
  table.quick("sky.template_source", sky::template_source);
  table.quick("sky.diffuse_source", sky::diffuse_source);
  table.quick("sky.Source.name", &sky::source::name);
  table.quick("sky.Source.spectrum", &sky::source::spectrum);
  table.quick("sky.Source.position", &sky::source::position);
  table.quick("sky.Source.inside_only", &sky::source::inside_only);
  table.quick("sky.Source.parameters",
              [](const sky::source& from) { return detail::parameters_of_sources({from}); });
  table.slow("sky.field_model", field_with_parameters);
  table.slow("sky.make_component",
             [](text name, const sky::spectrum& flux, numbers responses, const sky::exposure& exposed,
                interval band) { return sky::make_component(name, flux, std::span{responses}, exposed, band); });
  table.slow("sky.make_component#listed",
             [](text name, const sky::spectrum& flux, const std::vector<sky::response>& responses,
                const sky::exposure& exposed,
                interval band) { return sky::make_component(name, flux, responses, exposed, band); });
  table.quick("sky.Component.name", &sky::component::name);
  table.quick("sky.Component.spectrum", &sky::component::spectrum);
  table.quick("sky.Component.responses", &sky::component::responses);
  table.quick("sky.Component.predicted", &sky::component::predicted);
  table.quick("sky.Component.band", &sky::component::band);
}

void add_source_fits(function_table& table) {
  table.slow("sky.make_likelihood", [](const sky::observation& seen, sources all, const backend& runs_on) {
    return sky::make_likelihood(seen, all, runs_on);
  });
  table.slow("sky.make_likelihood#components",
             [](const dataset& photons, const std::vector<sky::component>& all, const backend& runs_on) {
               return sky::make_likelihood(photons, all, runs_on);
             });
  table.slow("sky.integral_flux", sky::integral_flux);
  table.slow("sky.test_statistic", sky::test_statistic);
  table.slow("sky.flux_points", sky::flux_points);
  table.slow("sky.map_counts", sky::map_counts);
  table.slow("sky.map_test_statistic", sky::map_test_statistic);
  table.slow("sky.plot#maps", [](const std::vector<sky::pixel_map>& images, const sky::map_plot_options& options) {
    return sky::plot(images, options);
  });
  table.slow("sky.plot#spectra",
             [](sources all, const fit_result& result, interval band, const sky::spectrum_plot_options& options) {
               return sky::plot(all, result, band, options);
             });
}

} // namespace

void add_sky(function_table& table) {
  add_spectra(table);
  add_maps(table);
  add_instruments(table);
  add_sources(table);
  add_source_fits(table);
}

} // namespace fusefit::python
