"""Parameters, observables and categories."""

from __future__ import annotations

import math
from collections import UserDict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from fusefit import _core
from fusefit._calls import call, in_order, native
from fusefit._errors import UsageError
from fusefit._expressions import Condition, Expression
from fusefit._objects import functions, made_by_fields
from fusefit._pickling import declaration_of, remember_declaration, restore

_Value = TypeVar("_Value")


@made_by_fields
class Interval(NamedTuple):
    """The closed interval from `lo` to `hi`. Wherever one is wanted, a plain pair will do."""

    lo: float
    hi: float


class _Sameness(Condition):
    """Two variables compared: in a formula by their values, and for `if`, `in` and dicts by which they are."""

    __slots__ = ("_holds",)
    _holds: bool

    @classmethod
    def of(cls, values: Condition, holds: bool) -> _Sameness:
        made = cls._around(values._box, values._origin)
        made._holds = holds
        return made

    def __bool__(self) -> bool:  # type: ignore[override]
        return self._holds

    def __repr__(self) -> str:
        return repr(self._holds)


class _Variable(Expression):
    __slots__ = ()

    def _identity(self) -> object:
        raise NotImplementedError

    def __eq__(self, other: object) -> Any:
        values = super().__eq__(other)
        return _Sameness.of(values, self._identity() == other._identity()) if isinstance(other, _Variable) else values

    def __ne__(self, other: object) -> Any:
        values = super().__ne__(other)
        return _Sameness.of(values, self._identity() != other._identity()) if isinstance(other, _Variable) else values

    def __hash__(self) -> int:
        return hash(self._identity())


class Parameter(_Variable):
    """A named number that a fit may vary. Two parameters of one name are still two, and cannot share a model."""

    __slots__ = ("_address",)

    @native
    def __init__(
        self,
        name: str,
        value: float,
        *,
        min: float | None = -math.inf,
        max: float | None = math.inf,
        fixed: bool = False,
        blind: bool = False,
    ) -> None:
        """A fit starts at `value`, and stays within the limits. Summaries, files and plots hide a blind one."""

    def _settle(self) -> None:
        self._address = _core.address(self._box)
        self._origin = declaration_of(self._address)
        if self._origin is None:
            remember_declaration("Parameter", self._declaration(), self)

    def _declaration(self) -> dict[str, object]:
        return {
            "name": self.name,
            "value": self.value,
            "min": self.min,
            "max": self.max,
            "fixed": self.fixed,
            "blind": self.blinded,
        }

    def _identity(self) -> object:
        return self._address

    @property
    @native
    def name(self) -> str:
        """Its name."""

    @property
    @native
    def value(self) -> float:
        """The declared value. A fit never changes it."""

    @property
    @native
    def min(self) -> float:
        """The lower limit, which may be -inf."""

    @property
    @native
    def max(self) -> float:
        """The upper limit, which may be inf."""

    @property
    @native
    def fixed(self) -> bool:
        """Whether it was declared as fixed, or with equal limits."""

    @property
    @native
    def blinded(self) -> bool:
        """Whether it was declared as blind."""

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        options = list(self._declaration().items())[2:]
        changed = "".join(
            f", {key}={value}" for key, value in options if value is not False and value not in (-math.inf, math.inf)
        )
        return f"Parameter({self.name!r}, {self.value}{changed})"


#: Values for some parameters, each of which may be given by its name.
Settings: TypeAlias = Mapping[Any, float]


class ByParameter(UserDict[Any, _Value]):
    """A dict whose keys are parameters, for each of which its name can stand. Printing it hides the blinded ones."""

    def _key(self, key: object) -> object:
        return next((each for each in self.data if str(each) == key), key) if isinstance(key, str) else key

    def __contains__(self, key: object) -> bool:
        return self._key(key) in self.data

    def __getitem__(self, key: Parameter | str) -> _Value:
        return self.data[self._key(key)]

    def __setitem__(self, key: Parameter | str, value: _Value) -> None:
        self.data[self._key(key)] = value

    def __delitem__(self, key: Parameter | str) -> None:
        del self.data[self._key(key)]

    def __repr__(self) -> str:
        items = (
            f"{key}: {'blinded' if getattr(key, 'blinded', False) else repr(value)}" for key, value in self.items()
        )
        return "{" + ", ".join(items) + "}"


