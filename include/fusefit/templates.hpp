// core.hpp, and shapes that come from samples or tables: interpolated histograms, kernel estimates and morphing.
#pragma once

#include <fusefit/core.hpp>
#include <fusefit/templates/interpolated_histogram.hpp>
#include <fusefit/templates/kernel_estimate.hpp>
#include <fusefit/templates/morph.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/templates/detail/interpolated_histogram.ipp>
#include <fusefit/templates/detail/kernel_estimate.ipp>
#include <fusefit/templates/detail/morph.ipp>
#endif
