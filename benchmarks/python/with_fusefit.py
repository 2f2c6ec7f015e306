"""The fits by fusefit."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from models import TAIL_POWER, Estimate, Fit, Problem

import fusefit as ff

BACKENDS = ("cpu:1", "direct:1")  # with the shortcuts, and without


@dataclass(frozen=True)
class Shapes:
    mass: Any

    def gaussian(self, mean: Any, sigma: Any) -> Any:
        return ff.gaussian(self.mass, mean, sigma)

    def crystal_ball(self, mean: Any, sigma: Any, alpha: Any) -> Any:
        return ff.crystal_ball(self.mass, mean, sigma, alpha, TAIL_POWER)

    def exponential(self, slope: Any) -> Any:
        return ff.exponential(self.mass, slope)

    def chebyshev(self, c1: Any, c2: Any) -> Any:
        return ff.chebyshev(self.mass, c1, c2)

    def mix(self, fraction: Any, first: Any, second: Any) -> Any:
        return ff.mix(fraction, first, second)


def model_and_data(problem: Problem) -> tuple[Any, Any]:
    mass = ff.Observable("m", *problem.limits)
    parameters = [ff.Parameter(p.name, p.start, min=p.min, max=p.max) for p in problem.parameters]
    model = reduce(add, (count * shape for count, shape in problem.formula(Shapes(mass), parameters)))
    return model, ff.Dataset({mass: problem.masses})


def prepare(problem: Problem, backend: str) -> Fit:
    model, data = model_and_data(problem)

    def fit() -> Estimate:
        result = ff.fit(ff.Likelihood(model, data, runs_on=backend))
        found = [result[p.name] for p in problem.parameters]
        return Estimate(result.valid, np.array([p.value for p in found]), np.array([p.error for p in found]))

    return fit
