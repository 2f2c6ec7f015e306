"""The built-in shapes. Each is normalised over the range of its observable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from fusefit._arrays import Array
from fusefit._calls import native
from fusefit._expressions import Real
from fusefit._models import Model
from fusefit._variables import Category, Observable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_Reals: TypeAlias = Sequence[Real] | Array


@native
def argus(x: Observable, m0: Real, c: Real, p: Real = 0.5) -> Model:
    """x u^p exp(c u), with u = 1 - (x / m0)², and 0 from m0 on.

    m0: the endpoint, above the start of the range
    c: the curvature, below 0 for the usual shape
    p: any but the constant 0.5 takes quadrature
    """


@native
def bernstein(x: Observable, *b: Real | _Reals) -> Model:
    """Σ b_k C(n, k) t^k (1 - t)^(n - k), with the declared range mapped to t in [0, 1].

    b: from b0 on; at least one, one by one or as a list
    """


@native
def beta_shape(x: Observable, alpha: Real, beta: Real) -> Model:
    """The beta distribution: x^(alpha - 1) (1 - x)^(beta - 1) from 0 to 1, and 0 elsewhere. Its integral is a
    quadrature.

    alpha: above 0; below 1 there is a pole at 0
    beta: above 0; below 1 there is a pole at 1
    """


@native
def bifurcated_crystal_ball(
    x: Observable,
    mean: Real,
    sigma_left: Real,
    sigma_right: Real,
    alpha_left: Real,
    n_left: Real,
    alpha_right: Real,
    n_right: Real,
) -> Model:
    """A double_crystal_ball with a width on each side.

    mean: the place of the peak
    sigma_left: the width below it, above 0
    sigma_right: the width above it, above 0
    alpha_left: where the left tail starts, in its sigmas; above 0
    n_left: its index, above 0
    alpha_right: where the right tail starts, in its sigmas; above 0
    n_right: its index, above 0
    """


@native
def bifurcated_gaussian(x: Observable, mean: Real, sigma_left: Real, sigma_right: Real) -> Model:
    """A Gaussian with one width on each side of its mean.

    mean: the place of the peak
    sigma_left: the width below it, above 0
    sigma_right: the width above it, above 0
    """


@native
def breit_wigner(x: Observable, mean: Real, full_width: Real) -> Model:
    """1 / ((x - mean)² + full_width²/4).

    mean: the place of the peak
    full_width: at half the height, above 0
    """


@native
def bukin(x: Observable, peak: Real, width: Real, xi: Real, rho_left: Real, rho_right: Real) -> Model:
    """A Novosibirsk peak down to half its height. Beyond that point on each side, the logarithm goes on along its
    tangent, plus rho times the square of the distance from the point, in units of the point's distance from the
    peak. It is normalised by quadrature.

    peak: the place of the peak
    width: the full width at half the height, over 2.3548; above 0
    xi: the skew; above 0, the longer tail is on the right
    rho_left: below 0, the left tail falls faster than an exponential
    rho_right: the same for the right tail
    """


@native
def chebyshev(x: Observable, *a: Real | _Reals) -> Model:
    """1 + a1 T1 + a2 T2 + ..., with the declared range mapped to [-1, 1].

    a: from a1 on, one by one or as a list
    """


@native
def chi_square_shape(x: Observable, degrees: Real) -> Model:
    """The χ² distribution: x^(degrees/2 - 1) exp(-x/2) above 0, and 0 below. Its integral is a quadrature.

    degrees: of freedom: above 0, and not only whole numbers
    """


@native
def cruijff(
    x: Observable, mean: Real, sigma_left: Real, sigma_right: Real, alpha_left: Real, alpha_right: Real
) -> Model:
    """exp(-d² / (2 sigma² + alpha d²)), with d = x - mean, and a sigma and an alpha for each side. It is normalised
    by quadrature.

    mean: the place of the peak
    sigma_left: the width below it, above 0
    sigma_right: the width above it, above 0
    alpha_left: 0 or more; the larger, the heavier the left tail
    alpha_right: the same for the right tail
    """


@native
def crystal_ball(x: Observable, mean: Real, sigma: Real, alpha: Real, n: Real) -> Model:
    """A Gaussian whose left side, from |alpha| sigmas on, is a power law of index n. For alpha < 0, the right side.

    mean: the place of the peak
    sigma: the Gaussian's width, above 0
    alpha: where the tail starts, in sigmas; not 0
    n: the tail's index, above 0
    """


@native
def double_crystal_ball(
    x: Observable, mean: Real, sigma: Real, alpha_left: Real, n_left: Real, alpha_right: Real, n_right: Real
) -> Model:
    """A Gaussian with a power-law tail on each side.

    mean: the place of the peak
    sigma: the Gaussian's width, above 0
    alpha_left: where the left tail starts, in sigmas; above 0
    n_left: its index, above 0
    alpha_right: where the right tail starts, in sigmas; above 0
    n_right: its index, above 0
    """


@native
def decay(t: Observable, tau: Real, bias: Real, sigma: Real) -> Model:
    """exp(-t / tau) for t >= 0, convolved with a Gaussian resolution.

    tau: the lifetime, above 0
    bias: the resolution's mean
    sigma: the resolution's width, above 0; it may depend on another observable
    """


@native
def dstar_d0(x: Observable, threshold: Real, c: Real, a: Real, b: Real) -> Model:
    """The background of the D* - D0 mass difference: (1 - exp(-(x - threshold) / c)) r^a + b (r - 1), with r = x /
    threshold. It is 0 up to the threshold, and as in RooFit wherever a negative b takes that formula below 0. It
    is normalised by quadrature.

    threshold: where it starts, above 0
    c: the width of the rise, above 0
    a: the power
    b: the slope of the linear term
    """


@native
def exponential(x: Observable, slope: Real) -> Model:
    """exp(slope x).

    slope: of either sign, or 0
    """


@native
def gamma_shape(x: Observable, gamma: Real, beta: Real, mu: Real = 0.0) -> Model:
    """The gamma distribution: (x - mu)^(gamma - 1) exp(-(x - mu) / beta) above mu, and 0 below. Its integral is a
    quadrature.

    gamma: the shape, above 0; below 1 there is a pole at mu
    beta: the scale, above 0
    mu: where it starts
    """


@native
def gaussian(x: Observable, mean: Real, sigma: Real) -> Model:
    """exp(-t²/2), with t = (x - mean) / sigma.

    mean: the place of the peak
    sigma: the width, above 0
    """


@native
def hypatia(
    x: Observable,
    lambda_: Real,
    zeta: Real,
    beta: Real,
    sigma: Real,
    mu: Real,
    a_left: Real,
    n_left: Real,
    a_right: Real,
    n_right: Real,
) -> Model:
    """A generalised hyperbolic core with a power-law tail on each side, normalised by quadrature.

    With d = x - mu and q² = 1 + d² / delta², the core is exp(beta d) q^nu K_nu(zeta q), where nu = lambda - 1/2 and
    delta² = sigma² zeta K_lambda(zeta) / K_(lambda+1)(zeta). For zeta = 0 it is exp(beta d) q^(2 nu) with delta =
    sigma, as in RooFit. That is the limit of small zeta, but with another meaning of sigma.

    lambda_: the order; below 0 if zeta is 0
    zeta: 0, or 1e-12 or more; the larger, the more Gaussian the core
    beta: the skew, in the inverse of the unit of x
    sigma: the width, above 0; the core's standard deviation if beta is 0 and zeta is not
    mu: the place
    a_left: where the left tail starts, in sigmas; above 0
    n_left: its index, above 0
    a_right: where the right tail starts, in sigmas; above 0
    n_right: its index, above 0
    """


@native
def johnson_su(x: Observable, mu: Real, lambda_: Real, gamma: Real, delta: Real) -> Model:
    """exp(-(gamma + delta asinh z)²/2) / sqrt(1 + z²), with z = (x - mu) / lambda.

    mu: the place
    lambda_: the width, above 0
    gamma: the skew; above 0, the longer tail is on the left
    delta: above 0; the smaller, the heavier the tails
    """


@native
def landau(x: Observable, location: Real, scale: Real) -> Model:
    """Landau's density of (x - location) / scale, normalised by quadrature.

    location: the peak is 0.2228 scales below it
    scale: about a quarter of the full width at half the height, above 0
    """


@native
def log_normal(x: Observable, median: Real, k: Real) -> Model:
    """exp(-t²/2) / x, with t = ln(x / median) / ln k, and 0 up to x = 0.

    median: above 0
    k: the factor that one sigma stands for: above 0, and not 1
    """


@native
def novosibirsk(x: Observable, peak: Real, width: Real, tail: Real) -> Model:
    """exp(-ln²(1 - tail t) / 2s²), with t = (x - peak) / width and s = asinh(tail sqrt(ln 4)) / sqrt(ln 4). It is 0
    from t = 1 / tail outwards, and a Gaussian for tail = 0.

    peak: the place of the peak
    width: the full width at half the height, over 2.3548; above 0
    tail: the skew; above 0, the longer tail is on the left
    """


@native
def polynomial(x: Observable, *a: Real | _Reals) -> Model:
    """1 + a1 x + a2 x² + ...

    a: from a1 on, one by one or as a list
    """


@native
def power_law(x: Observable, index: Real) -> Model:
    """x^-index, on a range above 0.

    index: above 0 for a falling density
    """


@native
def spline(x: Observable, knots: ArrayLike, c: _Reals) -> Model:
    """Σ c_k B_k(x), with the cubic B-splines on some knots. As a factor of a product it is an acceptance.

    knots: rising, and covering the range; each is given once, the ends too
    c: two more than the knots. Their scale means nothing, so fix one.
    """


@native
def student_t(x: Observable, mean: Real, sigma: Real, degrees: Real) -> Model:
    """(1 + t² / degrees)^-((degrees + 1) / 2), with t = (x - mean) / sigma, normalised by quadrature.

    mean: the place of the peak
    sigma: the width, above 0
    degrees: of freedom: above 0, and not only whole numbers
    """


@native
def uniform(x: Observable) -> Model:
    """The same density everywhere in the range."""


@native
def voigtian(x: Observable, mean: Real, full_width: Real, sigma: Real) -> Model:
    """A Breit-Wigner convolved with a Gaussian, normalised by quadrature.

    mean: the place of the peak
    full_width: the Breit-Wigner's, above 0
    sigma: the Gaussian's width, above 0
    """


@native
def multivariate_gaussian(
    over: Sequence[Observable], means: _Reals, covariance: Sequence[Sequence[Real]] | ArrayLike
) -> Model:
    """exp(-dᵀ C⁻¹ d / 2), with d = over - means and C the covariance."""


@native
def state_fractions(of: Category, fractions: _Reals) -> Model:
    """The chances of a category's states, by rising number. The last is not listed, and has what is left of 1."""


@native
def efficiency(of: Category, passing: str, chance: Real) -> Model:
    """The chance, from 0 to 1, that a category of two states is in the one that has this label."""


@native
def asymmetry(of: Category, excess: Real) -> Model:
    """(1 ± excess) / 2 for a category of two states, with the sign of the state's number."""
