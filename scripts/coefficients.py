#!/usr/bin/env python3
"""Prints include/fusefit/detail/math/coefficients.hpp. Needs mpmath; run scripts/lint --fix afterwards."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
PIVOT = 4  # t = (x - PIVOT) / (x + PIVOT) maps [0, infinity) to [-1, 1)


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
print("\n} // namespace fusefit::detail")
