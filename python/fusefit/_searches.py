"""Significances, CLs limits and Feldman-Cousins intervals. Each is about the *strength* of a signal."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from fusefit import _tables
from fusefit._arrays import Array
from fusefit._calls import native
from fusefit._data import Path
from fusefit._likelihood import Likelihood
from fusefit._objects import Record
from fusefit._profiles import Alternatives
from fusefit._progress import Progress
from fusefit._results import Measurement
from fusefit._variables import Parameter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

_BAND = ("-2 σ", "-1 σ", "median", "+1 σ", "+2 σ")


class SearchOptions(TypedDict, total=False):
    confidence: float
    toys: int
    seed: int
    no_signal: float
    signal: float
    values: ArrayLike
    threads: int
    checkpoint: Path


class HypothesisTest(Record):
    """The test of one strength. `plot` draws its statistic in the toys, which is NaN where a fit failed."""

    value: float
    statistic: float
    p_value: Measurement
    null_toys: Array
    alternative_toys: Array


class _Report(Record):
    """What every result of a search says of itself."""

    name: str
    valid: bool
    blinded: bool
    toys: int
    failed: int
    notes: tuple[str, ...]

    def _table(self, what: str, header: tuple[str, ...], rows: list[tuple[object, ...]]) -> str:
        toys = f"{self.toys} toys, {self.failed} failed" if self.toys else "asymptotic"
        return _tables.table(f"{'INVALID ' * (not self.valid)}{what} of {self.name} ({toys})", header, rows, self.notes)

    def _seen(self, value: object) -> object:
        return "blinded" if self.blinded else value


class ClsPoint(HypothesisTest):
    """The test of one strength, whose p-value is CLs+b. `expected` is the band of CLs."""

    clb: Measurement
    cls: Measurement
    expected: tuple[Measurement, ...]


class ClsResult(_Report):
    """An upper limit, which `plot` draws. If it is not `valid`, the `notes` say why.

    `expected` holds the limits without a signal at -2, -1, 0, 1 and 2 sigma. Errors come from the number of toys.
    """

    confidence: float
    observed: Measurement
    expected: tuple[Measurement, ...]
    points: tuple[ClsPoint, ...]

    @native
    def summary(self) -> str:
        """A line for each limit, then the notes."""

    def _repr_html_(self) -> str:
        return self._table(
            f"{100 * self.confidence:g} % CLs limit",
            ("observed", *_BAND),
            [(self._seen(self.observed), *self.expected)],
        )


@native
def cls_limit(
    like: Likelihood | Alternatives,
    strength: Parameter | str,
    *,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> ClsResult:
    """The observed and the expected upper limit on a strength. All searches take these options:

    confidence: of a limit or an interval; 0.95
    toys: for each hypothesis; by default the asymptotic formulae take their place
    seed: a toy depends on this, its hypothesis and its own number alone
    no_signal: the strength without a signal, which is also its least physical value; 0
    signal: the strength for an expected significance, if not the likelihood's start
    values: the strengths at which to compute CLs; by default, chosen as needed
    threads: for toys; by default, the backend's
    checkpoint: a file to save toys in, and to resume from
    progress: True or False, or a stream to draw on
    """


class LimitCurve(_Report):
    """An upper limit for each of some masses, which `plot` draws."""

    mass_name: str
    masses: Array
    limits: tuple[ClsResult, ...]

    @native
    def summary(self) -> str:
        """A line for each mass, then the notes."""

    def _repr_html_(self) -> str:
        rows = [
            (f"{mass:.8g}", self._seen(limit.observed), *limit.expected)
            for mass, limit in zip(self.masses, self.limits, strict=True)
        ]
        return self._table("CLs limits", (self.mass_name, "observed", *_BAND), rows)


@native
def limit_scan(
    like: Likelihood | Alternatives,
    strength: Parameter | str,
    mass: Parameter | str,
    masses: ArrayLike,
    *,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> LimitCurve:
    """`cls_limit` with `mass`, or any other parameter, held at each of some rising values."""


class DiscoveryTest(_Report):
    """How strongly the data reject the absence of a signal. It is one-sided: a deficit is no evidence.

    `expected` is the median significance with the signal, and `best` the strength that fits best.
    """

    significance: float
    p_value: Measurement
    expected: float
    best: float
    test: HypothesisTest

    @native
    def summary(self) -> str:
        """A line for each number, then the notes."""

    def _repr_html_(self) -> str:
        row = (*map(self._seen, (self.significance, self.p_value, self.best)), self.expected)
        return self._table("Significance", ("sigmas", "p-value", "best strength", "expected sigmas"), [row])


@native
def discovery(
    like: Likelihood | Alternatives,
    strength: Parameter | str,
    *,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> DiscoveryTest:
    """Tests the absence of a signal, with the options of `cls_limit`."""


class DiscoveryCurve(_Report):
    """A `local` test at each of some masses, which `plot` draws. `best` is the place of the largest excess."""

    mass_name: str
    masses: Array
    local: tuple[DiscoveryTest, ...]
    best: int
    global_p_value: Measurement
    global_significance: float

    @native
    def summary(self) -> str:
        """The largest excess, then the notes."""

    def _repr_html_(self) -> str:
        rows: list[tuple[object, ...]] = [
            (f"{mass:.8g}", self._seen(test.significance), self._seen(test.p_value))
            for mass, test in zip(self.masses, self.local, strict=True)
        ]
        rows.append(("anywhere", self._seen(self.global_significance), self._seen(self.global_p_value)))
        return self._table("Significances", (self.mass_name, "sigmas", "p-value"), rows)


@native
def discovery_scan(
    like: Likelihood | Alternatives,
    strength: Parameter | str,
    mass: Parameter | str,
    masses: ArrayLike,
    *,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> DiscoveryCurve:
    """`discovery` at each of some rising masses, and the chance of so large an excess at any of them."""


class UnifiedInterval(_Report):
    """The strengths that the data do not reject. Errors come from the number of toys."""

    confidence: float
    best: float
    lower: Measurement
    upper: Measurement
    points: tuple[HypothesisTest, ...]

    @native
    def summary(self) -> str:
        """A line for each number, then the notes."""

    def _repr_html_(self) -> str:
        return self._table(
            f"{100 * self.confidence:g} % interval",
            ("lower", "best", "upper"),
            [(self.lower, self.best, self.upper)],
        )


@native
def feldman_cousins(
    like: Likelihood | Alternatives,
    strength: Parameter | str,
    *,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> UnifiedInterval:
    """Feldman and Cousins' interval from toys, by default 5,000 for each strength, with the options of `cls_limit`."""
