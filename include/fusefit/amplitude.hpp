// core.hpp, and complex amplitudes: line shapes, angular functions, three-body decays and coherent sums.
#pragma once

#include <fusefit/amplitude/angular.hpp>
#include <fusefit/amplitude/coherent_sum.hpp>
#include <fusefit/amplitude/complex.hpp>
#include <fusefit/amplitude/line_shapes.hpp>
#include <fusefit/amplitude/three_body.hpp>
#include <fusefit/core.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/amplitude/detail/angular.ipp>
#include <fusefit/amplitude/detail/coherent_sum.ipp>
#include <fusefit/amplitude/detail/line_shapes.ipp>
#include <fusefit/amplitude/detail/three_body.ipp>
#endif
