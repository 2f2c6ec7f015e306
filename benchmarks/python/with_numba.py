"""The fits by iminuit over numba-stats, each compiled into one function with a gradient derived by hand.

With `weight` = 1 / density, a term n · shape adds Σ weight · shape to the log-likelihood's slope in n, and
n Σ weight · shape · ∂ ln(shape) to those in the shape's parameters. Each `*_sums` gives these sums, without the n.
"""

from functools import partial

import numba
import numpy as np
import with_minuit
from models import TAIL_POWER, UPSILON_SPLITTINGS, Array, Fit, Problem, Variant
from numba_stats import crystalball, norm, truncexpon, truncnorm

POWER = float(TAIL_POWER)

# All of fast math but the promise of finite numbers, which the Crystal Ball of numba-stats breaks.
jit = partial(numba.njit, fastmath={"afn", "arcp", "contract", "nsz", "reassoc"}, error_model="numpy")


@jit
def gaussian_sums(x: Array, weight: Array, shape: Array, ends: Array, mean: float, sigma: float) -> Array:
    total = by_mean = by_sigma = 0.0
    for i in range(x.size):
        share, z = weight[i] * shape[i], (x[i] - mean) / sigma
        total += share
        by_mean += share * z
        by_sigma += share * (z * z - 1)
    at_ends = norm.pdf(ends, mean, sigma) / np.diff(norm.cdf(ends, mean, sigma))
    by_mean += total * sigma * np.diff(at_ends)[0]
    by_sigma += total * np.diff(at_ends * (ends - mean))[0]
    return np.array([total, by_mean / sigma, by_sigma / sigma])


@jit
def crystal_ball_pdf(x: Array, ends: Array, mean: float, sigma: float, alpha: float) -> Array:
    low, high = crystalball.cdf(ends, alpha, POWER, mean, sigma)
    shape: Array = crystalball.pdf(x, alpha, POWER, mean, sigma) / (high - low)
    return shape


@jit
def crystal_ball_sums(
    x: Array, weight: Array, shape: Array, ends: Array, mean: float, sigma: float, alpha: float
) -> Array:
    total = by_mean = by_sigma = by_alpha = 0.0
    for i in range(x.size):
        share, z = weight[i] * shape[i], (x[i] - mean) / sigma
        decline = 1 / (1 - alpha / POWER * min(z + alpha, 0.0))
        fall = max(z, -alpha) * decline
        total += share
        by_mean += share * fall
        by_sigma += share * (z * fall - 1)
        by_alpha += share * ((min(z, -alpha) + 2 * alpha) * decline - alpha)
    at_ends = crystal_ball_pdf(ends, ends, mean, sigma, alpha)
    by_mean += total * sigma * np.diff(at_ends)[0]
    by_sigma += total * np.diff(at_ends * (ends - mean))[0]
    # The height of the peak depends on alpha only through the normalisation.
    top, h = np.array([mean]), 1e-5
    higher = crystal_ball_pdf(top, ends, mean, sigma, alpha + h)[0]
    lower = crystal_ball_pdf(top, ends, mean, sigma, alpha - h)[0]
    return np.array([total, by_mean / sigma, by_sigma / sigma, by_alpha + total * np.log(higher / lower) / (2 * h)])


@jit
def exponential_sums(x: Array, weight: Array, shape: Array, ends: Array, slope: float) -> Array:
    low, high = ends
    average = high + (high - low) / np.expm1(slope * (high - low)) - 1 / slope
    total = by_slope = 0.0
    for i in range(x.size):
        total += weight[i] * shape[i]
        by_slope += weight[i] * shape[i] * (x[i] - average)
    return np.array([total, by_slope])


@jit
def chebyshev_sums(u: Array, weight: Array, area: float, c1: float, c2: float) -> Array:
    t0 = t1 = t2 = 0.0
    for i in range(u.size):
        t0 += weight[i]
        t1 += weight[i] * u[i]
        t2 += weight[i] * (2 * u[i] ** 2 - 1)
    total = t0 + c1 * t1 + c2 * t2
    return np.array([total / area, t1 / area, (t2 + total / (3 - c2)) / area])


