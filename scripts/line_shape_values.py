#!/usr/bin/env python3
"""Prints tests/reference/line_shapes.csv or line_functions.csv. Needs mpmath.

Each shape and function is written from its definition, at 22 digits or more, and shares no code with the library.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp  # type: ignore[import-untyped, unused-ignore]

mp.mp.dps = 40
Function = Callable[[mp.mpf], mp.mpf]
FWHM = 2 * mp.sqrt(mp.log(4))  # of a Gaussian, in sigmas


@dataclass
class Shape:
    """A density before normalisation, and its integral between two points."""

    density: Function
    integral: Callable[[mp.mpf, mp.mpf], mp.mpf]


def numerical(density: Function, centre: mp.mpf, width: mp.mpf, *joins: mp.mpf) -> Shape:
    """With quadrature between the joins, and between points that spread out from the centre."""
    marks = [*joins, centre, *(centre + side * width * 2**k for side in (-1, 1) for k in range(-2, 30))]

    def integral(lo: mp.mpf, hi: mp.mpf) -> mp.mpf:
        points = sorted({*mp.linspace(lo, hi, 5), *(x for x in marks if lo < x < hi)})
        top = max(density(x) for x in points)  # mpmath's tolerance is absolute
        with mp.workdps(22):
            return top * mp.quad(lambda x: density(x) / top, points)

    return Shape(density, integral)


def landau(location: mp.mpf, scale: mp.mpf) -> Shape:
    def inverse_laplace(x: mp.mpf, power: int) -> mp.mpf:
        """Of s^s / s^power, along a ray that starts near the saddle."""
        t = (x - location) / scale
        start = mp.exp(-1 - t) if t < 0 else 1 / (mp.e + t)
        ray = min(start, mp.sqrt(start)) * mp.expjpi(0.6)
        top = start * (mp.log(start) + t)

        def along(r: mp.mpf) -> mp.mpf:
            s = start + r * ray
            return (mp.exp(s * (mp.log(s) + t) - top) / s**power * ray).imag

        return mp.exp(top) * mp.quad(along, [0, 2, 5, 10, 20, 50, 150, 500]) / mp.pi

    return Shape(lambda x: inverse_laplace(x, 0) / scale, lambda a, b: inverse_laplace(b, 1) - inverse_laplace(a, 1))


def log_normal(median: mp.mpf, k: mp.mpf) -> Shape:
    def density(x: mp.mpf) -> mp.mpf:
        return mp.npdf(mp.log(x / median), 0, abs(mp.log(k))) / x if x > 0 else 0

    return numerical(density, median, median * abs(mp.log(k)), 0, *(median / 4**n for n in range(1, 20)))


def gamma_shape(gamma: mp.mpf, beta: mp.mpf, mu: mp.mpf) -> Shape:
    def density(x: mp.mpf) -> mp.mpf:
        return ((x - mu) / beta) ** (gamma - 1) * mp.exp((mu - x) / beta) / beta if x >= mu else 0

    if gamma > 1000:
        return numerical(density, mu + gamma * beta, mp.sqrt(gamma) * beta)
    return Shape(density, lambda a, b: mp.gammainc(gamma, max(a - mu, 0) / beta, (b - mu) / beta))


def chi_square_shape(degrees: mp.mpf) -> Shape:
    return gamma_shape(degrees / 2, mp.mpf(2), mp.mpf(0))


def beta_shape(alpha: mp.mpf, beta: mp.mpf) -> Shape:
    def density(x: mp.mpf) -> mp.mpf:
        return x ** (alpha - 1) * (1 - x) ** (beta - 1) if 0 <= x <= 1 else 0

    def integral(a: mp.mpf, b: mp.mpf) -> mp.mpf:
        with mp.workdps(150):  # it is a difference, which cancels in a tail
            return mp.betainc(alpha, beta, max(a, 0), min(b, 1))

    if alpha + beta > 1000:
        return numerical(density, alpha / (alpha + beta), mp.sqrt(alpha * beta / (alpha + beta) ** 3))
    return Shape(density, integral)


def student_t(mean: mp.mpf, sigma: mp.mpf, degrees: mp.mpf) -> Shape:
    return numerical(lambda x: (1 + ((x - mean) / sigma) ** 2 / degrees) ** (-(degrees + 1) / 2), mean, sigma)


def novosibirsk(peak: mp.mpf, width: mp.mpf, tail: mp.mpf) -> Shape:
    if tail == 0:
        return numerical(lambda x: mp.npdf(x, peak, width), peak, width)
    spread = 2 / FWHM * mp.asinh(tail * FWHM / 2)

    def density(x: mp.mpf) -> mp.mpf:
        step = -tail * (x - peak) / width
        return mp.npdf(mp.log1p(step) / spread) if step > -1 else 0

    return numerical(density, peak, width, peak + width / tail)


def bukin(peak: mp.mpf, width: mp.mpf, xi: mp.mpf, rho_left: mp.mpf, rho_right: mp.mpf) -> Shape:
    root = mp.hypot(1, xi)

    def core(x: mp.mpf) -> mp.mpf:
        t = (x - peak) / (FWHM * width)
        return -mp.ln2 * (mp.log1p(4 * xi * root * t) / mp.log1p(2 * xi * (xi - root)) if xi else 2 * t) ** 2

    left, right = (peak + FWHM * width / 2 * (xi / root + side) for side in (-1, 1))
    tails = [(left, mp.diff(core, left), rho_left), (right, mp.diff(core, right), rho_right)]

    def density(x: mp.mpf) -> mp.mpf:
        if left <= x <= right:
            return mp.exp(core(x))
        join, slope, rho = tails[0 if x < left else 1]
        return mp.exp(slope * (x - join) + rho * ((x - join) / (peak - join)) ** 2) / 2

    return numerical(density, peak, width, left, right)


def cruijff(mean: mp.mpf, *sides: mp.mpf) -> Shape:
    def density(x: mp.mpf) -> mp.mpf:
        sigma, alpha = sides[0::2] if x < mean else sides[1::2]
        return mp.exp(-((x - mean) ** 2) / (2 * sigma**2 + alpha * (x - mean) ** 2))

    return numerical(density, mean, sides[0])


def with_power_tails(core: Function, centre: mp.mpf, width: mp.mpf, *tails: tuple[mp.mpf, mp.mpf]) -> Shape:
    """Each tail is its start and its index. It has the core's value and slope there."""
    laws = [(join, n, core(join), mp.diff(core, join) / core(join)) for join, n in tails]

    def density(x: mp.mpf) -> mp.mpf:
        if tails[0][0] <= x <= tails[1][0]:
            return core(x)
        join, n, height, slope = laws[0 if x < centre else 1]
        return height * (1 - slope * (x - join) / n) ** -n

    return numerical(density, centre, width, tails[0][0], tails[1][0])


