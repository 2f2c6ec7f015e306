#!/usr/bin/env python3
"""Prints include/fusefit/detail/math/coefficients.hpp. Needs mpmath; run scripts/lint --fix afterwards."""

from collections.abc import Callable
from functools import cache

import mpmath as mp  # type: ignore[import-untyped, unused-ignore]

mp.mp.dps = 60
PIVOT = 4  # t = (x - PIVOT) / (x + PIVOT) maps [0, infinity) to [-1, 1)
COMPLEX_PIVOT = 5.25  # (COMPLEX_PIVOT - z) / (COMPLEX_PIVOT + z) maps the right half-plane to the unit disc


def chebyshev_series(function: Callable[[mp.mpf], mp.mpf], count: int) -> list[mp.mpf]:
    """The first Chebyshev coefficients, in t, of a function of x."""
    angles = [mp.pi * (j + 0.5) / 128 for j in range(128)]
    values = [function(PIVOT * (1 + mp.cos(a)) / (1 - mp.cos(a))) for a in angles]
    return [
        mp.fsum(v * mp.cos(k * a) for v, a in zip(values, angles, strict=True)) / (64 if k else 128)
        for k in range(count)
    ]


def table(comment: str, name: str, values: list[mp.mpf]) -> None:
    print(f"\n/// {comment}\ninline constexpr std::array {name}{{{', '.join(repr(float(v)) for v in values)}}};")


def exp_series(reach: mp.mpf, degree: int) -> list[mp.mpf]:
    """exp(r) for |r| <= reach, by rising powers of r. The first two are exact."""
    return [1, 1, *mp.chebyfit(lambda r: mp.hyp1f1(1, 3, r) / 2, [-reach, reach], degree - 1)[::-1]]


def weideman_series(pivot: float, count: int) -> list[mp.mpf]:
    """The Fourier coefficients, from the first on, of (pivot² + t²) exp(-t²) with t = pivot tan(angle / 2)."""
    angles = [mp.pi * (j + 0.5) / 256 for j in range(256)]
    values = [(pivot**2 + t * t) * mp.exp(-t * t) for t in (pivot * mp.tan(a / 2) for a in angles)]
    return [mp.fsum(v * mp.cos(k * a) for v, a in zip(values, angles, strict=True)) / 256 for k in range(1, count + 1)]


def log_landau(x: mp.mpf) -> mp.mpf:
    """The logarithm of Landau's density, plus exp(-1 - x): Laplace's integral on the right, Zolotarev's on the left."""
    least = mp.exp(-1 - x)
    if x > 3:
        waves = mp.quad(lambda s: mp.exp(-s - s / x * mp.log(s / x)) * mp.sin(mp.pi * s / x), [0, 1, 10, 80])
        return mp.log(waves / (mp.pi * x)) + least

    def hill(angle: mp.mpf) -> mp.mpf:
        height = mp.exp(-x - angle * mp.cot(angle)) * angle / mp.sin(angle)
        return height * mp.exp(max(least - height, -200))

    return mp.log(mp.quad(hill, mp.linspace(0, min(3.1, 14 / mp.sqrt(least)), 9)) / mp.pi)


def landau_left(t: mp.mpf) -> mp.mpf:
    x = mp.log(2 * (1 + t) / (5 - t)) - 2
    return log_landau(x) + x / 2


def landau_right(t: mp.mpf) -> mp.mpf:
    def omega(x: mp.mpf) -> mp.mpf:
        u = x - mp.log(x) * (1 - 1 / x)
        for _ in range(2):
            u = (1 + x - mp.log(u)) / (1 + 1 / u)
        return u

    u = 8.875 / (1 + t)
    return log_landau(mp.findroot(lambda x: omega(x) - u, u + mp.log(u))) + 2 * mp.log(u)


def power_series(function: Callable[[mp.mpf], mp.mpf], count: int) -> list[mp.mpf]:
    """A function on [-1, 1], by rising powers."""
    with mp.workdps(32):
        return list(mp.chebyfit(cache(function), [-1, 1], count)[::-1])


print("// Written by scripts/coefficients.py.\n#pragma once\n\n#include <array>\n\nnamespace fusefit::detail {")
table("exp(r) for |r| <= ln(2)/2, by rising powers of r.", "exp_series", exp_series(mp.log(2) / 2, 11))
table("The same for |r| <= ln(2)/32.", "short_exp_series", exp_series(mp.log(2) / 32, 6))
table("2^(j/16).", "sixteenth_powers", [2 ** (mp.mpf(j) / 16) for j in range(16)])
print(f"\ninline constexpr double erfcx_pivot = {PIVOT};")
table(
    "(1 + 2x) erfcx(x) for x >= 0, as a Chebyshev series in (x - pivot) / (x + pivot).",
    "erfcx_series",
    chebyshev_series(lambda x: (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x), 26),
)
print(f"\ninline constexpr double complex_erfcx_pivot = {COMPLEX_PIVOT};")
table("Weideman's series for the erfcx of a complex z.", "complex_erfcx_series", weideman_series(COMPLEX_PIVOT, 40))
table("Landau's density below -2: see shapes/detail/landau_formula.hpp.", "landau_left", power_series(landau_left, 16))
table("The same from -2 to 6.", "landau_middle", power_series(lambda t: log_landau(2 + 4 * t), 28))
table("The same from 6 on.", "landau_right", power_series(landau_right, 24))
print("\n} // namespace fusefit::detail")
