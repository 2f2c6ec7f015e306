"""Likelihoods and constraints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from fusefit import _core
from fusefit._arrays import Array
from fusefit._backends import BalanceReport, RunsOn
from fusefit._calls import call, native
from fusefit._data import Dataset
from fusefit._expressions import Expression, Real
from fusefit._histograms import BinnedData
from fusefit._models import Model
from fusefit._objects import Boxed, functions
from fusefit._pickling import Output, Step
from fusefit._variables import Observable, Parameter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


_CHANGED = "Likelihood#changed"


class _Term(Boxed):
    """What adds up to a likelihood."""

    __slots__ = ()

    def __add__(self, other: Likelihood | Constraint) -> Likelihood:
        return call("Likelihood.__add__", terms=(self, other)) if isinstance(other, _Term) else NotImplemented

    def __radd__(self, other: int) -> Likelihood:
        """Python's own `sum` starts with 0."""
        return call("Likelihood.__add__", terms=(self,)) if isinstance(other, int) and other == 0 else NotImplemented


class Likelihood(_Term):
    """The negative log-likelihood (NLL) of a model for some events, or a sum of those and of constraints.

    It is a cost function for iminuit and SciPy. A point is one array, or a number for each of `parameters`; without
    any, it is `start`. `copy.copy` gives one with its own start values and fixed parameters, which shares the rest.
    """

    __slots__ = ()
    #: The rise of the NLL that marks one sigma, as iminuit asks for it.
    errordef = 0.5
    #: Tells iminuit to leave `hessian` alone: given one, Minuit mixes up the errors once a parameter is fixed.
    has_hessian = False

    def __init__(self, model: Model, data: Dataset, runs_on: RunsOn = None) -> None:
        """-Σ w ln f over the events. A model with yields adds their sum, and its f integrates to that sum."""
        # What @native would do, in less time: loops over small fits come here for each.
        arguments = {"model": model, "data": data, "runs_on": runs_on}
        self._box = functions["Likelihood"](arguments)._box
        self._origin = Output(Step("Likelihood", arguments), 0)

    def nll(self, *x: ArrayLike) -> float:
        """The NLL at a point, as calling the likelihood gives it. It is inf where the point is impossible."""
        return _core.nll(self._box, x)

    __call__ = nll

    def nll_and_gradient(self, *x: ArrayLike) -> tuple[float, Array]:
        """Both in one pass, as SciPy takes them with `jac=True`. Its default method stops early on unequal scales."""
        return _core.nll_and_gradient(self._box, x)

    def gradient(self, *x: ArrayLike) -> Array:
        """The exact first derivatives. iminuit finds it as `grad`."""
        return _core.nll_and_gradient(self._box, x)[1]

    grad = gradient

    def hessian(self, *x: ArrayLike) -> Array:
        """The exact second derivatives."""
        return _core.hessian(self._box, x)

    def score_outer_product(self, *x: ArrayLike) -> Array:
        """Σ w s sᵀ over the events, where s is the gradient of ln f, plus the Hessian of any constraints."""
        return _core.score_outer_product(self._box, x)

    def explain(self, *x: ArrayLike) -> str:
        """Names the parameter, shape or event that makes the NLL infinite. Empty where it is finite."""
        return _core.explain(self._box, x)

    @property
    @native
    def parameters(self) -> tuple[Parameter, ...]:
        """The free parameters, in order of first appearance."""

    @property
    @native
    def all_parameters(self) -> tuple[Parameter, ...]:
        """The free and the fixed ones."""

    _known = all_parameters

    @property
    @native
    def names(self) -> tuple[str, ...]:
        """Those of the free parameters."""

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """Their limits, as SciPy takes them."""
        return [(each.min, each.max) for each in self.parameters]

    @property
    def _parameters(self) -> dict[str, tuple[float, float]]:
        """Where iminuit looks for the names and the limits."""
        return dict(zip(self.names, self.bounds, strict=True))

    @property
    @native
    def start(self) -> Array:
        """The free parameters' values: as declared, or as `set`."""

    def set(self, p: Parameter | str, value: float) -> Likelihood:
        """Changes a start value, or the value of a fixed parameter. Like `fix` and `release`, it returns itself."""
        return self._change("Likelihood.set", p, value=value)

    def fix(self, p: Parameter | str, value: float | None = None) -> Likelihood:
        """Holds a parameter at this value or its present one, so that it is no longer one of `parameters`."""
        if value is not None:
            self.set(p, value)
        return self._change("Likelihood.fix", p, value=None)

    def release(self, p: Parameter | str) -> Likelihood:
        """Makes a parameter free, even one that was declared fixed."""
        return self._change("Likelihood.release", p)

    def _change(self, function: str, p: Parameter | str, **value: float | None) -> Likelihood:
        """It remembers only the last change of each kind to each parameter, so that a long loop keeps no history."""
        changed = call(function, self=self, p=p, **value)
        assert self._origin is not None
        before: dict[str, Any] = (
            self._origin.step.arguments if self._origin.step.function == _CHANGED else {"like": self, "changes": {}}
        )
        latest = {("value of " if function.endswith("set") else "state of ") + str(p): (function, str(p), value)}
        self._box = changed._box
        self._origin = Output(Step(_CHANGED, {"like": before["like"], "changes": before["changes"] | latest}), 0)
        return self

    @property
    @native
    def events(self) -> int:
        """The number of events in all terms, whatever their weights."""

    @property
    @native
    def dropped(self) -> int:
        """The number that the datasets left out for lying outside a range."""

    @property
    @native
    def weighted(self) -> bool:
        """Whether the events of any term have weights."""

    @native
    def describe(self) -> str:
        """What really runs: the instruction set, threads and devices, shortcuts, and the way of each integral."""

    @native
    def balance(self) -> BalanceReport:
        """How a backend of several parts has split the events."""

    @native
    def rebalance(self) -> BalanceReport:
        """Balances again. Later results may differ from earlier ones by rounding."""

    def __repr__(self) -> str:
        return f"<Likelihood of {self.events} events; free: {', '.join(self.names) or 'nothing'}>"


