// binned.hpp, searches.hpp and toys.hpp, and SVG plots of fits, profiles, limits and toy studies.
#pragma once

#include <fusefit/binned.hpp>
#include <fusefit/plot/binned_plot.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/plot/fit_plot.hpp>
#include <fusefit/plot/search_plots.hpp>
#include <fusefit/plot/share_plots.hpp>
#include <fusefit/plot/study_plots.hpp>
#include <fusefit/searches.hpp>
#include <fusefit/toys.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/plot/detail/binned_plot.ipp>
#include <fusefit/plot/detail/figure.ipp>
#include <fusefit/plot/detail/fit_plot.ipp>
#include <fusefit/plot/detail/map_plot.ipp>
#include <fusefit/plot/detail/search_plots.ipp>
#include <fusefit/plot/detail/share_plots.ipp>
#include <fusefit/plot/detail/study_plots.ipp>
#endif
