"""Calls into C++."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from fusefit import _core as _core
from fusefit._errors import UsageError, in_short
from fusefit._objects import Boxed, functions
from fusefit._pickling import SCALARS, remember, remember_declaration
from fusefit._progress import display

if TYPE_CHECKING:
    from fusefit._variables import Parameter

_Values = TypeVar("_Values")
_Function = TypeVar("_Function", bound=Callable[..., Any])

#: Arguments of these names take a parameter or its name; and these, a value for each of several.
_PARAMETERS = frozenset({"p", "q", "strength", "mass"})
_SETTINGS = frozenset({"at", "start", "fixed"})


def call(function: str, /, **arguments: object) -> Any:
    """The result of an entry of the table of functions. The arguments come in the order of the C++ function's."""
    _prepare(arguments)
    result = functions[function](arguments)
    remember(function, arguments, result)
    return result


def call_to_declare(function: str, /, **arguments: object) -> Any:
    """The same for one that returns a pair: its result, and the parameters that it has made for that."""
    _prepare(arguments)
    pair = functions[function](arguments)
    remember_declaration(function, arguments, pair)
    return pair[0]


def _prepare(arguments: dict[str, Any]) -> None:
    """Puts parameters in place of their names, and plain types in place of their likes."""
    if arguments.get("seed", 0) is None:
        raise TypeError("the seed must be a number: for a fresh sample, draw one with secrets.randbits(64)")
    for name, value in arguments.items():
        if type(value) in SCALARS and name not in _PARAMETERS:
            continue
        if name in _SETTINGS and (isinstance(value, list | tuple | np.ndarray) or hasattr(value, "settings")):
            raise TypeError(
                f"{name} takes a dict such as {{'mean': 3.1}} or result.settings(), but got {in_short(value)}"
            )
        if not isinstance(value, Boxed):
            arguments[name] = _plain(name, value, arguments.values())


def _plain(name: str, value: object, others: Iterable[object]) -> object:
    if isinstance(value, str):
        return with_parameters([value], others)[0] if name in _PARAMETERS else value
    if isinstance(value, Mapping):
        keys = with_parameters(value, others) if name in _SETTINGS else value
        return dict(zip(keys, value.values(), strict=True))
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    return list(value) if isinstance(value, Iterator) else in_order(value)


def in_order(values: _Values) -> _Values:
    if isinstance(values, set | frozenset):
        raise TypeError(f"a set has no order: give a list in place of {in_short(values)}")
    return values


def with_parameters(keys: Collection[Any], owners: Iterable[object]) -> list[Any]:
    """The keys, with each name replaced by its parameter in some models, likelihoods, results or lists of sources."""
    known = _by_name(owners) if any(isinstance(key, str) for key in keys) else {}
    return [_only_one(key, known) if isinstance(key, str) else key for key in keys]


def _by_name(owners: Iterable[object]) -> dict[str, set[Parameter]]:
    known: dict[str, set[Parameter]] = {}
    for owner in owners:
        for part in owner if isinstance(owner, list | tuple) else (owner,):
            for each in getattr(part, "_known", ()):
                known.setdefault(each.name, set()).add(each)
    return known


def _only_one(name: str, known: dict[str, set[Parameter]]) -> Parameter:
    if name not in known:
        raise UsageError(f"no parameter is named {name!r}; there are {', '.join(map(repr, known)) or 'none'}")
    if len(known[name]) > 1:
        raise UsageError(f"two different parameters are named {name!r}")
    return next(iter(known[name]))


def native(declaration: _Function) -> _Function:
    """Gives a function that has only a signature and a docstring the body that the table has under its name."""
    package = "sky." if declaration.__module__.startswith("fusefit.sky") else ""
    function = package + declaration.__qualname__.removesuffix(".__init__")
    is_constructor = declaration.__name__ == "__init__"

    @functools.cache
    def layout() -> tuple[dict[str, Any], list[str], str | None]:
        """Each argument with its default, those that can be given by position, and any that takes the rest."""
        listed = [p for p in inspect.signature(declaration).parameters.values() if p.kind != p.VAR_KEYWORD]
        by_position = [p.name for p in listed if p.kind < p.VAR_POSITIONAL]
        return (
            {p.name: p.default for p in listed},
            by_position,
            next((p.name for p in listed if p.kind == p.VAR_POSITIONAL), None),
        )

    @functools.wraps(declaration)
    def body(*positional: Any, **named: Any) -> Any:
        declaration(*positional, **named)  # so that Python checks the call
        defaults, by_position, rest = layout()
        arguments = defaults | dict(zip(by_position, positional, strict=False)) | named
        if rest is not None:
            arguments[rest] = one_list(positional[len(by_position) :])
        if "progress" in arguments:
            arguments["progress"] = display(arguments["progress"])
        if is_constructor:
            return arguments.pop("self")._become(call(function, **arguments))
        return call(function, **arguments)

    @functools.wraps(declaration)
    def accessor(self: object) -> Any:
        return call(function, self=self)

    takes_only_self = declaration.__code__.co_varnames == ("self",)
    return cast("_Function", accessor if takes_only_self else body)


def one_list(values: tuple[object, ...]) -> object:
    """Values that may have been given one by one, or as one list."""
    return values[0] if len(values) == 1 and isinstance(values[0], Iterable) else values


def call_with(function: str, names: tuple[str, ...], positional: tuple[object, ...], options: dict[str, object]) -> Any:
    """For one form of a function that has several."""
    arguments = dict(zip(names, positional, strict=False))
    arguments |= {name: options.pop(name) for name in names[len(positional) :] if name in options}
    if len(positional) > len(names) or len(arguments) < len(names):
        raise TypeError(f"this form of {function.partition('#')[0]}() takes the arguments ({', '.join(names)})")
    return call(function, **arguments, **options)
