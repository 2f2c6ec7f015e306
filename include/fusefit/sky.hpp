// Gamma-ray source fitting.
#pragma once

#include <fusefit/sky/simulate.hpp>
#include <fusefit/sky/source_fit.hpp>
#include <fusefit/sky/spectrum_plot.hpp>