def hypatia(order: mp.mpf, zeta: mp.mpf, beta: mp.mpf, sigma: mp.mpf, mu: mp.mpf, *tails: mp.mpf) -> Shape:
    delta = sigma * (mp.sqrt(zeta * mp.besselk(order, zeta) / mp.besselk(order + 1, zeta)) if zeta else 1)

    def core(x: mp.mpf) -> mp.mpf:
        q = mp.hypot(1, (x - mu) / delta)
        nu = order - 0.5
        return mp.exp(beta * (x - mu)) * q**nu * (mp.besselk(nu, zeta * q) if zeta else q**nu)

    return with_power_tails(core, mu, sigma, (mu - tails[0] * sigma, tails[1]), (mu + tails[2] * sigma, tails[3]))


def bifurcated_crystal_ball(mean: mp.mpf, left: mp.mpf, right: mp.mpf, *tails: mp.mpf) -> Shape:
    def core(x: mp.mpf) -> mp.mpf:
        return mp.npdf((x - mean) / (left if x < mean else right))

    return with_power_tails(core, mean, left, (mean - tails[0] * left, tails[1]), (mean + tails[2] * right, tails[3]))


def dstar_d0(threshold: mp.mpf, c: mp.mpf, a: mp.mpf, b: mp.mpf) -> Shape:
    def formula(x: mp.mpf) -> mp.mpf:
        return (1 - mp.exp((threshold - x) / c)) * (x / threshold) ** a + b * (x / threshold - 1)

    zeros = [mp.findroot(formula, threshold * (1 - 1 / b))] if b < 0 else []
    return numerical(lambda x: max(formula(x), 0) if x > threshold else 0, threshold, c, *zeros)


