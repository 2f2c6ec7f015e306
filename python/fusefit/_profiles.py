"""Intervals, scans and contours from the NLL with the other parameters minimised.

The result that these take must be a valid fit of the likelihood, in which the parameter was free.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from fusefit import _tables
from fusefit._arrays import Array
from fusefit._calls import call, native
from fusefit._likelihood import Likelihood
from fusefit._objects import Boxed, Record
from fusefit._results import FitResult, Measurement
from fusefit._variables import Parameter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class ProfileBounds(Record):
    """The interval in which a profile stays below some level. It unpacks as `lower, upper`.

    These are values, and not offsets from the best one. An end that the profile never reaches is the parameter's
    limit. It is not `valid` if a minimisation on the way failed, or went below the fit's minimum. If the parameter
    is `blinded`, printing it does not show the ends.
    """

    lower: float
    upper: float
    lower_at_limit: bool
    upper_at_limit: bool
    valid: bool
    blinded: bool = False

    def _shown(self) -> dict[str, object]:
        return {"valid": self.valid, "blinded": True} if self.blinded else vars(self)

    def __iter__(self) -> Iterator[float]:
        return iter((self.lower, self.upper))


def profile_interval(like: Likelihood, result: FitResult, p: Parameter | str, rise: float = 0.5) -> ProfileBounds:
    """Where the profile has risen by `rise`: 0.5 for one sigma, 2 for two."""
    return call("profile_interval", like=like, result=result, p=p, rise=rise)._marked(blinded=result[p].blinded)


@native
def upper_limit(like: Likelihood, result: FitResult, p: Parameter | str, confidence: float = 0.95) -> float:
    """The one-sided upper limit from the profile. NaN if it fails."""


class ScanPoint(Record):
    """The profile at one value of its parameter. Unless it has `converged`, `delta_nll` may be too high."""

    value: float
    delta_nll: float
    converged: bool


class ProfileScan(Record):
    """A profile as a curve, which `plot` draws. Of a blinded parameter it has the distances from the best value."""

    name: str
    points: tuple[ScanPoint, ...]

    @property
    def values(self) -> Array:
        """Those of the points."""
        return np.array([point.value for point in self.points])

    @property
    def delta_nll(self) -> Array:
        """How far each point lies above the fit's minimum."""
        return np.array([point.delta_nll for point in self.points])

    def _repr_html_(self) -> str:
        rows = [(f"{point.value:.8g}", point.delta_nll, point.converged) for point in self.points]
        return _tables.table("Profile", (self.name, "rise of the NLL", "converged"), rows)


@native
def scan(like: Likelihood, result: FitResult, p: Parameter | str, values: ArrayLike | None = None) -> ProfileScan:
    """The profile at each of these values; by default, at 41 within three errors of the minimum."""


class ContourPoint(Record):
    """A point on the edge of a confidence region. If it is `at_limit`, a parameter's limit cuts the region off."""

    x: float
    y: float
    at_limit: bool


class ProfileContour(Record):
    """The edge of a joint confidence region, once round, which `plot` draws."""

    x_name: str
    y_name: str
    x_best: float
    y_best: float
    probability: float
    points: tuple[ContourPoint, ...]
    valid: bool

    @property
    def x(self) -> Array:
        """The first parameter at each point."""
        return np.array([point.x for point in self.points])

    @property
    def y(self) -> Array:
        """The second."""
        return np.array([point.y for point in self.points])


@native
def contour(
    like: Likelihood,
    result: FitResult,
    p: Parameter | str,
    q: Parameter | str,
    *,
    probability: float = 0.6826894921370859,
    points: int = 48,
) -> ProfileContour:
    """The region that holds the true values of two parameters with this probability."""


class RatioTest(Record):
    """How strongly the events prefer a wider hypothesis, by Wilks' theorem. It is two-sided."""

    statistic: float
    degrees_of_freedom: int
    p_value: float
    significance: float


@native
def likelihood_ratio_test(null: FitResult, wider: FitResult) -> RatioTest:
    """Tests a null hypothesis against a wider one that contains it. Both are fits to the same events."""


class Impact(Record):
    """A nuisance parameter's pull, and the shifts of the parameter of interest with it at each end of its interval."""

    name: str
    pull: Measurement | None
    up: float
    down: float
    valid: bool


class ImpactTable(Record):
    """The nuisance parameters of a fit, the largest impact first, which `plot` draws."""

    name: str
    error: float
    impacts: tuple[Impact, ...]

    @native
    def summary(self) -> str:
        """A line for each nuisance parameter."""

    def _repr_html_(self) -> str:
        rows = [
            (each.name, each.pull or "", each.up, each.down, "" if each.valid else "FAILED") for each in self.impacts
        ]
        return _tables.table(
            f"Impacts on {self.name}, whose error is {self.error:.4g}",
            ("parameter", "pull", "up", "down", ""),
            rows,
        )


@native
def impacts(like: Likelihood, result: FitResult, p: Parameter | str) -> ImpactTable:
    """The pull of every other free parameter, and its impact on `p`."""


class Alternatives(Boxed):
    """Likelihoods of the same data, such as with several shapes of a background. Their NLL is the least of theirs."""

    __slots__ = ()

    @native
    def __init__(self, choices: Iterable[Likelihood], penalty: float = 0.5) -> None:
        """Each free parameter adds `penalty` to its likelihood's NLL."""

    @property
    @native
    def choices(self) -> tuple[Likelihood, ...]:
        """In the order in which they were given."""

    @property
    @native
    def penalty(self) -> float:
        """For each free parameter."""

    @property
    def _known(self) -> list[Parameter]:
        return [each for choice in self.choices for each in choice.all_parameters]


class ProfileEnvelope(Record):
    """A parameter as some alternatives measure it together, which `plot` draws.

    `fits`, `rises` above the lowest minimum, and `scans` have an entry for each alternative. `interval` is that of
    the `envelope`, which is the lowest of the scans.
    """

    target: Parameter
    fits: tuple[FitResult, ...]
    rises: Array
    best: int
    interval: ProfileBounds
    scans: tuple[ProfileScan, ...]
    envelope: ProfileScan

    @native
    def summary(self) -> str:
        """The interval, and a line for each alternative."""

    def _repr_html_(self) -> str:
        rows = [(place, rise, fit.status) for place, (rise, fit) in enumerate(zip(self.rises, self.fits, strict=True))]
        return _tables.table(self.summary().splitlines()[0], ("alternative", "rise of the NLL", "fit"), rows)


def discrete_profile(models: Alternatives, p: Parameter | str, rise: float = 0.5) -> ProfileEnvelope:
    """Fits each alternative, and finds where the lowest of their profiles in `p` has risen by `rise`."""
    found = call("discrete_profile", models=models, p=p, rise=rise)
    return found._with(vars(found) | {"interval": found.interval._marked(blinded=found.target.blinded)})
