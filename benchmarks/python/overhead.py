"""Times what Python adds to C++: on importing, and in a call and a fit of the J/psi with two Gaussians."""

import timing

timing.keep_to_one_core()  # the C++ program inherits it

# ruff: noqa: E402
import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from models import MODELS, Problem, two_gaussians
from with_fusefit import BACKENDS, model_and_data

import fusefit as ff

CALLS_IN_A_ROW = 50  # as in same_in_cpp.cpp
ROUNDS = 31
IMPORTING = "import numpy, time; start = time.perf_counter(); import fusefit; print(time.perf_counter() - start)"


class Turn(NamedTuple):
    seconds: float
    nll: float


Side = Callable[[str, str], Turn]  # times a task, "call" or "fit", on a backend


@contextmanager
def in_cpp(program: str, problem: Problem) -> Iterator[Side]:
    with tempfile.NamedTemporaryFile() as masses:
        problem.masses.tofile(masses.name)
        command = [program, masses.name, *map(str, problem.start)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

            def ask(task: str, backend: str) -> Turn:
                assert process.stdin and process.stdout
                print(task, backend, file=process.stdin, flush=True)
                return Turn(*map(float, process.stdout.readline().split()))

            yield ask


def in_python(model: Any, data: Any, task: str, backend: str) -> Turn:
    if task == "fit":

        def fit() -> Any:
            return ff.fit(ff.Likelihood(model, data, runs_on=backend)).nll

        return Turn(timing.turn(fit), fit())

    like = ff.Likelihood(model, data, runs_on=backend)
    points = [like.start * (1 + 1e-9 * i) for i in range(CALLS_IN_A_ROW)]

    def calls() -> Any:
        for point in points:
            nll = like(point)
        return nll

    nll = calls()  # the first ones prepare the shortcuts
    return Turn(timing.turn(calls) / len(points), nll)


def compare(program: str, events: int, tasks: list[str]) -> Iterator[list[str | float]]:
    """A row for each task and backend. The languages take turns, and each turn is compared with its neighbour."""
    problem = Problem(next(model for model in MODELS if model.formula is two_gaussians), events)
    python = partial(in_python, *model_and_data(problem))
    with in_cpp(program, problem) as cpp:
        for task in tasks:
            for backend in BACKENDS:
                pairs = [(cpp(task, backend), python(task, backend)) for _ in range(ROUNDS)]
                if not all(math.isclose(c.nll, p.nll, rel_tol=1e-10) for c, p in pairs):
                    sys.exit(f"A {task} on {backend} gives {pairs[0][0].nll} in C++, but {pairs[0][1].nll} in Python")
                times = [(1e6 * c.seconds, 1e6 * p.seconds) for c, p in pairs]
                columns = zip(*((c, p, p - c, p / c) for c, p in times), strict=True)
                yield [task, f"{events:,}", f"`{backend}`", *map(statistics.median, columns)]


def importing_seconds() -> float:
    return float(subprocess.check_output([sys.executable, "-c", IMPORTING]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="same_in_cpp.cpp, compiled")
    program = parser.parse_args().program
    print(f"{timing.host()}.")
    timing.table(
        "Python beside C++. What a call adds shows best with few events",
        ["task", "events", "backend", "C++, µs", "Python, µs", "added, µs", "ratio"],
        [*compare(program, 100_000, ["call", "fit"]), *compare(program, 8, ["call"])],
    )
    seconds = statistics.median(importing_seconds() for _ in range(9))
    print(f"\nAfter NumPy, `import fusefit` takes {timing.cell(1e3 * seconds)} ms in a fresh process.")


if __name__ == "__main__":
    main()
