#pragma once

#include <fusefit/math/functions.hpp>

namespace fusefit {

/// The Legendre polynomial of a degree from 0 to 100. Throws model_error for any other.
expression legendre(int degree, const expression& x);

/// Wigner's d-function d^j_{m1 m2} of the angle that has this cosine, with the signs of the Particle Data Group's
/// tables. Throws model_error unless j is whole or half, and at most 100, and each m is one of -j, -j + 1, ..., j.
expression wigner_d(double j, double m1, double m2, const expression& cosine);

} // namespace fusefit
