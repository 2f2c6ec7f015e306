"""The fits by zfit. Its loss goes straight to iminuit, which is quicker than by way of `zfit.minimize.Minuit`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", ZFIT_DISABLE_TF_WARNINGS="1", CUDA_VISIBLE_DEVICES="")
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")

import tensorflow as tf
import with_minuit
import zfit
from models import TAIL_POWER, UPSILON_SPLITTINGS, Array, Fit, Problem, Terms, Variant, upsilon


@dataclass(frozen=True)
class Shapes:
    mass: Any

    def gaussian(self, mean: Any, sigma: Any) -> Any:
        return zfit.pdf.Gauss(mean, sigma, self.mass)

    def crystal_ball(self, mean: Any, sigma: Any, alpha: Any) -> Any:
        return zfit.pdf.CrystalBall(mean, sigma, alpha, TAIL_POWER, self.mass)

    def exponential(self, slope: Any) -> Any:
        return zfit.pdf.Exponential(slope, self.mass)

    def chebyshev(self, c1: Any, c2: Any) -> Any:
        return zfit.pdf.Chebyshev(self.mass, [c1, c2])

    def mix(self, fraction: Any, first: Any, second: Any) -> Any:
        return zfit.pdf.SumPDF([first, second], fracs=fraction)


def terms_of(problem: Problem, shapes: Shapes, parameters: list[Any]) -> Terms:
    """zfit takes a function of parameters as a `ComposedParameter`, so the Upsilon family is written again."""
    if problem.formula is not upsilon:
        return problem.formula(shapes, parameters)
    *counts, n_bkg, mean, sigma, c1, c2 = parameters

    def peak(step: float) -> Any:
        return shapes.gaussian(
            zfit.ComposedParameter(f"mean_{step}", lambda mean: mean + step, params=[mean]),
            zfit.ComposedParameter(
                f"sigma_{step}", lambda mean, sigma: sigma * (mean + step) / mean, params=[mean, sigma]
            ),
        )

    return [*zip(counts, map(peak, UPSILON_SPLITTINGS), strict=True), (n_bkg, shapes.chebyshev(c1, c2))]


def under_iminuit(problem: Problem, steps: Array, *, xla: bool) -> dict[str, Fit]:
    """XLA can speed up zfit's gradient, but slows down its value."""
    mass = zfit.Space("m", *problem.limits)
    parameters = [zfit.Parameter(p.name, p.start) for p in problem.parameters]
    terms = terms_of(problem, Shapes(mass), parameters)
    model = zfit.pdf.SumPDF([shape.create_extended(count) for count, shape in terms])
    loss = zfit.loss.ExtendedUnbinnedNLL(model, zfit.Data(problem.masses, obs=mass))

    def compiled(function: Callable[[], Any], xla: bool) -> Callable[[Array], Any]:
        def at(point: Any) -> Any:
            for i, parameter in enumerate(parameters):
                parameter.assign(point[i])
            return function()

        graph = tf.function(at, autograph=False, jit_compile=xla)
        return lambda point: graph(point).numpy()

    value = compiled(partial(loss.value, full=True), xla=False)
    gradient = compiled(partial(loss.gradient, parameters), xla)
    return with_minuit.fits("gradient by XLA" if xla else "gradient as a graph", problem, steps, value, gradient)


VARIANTS: list[Variant] = [partial(under_iminuit, xla=False), partial(under_iminuit, xla=True)]