def _changed_again(saved: dict[str, Any]) -> Likelihood:
    like = saved["like"]
    for function, name, value in saved["changes"].values():
        like = call(function, self=like, p=name, **value)
    return Likelihood._around(like._box)


functions[_CHANGED] = _changed_again


class Constraint(_Term):
    """An outside measurement of some parameters, to add to a likelihood."""

    __slots__ = ()

    @native
    def __init__(self, quantity: Real, mean: float, sigma: float) -> None:
        """One quantity, such as a parameter, known to be `mean` ± `sigma`. It adds χ²/2."""

    @staticmethod
    @native
    def correlated(quantities: Sequence[Real], means: ArrayLike, covariance: ArrayLike) -> Constraint:
        """The same for several quantities, with their covariance."""

    @staticmethod
    @native
    def poisson(expected: Real, count: float) -> Constraint:
        """A `count` was seen where `expected` is its mean, as in a control region."""

    @staticmethod
    @native
    def log_normal(quantity: Real, median: float, factor: float) -> Constraint:
        """A positive quantity, known to within a `factor` of its `median`, such as 1.2 for 20 %."""

    @property
    @native
    def is_poisson(self) -> bool:
        """Whether `poisson` made it."""

    @property
    @native
    def quantities(self) -> tuple[Expression, ...]:
        """The formulas of parameters that are constrained."""

    @property
    @native
    def means(self) -> Array:
        """What each of those has been measured to be."""

    @property
    @native
    def covariance_root(self) -> Array:
        """The lower triangular L with covariance = L Lᵀ."""


@native
def binned_likelihood(
    model: Model,
    data: BinnedData,
    *,
    method: Literal["automatic", "poisson", "multinomial", "chi_square", "barlow_beeston"] = "automatic",
    runs_on: RunsOn = None,
) -> Likelihood:
    """The likelihood of a histogram, with the model integrated over each bin.

    By default the method is "poisson" for a model with yields, and else "multinomial".
    """


@native
def least_squares(curve: Real, points: Dataset, y: Observable, error: Real, runs_on: RunsOn = None) -> Likelihood:
    """Σ ((curve - y) / error)² / 2. The curve and the error are formulas of the points' other observables."""


@native
def opencl_source(like: Likelihood, order: int = 0, term: int = 0) -> str:
    """The OpenCL C that a GPU runs for one term of a likelihood, with derivatives up to order 0, 1 or 2."""


@native
def cuda_source(like: Likelihood, order: int = 0, term: int = 0) -> str:
    """The same kernel in CUDA C++."""
