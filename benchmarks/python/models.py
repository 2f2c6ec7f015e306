"""The models that are timed, each written once over any library's shapes, and their events."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import scipy.special
from numpy.typing import NDArray

Array = NDArray[np.float64]
Terms = list[tuple[Any, Any]]  # a yield and a shape each

TAIL_POWER = 3
UPSILON_SPLITTINGS = (0.0, 0.563, 0.895)


class Shapes(Protocol):
    """Shapes of the mass, normalised in its range."""

    def gaussian(self, mean: Any, sigma: Any) -> Any: ...
    def crystal_ball(self, mean: Any, sigma: Any, alpha: Any) -> Any: ...
    def exponential(self, slope: Any) -> Any: ...
    def chebyshev(self, c1: Any, c2: Any) -> Any: ...
    def mix(self, fraction: Any, first: Any, second: Any) -> Any: ...


def one_gaussian(s: Shapes, p: Any) -> Terms:
    n_sig, n_bkg, mean, sigma, slope = p
    return [(n_sig, s.gaussian(mean, sigma)), (n_bkg, s.exponential(slope))]


def two_gaussians(s: Shapes, p: Any) -> Terms:
    n_sig, n_bkg, mean, core, sigma1, sigma2, slope = p
    peak = s.mix(core, s.gaussian(mean, sigma1), s.gaussian(mean, sigma2))
    return [(n_sig, peak), (n_bkg, s.exponential(slope))]


def crystal_ball(s: Shapes, p: Any) -> Terms:
    n_sig, n_bkg, mean, sigma, alpha, slope = p
    return [(n_sig, s.crystal_ball(mean, sigma, alpha)), (n_bkg, s.exponential(slope))]


def upsilon(s: Shapes, p: Any) -> Terms:
    *counts, n_bkg, mean, sigma, c1, c2 = p
    peaks = [s.gaussian(mean + step, sigma * (mean + step) / mean) for step in UPSILON_SPLITTINGS]
    return [*zip(counts, peaks, strict=True), (n_bkg, s.chebyshev(c1, c2))]


@dataclass(frozen=True)
class Densities:
    """The shapes' values at `x`, by NumPy or by JAX."""

    x: Any
    low: float
    high: float
    xp: Any = np
    erf: Any = scipy.special.erf

    def gaussian(self, mean: Any, sigma: Any) -> Any:
        area = sigma * (self._bell_area((self.high - mean) / sigma) - self._bell_area((self.low - mean) / sigma))
        return self.xp.exp((self.x - mean) ** 2 * (-0.5 / sigma**2)) * (1 / area)

    def crystal_ball(self, mean: Any, sigma: Any, alpha: Any) -> Any:
        """The tail must begin inside the range."""
        n, xp = TAIL_POWER, self.xp
        z, joint = (self.x - mean) * (1 / sigma), xp.exp(-0.5 * alpha**2)

        def decline(z: Any) -> Any:
            return 1 / (1 - alpha / n * xp.minimum(z + alpha, 0))

        tail_area = joint * n / alpha / (n - 1) * (1 - decline((self.low - mean) / sigma) ** (n - 1))
        area = sigma * (tail_area + self._bell_area((self.high - mean) / sigma) + self._bell_area(alpha))
        return xp.where(z < -alpha, joint * decline(z) ** n, xp.exp(-0.5 * z**2)) * (1 / area)

    def exponential(self, slope: Any) -> Any:
        return self.xp.exp(slope * (self.x - self.low)) * (slope / self.xp.expm1(slope * (self.high - self.low)))

    def chebyshev(self, c1: Any, c2: Any) -> Any:
        width = self.high - self.low
        u = (self.x - self.low) * (2 / width) - 1
        return (1 + c1 * u + c2 * (2 * u**2 - 1)) * (1 / (width * (1 - c2 / 3)))

    def mix(self, fraction: Any, first: Any, second: Any) -> Any:
        return fraction * first + (1 - fraction) * second

    def _bell_area(self, z: Any) -> Any:
        return np.sqrt(np.pi / 2) * self.erf(z * np.sqrt(0.5))


class Parameter(NamedTuple):
    name: str
    true: float
    start: float
    min: float = -np.inf
    max: float = np.inf


def started_high(name: str, true: float) -> Parameter:
    return Parameter(name, true, 1.1 * true, min=0)


def started_true(name: str, true: float) -> Parameter:
    return Parameter(name, true, true)


class Model(NamedTuple):
    title: str
    formula: Callable[[Shapes, Any], Terms]
    limits: tuple[float, float]
    yields: list[Parameter]
    others: list[Parameter]


# The true values are from fits to the muon pairs of CMS Open Data record 700. The first model has the third's.
MODELS = [
    Model(
        "Gaussian",
        one_gaussian,
        (2.8, 3.4),
        [started_high("n_sig", 8108.01), started_high("n_bkg", 4040.99)],
        [started_true("mean", 3.093551), started_high("sigma", 0.032457), started_true("slope", -0.68239)],
    ),
    Model(
        "J/psi, two Gaussians",
        two_gaussians,
        (2.8, 3.4),
        [Parameter("n_sig", 8077.20, start=8000, min=0), Parameter("n_bkg", 4071.80, start=4000, min=0)],
        [
            Parameter("mean", 3.092748, start=3.1),
            Parameter("core", 0.55314, start=0.5, min=0, max=1),
            Parameter("sigma1", 0.025085, start=0.02, min=0),
            Parameter("sigma2", 0.050852, start=0.05, min=0),
            Parameter("slope", -1.03625, start=-1),
        ],
    ),
    Model(
        "J/psi, Crystal Ball",
        crystal_ball,
        (2.8, 3.4),
        [started_high("n_sig", 8108.01), started_high("n_bkg", 4040.99)],
        [
            started_true("mean", 3.093551),
            started_high("sigma", 0.032457),
            started_true("alpha", 1.5128),
            started_true("slope", -0.68239),
        ],
    ),
    Model(
        "Upsilon family",
        upsilon,
        (8.5, 11.5),
        [
            started_high("n1", 1395.1),
            started_high("n2", 329.44),
            started_high("n3", 200.60),
            started_high("n_bkg", 8296.9),
        ],
        [
            started_true("mean", 9.445128),
            started_high("sigma", 0.096452),
            started_true("c1", -0.09114),
            started_true("c2", -0.03991),
        ],
    ),
]


class Problem:
    """A model with its yields scaled to some events, drawn by the inverse of its cumulative density."""

    def __init__(self, model: Model, events: int) -> None:
        scale = events / sum(p.true for p in model.yields)
        self.formula, self.limits = model.formula, model.limits
        self.parameters = [p._replace(true=scale * p.true, start=scale * p.start) for p in model.yields] + model.others
        self.start: Array = np.array([p.start for p in self.parameters])

        edges = np.linspace(*self.limits, 100_001)
        shapes = Densities((edges[:-1] + edges[1:]) / 2, *self.limits)
        terms = self.formula(shapes, [p.true for p in self.parameters])
        cumulative = np.append(0, np.cumsum(sum(count * shape for count, shape in terms)))
        self.masses: Array = np.interp(np.random.default_rng(1).uniform(0, cumulative[-1], events), cumulative, edges)


class Estimate(NamedTuple):
    """What a fit gives, in the order of the parameters."""

    valid: bool
    values: Array
    errors: Array


Fit = Callable[[], Estimate]

# One way to use a library. Given the first step of each parameter, it gives named fits that share what is compiled.
Variant = Callable[[Problem, Array], dict[str, Fit]]
