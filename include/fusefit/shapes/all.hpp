#pragma once

#include <fusefit/shapes/argus.hpp>
#include <fusefit/shapes/bernstein.hpp>
#include <fusefit/shapes/bifurcated_gaussian.hpp>
#include <fusefit/shapes/breit_wigner.hpp>
#include <fusefit/shapes/chebyshev.hpp>
#include <fusefit/shapes/crystal_ball.hpp>
#include <fusefit/shapes/decay.hpp>
#include <fusefit/shapes/exponential.hpp>
#include <fusefit/shapes/gaussian.hpp>
#include <fusefit/shapes/histogram.hpp>
#include <fusefit/shapes/johnson_su.hpp>
#include <fusefit/shapes/polynomial.hpp>
#include <fusefit/shapes/power_law.hpp>
#include <fusefit/shapes/uniform.hpp>
#include <fusefit/shapes/user.hpp>
#include <fusefit/shapes/voigtian.hpp>
