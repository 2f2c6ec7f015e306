#!/usr/bin/env python3
"""Prints include/fusefit/detail/math/coefficients.hpp. Needs mpmath; run scripts/lint --fix afterwards."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
PIVOT = 4  # t = (x - PIVOT) / (x + PIVOT) maps [0, infinity) to [-1, 1)
COMPLEX_PIVOT = 5.25  # (COMPLEX_PIVOT - z) / (COMPLEX_PIVOT + z) maps the right half-plane to the unit disc


def chebyshev_series(function: Callable[[mp.mpf], mp.mpf], count: int) -> list[mp.mpf]:
    """The first Chebyshev coefficients, in t, of a function of x."""
    angles = [mp.pi * (j + 0.5) / 128 for j in range(128)]
    values = [function(PIVOT * (1 + mp.cos(a)) / (1 - mp.cos(a))) for a in angles]
    return [mp.fsum(v * mp.cos(k * a) for v, a in zip(values, angles)) / (64 if k else 128) for k in range(count)]


def table(comment: str, name: str, values: list[mp.mpf]) -> None:
    print(f"\n/// {comment}\ninline constexpr std::array {name}{{{', '.join(repr(float(v)) for v in values)}}};")


def exp_series(reach: mp.mpf, degree: int) -> list[mp.mpf]:
    """exp(r) for |r| <= reach, by rising powers of r. The first two are exact."""
    return [1, 1, *mp.chebyfit(lambda r: mp.hyp1f1(1, 3, r) / 2, [-reach, reach], degree - 1)[::-1]]


def weideman_series(pivot: float, count: int) -> list[mp.mpf]:
    """The Fourier coefficients, from the first on, of (pivot² + t²) exp(-t²) with t = pivot tan(angle / 2)."""
    angles = [mp.pi * (j + 0.5) / 256 for j in range(256)]
    values = [(pivot**2 + t * t) * mp.exp(-t * t) for t in (pivot * mp.tan(a / 2) for a in angles)]
    return [mp.fsum(v * mp.cos(k * a) for v, a in zip(values, angles)) / 256 for k in range(1, count + 1)]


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
print("\n} // namespace fusefit::detail")