def one_gaussian(x: Array, ends: Array, p: Array) -> tuple[float, Array]:
    (low, high), (n_sig, n_bkg, mean, sigma, slope) = ends, p
    peak = truncnorm.pdf(x, low, high, mean, sigma)
    background = truncexpon.pdf(x, low, high, low, -1 / slope)
    weight = 1 / (n_sig * peak + n_bkg * background)
    s = gaussian_sums(x, weight, peak, ends, mean, sigma)
    b = exponential_sums(x, weight, background, ends, slope)
    slopes = [s[0] - 1, b[0] - 1, n_sig * s[1], n_sig * s[2], n_bkg * b[1]]
    return n_sig + n_bkg + np.log(weight).sum(), -np.array(slopes)


def two_gaussians(x: Array, ends: Array, p: Array) -> tuple[float, Array]:
    (low, high), (n_sig, n_bkg, mean, core, sigma1, sigma2, slope) = ends, p
    n1, n2 = n_sig * core, n_sig * (1 - core)
    first = truncnorm.pdf(x, low, high, mean, sigma1)
    second = truncnorm.pdf(x, low, high, mean, sigma2)
    background = truncexpon.pdf(x, low, high, low, -1 / slope)
    weight = 1 / (n1 * first + n2 * second + n_bkg * background)
    s1 = gaussian_sums(x, weight, first, ends, mean, sigma1)
    s2 = gaussian_sums(x, weight, second, ends, mean, sigma2)
    b = exponential_sums(x, weight, background, ends, slope)
    slopes = [core * s1[0] + (1 - core) * s2[0] - 1, b[0] - 1]
    slopes += [n1 * s1[1] + n2 * s2[1], n_sig * (s1[0] - s2[0]), n1 * s1[2], n2 * s2[2], n_bkg * b[1]]
    return n_sig + n_bkg + np.log(weight).sum(), -np.array(slopes)


def crystal_ball(x: Array, ends: Array, p: Array) -> tuple[float, Array]:
    (low, high), (n_sig, n_bkg, mean, sigma, alpha, slope) = ends, p
    peak = crystal_ball_pdf(x, ends, mean, sigma, alpha)
    background = truncexpon.pdf(x, low, high, low, -1 / slope)
    weight = 1 / (n_sig * peak + n_bkg * background)
    s = crystal_ball_sums(x, weight, peak, ends, mean, sigma, alpha)
    b = exponential_sums(x, weight, background, ends, slope)
    slopes = [s[0] - 1, b[0] - 1, n_sig * s[1], n_sig * s[2], n_sig * s[3], n_bkg * b[1]]
    return n_sig + n_bkg + np.log(weight).sum(), -np.array(slopes)


def upsilon(x: Array, ends: Array, p: Array) -> tuple[float, Array]:
    (low, high), counts, (n_bkg, mean, sigma, c1, c2) = ends, p[:3], p[3:]
    means = mean + np.array(UPSILON_SPLITTINGS)
    sigmas = sigma * means / mean
    first = truncnorm.pdf(x, low, high, means[0], sigmas[0])
    second = truncnorm.pdf(x, low, high, means[1], sigmas[1])
    third = truncnorm.pdf(x, low, high, means[2], sigmas[2])
    u, area = 2 * (x - low) / (high - low) - 1, (high - low) * (1 - c2 / 3)
    background = (1 + c1 * u + c2 * (2 * u**2 - 1)) / area
    weight = 1 / (counts[0] * first + counts[1] * second + counts[2] * third + n_bkg * background)
    b = chebyshev_sums(u, weight, area, c1, c2)
    slopes = np.array([0, 0, 0, b[0] - 1, 0, 0, n_bkg * b[1], n_bkg * b[2]])
    for k, peak in enumerate((first, second, third)):
        s = gaussian_sums(x, weight, peak, ends, means[k], sigmas[k])
        slopes[k] = s[0] - 1
        slopes[4] += counts[k] * (s[1] + s[2] * (sigma - sigmas[k]) / mean)
        slopes[5] += counts[k] * s[2] * means[k] / mean
    return counts.sum() + n_bkg + np.log(weight).sum(), -slopes


def fused(problem: Problem, steps: Array, *, parallel: bool) -> dict[str, Fit]:
    """`parallel` merges loops over arrays, which can pay even on one thread."""
    written = {f.__name__: f for f in (one_gaussian, two_gaussians, crystal_ball, upsilon)}
    function = jit(written[problem.formula.__name__], parallel=parallel)
    both = partial(function, problem.masses, np.array(problem.limits))
    return with_minuit.fits("merged loops" if parallel else "plain loops", problem, steps, both)


VARIANTS: list[Variant] = [partial(fused, parallel=False), partial(fused, parallel=True)]
