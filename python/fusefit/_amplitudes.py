"""Complex amplitudes: line shapes, three-body decays and coherent sums."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from fusefit._calls import call, native
from fusefit._data import Dataset
from fusefit._expressions import Complex, ComplexExpression, Condition, Expression, Real
from fusefit._models import Model
from fusefit._objects import Boxed
from fusefit._own_shapes import ACCURACY
from fusefit._variables import Observable, listed


@native
def relativistic_breit_wigner(
    s: Real, mass: Real, width: Real, *, masses: Sequence[float], spin: int = 0, radius: float = 0.0
) -> ComplexExpression:
    """B / (m² - s - i m Γ(s)), with a running width, for a decay into two particles of these `masses`.

    spin: their orbital angular momentum, from 0 to 4
    radius: of the Blatt-Weisskopf barrier B, in inverse units of mass; 0 for none
    """


@native
def gounaris_sakurai(
    s: Real, mass: Real, width: Real, *, masses: Sequence[float], spin: int = 1, radius: float = 0.0
) -> ComplexExpression:
    """Gounaris and Sakurai's shape for a vector such as the rho, with the arguments of relativistic_breit_wigner."""


@native
def flatte(s: Real, mass: Real, channels: Iterable[tuple[Real, Sequence[float]]]) -> ComplexExpression:
    """1 / (m² - s - i m Σ g ρ(s)). Each channel is a coupling g, and the masses of its two particles."""


def coherent_sum(
    over: Observable | Iterable[Observable], terms: Mapping[str, Complex], *, accuracy: float = ACCURACY
) -> Model:
    """The shape |Σ A|², from a name and an amplitude for each term. Fix one term's coefficient."""
    return call("coherent_sum", over=listed(over), terms=terms, accuracy=accuracy)


@native
def fit_fraction(model: Model, term: str) -> Expression:
    """∫ |A|² / ∫ |Σ A|² for one term, as a function of the parameters; `FitResult.propagate` gives its error."""


@native
def interference_fraction(model: Model, first: str, second: str) -> Expression:
    """∫ 2 Re(A B*) / ∫ |Σ A|² for two terms. The fractions of all terms and all pairs add up to 1."""


class ThreeBody(Boxed):
    """The decay of a particle without spin into three, which are numbered 1, 2 and 3.

    Its functions take two of those numbers, a and b; c is then the third particle.
    """

    __slots__ = ()

    @native
    def __init__(
        self,
        parent_mass: float,
        masses: Sequence[float],
        *,
        s12: str = "s12",
        s23: str = "s23",
        unit: str = "",
    ) -> None:
        """`s12` and `s23` name its two observables."""

    @property
    @native
    def s12(self) -> Observable:
        """The squared mass of particles 1 and 2, over the range that the decay allows."""

    @property
    @native
    def s23(self) -> Observable:
        """The same of particles 2 and 3."""

    @native
    def s(self, a: int, b: int) -> Expression:
        """The squared mass of any pair, in terms of those two."""

    @native
    def is_allowed(self) -> Condition:
        """Whether a point lies inside the kinematic boundary."""

    @native
    def helicity_cosine(self, a: int, b: int) -> Expression:
        """The cosine of the angle θ between a and c, in the frame of a and b."""

    @native
    def spin_factor(self, a: int, b: int, spin: int) -> Expression:
        """1, 4 p q cos θ, or (4 p q)² (cos² θ - 1/3), where q and p are the momenta of a and c in that frame."""

    @native
    def parent_barrier(self, a: int, b: int, mass: Real, spin: int, radius: float) -> Expression:
        """The barrier factor of the parent's decay into c and a resonance of this mass, at which it is 1."""

    @native
    def resonance(
        self,
        a: int,
        b: int,
        mass: Real,
        width: Real,
        *,
        spin: int = 0,
        radius: float = 0.0,
        parent_radius: float = 0.0,
    ) -> ComplexExpression:
        """The spin factor times the parent's barrier times a relativistic Breit-Wigner shape in s(a, b)."""

    @native
    def phase_space(self, events: int, seed: int = 0) -> Dataset:
        """Events that are spread evenly inside the boundary."""
