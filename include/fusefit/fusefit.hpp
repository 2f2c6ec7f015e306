// All of fusefit but the opt-in headers, which need other libraries: fits.hpp, minuit2.hpp, mpi.hpp and root.hpp.
#pragma once

#include <fusefit/data/csv.hpp>
#include <fusefit/fit/profile.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/log_density.hpp>
#include <fusefit/likelihood/opencl_source.hpp>
#include <fusefit/plot/study_plots.hpp>
#include <fusefit/shapes.hpp>
#include <fusefit/sky.hpp>
#include <fusefit/study/goodness.hpp>
#include <fusefit/study/integral.hpp>
#include <fusefit/study/sweights.hpp>
#include <fusefit/study/toys.hpp>
