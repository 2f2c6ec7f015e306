"""What a fit found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias, overload

from fusefit import _tables
from fusefit._arrays import Array
from fusefit._calls import call, native, with_parameters
from fusefit._expressions import Real
from fusefit._objects import Boxed, Record, functions, made_by_fields
from fusefit._pickling import declarations_of, restore
from fusefit._variables import ByParameter, Parameter

Status: TypeAlias = Literal[
    "converged",
    "impossible_start",
    "pass_limit",
    "stalled",
    "cancelled",
    "not_positive_definite",
    "negative_density",
    "doubtful",
]


@made_by_fields
class Measurement(NamedTuple):
    """A value, and one standard deviation of it."""

    value: float
    error: float

    def __str__(self) -> str:
        return _tables.measured(self.value, self.error)

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}" if spec else str(self)

    def __add__(self, other: object) -> NoReturn:
        raise TypeError("a Measurement has no arithmetic: use its value, or propagate the whole formula")

    __mul__ = __rmul__ = __add__  # type: ignore[misc]


class Estimate(Record):
    """A parameter as a fit left it.

    Its error is 0 if it was `fixed`, and inf if it is `unconstrained` by the data. If it is `at_limit`, quote a profile
    interval for it. If it is `blinded`, printing it does not show its value.
    """

    name: str
    value: float
    error: float
    fixed: bool
    at_limit: bool
    unconstrained: bool
    blinded: bool

    def _shown(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if not (self.blinded and key in ("value", "at_limit"))}

    def _row(self) -> tuple[str, str, str]:
        flags = [key.replace("_", " ") for key, value in self._shown().items() if value is True and key != "blinded"]
        return (
            self.name,
            f"blinded ± {self.error:.4g}" if self.blinded else _tables.measured(self.value, self.error),
            ", ".join(flags),
        )


class FitResult(Boxed):
    """What a fit found. Check `valid` before you trust its numbers. `result["name"]` gives a parameter's Estimate."""

    __slots__ = ("_declarations",)
    _pickles_itself = True

    def _settle(self) -> None:
        # A pickle needs to know where the parameters came from, even once the model has gone.
        self._declarations = declarations_of(functions["FitResult#addresses"]({"self": self}))

    @property
    @native
    def _known(self) -> tuple[Parameter, ...]: ...

    @property
    @native
    def valid(self) -> bool:
        """The fit converged, its Hessian is positive definite, and nothing casts doubt on it."""

    @property
    @native
    def status(self) -> Status:
        """How the fit ended. If several things went wrong this is the first, and `message` has them all."""

    @property
    @native
    def message(self) -> str:
        """Why it is not valid; empty if it is."""

    @property
    @native
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of the fit, valid or not."""

    @property
    @native
    def nll(self) -> float:
        """The negative log-likelihood where the fit ended."""

    @property
    @native
    def distance_to_minimum(self) -> float:
        """The estimated NLL still to be gained."""

    @property
    @native
    def passes(self) -> int:
        """Passes over the events, of any kind."""

    @property
    @native
    def on_device(self) -> bool:
        """Whether the minimiser stayed on the device."""

    @property
    @native
    def round_trips(self) -> int:
        """How often the host waited for the backend."""

    @property
    @native
    def events(self) -> int:
        """The events of all terms, whatever their weights."""

    @property
    @native
    def dropped(self) -> int:
        """The events that the datasets left out, because they lay outside a range."""

    @property
    @native
    def weighted(self) -> bool:
        """Whether any dataset had weights."""

    @property
    @native
    def errors_from(self) -> Literal["hessian", "sandwich"]:
        """How the errors were found."""

    @property
    @native
    def parameters(self) -> tuple[Parameter, ...]:
        """The free parameters, in the order of `values`, `errors` and the matrices."""

    @property
    @native
    def values(self) -> Array:
        """The minimum, as a point for the likelihood."""

    @property
    @native
    def covariance(self) -> Array:
        """Of the free parameters. NaN if the fit ended without a Hessian."""

    @property
    @native
    def errors(self) -> Array:
        """One for each of `values`."""

    @property
    def estimates(self) -> tuple[Estimate, ...]:
        """One for every parameter, the fixed ones too."""
        found = zip(call("FitResult.estimates", self=self), self._known, strict=True)
        return tuple(estimate._marked(blinded=p.blinded) for estimate, p in found)

    def __getitem__(self, p: Parameter | str) -> Estimate:
        """The estimate of a parameter, or of the one that has this name."""
        function = "FitResult.__getitem__#name" if isinstance(p, str) else "FitResult.__getitem__"
        estimate, blinded = functions[function]({"self": self, "key": p})
        return estimate._marked(blinded=blinded)

    __iter__ = None

    def __contains__(self, p: Parameter | str) -> bool:
        return p in ByParameter.fromkeys(self._known)

    @property
    @native
    def names(self) -> tuple[str, ...]:
        """Those of the free parameters."""

    def settings(self, wanted: Iterable[Parameter | str] | None = None) -> ByParameter[float]:
        """The value of every parameter, or of just these, to restart, generate or evaluate at."""
        chosen = self._known if wanted is None else with_parameters(list(wanted), [self])
        return ByParameter((p, self[p].value) for p in chosen)

    @overload
    def correlation(self) -> Array: ...
    @overload
    def correlation(self, p: Parameter | str, q: Parameter | str) -> float: ...
    def correlation(self, p: object = None, q: object = None) -> Any:
        """The covariance scaled to a diagonal of 1, or its entry for two free parameters."""
        if p is None and q is None:
            return call("FitResult.correlation", self=self)
        return call("FitResult.correlation#pair", self=self, p=p, q=q)

    @native
    def propagate(self, quantity: Real) -> Measurement:
        """A function of the parameters, with its error propagated linearly."""

    @native
    def summary(self) -> str:
        """The status, a line for each parameter, then the notes. Printing the result writes this."""

    @native
    def to_json(self) -> str:
        """The status, estimates and covariance as a JSON object, whose keys later releases keep."""

    def __repr__(self) -> str:
        return self.summary().rstrip()

    def _repr_html_(self) -> str:
        verdict = "Valid fit" if self.valid else f"INVALID fit: {self.status}: {self.message}"
        counts = f"NLL {self.nll:.4f}; {self.events} events, and {self.dropped} dropped outside the range"
        rows = [each._row() for each in self.estimates]
        return _tables.table(verdict, ("parameter", "value", ""), rows, (counts, *self.notes))

    def __reduce__(self) -> tuple[Any, ...]:
        saved = call("FitResult#saved", self=self)
        saved["estimates"] = [vars(each) for each in saved["estimates"]]
        return restore, ("FitResult#restored", {"saved": saved})
