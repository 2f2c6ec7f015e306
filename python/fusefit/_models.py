"""Models, and the ways to make one from others."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from fusefit._calls import call, native
from fusefit._expressions import Condition, Expression, Real
from fusefit._objects import Boxed
from fusefit._variables import Category, Observable, Parameter, listed

if TYPE_CHECKING:
    from fusefit._data import Dataset


class Model(Boxed):
    """A density. `a * b` is a product, `n * a` has the yield n, and `n1 * a + n2 * b` is a sum of species."""

    __slots__ = ()
    __array_ufunc__ = None  # so that a NumPy number can be a yield

    @property
    @native
    def extended(self) -> bool:
        """Whether it has yields."""

    @property
    @native
    def parameters(self) -> tuple[Parameter, ...]:
        """Fixed ones included, in order of first appearance."""

    _known = parameters

    @property
    @native
    def observables(self) -> tuple[Observable, ...]:
        """Those that the density is normalised over, then those that it is conditional on."""

    @native
    def describe(self) -> str:
        """The model as it was declared, such as `n * gaussian(m, mean, 2 * sigma)`."""

    def __mul__(self, other: Model | Real) -> Model:
        return call("product", left=self, right=other) if isinstance(other, Model) else self.__rmul__(other)

    def __rmul__(self, other: Real) -> Model:
        return call("species", n=other, model=self) if isinstance(other, Expression | numbers.Real) else NotImplemented

    def __add__(self, other: Model) -> Model:
        return sum((self, other)) if isinstance(other, Model) else NotImplemented

    def __radd__(self, other: int) -> Model:
        """Python's own `sum` starts with 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        return self.describe()


@native
def sum(terms: Iterable[Model]) -> Model:
    """The sum of any number of models with yields."""


def mix(*fractions_and_pdfs: Real | Model) -> Model:
    """`mix(f1, a, f2, b, c)` is f1 a + f2 b + (1 - f1 - f2) c."""
    *pairs, rest = fractions_and_pdfs or (0.0,)
    return call("mix", fractions=pairs[::2], pdfs=[*pairs[1::2], rest])


@native
def named(label: str, model: Model) -> Model:
    """The same model, under the name that legends give it."""


@native
def within(region: Condition, model: Model) -> Model:
    """The model where a condition holds, and 0 elsewhere. Each term of a sum is normalised over that region."""


@native
def normalised_on(sample: Dataset, model: Model) -> Model:
    """The model with each shape in the sample's observables divided by its weighted mean over those Monte Carlo
    events, in place of its integral. This is how an efficiency enters that is known only from simulation.
    """


def integrated_out(observables: Observable | Iterable[Observable], model: Model) -> Model:
    """The density of the model's other observables, with these integrated over their ranges."""
    return call("integrated_out", observables=listed(observables), model=model)


def simultaneous(by: Category, models: Mapping[str, Model] | Callable[[str], Model]) -> Model:
    """Describes each event by the model of its state, from a dict or a function of the state's label."""
    if callable(models):
        models = {label: models(label) for label in by.labels}
    return call("simultaneous", by=by, models=models)


@native
def convolution(x: Observable, signal: Model, kernel: Model, *, cyclic: bool = False, accuracy: float = 1e-9) -> Model:
    """The density of x = u + r, where u follows `signal` and the offset r follows `kernel`.

    cyclic: what leaves the range at one end comes back at the other, as for an angle
    accuracy: relative, at every point of the range; from 1e-12 to 1e-3
    """
