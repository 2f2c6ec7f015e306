"""Histograms: as data, and from the libraries that fill them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fusefit._arrays import Array, numbers_of
from fusefit._calls import call, native
from fusefit._data import Dataset
from fusefit._errors import DataError, in_short
from fusefit._objects import Boxed
from fusefit._pickling import restore
from fusefit._variables import Observable, listed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

#: For each observable, its edges or a number of equal bins.
Axes: TypeAlias = "Mapping[Observable, int | ArrayLike]"


class BinnedData(Boxed):
    """A histogram in one to three observables. Bins outside their ranges are emptied, and counted as dropped."""

    __slots__ = ()
    _pickles_itself = True

    def __init__(self, axes: Axes, contents: ArrayLike | Dataset, variances: ArrayLike | None = None) -> None:
        """`BinnedData({m: edges}, counts)`, where a number of equal bins may stand for the edges.

        The contents are counts, sums of weights with their `variances`, or a Dataset to fill the bins with.
        """
        if isinstance(contents, Dataset) and variances is None:
            self._become(call("BinnedData#events", axes=axes, events=contents))
        else:
            squares = None if variances is None else flat_bins(axes, variances)
            self._become(call("BinnedData", axes=axes, contents=flat_bins(axes, contents), variances=squares))

    @staticmethod
    def from_histogram(histogram: Any, observables: Observable | Iterable[Observable]) -> BinnedData:
        """From boost-histogram or hist, or one that uproot has read, with an observable for each of its axes.

        Axes that have the observables' names are matched by those, and others by their order. What lies in the
        bins for underflow and overflow is counted as dropped.
        """
        if not all(hasattr(histogram, name) for name in ("kind", "axes", "values", "variances")):
            raise TypeError(f"expected a histogram of boost-histogram, hist or uproot, but got {in_short(histogram)}")
        if histogram.kind != "COUNT":
            raise DataError("the histogram is a profile: its bins hold means, and not counts")
        contents, variances = histogram.values(), histogram.variances()
        if variances is None:
            raise DataError("the histogram has weights, but has not kept their squares: give it the storage Weight()")
        weighted = not np.array_equal(contents, variances)
        inside = BinnedData(_axes_of(histogram, listed(observables)), contents, variances if weighted else None)
        outside = histogram.values(flow=True).sum(dtype=float) - contents.sum(dtype=float)
        squares = histogram.variances(flow=True).sum(dtype=float) - variances.sum(dtype=float)
        return restore(
            "BinnedData#restored",
            inside._saved() | {"dropped": inside.dropped + call("BinnedData#worth", sum=outside, squares=squares)},
        )

    @property
    def axes(self) -> dict[Observable, Array]:
        """The observables and their edges."""
        return dict(call("BinnedData.axes", self=self))

    @property
    def contents(self) -> Array:
        """The count, or the sum of the weights, in each bin. The array has a dimension for each observable."""
        return self._shaped(call("BinnedData.contents", self=self))

    @property
    def variances(self) -> Array:
        """The sum of the squared weights in each bin. Without weights, that is the count."""
        return self._shaped(call("BinnedData.variances", self=self))

    def _shaped(self, values: Array) -> Array:
        return values.reshape(_shape_of(self.axes))

    @property
    @native
    def weighted(self) -> bool:
        """Whether it was given variances, or events with weights."""

    @property
    @native
    def events(self) -> int:
        """The number of events in the bins. Where only sums of weights are known, the number that they are worth."""

    @property
    @native
    def dropped(self) -> int:
        """The same for those outside the range."""

    def _saved(self) -> dict[str, object]:
        bins = {"axes": self.axes, "contents": self.contents.ravel(), "variances": self.variances.ravel()}
        return {**bins, "weighted": self.weighted, "events": self.events, "dropped": self.dropped}

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("BinnedData#restored", self._saved())

    def __repr__(self) -> str:
        names = ", ".join(x.name for x in self.axes)
        return f"<BinnedData of {self.events} events in {self.contents.size} bins of {names}; {self.dropped} dropped>"


def _shape_of(axes: Axes) -> tuple[Any, ...]:
    if not isinstance(axes, Mapping):
        raise TypeError(f"expected a dict with edges for each observable, but got {in_short(axes)}")
    return tuple(np.size(bins) - 1 if np.ndim(bins) else bins for bins in axes.values())


def flat_bins(axes: Axes, values: object) -> Array:
    """The values of bins in one list, in which the last observable's bin changes fastest."""
    if hasattr(values, "axes") and hasattr(values, "variances"):
        raise TypeError("a histogram would lose its edges and its weights here: use BinnedData.from_histogram")
    array = numbers_of(values)
    if array.ndim > 1 and array.shape != _shape_of(axes):
        raise DataError(f"the axes have {_shape_of(axes)} bins, but the array has the shape {array.shape}")
    return array.ravel()


def _axes_of(histogram: Any, observables: list[Any]) -> dict[Observable, Array]:
    if len(observables) != len(histogram.axes):
        raise DataError(f"the histogram has {len(histogram.axes)} axes, but {len(observables)} observables were given")
    by_name = {getattr(x, "name", None): x for x in observables}
    names = [getattr(axis, "name", None) for axis in histogram.axes]
    if set(names) == set(by_name):
        observables = [by_name[name] for name in names]
    axes = {}
    for x, name, axis in zip(observables, names, histogram.axes, strict=True):
        if by_name.get(name, x) is not x:
            raise DataError(f"the histogram's axes are named {names}, so its axis {name!r} would be taken for {x}")
        if axis.traits.discrete:
            raise DataError(
                f"the histogram's axis for {x} has categories or integers, and no edges: choose one of its bins"
            )
        axes[x] = numbers_of(axis.edges() if callable(axis.edges) else axis.edges)
    return axes
