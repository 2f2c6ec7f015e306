"""The functions of expressions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, overload

from fusefit._calls import call, native
from fusefit._expressions import Complex, ComplexExpression, Condition, Expression, Real, combine
from fusefit._variables import Observable, Parameter

#: What the names in the text of a formula stand for.
Names: TypeAlias = Mapping[str, Real] | Iterable[Parameter | Observable]


@overload
def exp(x: Real) -> Expression: ...  # type: ignore[overload-overlap]
@overload
def exp(x: Complex) -> ComplexExpression: ...
def exp(x: object) -> Any:
    """The exponential, of a real or a complex formula."""
    return combine("exp", x)


@native
def abs(x: Real) -> Expression:
    """|x|."""


@native
def sqrt(x: Real) -> Expression:
    """The square root. At 0 its derivative is taken as 0."""


@native
def expm1(x: Real) -> Expression:
    """exp(x) - 1, without losing the digits of a small x."""


@native
def log(x: Real) -> Expression:
    """The natural logarithm."""


@native
def log1p(x: Real) -> Expression:
    """log(1 + x), without losing the digits of a small x."""


@native
def sin(x: Real) -> Expression:
    """The sine of an angle in radians."""


@native
def cos(x: Real) -> Expression:
    """The cosine of an angle in radians."""


@native
def tan(x: Real) -> Expression:
    """The tangent of an angle in radians."""


@native
def atan(x: Real) -> Expression:
    """The inverse tangent, in radians."""


@native
def sinh(x: Real) -> Expression:
    """The hyperbolic sine."""


@native
def cosh(x: Real) -> Expression:
    """The hyperbolic cosine."""


@native
def tanh(x: Real) -> Expression:
    """The hyperbolic tangent."""


@native
def asinh(x: Real) -> Expression:
    """The inverse hyperbolic sine."""


@native
def erf(x: Real) -> Expression:
    """The error function."""


@native
def erfc(x: Real) -> Expression:
    """1 - erf(x), without losing the digits of its tail."""


@native
def square(x: Real) -> Expression:
    """x²."""


@native
def lgamma(x: Real) -> Expression:
    """ln |Γ(x)|."""


@native
def pow(base: Real, power: Real) -> Expression:
    """`base ** power`. The base may be negative only under a constant whole power."""


@native
def min(a: Real, b: Real) -> Expression:
    """The lesser. In a tie it has the derivatives of `b`."""


@native
def max(a: Real, b: Real) -> Expression:
    """The greater. In a tie it has the derivatives of `b`."""


@native
def atan2(y: Real, x: Real) -> Expression:
    """The angle of the point (x, y), from -pi to pi."""


@native
def equal(a: Real, b: Real) -> Condition:
    """Whether a and b have the same value."""


@native
def polar(magnitude: Real, phase: Real) -> ComplexExpression:
    """A complex formula in polar form, with the phase in radians."""


@native
def conj(z: Complex) -> ComplexExpression:
    """The complex conjugate."""


@native
def norm(z: Complex) -> Expression:
    """|z|²."""


@native
def legendre(degree: int, x: Real) -> Expression:
    """The Legendre polynomial of a degree from 0 to 100."""


@native
def wigner_d(j: float, m1: float, m2: float, cosine: Real) -> Expression:
    """Wigner's d-function of the angle that has this cosine, with the signs of the Particle Data Group's tables."""


def parse_formula(text: str, names: Names) -> Expression:
    """The expression that a text spells: `parse_formula("a * exp(-x / b)", [x, a, b])`."""
    return call("parse_formula", text=text, names=named_values(names))


def named_values(names: Names) -> list[tuple[str, Real]]:
    if isinstance(names, Mapping):
        return list(names.items())
    return [(each.name, each) for each in names]
