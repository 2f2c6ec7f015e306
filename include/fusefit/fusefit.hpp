// All of fusefit but the opt-in headers beside this one, which need other libraries.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/data/csv.hpp>
#include <fusefit/fit/fit.hpp>
#include <fusefit/fit/profile.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/likelihood.hpp>
#include <fusefit/likelihood/log_density.hpp>
#include <fusefit/likelihood/opencl_source.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/plot/fit_plot.hpp>
#include <fusefit/plot/study_plots.hpp>
#include <fusefit/shapes/all.hpp>
#include <fusefit/sky/simulate.hpp>
#include <fusefit/sky/source_fit.hpp>
#include <fusefit/sky/spectrum_plot.hpp>
#include <fusefit/study/generate.hpp>
#include <fusefit/study/goodness.hpp>
#include <fusefit/study/integral.hpp>
#include <fusefit/study/sweights.hpp>
#include <fusefit/study/toy_results.hpp>
#include <fusefit/study/toys.hpp>
#include <fusefit/support/linkage.hpp>

#ifndef FUSEFIT_COMPILED
#include <fusefit/definitions.ipp>
#endif
