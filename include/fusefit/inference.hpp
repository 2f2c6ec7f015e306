// core.hpp, and what is read from a fit: profiles, impacts, tests, integrals and sWeights.
#pragma once

#include <fusefit/core.hpp>
#include <fusefit/inference/alternatives.hpp>
#include <fusefit/inference/goodness.hpp>
#include <fusefit/inference/impacts.hpp>
#include <fusefit/inference/integral.hpp>
#include <fusefit/inference/profile.hpp>
#include <fusefit/inference/sweights.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/inference/detail/alternatives.ipp>
#include <fusefit/inference/detail/goodness.ipp>
#include <fusefit/inference/detail/impacts.ipp>
#include <fusefit/inference/detail/integral.ipp>
#include <fusefit/inference/detail/profile.ipp>
#include <fusefit/inference/detail/sweights.ipp>
#endif
