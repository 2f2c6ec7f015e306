"""Side-by-side timing on one core, and Markdown tables."""

import ctypes
import math
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def keep_to_one_core() -> None:
    """Call it before importing a numerical library: each sizes its pool of threads as it loads."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for library in ("OMP", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


def keep_freed_memory() -> None:
    """Otherwise glibc hands large temporary arrays back to the system, and the rivals pay for the page faults."""
    m_trim_threshold, m_mmap_threshold = -1, -3
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(m_trim_threshold, 1 << 30)
    mallopt(m_mmap_threshold, 32 << 20)


def seconds_for(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def turn(task: Callable[[], object]) -> float:
    """The median seconds of a task, which is repeated for 20 ms."""
    times = [seconds_for(task)]
    while sum(times) < 0.02:
        times.append(seconds_for(task))
    return statistics.median(times)


def side_by_side(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The median of each timer. They take turns, so a drift in the machine's speed meets them all."""
    turns = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def host() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "an unknown processor")
    return f"On one core of {processor}; Python {platform.python_version()}"


def cell(value: str | float) -> str:
    """A number has three significant digits, and is a dash if it was not measured."""
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return "-"
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(value) or 1)))}f}"


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    print(f"\n{title}\n")
    for cells in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(map(cell, cells)), "|", flush=True)