# The shape, its range, its arguments, and the points. The first case of each shape is an everyday one.
CASES: list[tuple[Callable[..., Shape], float, float, list[float], list[float]]] = [
    (landau, -2.5, 50, [0, 1], [-2.5, -2, 0, 1.7, 40]),
    (landau, -12, 1e6, [0, 1], [-12, -7, -4, -2.7, -2.001, -1, 3, 5.999, 6, 9, 17, 60, 300, 4e3, 1e6]),
    (landau, 0, 0.002, [3e-4, 2e-5], [1.5e-4, 3e-4, 0.002]),
    (landau, -6, -5, [0, 1], [-6, -5.01]),
    (log_normal, 0, 20, [3, 1.6], [0, 1e-9, 0.5, 3, 20]),
    (log_normal, -500, 9000, [1200, 0.4], [-1, 30, 9000]),
    (log_normal, 50, 60, [1, 1.2], [50, 60]),
    (gamma_shape, 0, 30, [3.5, 1.7, 0.4], [0.2, 0.4, 0.41, 5, 30]),
    (gamma_shape, 0, 8, [0.3, 2, 0], [1e-30, 1, 8]),
    (gamma_shape, 4000, 9000, [0.6, 300, 5279], [5000, 5279.001, 9000]),
    (gamma_shape, 0, 1e-3, [0.03, 1e-4, 0], [1e-100, 1e-3]),
    (gamma_shape, 0, 5, [1, 2, 0], [0, 5]),
    (gamma_shape, 900, 910, [2.5, 1, -3], [900, 910]),
    (chi_square_shape, 0, 40, [7], [0, 1e-5, 6, 40]),
    (chi_square_shape, -1, 12, [1], [-0.5, 1e-12, 12]),
    (chi_square_shape, 0, 3e6, [2e6], [1e6, 1.999e6, 2.02e6]),
    (chi_square_shape, 0, 20, [300], [5, 20]),
    (beta_shape, 0, 1, [2.5, 4], [0, 1e-8, 0.3, 0.999999, 1]),
    (beta_shape, 0, 1, [0.4, 0.6], [1e-20, 0.5, 0.999999999999]),
    (beta_shape, -1, 2, [0.04, 0.7], [-0.5, 1e-50, 0.9, 1.5]),
    (beta_shape, 0, 1, [1, 1], [0, 1]),
    (beta_shape, 0, 1, [30000, 20], [0.9, 0.9993]),
    (beta_shape, 0.9, 0.95, [3, 80], [0.9, 0.95]),
    (student_t, -10, 12, [0.5, 1.3, 3.5], [-10, 0.5, 2, 12]),
    (student_t, 5000, 5600, [5279, 12, 1e9], [5000, 5280]),
    (student_t, -1e4, 1e4, [0, 0.5, 0.4], [0, 1e4]),
    (novosibirsk, 0, 8, [5, 0.6, 0.3], [0, 5, 6.9, 7.5]),
    (novosibirsk, 1700, 2100, [1865, 9, -0.8], [1800, 1854, 2100]),
    (novosibirsk, -9, 40, [1, 1.1, 0], [-9, 1.5, 40]),
    (novosibirsk, -9, 40, [1, 1.1, 1e-9], [-9, 1.5, 40]),
    (novosibirsk, -9, 9, [1, 1.1, -0.02], [-9, 1.5, 2.7, 2.8, 9]),
    (novosibirsk, 1.5, 1.8, [0, 1, 0.5], [1.5, 1.8]),
    (bukin, 0, 10, [4, 0.6, 0.2, -0.1, -0.05], [0, 3.2, 4.3, 5, 10]),
    (bukin, 5000, 5400, [5279, 15, -0.7, 0.005, -0.3], [5000, 5270, 5400]),
    (bukin, -8, 8, [0, 1, 0, -0.2, 0], [-8, 0.5, 8]),
    (bukin, -8, 8, [0, 1, 1e-4, -0.2, 0.01], [-8, 0.5, 8]),
    (cruijff, -5, 6, [0.3, 0.7, 1.1, 0.12, 0.05], [-5, 0, 1, 6]),
    (cruijff, 0.1, 0.2, [0.135, 0.002, 0.001, 0.3, 0], [0.1, 0.136, 0.2]),
    (hypatia, -8, 8, [-1.7, 0.8, 0.05, 1, 0.2, 1.6, 2.5, 2.1, 4], [-8, -1, 0.2, 2, 8]),
    (hypatia, 5000, 5600, [-2.6, 0, -0.004, 18, 5279, 2, 1.5, 3, 6], [5000, 5270, 5320, 5600]),
    (hypatia, 5, 5.6, [-2.6, 1e-6, -4, 0.012, 5.279, 2, 1.5, 3, 6], [5, 5.27, 5.3, 5.6]),
    (hypatia, -30, 30, [1.3, 2, 0.2, 1, 0, 100, 1, 100, 1], [-30, 0.1, 30]),
    (hypatia, -6, 6, [0.45, 0.01, 0, 1, 0, 2, 3, 4, 1], [-6, 0.001, 3]),
    (hypatia, -6, 6, [-25.2, 300, 0, 1, 0, 2, 3, 4, 1], [-6, 0.5, 3]),
    (bifurcated_crystal_ball, -9, 9, [0.3, 0.7, 1.1, 1.2, 3, 1.8, 5], [-9, 0, 1, 9]),
    (bifurcated_crystal_ball, 5400, 5600, [5279, 12, 20, 1.2, 3, 7, 1], [5400, 5600]),
    (bifurcated_crystal_ball, 0, 5, [0, 0.7, 1.1, 1.2, 3, 1.8, 5], [0.1, 5]),
    (dstar_d0, 139, 160, [139.57, 3, 1.5, 0.8], [139.2, 139.5701, 145, 160]),
    (dstar_d0, 0.13957, 0.17, [0.13957, 0.002, 0.5, -8], [0.14, 0.155, 0.17]),
]

