"""What a fitted model says of its events: goodness of fit, integrals and sWeights."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, overload

from fusefit._arrays import Array
from fusefit._calls import call, call_with, native
from fusefit._data import Dataset
from fusefit._expressions import Condition, Expression
from fusefit._likelihood import Likelihood
from fusefit._models import Model
from fusefit._objects import Record
from fusefit._results import FitResult, Measurement
from fusefit._variables import ByParameter, Observable, listed


class ChiSquareTest(Record):
    """How well binned events agree with a fitted model. After an unbinned fit, the p-value is approximate."""

    statistic: float
    degrees_of_freedom: int
    p_value: float


@overload
def chi_square(like: Likelihood, result: FitResult, /) -> ChiSquareTest: ...
@overload
def chi_square(
    model: Model,
    data: Dataset,
    result: FitResult,
    x: Observable,
    /,
    *,
    bins: int = 50,
    cuts: Sequence[Observable] = (),
    fitted: int | None = None,
) -> ChiSquareTest: ...
def chi_square(*arguments: object, **options: object) -> ChiSquareTest:
    """The goodness of a fit: `chi_square(like, result)` for one of histograms, points and constraints, and
    `chi_square(model, data, result, x)` for an unbinned one, in `bins` along x.

    cuts: narrower windows of the other observables
    fitted: the degrees of freedom that the fit used up; by default, the free parameters of the projection
    """
    if len(arguments) == 2:
        return call_with("chi_square#binned", ("like", "result"), arguments, options)
    return call_with("chi_square", ("model", "data", "result", "x"), arguments, options)


class KolmogorovTest(Record):
    """The largest difference of two distribution functions. The p-value is too high for a fitted model."""

    distance: float
    p_value: float


@native
def kolmogorov_smirnov(
    model: Model, data: Dataset, result: FitResult, x: Observable, cuts: Sequence[Observable] = ()
) -> KolmogorovTest:
    """Compares the distribution functions of the events and the model along x."""


@overload
def integral(model: Model, over: Condition | Observable | Iterable[Observable], /) -> Expression: ...
@overload
def integral(
    model: Model, result: FitResult, over: Condition | Observable | Iterable[Observable], /
) -> Measurement: ...
def integral(model: Model, first: Any, second: Any = None, /) -> Any:
    """The model's integral over some windows, or where a condition holds: events if it has yields, else a fraction.

    `integral(model, over)` is a function of the parameters, and `integral(model, result, over)` its fitted value.
    """
    if isinstance(first, FitResult):
        return first.propagate(integral(model, second))
    if second is not None:
        raise TypeError("integral() takes a model, then any fit result, and then the windows or a condition")
    if isinstance(first, Condition):
        return call("integral#region", model=model, over=first)
    return call("integral", model=model, over=listed(first))


def sweights(model: Model, data: Dataset, result: FitResult) -> ByParameter[Array]:
    """For each yield, or its name, a weight for every event that subtracts the other species."""
    return ByParameter(call("sweights", model=model, data=data, result=result))
