"""The decay time of a particle that may mix, as a detector measures it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from fusefit._calls import call, native
from fusefit._expressions import Expression, Real
from fusefit._models import Model
from fusefit._objects import Boxed
from fusefit._variables import Observable, listed


class Resolution(Boxed):
    """How a measured time differs from the true one: by a Gaussian, or by one of several."""

    __slots__ = ()

    @native
    def __init__(self, bias: Real, sigma: Real) -> None:
        """A Gaussian. Its mean and width may depend on other observables."""

    @staticmethod
    @native
    def mix(fraction: Real, first: Resolution, rest: Resolution) -> Resolution:
        """A fraction of one, and the rest of another."""


def b_decay(
    over: Observable | Iterable[Observable],
    tau: Real,
    *,
    delta_gamma: Real = 0.0,
    delta_m: Real = 0.0,
    cosh: Real = 1.0,
    sinh: Real = 0.0,
    cos: Real = 0.0,
    sin: Real = 0.0,
    sides: Literal["positive", "negative", "both"] = "positive",
    resolution: Resolution | None = None,
) -> Model:
    """exp(-|t| / tau) times hyperbolic functions of delta_gamma t / 2 and circular ones of delta_m t, convolved with
    a resolution. `cosh`, `sinh`, `cos` and `sin` are their coefficients.

    It is a density in the time, which comes first in `over`, and in any others there, such as a tag. Observables
    that are used but not listed are conditions. `sides` says at which true times a decay can happen.
    """
    rate = {"delta_gamma": delta_gamma, "delta_m": delta_m, "cosh": cosh, "sinh": sinh, "cos": cos, "sin": sin}
    return call("b_decay", over=listed(over), resolution=resolution, tau=Expression(tau), sides=sides, **rate)
