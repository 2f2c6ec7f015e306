"""A user's own formula as a shape."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from fusefit._calls import call
from fusefit._expressions import Expression, Real
from fusefit._functions import Names, named_values
from fusefit._models import Model
from fusefit._variables import Observable, listed

ACCURACY = 1e-11


def shape(
    over: Observable | Iterable[Observable],
    formula: Callable[..., Real],
    *arguments: Real,
    antiderivative: Callable[..., Real] | None = None,
    accuracy: float = ACCURACY,
) -> Model:
    """A shape in one or more observables: `shape(t, lambda t, tau: ff.exp(-t / tau), tau)`.

    The formula is called once, with an expression for each observable and argument, so it branches through `select`.
    It is normalised numerically to the relative `accuracy`, or by an `antiderivative` that takes the same arguments.
    """
    observables = listed(over)
    operands = [*observables, *(each if isinstance(each, Expression) else Expression(each) for each in arguments)]
    integral = None if antiderivative is None else Expression(antiderivative(*operands))
    return call(
        "shape",
        over=observables,
        formula=formula(*operands),
        arguments=arguments,
        antiderivative=integral,
        accuracy=accuracy,
    )


def parse_shape(
    over: Observable | Iterable[Observable], text: str, names: Names = (), *, accuracy: float = ACCURACY
) -> Model:
    """A shape from the text of its formula: `parse_shape(x, "1 + a * x^2", [a])`."""
    return call("parse_shape", over=listed(over), text=text, names=named_values(names), accuracy=accuracy)
