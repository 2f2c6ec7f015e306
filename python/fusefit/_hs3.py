"""HS3, the JSON in which ROOT exports a workspace; and fit results as JSON."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from fusefit._backends import RunsOn
from fusefit._calls import call, call_to_declare, native
from fusefit._data import Dataset, Path
from fusefit._expressions import Expression
from fusefit._histograms import BinnedData
from fusefit._likelihood import Constraint, Likelihood
from fusefit._models import Model
from fusefit._objects import Boxed, Record
from fusefit._results import FitResult
from fusefit._variables import Category, Observable, Parameter, Settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ReadOptions(TypedDict, total=False):
    analysis: str
    point: str
    domain: str
    observables: Sequence[str]
    products: Literal["one_by_one", "together"]
    scales: Sequence[tuple[str, str, str]]
    runs_on: RunsOn


class Hs3Channel(Record):
    """One model of a workspace's likelihood, with what it is a density in, and with its `events` or its `bins`."""

    name: str
    model: Model
    over: tuple[Observable, ...]
    events: Dataset | None
    bins: BinnedData | None


class Workspace(Boxed):
    """What an HS3 file holds, found by name. All its models share their parameters."""

    __slots__ = ()

    @native
    def likelihood(self, likelihood: str = "", *, model: str = "", data: str = "") -> Likelihood:
        """A likelihood with its constraints: by its name, or of a distribution and some data.

        With no name at all it is that of the analysis, or the only one, or that of "model" and "data".
        """

    @native
    def channels(self, likelihood: str = "", *, model: str = "", data: str = "") -> tuple[Hs3Channel, ...]:
        """The models of the same likelihood, each with its data."""

    @native
    def model(self, name: str = "model") -> Model:
        """A distribution that has no constraints."""

    @native
    def density(self, name: str = "model") -> Model:
        """Any distribution, without its constraints."""

    @native
    def constraints(self, name: str = "model") -> Likelihood:
        """Those constraints, to add to a likelihood of your own data."""

    @native
    def measurements(self, name: str = "model") -> tuple[Constraint, ...]:
        """The same as a list, for a toy study."""

    @native
    def notes(self, name: str = "model") -> tuple[str, ...]:
        """What is assumed of a distribution, where the file leaves it open."""

    @native
    def data(self, name: str = "data") -> Dataset:
        """Unbinned data."""

    @native
    def bins(self, name: str = "data") -> BinnedData:
        """Binned data."""

    @native
    def parameter(self, name: str) -> Parameter:
        """With the value, the limits and the constant flag that the file gives it."""

    @native
    def observable(self, name: str) -> Observable:
        """With the range that the domain gives it."""

    @native
    def category(self, name: str) -> Category:
        """An observable that has states."""

    @native
    def function(self, name: str) -> Expression:
        """A function, or any variable."""


def read_hs3(file: Path, **options: Unpack[ReadOptions]) -> Workspace:
    """Reads a file. A name that is not given is found from it.

    analysis: gives the likelihood, the domains and the point; needed if the file has several
    point: gives the values
    domain: cuts observables and limits parameters; several, as in "left,right", give sidebands
    observables: variables that are observables, though no data have them
    products: whether conditional factors are normalised "one_by_one", as by default, or "together"
    scales: for each Gaussian resolution that has them, its name and the factors of its mean and its width
    runs_on: what evaluates the likelihoods
    """
    return call_to_declare("parse_hs3", text=call("read_hs3#bytes", file=file), name=os.fspath(file), **options)


def parse_hs3(text: str | bytes, **options: Unpack[ReadOptions]) -> Workspace:
    """The same from the text of a file."""
    return call_to_declare("parse_hs3", text=text.encode() if isinstance(text, str) else text, name="HS3", **options)


def to_hs3(saved: Model | Likelihood, *, at: Settings | None = None, with_data: bool = True) -> str:
    """The text of a file that has a model, or a likelihood with its constraints and its data.

    at: values to save in place of the present ones, such as `result.settings()`
    """
    return call(
        "to_hs3#Model" if isinstance(saved, Model) else "to_hs3#Likelihood", saved=saved, at=at, with_data=with_data
    )


def write_hs3(file: Path, saved: Model | Likelihood, *, at: Settings | None = None, with_data: bool = True) -> None:
    """Saves that text. If that fails, any old file of the name stays whole."""
    call("write_hs3", file=file, text=to_hs3(saved, at=at, with_data=with_data))


@native
def write_fit_result(file: Path, result: FitResult) -> None:
    """Saves `result.to_json()` in the same way."""


@native
def parse_fit_result(text: str, parameters: Sequence[Parameter] = ()) -> FitResult:
    """A result from that text. Given the `parameters` of the fitted model, it is a result for those."""


@native
def read_fit_result(file: Path, parameters: Sequence[Parameter] = ()) -> FitResult:
    """The same from a file."""
