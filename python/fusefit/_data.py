"""Events, from arrays, tables and CSV files, or drawn from a model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fusefit._arrays import Array, array_of, doubles, is_frozen
from fusefit._calls import call, native
from fusefit._errors import DataError, in_short
from fusefit._expressions import Condition
from fusefit._models import Model
from fusefit._objects import Boxed, functions
from fusefit._pickling import restore
from fusefit._variables import Category, Observable, Settings, listed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Path: TypeAlias = str | os.PathLike[str]


class Dataset(Boxed):
    """Events, as one array for each observable. It keeps those inside all the ranges, and counts the rest."""

    __slots__ = ()
    _pickles_itself = True

    def __init__(
        self,
        table: Any,
        observables: Observable | Iterable[Observable] | None = None,
        *,
        weights: ArrayLike | str | None = None,
    ) -> None:
        """`Dataset({m: masses, t: times})`, or `Dataset(table, [m, t])` for the columns that have their names.

        A table is a pandas frame, what uproot's `arrays` returns, a structured array or a dict. `weights` is an array,
        or the name of a column. A category takes numbers or labels. The values are copied, unless all are read-only.
        """
        self._become(_gather(table, observables, weights, is_lent=False))

    @staticmethod
    def view(
        table: Any,
        observables: Observable | Iterable[Observable] | None = None,
        *,
        weights: ArrayLike | str | None = None,
    ) -> Dataset:
        """The same without a copy, for arrays that you promise not to change. It keeps them alive.

        An array that is not of contiguous doubles, or an event to drop, forces a copy all the same: see `is_view`.
        """
        return _gather(table, observables, weights, is_lent=True)

    @property
    @native
    def size(self) -> int:
        """The number of events that were kept, whatever their weights. So is its `len`."""

    def __len__(self) -> int:
        return self.size

    @property
    @native
    def dropped(self) -> int:
        """The number of events that lay outside the range of some observable."""

    @property
    @native
    def is_view(self) -> bool:
        """Whether it reads the caller's arrays, and holds no copy of them."""

    @property
    @native
    def weighted(self) -> bool:
        """Whether it was given weights, even if all are 1."""

    @property
    @native
    def observables(self) -> tuple[Observable, ...]:
        """Those of its columns, with the ranges in which the events were kept."""

    @property
    @native
    def weights(self) -> Array | None:
        """A read-only array with a weight for each event, if they have any."""

    @property
    @native
    def sum_of_weights(self) -> float:
        """Without weights, the number of events."""

    def __getitem__(self, x: Observable | str) -> Array:
        """The values of an observable, or of the one that has this name, as a read-only array."""
        return call("Dataset.__getitem__", self=self, x=Observable(x, 0, 1) if isinstance(x, str) else x)

    __iter__ = None

    def __contains__(self, x: Observable | str) -> bool:
        return any(each.name == str(x) for each in self.observables)

    def within(self, cut: Condition | Observable | Iterable[Observable]) -> Dataset:
        """The events for which a condition holds, or that lie in the narrower windows of some observables."""
        if isinstance(cut, Condition):
            return call("Dataset.within#region", self=self, cut=cut)
        return call("Dataset.within", self=self, cut=listed(cut))

    @native
    def with_weights(self, weights: ArrayLike) -> Dataset:
        """The events with these weights, in place of any that they had."""

    def __reduce__(self) -> tuple[Any, ...]:
        columns = [(x, self[x], ()) for x in self.observables]
        return restore, ("Dataset#restored", {"columns": columns, "weights": self.weights, "dropped": self.dropped})

    def __repr__(self) -> str:
        names = ", ".join(x.name for x in self.observables)
        return f"<Dataset of {self.size}{' weighted' * self.weighted} events in {names}; {self.dropped} dropped>"


def _gather(
    table: Any, observables: Observable | Iterable[Observable] | None, weights: object, *, is_lent: bool
) -> Dataset:
    if observables is not None:
        given = [(x, _column_of(table, _checked(x).name)) for x in listed(observables)]
    elif isinstance(table, Mapping):
        given = [(_checked(x), values) for x, values in table.items()]
    else:
        raise TypeError(f"a Dataset takes a dict of observables, or a table and observables, but got {in_short(table)}")
    if isinstance(weights, str):
        weights = _column_of(table, weights)

    columns = [_Column(x.name, values, is_lent, has_labels=isinstance(x, Category)) for x, values in given]
    weighting = None if weights is None else _Column("weights", weights, is_lent)
    return call(
        "Dataset",
        columns=[(x, column.numbers, column.labels) for (x, _), column in zip(given, columns, strict=True)],
        weights=weighting and weighting.numbers,
        is_view=all(column.can_stay for column in [*columns, weighting] if column),
    )


class _Column:
    """Values on their way into a dataset, as numbers or else as labels."""

    def __init__(self, name: str, values: object, is_lent: bool, *, has_labels: bool = False) -> None:
        try:
            array = array_of(values)
            is_text = (
                has_labels
                and array.ndim == 1
                and array.dtype.kind in "OSUT"
                and any(isinstance(each, str | bytes) for each in array)
            )
            self.labels = (
                [each.decode() if isinstance(each, bytes) else str(each) for each in array.tolist()] if is_text else []
            )
            self.numbers = doubles([] if is_text else array)
        except DataError as fault:
            raise DataError(f"column {name!r}: {fault}") from None
        is_own = np.may_share_memory(self.numbers, array) and not isinstance(values, Sequence)
        self.can_stay = is_own and (is_lent or is_frozen(array))


def _checked(x: object) -> Observable:
    if not isinstance(x, Observable):
        raise TypeError(
            f"expected an Observable, as in Dataset({{m: masses}}) or Dataset(table, [m]), but got {in_short(x)}"
        )
    return x


def _column_of(table: Any, name: str) -> object:
    if isinstance(table, np.ndarray):
        names = table.dtype.names or ()
    else:
        names = (
            table.keys() if hasattr(table, "keys") else getattr(table, "fields", None) or getattr(table, "columns", ())
        )
    if name not in (texts := [each for each in names if isinstance(each, str)]):
        others = f", only: {', '.join(texts)}" if texts else ": give a lone array as Dataset({observable: array})"
        raise DataError(f"the table has no column {name!r}{others}")
    return table[name]


def _restored(saved: dict[str, Any]) -> Dataset:
    events = call("Dataset", columns=saved["columns"], weights=saved["weights"], is_view=False)
    return call("Dataset#dropped", events=events, dropped=saved["dropped"])


functions["Dataset#restored"] = _restored


def read_csv(
    file: Path,
    observables: Observable | Iterable[Observable],
    *,
    columns: Sequence[str] = (),
    weights: str = "",
    separator: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Reads the columns that have these observables' names, in any letter case, and keeps the events in range.

    columns: the header of each observable's column, if not its name
    weights: the header of a column of weights
    separator, decimal: found from the file, unless they are given
    """
    options = {"columns": columns, "weights": weights, "separator": separator, "decimal": decimal}
    return call("read_csv", file=file, observables=listed(observables), **options)


@native
def generate(
    model: Model,
    *,
    events: int | None = None,
    seed: int = 0,
    at: Settings | None = None,
    conditions: Dataset | None = None,
) -> Dataset:
    """Draws events from the model.

    events: how many; by default, Poisson about the total yield
    at: values other than the declared ones, such as `result.settings()`
    conditions: values for the observables that the model is conditional on
    """


def log_density(model: Model, data: Dataset, at: Settings | None = None) -> Array:
    """The logarithm of the normalised density at each event, at the declared values or those in `at`."""
    return call("log_density", model=model, data=data, at={} if at is None else at)
