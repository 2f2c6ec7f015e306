// plot.hpp, and fits of gamma-ray sources.
#pragma once

#include <fusefit/plot.hpp>
#include <fusefit/sky/simulate.hpp>
#include <fusefit/sky/source_fit.hpp>
#include <fusefit/sky/spectrum_plot.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/sky/detail/component.ipp>
#include <fusefit/sky/detail/geometry.ipp>
#include <fusefit/sky/detail/observation.ipp>
#include <fusefit/sky/detail/psf.ipp>
#include <fusefit/sky/detail/simulate.ipp>
#include <fusefit/sky/detail/source_fit.ipp>
#include <fusefit/sky/detail/spectrum.ipp>
#include <fusefit/sky/detail/spectrum_plot.ipp>
#endif
