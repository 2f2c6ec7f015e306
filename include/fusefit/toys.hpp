// core.hpp, and toy studies.
#pragma once

#include <fusefit/core.hpp>
#include <fusefit/toys/toy_results.hpp>
#include <fusefit/toys/toys.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/toys/detail/toy_results.ipp>
#include <fusefit/toys/detail/toy_runner.ipp>
#include <fusefit/toys/detail/toys.ipp>
#endif
