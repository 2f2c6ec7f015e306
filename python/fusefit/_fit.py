"""The minimiser."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypedDict

from fusefit._arrays import Array
from fusefit._calls import call
from fusefit._data import Dataset
from fusefit._histograms import BinnedData
from fusefit._likelihood import Constraint, Likelihood
from fusefit._models import Model
from fusefit._objects import Record, functions
from fusefit._progress import Progress, display
from fusefit._results import FitResult
from fusefit._variables import Settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FitProgress(Record):
    """Where a fit stands before a step. `values` are those of the free parameters."""

    passes: int
    nll: float
    distance_to_minimum: float
    values: Array


class FitOptions(TypedDict, total=False):
    start: Settings
    fixed: Settings
    tolerance: float
    max_passes: int
    errors: Literal["automatic", "hessian", "sandwich"]
    on_device: bool


def fit(
    like: Likelihood | Constraint | Model,
    data: Dataset | None = None,
    *,
    progress: Progress | Callable[[FitProgress], bool | None] = None,
    **options: Unpack[FitOptions],
) -> FitResult:
    """Minimises a likelihood, or that of a model for some `data`, within the limits, and finds the errors.

    It changes neither the parameters nor the likelihood. Failure to converge is a status, and no exception.

    start: values to start from, such as `earlier.settings()`
    fixed: parameters to hold at a value in this fit, such as `{"mean": 3.1}`
    tolerance: on the estimated distance to the minimum, in units of NLL; 1e-5
    max_passes: over the events, for a search from one start; 1000
    errors: "hessian" or "sandwich"; by default the second if any events have weights
    on_device: keep the minimiser on the CUDA or OpenCL device, if the likelihood allows it
    progress: True or False, a stream, or a function that sees each FitProgress and returns False to cancel
    """
    if isinstance(data, BinnedData):
        raise TypeError("fit a histogram as fit(binned_likelihood(model, data))")
    if isinstance(like, Model):
        like = Likelihood(like, data)  # type: ignore[arg-type]
    elif data is not None:
        raise TypeError("fit() takes a model and data, or a likelihood alone")
    if callable(progress):
        return call("fit", like=like, progress=progress, **options)
    if (write := display(progress)) is None:
        plain = {"like": like, "progress": None}
        return call("fit", **plain, **options) if options else functions["fit"](plain)

    def show(now: FitProgress) -> None:
        write(f"\r{now.passes} passes, NLL {now.nll:.4f}, distance to minimum {now.distance_to_minimum:.2g}    ")

    try:
        return call("fit", like=like, progress=show, **options)
    finally:
        write("\n")
