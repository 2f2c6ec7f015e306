// The types of gamma-ray fits, as Python sees them.
#pragma once

#include "catalogue.hpp"

#include <fusefit/sky.hpp>

namespace fusefit::python {

FUSEFIT_BOX(sky::spectrum, "Spectrum");
FUSEFIT_BOX(sky::source, "Source");
FUSEFIT_BOX(sky::component, "Component");
FUSEFIT_BOX(sky::pixel_map, "PixelMap");
FUSEFIT_BOX(sky::psf, "Psf");
FUSEFIT_BOX(sky::exposure, "Exposure");
FUSEFIT_BOX(sky::observation, "Observation");
FUSEFIT_RECORD(sky::position, "Position", ra, dec);
FUSEFIT_RECORD(sky::galactic_position, "GalacticPosition", l, b);
FUSEFIT_RECORD(sky::location, "tuple", ra, dec);
FUSEFIT_RECORD(sky::region, "Region", centre, radius);
FUSEFIT_RECORD(sky::instrument, "Instrument", psf, exposure);
FUSEFIT_RECORD(sky::normalisation, "Normalisation", pivot, band);
FUSEFIT_RECORD(sky::spectrum_table, "SpectrumTable", energies, values);
FUSEFIT_RECORD(sky::response, "tuple", photon, value);
FUSEFIT_RECORD(sky::count_maps, "CountMaps", counts, model, residuals);
FUSEFIT_RECORD(sky::flux_point, "FluxPoint", source, band, flux, range, upper_limit, test_statistic, is_limit,
               energy, density_per_flux);
FUSEFIT_RECORD(sky::catalogue_source, "CatalogueSource", name, position, significance, spectrum, pivot,
               flux_density, index, curvature, sharpness, shape, size, template_file, image);
FUSEFIT_OPTIONS(sky::map_layout, centre, pixel, width, height, frame);
FUSEFIT_OPTIONS(sky::king_options, sigma, gamma, reach, pivot, slope, floor);
FUSEFIT_OPTIONS(sky::point_source_options, inside_only);
FUSEFIT_OPTIONS(sky::simulate_options, seed, at);
FUSEFIT_OPTIONS(sky::field_options, margin, free_within, free_above, index_above, curvature_above, locate,
                flux_band, flux_unit, diffuse, isotropic);
FUSEFIT_OPTIONS(sky::field_map_options, pixel, frame, smoothing, index, threads, progress);
FUSEFIT_OPTIONS(sky::flux_point_options, index, faint_below, confidence);
FUSEFIT_OPTIONS(sky::map_plot_options, title);
FUSEFIT_OPTIONS(sky::spectrum_plot_options, energy_unit, flux_unit, title, points);
FUSEFIT_CHOICE(sky::frame, equatorial, galactic);
FUSEFIT_CHOICE(sky::spectral_type, power_law, log_parabola, cutoff);
FUSEFIT_CHOICE(sky::spatial_type, point, disc, gaussian, image);

} // namespace fusefit::python
