// core.hpp, and expressions and shapes from text.
#pragma once

#include <fusefit/core.hpp>
#include <fusefit/shapes/formula.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/shapes/detail/formula.ipp>
#endif
