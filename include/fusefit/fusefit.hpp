// All of fusefit but the opt-in headers, which need other libraries: fits.hpp, minuit2.hpp, mpi.hpp and root.hpp.
#pragma once

#include <fusefit/core.hpp>
#include <fusefit/inference.hpp>
#include <fusefit/plot.hpp>
#include <fusefit/sky.hpp>
#include <fusefit/toys.hpp>
