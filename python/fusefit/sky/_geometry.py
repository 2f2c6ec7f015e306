"""Places on the sky, and images of it. Angles are in degrees."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fusefit._arrays import Array, doubles
from fusefit._calls import call, native
from fusefit._objects import Boxed, made_by_fields

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Frame: TypeAlias = Literal["equatorial", "galactic"]
Pair: TypeAlias = tuple[float, float]


@made_by_fields
class Position(NamedTuple):
    """A point in equatorial coordinates (J2000). Wherever one is wanted, a plain pair will do."""

    ra: float
    dec: float


@made_by_fields
class GalacticPosition(NamedTuple):
    """A point in Galactic coordinates."""

    l: float  # noqa: E741
    b: float


@made_by_fields
class Region(NamedTuple):
    """A circle on the sky."""

    centre: Pair
    radius: float


@native
def separation(a: Pair, b: Pair) -> float:
    """The angle between two positions."""


@native
def to_galactic(where: Pair) -> GalacticPosition:
    """The same point in Galactic coordinates."""


@native
def to_equatorial(where: Pair) -> Position:
    """The same point in equatorial coordinates."""


class PixelMap(Boxed):
    """An image, or a cube with an image for each of some energies. It is interpolated between its pixels."""

    __slots__ = ()

    def __init__(
        self,
        name: str,
        value: Callable[..., float],
        *,
        centre: Pair,
        pixel: float = 0.1,
        width: int = 100,
        height: int = 100,
        frame: Frame = "equatorial",
        energies: ArrayLike | None = None,
    ) -> None:
        """Square pixels of equal area, filled with `value(position)`, or for a cube `value(energy, position)`."""
        layout = {"centre": centre, "pixel": pixel, "width": width, "height": height, "frame": frame}
        centres = call("sky.PixelMap#centres", **layout)
        if energies is None:
            values = [value(where) for where in centres]
        else:
            planes = doubles(energies).tolist()
            values = [value(energy, where) for where in centres for energy in planes]
        self._become(call("sky.PixelMap", name=name, value=doubles(values), energies=energies, **layout))

    @property
    @native
    def name(self) -> str:
        """As it was given, or that of its file."""

    @property
    @native
    def width(self) -> int:
        """The pixels in a row."""

    @property
    @native
    def height(self) -> int:
        """The rows."""

    @property
    @native
    def energies(self) -> Array:
        """Those of a cube's planes. Empty for an image."""

    @property
    def values(self) -> np.ndarray[Any, np.dtype[np.float32]]:
        """A read-only array, by any plane, row and column. Its rows start at the bottom."""
        planes = (-1,) if self.energies.size else ()
        return call("sky.PixelMap.values", self=self).reshape(*planes, self.height, self.width)

    @native
    def position_of(self, column: int, row: int) -> Position:
        """The centre of a pixel."""

    def __call__(self, *at: float | Pair) -> float:
        """An image's value at a position, or a cube's at an energy and a position."""
        if len(at) not in (1, 2):
            raise TypeError("an image takes a position, and a cube an energy and a position")
        return call("sky.PixelMap.__call__", self=self, where=at[-1], energy=at[0] if len(at) == 2 else None)