# The name of a function, its definition, and its operands.
FUNCTIONS: list[tuple[str, Callable[..., mp.mpf], list[list[float]]]] = [
    (
        "lgamma",
        lambda x: mp.loggamma(x).real,
        [[x] for x in (1e-9, 0.3, 1, 2, 7.5, 171.9, 1e15, -1e-7, -0.5, -2.999, -40.3)],
    ),
    ("atan2", mp.atan2, [[0.3, 2], [2, 0.3], [2, 0], [1, -1], [1e-9, -3], [-1e-9, -3], [-2, -1e-9], [-1, 1], [0, 5]]),
    (
        "log_landau",
        lambda t: mp.log(landau(mp.mpf(0), mp.mpf(1)).density(t)),
        [[t] for t in (-9, -3.3, -2.0001, -2, 0.4, 5.9999, 6, 7.7, 25, 130, 3000)],
    ),
    (
        "log_bessel",
        lambda order, z: mp.log(mp.besselk(order, z)) + z,
        [[0.01, 0.5], [-0.7, 0.05], [1.5, 1e-4], [-3.1, 2], [40.2, 0.3], [2.2, 900], [-120.3, 150]],
    ),
]


def print_shapes() -> None:
    print("shape,lo,hi,arguments,x,log_density")
    for make, lo, hi, arguments, points in CASES:
        shape = make(*map(mp.mpf, arguments))
        total = shape.integral(mp.mpf(lo), mp.mpf(hi))
        for x in points:
            value = float(mp.log(shape.density(mp.mpf(x)) / total))
            print(make.__name__, lo, hi, " ".join(map(str, arguments)), x, value, sep=",")


def print_functions() -> None:
    print("function,operands,value and slopes and second derivatives")
    for name, function, points in FUNCTIONS:
        for point in points:
            axes = range(len(point))
            wanted: list[list[int]] = [[], *([i] for i in axes), *([i, j] for i in axes for j in axes)]
            values = [float(mp.diff(function, point, [taken.count(i) for i in axes])) for taken in wanted]
            print(name, " ".join(map(str, point)), " ".join(map(str, values)), sep=",")


if __name__ == "__main__":
    tables = {"shapes": print_shapes, "functions": print_functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
