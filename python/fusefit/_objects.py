"""The two kinds of object that C++ returns: boxes, which hold its values whole, and records, which copy fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

import numpy as np

from fusefit import _tables

if TYPE_CHECKING:
    from typing_extensions import Self

    from fusefit._pickling import Output

#: The C++ functions by name. Importing a compiled module adds its own.
functions: dict[str, Callable[[dict[str, Any]], Any]] = {}

_makers: dict[str, Callable[[Any], object]] = {"dict": dict, "tuple": lambda fields: tuple(fields.values())}

_Class = TypeVar("_Class", bound=type)


def make(class_name: str, box_or_fields: object) -> Any:
    """What C++ calls for each object that it returns."""
    return _makers[class_name](box_or_fields)


def made_by_fields(cls: _Class) -> _Class:
    """Lets C++ return a named tuple or a dataclass."""
    _makers[cls.__name__] = lambda fields: cls(**fields)
    return cls


def _refuse_to_construct(cls: type) -> NoReturn:
    raise TypeError(f"{cls.__name__} has no constructor: it comes from fusefit's functions")


class Boxed:
    """A C++ value, and the call that made it."""

    __slots__ = ("__weakref__", "_box", "_origin")
    _box: object
    _origin: Output | None
    #: It has a `__reduce__` of its own, and so need not remember the call.
    _pickles_itself: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("fusefit."):
            raise TypeError("fusefit's classes cannot be subclassed, since copies and pickles would lose what you add")
        _makers[cls.__name__] = cls._around

    def __init__(self) -> None:
        _refuse_to_construct(type(self))

    @classmethod
    def _around(cls, box: object, origin: Output | None = None) -> Self:
        made = object.__new__(cls)
        made._box, made._origin = box, origin
        made._settle()
        return made

    def _settle(self) -> None:
        """Runs once the box is in place."""

    def _become(self, other: Boxed) -> None:
        self._box, self._origin = other._box, other._origin
        self._settle()

    def __copy__(self) -> Self:
        return self._around(self._box, self._origin)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        assert self._origin is not None
        return self._origin.recipe()

    def __repr__(self) -> str:
        name = getattr(self, "name", None)
        return f"<{type(self).__name__}>" if name is None else f"<{type(self).__name__} {name!r}>"


class Record:
    """A result with named fields, which cannot be changed."""

    def __init_subclass__(cls) -> None:
        _makers.setdefault(cls.__name__, cls._with)

    def __init__(self) -> None:
        _refuse_to_construct(type(self))

    @classmethod
    def _with(cls, fields: dict[str, object]) -> Self:
        made = object.__new__(cls)
        made.__setstate__(fields)
        return made

    def __setstate__(self, fields: dict[str, object]) -> None:
        for value in fields.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return all(
            np.array_equal(value, vars(other)[name]) if isinstance(value, np.ndarray) else value == vars(other)[name]
            for name, value in vars(self).items()
        )

    def _shown(self) -> dict[str, object]:
        """The fields that may be printed."""
        return vars(self)

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(value)}" for name, value in self._shown().items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __str__(self) -> str:
        return self.summary().rstrip() if hasattr(self, "summary") else repr(self)

    def _marked(self, *, blinded: bool) -> Self:
        return self._with(vars(self) | {"blinded": blinded})

    def _repr_html_(self) -> str:
        return _tables.table(type(self).__name__, (), [(name, _brief(value)) for name, value in self._shown().items()])


def _brief(value: object) -> str:
    is_long = type(value) in (tuple, np.ndarray) and len(value) > 5  # type: ignore[arg-type]
    return f"<{len(value)} values>" if is_long else repr(value)  # type: ignore[arg-type]


def publish(package: dict[str, Any]) -> None:
    """Has pickles and tracebacks name a package's classes by where users find them, which never changes."""
    for name in package["__all__"]:
        if isinstance(package[name], type) and package[name].__module__.startswith("fusefit."):
            package[name].__module__ = package["__name__"]
