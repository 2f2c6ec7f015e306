"""Fits of gamma-ray sources: spectra, instruments, fields, and the files of the Fermi-LAT."""

from fusefit import _objects
from fusefit.sky._catalogue import CatalogueSource, field_model
from fusefit.sky._fermi import (
    read_catalogue,
    read_diffuse,
    read_events,
    read_exposure,
    read_map,
    read_psf,
    read_spectrum,
    write_fits,
)
from fusefit.sky._fits import (
    CountMaps,
    FluxPoint,
    flux_points,
    integral_flux,
    make_likelihood,
    map_counts,
    map_test_statistic,
    plot,
    test_statistic,
)
from fusefit.sky._geometry import (
    GalacticPosition,
    PixelMap,
    Position,
    Region,
    separation,
    to_equatorial,
    to_galactic,
)
from fusefit.sky._observations import Component, Exposure, Instrument, Observation, Psf, make_component, simulate
from fusefit.sky._sources import (
    Source,
    diffuse_source,
    disc_source,
    gaussian_source,
    isotropic_source,
    point_source,
    template_source,
    uniform_background,
)
from fusefit.sky._spectra import (
    Normalisation,
    Spectrum,
    SpectrumTable,
    at_pivot,
    broken_power_law,
    cutoff_power_law,
    in_band,
    log_parabola,
    power_law,
    super_cutoff_power_law,
    tabulated_spectrum,
)

__all__ = [
    "CatalogueSource", "Component", "CountMaps", "Exposure", "FluxPoint", "GalacticPosition", "Instrument",
    "Normalisation", "Observation", "PixelMap", "Position", "Psf", "Region", "Source", "Spectrum", "SpectrumTable",
    "at_pivot", "broken_power_law", "cutoff_power_law", "diffuse_source", "disc_source", "field_model",
    "flux_points", "gaussian_source", "in_band", "integral_flux", "isotropic_source", "log_parabola",
    "make_component", "make_likelihood", "map_counts", "map_test_statistic", "plot", "point_source", "power_law",
    "read_catalogue", "read_diffuse", "read_events", "read_exposure", "read_map", "read_psf", "read_spectrum",
    "separation", "simulate", "super_cutoff_power_law", "tabulated_spectrum", "template_source", "test_statistic",
    "to_equatorial", "to_galactic", "uniform_background", "write_fits",
]  # fmt: skip

_objects.publish(globals())