class Observable(_Variable):
    """A measured quantity, and the closed range in which it is fitted. Its name ties it to a dataset's column."""

    __slots__ = ()
    _pickles_itself = True

    @native
    def __init__(self, name: str, min: float, max: float, *, label: str = "", unit: str = "") -> None:
        """Plots write its `label`, or else its name, and its `unit`."""

    def _identity(self) -> object:
        return self.name, self.windows

    @property
    @native
    def name(self) -> str:
        """That of its column in a dataset."""

    @property
    @native
    def label(self) -> str:
        """What plots call it."""

    @property
    @native
    def unit(self) -> str:
        """What plots write after its label."""

    @property
    @native
    def min(self) -> float:
        """The lower end of the declared range, whatever the windows."""

    @property
    @native
    def max(self) -> float:
        """The upper end of the declared range, whatever the windows."""

    @property
    @native
    def windows(self) -> tuple[Interval, ...]:
        """In rising order; the whole range unless `within` has cut it."""

    @native
    def within(self, windows: Iterable[tuple[float, float]]) -> Observable:
        """The same observable, cut down to some windows of its range, such as `[(5.0, 5.2), (5.4, 7.0)]`."""

    @native
    def contains(self, x: float) -> bool:
        """Whether a value lies in one of the windows, ends included."""

    def _range(self) -> tuple[str, dict[str, object]]:
        return "Observable", {"min": self.min, "max": self.max}

    def __reduce__(self) -> tuple[Any, ...]:
        kind, extent = self._range()
        declared = {"name": self.name, **extent, "label": self.label, "unit": self.unit}
        return restore, ("Observable#restored", {"kind": kind, "declared": declared, "windows": self.windows})

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        whole = f"Observable({self.name!r}, {self.min}, {self.max})"
        return (
            whole if self.windows == ((self.min, self.max),) else f"{whole}.within({[tuple(w) for w in self.windows]})"
        )


functions["Observable#restored"] = lambda saved: functions[saved["kind"]](saved["declared"]).within(saved["windows"])


class Category(Observable):
    """An observable that has a few named states, such as a flavour tag. A formula sees the state's number."""

    __slots__ = ()

    def __init__(
        self, name: str, states: Mapping[str, int] | Sequence[str], *, label: str = "", unit: str = ""
    ) -> None:
        """`Category("tag", {"Bbar": -1, "B": 1})`, or `Category("run", ["first", "second"])` to number them from 0."""
        if isinstance(states, str):
            raise UsageError(f"category {name!r} takes a list of labels, and not the one text {states!r}")
        numbered = (
            states if isinstance(states, Mapping) else [(text, place) for place, text in enumerate(in_order(states))]
        )
        self._become(call("Category", name=name, states=numbered, label=label, unit=unit))

    @native
    def is_(self, label: str) -> Condition:
        """Whether an event is in this state. `tag == "B"` says the same."""

    @native
    def only(self, labels: Iterable[str]) -> Category:
        """The same category, cut down to some of its states."""

    @property
    @native
    def labels(self) -> tuple[str, ...]:
        """Those of the states that it has not been cut from, by rising number."""

    def __eq__(self, other: object) -> Any:
        return self.is_(other) if isinstance(other, str) else super().__eq__(other)

    __hash__ = Observable.__hash__

    def _identity(self) -> object:
        return super()._identity(), self.labels

    def _range(self) -> tuple[str, dict[str, object]]:
        return "Category", {"states": {label: int(number) for label, number in call("Category._states", self=self)}}

    def __repr__(self) -> str:
        return f"Category({self.name!r}, {list(self.labels)})"


def listed(over: Observable | Iterable[Observable]) -> list[Any]:
    """One observable or several, as a list."""
    return list(in_order(over)) if isinstance(over, Iterable) and not isinstance(over, str) else [over]
