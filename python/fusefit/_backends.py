"""What evaluates a likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from fusefit._arrays import Array
from fusefit._calls import native
from fusefit._objects import Boxed, Record


class Backend(Boxed):
    """A choice of where to compute. Wherever one is wanted, its name will do. `a + b` shares the events out."""

    __slots__ = ()

    @native
    def __init__(self, name: str | None = None) -> None:
        """Such as "reference", "cpu", "cpu:4", "direct", "cuda", "opencl:1" or "hybrid", or several joined by "+".

        By default it is what the environment variable FUSEFIT_BACKEND names, else "cpu".
        """

    @property
    @native
    def name(self) -> str:
        """The names of its parts, joined by "+"."""

    @native
    def __add__(self, other: Backend | str) -> Backend: ...

    @native
    def with_(
        self,
        *,
        threshold: float = 0.05,
        calls: int = 7,
        cycles: int = 5,
        granularity: int = 512,
        split: Sequence[int] = (),
    ) -> Backend:
        """The same parts, balanced in another way.

        threshold: the slowest and the fastest part may differ by this share of the slowest's time
        calls: those that are timed in each cycle
        cycles: after this many, each further cycle doubles the threshold
        granularity: shares are multiples of this many events
        split: events for each part, to use without balancing
        """


RunsOn: TypeAlias = Backend | str | None


class DeviceInfo(Record):
    """An OpenCL or CUDA device. `obstacle` says why it cannot be used, if it has doubles and still cannot."""

    index: int
    name: str
    platform: str
    is_host_cpu: bool
    has_doubles: bool
    compute_units: int
    memory_bytes: int
    kind: str
    obstacle: str

    @property
    @native
    def usable(self) -> bool:
        """Whether a backend can run on it."""

    @property
    @native
    def backend_name(self) -> str:
        """The text that chooses it as a backend, such as "cuda:1"."""

    @native
    def describe(self) -> str:
        """One line, which starts with that text."""


@native
def devices() -> tuple[DeviceInfo, ...]:
    """The OpenCL devices of all platforms, and then the CUDA devices."""


class BalanceCycle(Record):
    """One timed split: each part's events and its time for them, and the time of the whole call."""

    events: tuple[int, ...]
    seconds: Array
    call_seconds: float


class BalanceReport(Record):
    """The splits that the balancer tried, and the events that it has given each part."""

    cycles: tuple[BalanceCycle, ...]
    split: tuple[int, ...]
