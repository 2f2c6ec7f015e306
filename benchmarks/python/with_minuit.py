"""iminuit with as few calls as it can make, for any cost function that has a gradient."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from iminuit import Minuit
from models import Array, Estimate, Fit, Problem

Function = Callable[[Array], Any]


def fits(label: str, problem: Problem, steps: Array, nll: Function, gradient: Function | None = None) -> dict[str, Fit]:
    """A fit for each setting that can win. Without `gradient`, `nll` gives the value and the gradient together.

    At tol = 1 Migrad stops within about 0.045 of an error of the minimum, which may be too far; 0.1 is its default.
    Limits bend its path, for better or worse.
    """

    def fit(tolerance: float, limited: bool) -> Estimate:
        if gradient:
            value, slope = nll, remembering(gradient)
        else:
            both = remembering(nll)
            value, slope = lambda x: both(x)[0], lambda x: both(x)[1]
        # Told the curvatures, Migrad makes no calls to probe them.
        minuit = Minuit(value, problem.start, grad=slope, g2=lambda _: steps**-2)
        minuit.errordef, minuit.errors, minuit.strategy, minuit.tol = Minuit.LIKELIHOOD, steps, 0, tolerance
        if limited:
            minuit.limits = [(p.min, p.max) for p in problem.parameters]
        best = np.array(minuit.migrad().values)
        return Estimate(minuit.valid, best, errors_at(best, slope, steps))

    return {
        f"{label}, tol {tolerance:g}, {'limits' if limited else 'no limits'}": partial(fit, tolerance, limited)
        for limited in (True, False)
        for tolerance in (1, 0.1)
    }


def errors_at(best: Array, gradient: Function, steps: Array) -> Array:
    """From the Hessian, by n differences of the gradient. Minuit's Hesse would take some n² values instead."""
    nudges = 1e-3 * steps
    hessian = np.array([gradient(best + nudge) - gradient(best) for nudge in np.diag(nudges)]) / nudges[:, None]
    with np.errstate(invalid="ignore"):  # a fit that went astray has no errors
        errors: Array = np.sqrt(np.diag(np.linalg.inv(hessian)))
    return errors


def remembering(function: Function) -> Function:
    """Computes no point twice. Each fit makes its own, so it gains nothing from the last."""
    of_bytes = cache(lambda point: function(np.frombuffer(point).copy()))
    return lambda x: of_bytes(np.asarray(x).tobytes())
