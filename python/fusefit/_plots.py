"""Plots, as SVG and as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from fusefit._arrays import Array
from fusefit._calls import call_with, native
from fusefit._data import Dataset, Path
from fusefit._errors import in_short
from fusefit._expressions import Condition
from fusefit._histograms import BinnedData
from fusefit._models import Model
from fusefit._objects import Boxed, Record
from fusefit._profiles import ImpactTable, ProfileContour, ProfileEnvelope, ProfileScan
from fusefit._results import FitResult
from fusefit._searches import ClsResult, DiscoveryCurve, HypothesisTest, LimitCurve
from fusefit._toys import ToyResults
from fusefit._variables import Category, Observable, Parameter

_Drawn: TypeAlias = (
    ProfileScan
    | ProfileContour
    | ProfileEnvelope
    | ImpactTable
    | ClsResult
    | LimitCurve
    | DiscoveryCurve
    | HypothesisTest
)


class Series(Record):
    """One set of points, curve, band or map of a figure, as arrays for Matplotlib.

    The low and high ends are those of a bin, an error bar or a band. A NaN parts the pieces of a curve. Only a map
    has a `value`, for each of its cells.
    """

    name: str
    kind: Literal["points", "limits", "line", "band", "bars", "map"]
    x: Array
    x_low: Array
    x_high: Array
    y: Array
    y_low: Array
    y_high: Array
    value: Array


class Figure(Boxed):
    """A finished plot. Jupyter shows it, and `figure["name"]` gives the first Series of that name."""

    __slots__ = ()

    @property
    @native
    def series(self) -> tuple[Series, ...]:
        """The numbers that it shows. A plot of impacts has none: read its ImpactTable."""

    def __getitem__(self, name: str) -> Series:
        found = {each.name: each for each in reversed(self.series)}
        if name not in found:
            raise KeyError(f"the figure has no series {name!r}, only {', '.join(map(repr, reversed(found)))}")
        return found[name]

    __iter__ = None

    @native
    def svg(self) -> str:
        """The drawing, as a whole SVG document."""

    _repr_svg_ = svg

    @native
    def csv(self) -> str:
        """The numbers that it shows, with a row for each point."""

    @native
    def save(self, file: Path) -> None:
        """Writes one of those, by the name's ending: .svg or .csv."""


@overload
def plot(
    model: Model,
    data: Dataset | BinnedData,
    result: FitResult,
    x: Observable,
    *,
    bins: int = 50,
    cuts: Sequence[Observable] = (),
    log_y: bool = False,
    pulls: bool = True,
    components: bool = True,
    title: str = "",
    where: Condition | None = None,
    band: float = 0.0,
) -> Figure: ...
@overload
def plot(
    model: Model,
    data: Dataset,
    result: FitResult,
    x: Observable,
    y: Observable,
    *,
    x_bins: int = 30,
    y_bins: int = 30,
    cuts: Sequence[Observable] = (),
    title: str = "",
) -> Figure: ...
@overload
def plot(study: ToyResults, p: Parameter | str, *, title: str = "") -> Figure: ...
@overload
def plot(shown: _Drawn | Sequence[ProfileContour], *, title: str = "") -> Figure: ...
def plot(*arguments: object, **options: object) -> Figure:
    """Draws a fit, a toy study, or the result of a profile or a search. Each takes a `title`.

    `plot(model, data, result, x)` is the events or bins and the fitted model, projected on x.
        bins: of equal width; 50
        cuts, where: narrower windows of the other observables, and a condition of any form
        log_y, pulls, components: a logarithmic axis, a panel of pulls, and the terms of the outermost sum
        band: the half-width of a band about the curve, in errors
    `plot(model, data, result, x, y)` is maps of the events, the model and the pulls, in `x_bins` by `y_bins`.
    `plot(study, p)` is the pulls of a parameter in toys.
    `plot(shown)` is a scan, contours, an envelope, impacts, limits, p-values or a test's toys.
    """
    first = arguments[0] if arguments else options.get("model", options.get("study", options.get("shown")))
    if isinstance(first, Model):
        names = ("model", "data", "result", "x")
        if len(arguments) > len(names) or "y" in options:
            return call_with("plot#maps", (*names, "y"), arguments, options)
        is_binned = isinstance(arguments[1] if len(arguments) > 1 else options.get("data"), BinnedData)
        return call_with("plot#BinnedData" if is_binned else "plot#Dataset", names, arguments, options)
    options.setdefault("title", "")
    if isinstance(first, ToyResults):
        return call_with("plot#ToyResults", ("study", "p", "title"), arguments, options)
    if not isinstance(first, _Drawn | list | tuple):
        raise TypeError(
            f"plot() takes a model, a toy study, or the result of a profile or a search, but got {in_short(first)}"
        )
    return call_with(
        "plot#" + (type(first).__name__ if isinstance(first, Record) else "contours"),
        ("shown", "title"),
        arguments,
        options,
    )


@native
def plot_efficiency(
    model: Model,
    data: Dataset,
    result: FitResult,
    x: Observable,
    passing: Category,
    *,
    bins: int = 20,
    cuts: Sequence[Observable] = (),
    period: float = 0.0,
    band: float = 0.0,
    pulls: bool = True,
    title: str = "",
) -> Figure:
    """The share of the events in each bin of x that are in some states, given as `cut.only(["pass"])`, and its fit.

    With a `period`, the plot is along x modulo that. The other options are those of `plot`.
    """


@native
def plot_asymmetry(
    model: Model,
    data: Dataset,
    result: FitResult,
    x: Observable,
    tag: Category,
    *,
    bins: int = 20,
    cuts: Sequence[Observable] = (),
    period: float = 0.0,
    band: float = 0.0,
    pulls: bool = True,
    title: str = "",
) -> Figure:
    """The same for (N+ - N-) / (N+ + N-), which count the events whose `tag` is positive and negative."""
