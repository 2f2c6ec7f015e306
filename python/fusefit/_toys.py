"""Toy studies. A toy is a sample that is generated from a model and then fitted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fusefit import _tables
from fusefit._arrays import Array
from fusefit._backends import RunsOn
from fusefit._calls import call, native
from fusefit._data import Dataset, Path
from fusefit._errors import UsageError
from fusefit._fit import FitOptions
from fusefit._likelihood import Constraint, Likelihood
from fusefit._models import Model
from fusefit._objects import Boxed, Record
from fusefit._pickling import restore
from fusefit._progress import Progress
from fusefit._results import FitResult, Status
from fusefit._variables import Parameter, Settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ToyOptions(FitOptions, total=False):
    toys: int
    seed: int
    events: int
    at: Settings
    conditions: Dataset
    fit_model: Model
    constraints: Sequence[Constraint]
    threads: int
    runs_on: RunsOn
    checkpoint: Path


class ToyRecord(Record):
    """What is kept of one toy's fit. `run_toy` repeats the toy of a number."""

    number: int
    events: int
    status: Status
    nll: float
    values: Array
    errors: Array

    @property
    def valid(self) -> bool:
        """Whether its fit was, so that it counts in the statistics."""
        return self.status == "converged"


class Spread(Record):
    """The mean and standard deviation of a quantity over the valid toys, and the statistical error of each."""

    mean: float
    width: float
    mean_error: float
    width_error: float


class ToyResults(Boxed):
    """The fits of a toy study, and their statistics."""

    __slots__ = ("_known",)
    _pickles_itself = True

    def _settle(self) -> None:
        self._known = self.parameters

    @property
    @native
    def parameters(self) -> tuple[Parameter, ...]:
        """The free parameters of the fit."""

    @property
    @native
    def toys(self) -> tuple[ToyRecord, ...]:
        """Every toy, failed ones too, by number."""

    @property
    @native
    def size(self) -> int:
        """The number of toys, failed ones too. So is its `len`."""

    def __len__(self) -> int:
        return self.size

    @property
    @native
    def failed(self) -> int:
        """The toys whose fit is not valid. The statistics leave them out."""

    @property
    def values(self) -> Array:
        """The fitted values, with a row for each valid toy and a column for each parameter."""
        return self._of_valid_toys("values")

    @property
    def errors(self) -> Array:
        """Their errors."""
        return self._of_valid_toys("errors")

    def _of_valid_toys(self, field: str) -> Array:
        rows = [getattr(toy, field) for toy in self.toys if toy.valid]
        return np.array(rows).reshape(len(rows), len(self._known))

    @native
    def truth(self, p: Parameter | str) -> float:
        """The value that the generating model has for the parameter of this name."""

    @native
    def pulls(self, p: Parameter | str) -> Array:
        """(fitted - true) / error of each valid toy."""

    @native
    def pull(self, p: Parameter | str) -> Spread:
        """The mean and width of those. They are 0 and 1 if the fit has no bias and its errors are right."""

    @native
    def bias(self, p: Parameter | str) -> Spread:
        """The mean and width of fitted - true."""

    @native
    def coverage(self, p: Parameter | str, errors: float = 1.0) -> float:
        """The share of valid toys whose true value is within this many errors; 0.683 for one, if all is well."""

    @native
    def to_csv(self) -> str:
        """A row for each toy: its number, events, status and NLL, then each parameter's value and error."""

    @native
    def save_csv(self, file: Path) -> None:
        """Writes that, in place of any file of this name."""

    @native
    def summary(self) -> str:
        """The number of failed toys, then a line for each parameter with its bias, pull and coverage."""

    def __repr__(self) -> str:
        return self.summary().rstrip()

    def _repr_html_(self) -> str:
        header = ("parameter", "bias", "mean pull", "width of pulls", "coverage")
        return _tables.table(f"{self.size} toys, {self.failed} failed", header, map(self._row, self._known))

    def _row(self, p: Parameter) -> tuple[object, ...]:
        try:
            bias, pull = self.bias(p), self.pull(p)
        except UsageError:
            return p.name, "no true value"
        spreads = ((bias.mean, bias.mean_error), (pull.mean, pull.mean_error), (pull.width, pull.width_error))
        return p.name, *(_tables.measured(*each) for each in spreads), self.coverage(p)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, ("ToyResults#restored", {"saved": call("ToyResults#saved", self=self)})


@native
def toy_study(model: Model, *, progress: Progress = None, **options: Unpack[ToyOptions]) -> ToyResults:
    """Generates and fits many samples. The results do not depend on the number of threads.

    toys: how many; 100
    seed: a toy's events depend on this and on its own number alone
    events, at, conditions: as for `generate`
    fit_model: if not the generating one; parameters correspond by name
    constraints: each toy draws their centres about the true values
    start, fixed, tolerance, max_passes, errors, on_device: as for `fit`, which by default starts at the true values
    threads: by default, the backend's
    runs_on: the backend of the fits
    checkpoint: a file to save each toy in, and to resume from
    progress: True or False, or a stream to draw on
    """


class Toy(Record):
    """One toy in full: its events, their likelihood with any constraints as they were drawn, and its fit."""

    data: Dataset
    like: Likelihood
    result: FitResult


@native
def run_toy(model: Model, number: int, **options: Unpack[ToyOptions]) -> Toy:
    """The toy of this number in the study with these options, alone and in full."""
