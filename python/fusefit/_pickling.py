"""Pickles an object as the calls that made it, and keeps each parameter one and the same across pickles.

Stored pickles name `repeat`, `last` and `restore`, and the entries of the table of functions with their arguments.
Those must therefore go on working.
"""

from __future__ import annotations

import operator
import os
from collections.abc import Collection, Iterable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from fusefit._objects import Boxed, functions

#: What most arguments and results are, and needs no closer look.
SCALARS = frozenset({float, int, bool, str, bytes, type(None)})

#: The calls that have declared parameters: by their tokens, and by the addresses of those parameters.
_by_token: WeakValueDictionary[bytes, Step] = WeakValueDictionary()
_by_address: WeakValueDictionary[int, Step] = WeakValueDictionary()


class Output:
    """One of the objects that a call returned."""

    __slots__ = ("place", "step")

    def __init__(self, step: Step, place: int) -> None:
        self.step, self.place = step, place

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.step, self.place)

    def recipe(self) -> tuple[Any, ...]:
        """All the calls that lead to it come first and in order, so that pickle need not nest however deep they do."""
        steps, waiting = set(), [self.step]
        while waiting:
            if (step := waiting.pop()) not in steps:
                steps.add(step)
                waiting += step.earlier
        return last, ([*sorted(steps, key=lambda step: step.depth), self],)


class Step:
    """A call. It holds no C++ values but the data that it was given, and any that it has declared."""

    __slots__ = ("__weakref__", "arguments", "declared", "depth", "earlier", "function", "places", "token")

    def __init__(self, function: str, arguments: dict[str, Any]) -> None:
        self.function = function
        self.earlier: list[Step] = []
        self.depth: int = 0
        self.arguments = {name: self._kept(value) for name, value in arguments.items()}
        self.token: bytes | None = None

    def _kept(self, value: Any) -> Any:
        """An argument as it is now, whatever its owner does to it later."""
        if type(value) in SCALARS:
            return value
        if isinstance(value, Boxed):
            return value if value._origin is None else self._kept(value._origin)
        if isinstance(value, Output):
            self.earlier.append(value.step)
            self.depth = max(self.depth, value.step.depth + 1)
            return value
        if isinstance(value, str | np.generic) or hasattr(value, "_fields"):
            return value
        if isinstance(value, dict):
            return {self._kept(key): self._kept(item) for key, item in value.items()}
        if hasattr(value, "__array__") and (array := np.array(value)).dtype.kind != "O":
            return array
        return [self._kept(item) for item in value] if isinstance(value, Collection) else value

    def declare(self, outputs: list[Boxed], token: bytes) -> None:
        """While this call is remembered, a pickle of it gives these very objects."""
        self.token = token
        self.declared = [(type(each), each._box) for each in outputs]
        self.places: dict[int, int] = {}
        _by_token[token] = self
        for place, each in enumerate(outputs):
            each._origin = Output(self, place)
            if (address := getattr(each, "_address", None)) is not None:
                self.places[address] = place
                _by_address[address] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return repeat, (self.function, self.arguments, self.token)


def _boxed_in(result: object) -> list[Boxed]:
    if isinstance(result, Boxed):
        return [result]
    if type(result) in SCALARS:
        return []
    parts = result if isinstance(result, tuple) else getattr(result, "__dict__", {}).values()
    return [each for part in parts for each in _boxed_in(part)]


def remember(function: str, arguments: dict[str, Any], result: object) -> list[Boxed]:
    """Tells the objects in a result where they came from, and lists them."""
    outputs = _boxed_in(result)
    step = None
    for place, each in enumerate(outputs):
        if each._origin is None and not each._pickles_itself:
            step = step or Step(function, arguments)
            each._origin = Output(step, place)
    return outputs


def remember_declaration(
    function: str, arguments: dict[str, Any], result: object, token: bytes | None = None
) -> list[Boxed]:
    """The same for a call that has made new parameters, all of which are in its result."""
    outputs = _boxed_in(result)
    Step(function, arguments).declare(outputs, token or os.urandom(16))
    return outputs


def declaration_of(address: int) -> Output | None:
    """Where the parameter at this address came from, if that is known."""
    step = _by_address.get(address)
    return None if step is None else Output(step, step.places[address])


def declarations_of(addresses: Iterable[int]) -> list[Step | None]:
    return list(map(_by_address.get, addresses))


def repeat(function: str, arguments: dict[str, Any], token: bytes | None) -> list[Boxed]:
    if token is None:
        return remember(function, arguments, functions[function](arguments))
    if (step := _by_token.get(token)) is not None:
        return [cls._around(box, Output(step, place)) for place, (cls, box) in enumerate(step.declared)]
    return remember_declaration(function, arguments, functions[function](arguments), token)


def last(items: list[Any]) -> Any:
    return items[-1]


def restore(function: str, arguments: dict[str, Any]) -> Any:
    """For the objects that pickle their own contents."""
    return functions[function](arguments)
