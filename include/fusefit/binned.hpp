// inference.hpp and templates.hpp, and fits of histograms and of points with errors.
#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/binned/binned_likelihood.hpp>
#include <fusefit/inference.hpp>
#include <fusefit/templates.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/binned/detail/binned_data.ipp>
#include <fusefit/binned/detail/binned_likelihood.ipp>
#include <fusefit/binned/detail/least_squares.ipp>
#endif
