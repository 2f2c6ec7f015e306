// The bodies of the functions that the public headers only declare.
#pragma once

#include <fusefit/backend/backend.ipp>
#include <fusefit/backend/engine.ipp>
#include <fusefit/data/csv.ipp>
#include <fusefit/fit/fit.ipp>
#include <fusefit/fit/profile.ipp>
#include <fusefit/fit/result.ipp>
#include <fusefit/likelihood/constraint.ipp>
#include <fusefit/likelihood/likelihood.ipp>
#include <fusefit/likelihood/log_density.ipp>
#include <fusefit/likelihood/opencl_source.ipp>
#include <fusefit/plot/figure.ipp>
#include <fusefit/plot/fit_plot.ipp>
#include <fusefit/plot/study_plots.ipp>
#include <fusefit/shapes/antiderivative.ipp>
#include <fusefit/sky/simulate.ipp>
#include <fusefit/sky/source_fit.ipp>
#include <fusefit/sky/spectrum_plot.ipp>
#include <fusefit/study/generate.ipp>
#include <fusefit/study/goodness.ipp>
#include <fusefit/study/integral.ipp>
#include <fusefit/study/sweights.ipp>
#include <fusefit/study/toy_results.ipp>
#include <fusefit/study/toys.ipp>
