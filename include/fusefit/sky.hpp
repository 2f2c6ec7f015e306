// plot.hpp, and fits of gamma-ray sources.
#pragma once

#include <fusefit/plot.hpp>
#include <fusefit/sky/catalogue.hpp>
#include <fusefit/sky/detail/released_members.hpp>
#include <fusefit/sky/field_maps.hpp>
#include <fusefit/sky/flux_points.hpp>
#include <fusefit/sky/simulate.hpp>
#include <fusefit/sky/source_fit.hpp>
#include <fusefit/sky/spectrum_plot.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/sky/detail/catalogue.ipp>
#include <fusefit/sky/detail/component.ipp>
#include <fusefit/sky/detail/count_maps.ipp>
#include <fusefit/sky/detail/exposure.ipp>
#include <fusefit/sky/detail/flux_points.ipp>
#include <fusefit/sky/detail/geometry.ipp>
#include <fusefit/sky/detail/map_plot.ipp>
#include <fusefit/sky/detail/observation.ipp>
#include <fusefit/sky/detail/pixel_map.ipp>
#include <fusefit/sky/detail/psf.ipp>
#include <fusefit/sky/detail/simulate.ipp>
#include <fusefit/sky/detail/source.ipp>
#include <fusefit/sky/detail/source_fit.ipp>
#include <fusefit/sky/detail/spectrum.ipp>
#include <fusefit/sky/detail/spectrum_plot.ipp>
#include <fusefit/sky/detail/statistic_map.ipp>
#endif
