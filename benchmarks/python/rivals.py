"""Times the same extended fits, with errors, by fusefit, zfit, and iminuit over numba-stats and over JAX.

Each rival is tried in several ways, and the quickest that finds fusefit's minimum and errors is timed. Its first
steps are the errors that the fit will end with, which no user knows beforehand.
"""

import timing

timing.keep_to_one_core()
timing.keep_freed_memory()

# ruff: noqa: E402
import argparse
import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import with_fusefit
import with_jax
import with_numba
import with_zfit
from models import MODELS, Estimate, Fit, Problem, Variant
from with_fusefit import BACKENDS

RIVALS = {"JAX": with_jax.VARIANTS, "numba-stats": with_numba.VARIANTS, "zfit": with_zfit.VARIANTS}
PACKAGES = ("numpy", "iminuit", "jax", "numba-stats", "numba", "zfit", "tensorflow")
FINALISTS = 3  # of each rival: one trial is too noisy to name the winner
ROUNDS = 7


class Entry(NamedTuple):
    library: str
    settings: str
    fit: Fit
    compiling: float  # what the first fit took beyond a later one
    seconds: float


def agrees(found: Estimate, ours: Estimate) -> bool:
    same_values = np.all(np.abs(found.values - ours.values) <= 0.05 * ours.errors)
    same_errors = np.all(np.abs(found.errors - ours.errors) <= 0.03 * ours.errors)
    return bool(found.valid and same_values and same_errors)


def trials(library: str, variant: Variant, problem: Problem, ours: Estimate) -> Iterator[Entry]:
    """The fits of a variant that agree with ours, each timed once."""
    start = time.perf_counter()
    fits = variant(problem, ours.errors)
    first = next(iter(fits.values()))
    first()
    compiling = time.perf_counter() - start - timing.seconds_for(first)
    for settings, fit in fits.items():
        start = time.perf_counter()
        found = fit()
        seconds = time.perf_counter() - start
        if agrees(found, ours):
            yield Entry(library, settings, fit, compiling, seconds)
        else:
            print(f"Left out, as its result differs: {library}, {settings}", file=sys.stderr)


def entries(problem: Problem) -> Iterator[Entry]:
    fits = {backend: with_fusefit.prepare(problem, backend) for backend in BACKENDS}
    first = {backend: timing.seconds_for(fit) for backend, fit in fits.items()}
    ours = fits["direct:1"]()
    for backend, fit in fits.items():
        if not agrees(fit(), ours):
            sys.exit(f"fusefit's fit on {backend} is not valid, or differs from that on direct:1")
        seconds = timing.turn(fit)
        yield Entry(backend, "", fit, first[backend] - seconds, seconds)
    for library, variants in RIVALS.items():
        tried = [entry for variant in variants for entry in trials(library, variant, problem, ours)]
        if not tried:
            sys.exit(f"No fit with {library} agrees with fusefit's")
        yield from sorted(tried, key=lambda entry: entry.seconds)[:FINALISTS]


def race(problem: Problem) -> dict[str, Entry]:
    """The quickest entry of each backend and rival, side by side."""
    field = list(entries(problem))
    medians = timing.side_by_side([partial(timing.turn, entry.fit) for entry in field], ROUNDS)
    timed = [entry._replace(seconds=seconds) for entry, seconds in zip(field, medians, strict=True)]
    return {
        library: min((entry for entry in timed if entry.library == library), key=lambda entry: entry.seconds)
        for library in (*BACKENDS, *RIVALS)
    }


def report(events: int, results: dict[str, dict[str, Entry]]) -> None:
    heads = ["model", *(f"fusefit `{backend}`" for backend in BACKENDS), *RIVALS]
    print(f"{timing.host()}; {', '.join(f'{name} {version(name)}' for name in PACKAGES)}.")
    timing.table(
        f"A fit of {events:,} events with errors, ms",
        heads,
        ([model, *(1e3 * entry.seconds for entry in best.values())] for model, best in results.items()),
    )
    for backend in BACKENDS:
        ratios = {
            model: [best[rival].seconds / best[backend].seconds for rival in RIVALS] for model, best in results.items()
        }
        timing.table(
            f"Times faster with `{backend}`",
            ["model", *RIVALS, "the best of them"],
            ([model, *row, min(row)] for model, row in ratios.items()),
        )
    timing.table(
        "Compiling, ms: what the first fit takes beyond that. Each library reuses what it can of earlier rows",
        heads,
        ([model, *(1e3 * max(0, entry.compiling) for entry in best.values())] for model, best in results.items()),
    )
    timing.table(
        "The settings that won",
        ["model", *RIVALS],
        ([model, *(best[rival].settings for rival in RIVALS)] for model, best in results.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    events = parser.parse_args().events
    report(events, {model.title: race(Problem(model, events)) for model in MODELS})


if __name__ == "__main__":
    main()
