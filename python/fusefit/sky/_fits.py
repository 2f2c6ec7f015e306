"""The likelihood of a field, and what is read from its fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from fusefit._backends import RunsOn
from fusefit._calls import call, call_with, native
from fusefit._data import Dataset
from fusefit._likelihood import Likelihood
from fusefit._objects import Record
from fusefit._plots import Figure
from fusefit._progress import Progress
from fusefit._results import FitResult, Measurement
from fusefit._variables import Interval
from fusefit.sky._geometry import Frame, Pair, PixelMap
from fusefit.sky._observations import Component, Observation
from fusefit.sky._sources import Source
from fusefit.sky._spectra import Spectrum

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def make_likelihood(
    seen: Observation | Dataset, sources: Sequence[Source] | Sequence[Component], runs_on: RunsOn = None
) -> Likelihood:
    """The likelihood of an observation and its sources, or of photons and their components."""
    function = "sky.make_likelihood#components" if isinstance(seen, Dataset) else "sky.make_likelihood"
    return call(function, seen=seen, sources=sources, runs_on=runs_on)


@native
def integral_flux(flux: Spectrum, result: FitResult, lo: float, hi: float) -> Measurement:
    """The photon flux in a band, with its error."""


@native
def test_statistic(like: Likelihood, result: FitResult, flux: Spectrum) -> float:
    """Twice the rise of the minimised NLL when the source of this spectrum is removed. NaN if that fit fails."""


class FluxPoint(Record):
    """The photon flux of a source in one band, with its one-sigma `range`. If it `is_limit`, quote the upper limit.

    A flux times `density_per_flux` is dN/dE at `energy`, the band's geometric centre.
    """

    source: str
    band: Interval
    flux: float
    range: Interval
    upper_limit: float
    test_statistic: float
    is_limit: bool
    energy: float
    density_per_flux: float


@native
def flux_points(
    seen: Observation,
    sources: Sequence[Source],
    result: FitResult,
    name: str,
    edges: ArrayLike,
    *,
    index: float | None = None,
    faint_below: float = 4.0,
    confidence: float = 0.95,
) -> tuple[FluxPoint, ...]:
    """Fits the flux of the source with this name anew between each pair of edges, with all else held.

    index: of a power law within each band, in place of the fitted spectrum
    faint_below: the test statistic under which a point is a limit
    """


class CountMaps(Record):
    """The photons in each pixel, those that the sources predict, and the excess around it in sigmas."""

    counts: PixelMap
    model: PixelMap
    residuals: PixelMap


@native
def map_counts(
    seen: Observation,
    sources: Sequence[Source],
    result: FitResult,
    *,
    pixel: float = 0.1,
    frame: Frame = "equatorial",
    smoothing: float = 0.2,
    progress: Progress = None,
) -> CountMaps:
    """What a fit leaves of the photons. Residuals join the pixels within `smoothing` degrees."""


@native
def map_test_statistic(
    seen: Observation,
    sources: Sequence[Source],
    result: FitResult,
    *,
    pixel: float = 0.1,
    frame: Frame = "equatorial",
    index: float = 2.0,
    threads: int = 0,
    progress: Progress = None,
) -> PixelMap:
    """Twice the fall of the NLL when a point source of this `index` is added at the centre of each pixel."""


@overload
def plot(images: PixelMap | Sequence[PixelMap], /, *, title: str = "") -> Figure: ...
@overload
def plot(
    sources: Sequence[Source],
    result: FitResult,
    /,
    band: Pair,
    *,
    energy_unit: str = "",
    flux_unit: str = "",
    title: str = "",
    points: Sequence[FluxPoint] = (),
) -> Figure: ...
def plot(*arguments: object, **options: object) -> Figure:
    """`plot(images)` draws maps side by side. `plot(sources, result, band)` draws E² dN/dE of each source, with any
    flux `points`; its `energy_unit` and `flux_unit` only label the axes. Both take a `title`.
    """
    if len(arguments) == 1:
        return call_with(
            "sky.plot#maps", ("images",), ([*arguments],) if isinstance(arguments[0], PixelMap) else arguments, options
        )
    return call_with("sky.plot#spectra", ("sources", "result", "band"), arguments, options)
