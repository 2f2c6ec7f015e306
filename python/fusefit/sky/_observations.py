"""Photons and an instrument, and the responses that they give to sources."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fusefit._arrays import Array
from fusefit._calls import call, native
from fusefit._data import Dataset
from fusefit._expressions import Expression
from fusefit._objects import Boxed, made_by_fields
from fusefit._variables import Interval, Observable, Settings
from fusefit.sky._geometry import Pair, PixelMap, Region
from fusefit.sky._sources import Source
from fusefit.sky._spectra import Spectrum

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Psf(Boxed):
    """A point-spread function: the chance per steradian that a photon lands some angle from its source."""

    __slots__ = ()

    @staticmethod
    @native
    def table(energies: ArrayLike, angles: ArrayLike, values: ArrayLike) -> Psf:
        """A table with a row for each energy and angle. It is interpolated in ln E and in angle, and used as it is."""

    @staticmethod
    @native
    def king(
        *,
        sigma: float = 0.1,
        gamma: float = 2.0,
        reach: float = 5.0,
        pivot: float = 1.0,
        slope: float = 0.0,
        floor: float = 0.0,
    ) -> Psf:
        """King's function (1 + x² / (2 gamma width²))^-gamma, normalised within its `reach`.

        The width is sigma (E / pivot)^-slope, with `floor` added in quadrature.
        """

    @native
    def __call__(self, energy: float, angle: float) -> float:
        """Per steradian, at an angle in degrees."""

    @property
    @native
    def reach(self) -> float:
        """The angle beyond which it is 0."""

    @property
    @native
    def energies(self) -> Array:
        """It is smooth between these. Empty for King's function."""

    @property
    @native
    def angles(self) -> Array:
        """It is monotonic between these."""

    @native
    def containment(self, energy: float, source: Pair, circle: Region) -> float:
        """The share of a source's photons that land inside a region."""


class Exposure(Boxed):
    """Effective area times time, interpolated linearly in ln E."""

    __slots__ = ()

    def __init__(self, energies: ArrayLike | PixelMap, values: ArrayLike | None = None) -> None:
        """`Exposure(energies, values)` from a table, `Exposure(number)` at all energies, or `Exposure(cube)`."""
        if values is not None:
            self._become(call("sky.Exposure", energies=energies, values=values))
        else:
            self._become(
                call("sky.Exposure#" + ("constant" if isinstance(energies, numbers.Real) else "cube"), value=energies)
            )

    @native
    def __call__(self, energy: float) -> float:
        """Its value at an energy. One that varies over the sky has none: ask `at` first."""

    @native
    def at(self, where: Pair) -> Exposure:
        """As it is at one position."""

    @property
    @native
    def energies(self) -> Array:
        """Those of the table or cube."""

    @property
    @native
    def values(self) -> Array:
        """One for each of those; of a cube, the greatest in each plane."""


@made_by_fields
class Instrument(NamedTuple):
    """How a telescope sees a region. The PSF is taken to be the same all over it."""

    psf: Psf
    exposure: Exposure


class Component(Boxed):
    """A source as the likelihood sees it."""

    __slots__ = ()

    @property
    @native
    def name(self) -> str:
        """That of the source."""

    @property
    @native
    def spectrum(self) -> Spectrum:
        """What the responses are multiplied by."""

    @property
    def responses(self) -> dict[int, float]:
        """Exposure times point-spread function, by the row of each photon that has any."""
        return dict(call("sky.Component.responses", self=self))

    @property
    @native
    def predicted(self) -> Expression:
        """Its number of photons."""

    @property
    @native
    def band(self) -> Interval:
        """The energies of that number."""


def make_component(
    name: str, flux: Spectrum, responses: Mapping[int, float] | ArrayLike, exposed: Exposure, band: Pair
) -> Component:
    """A source from your own responses: one for every photon, or a dict of those that are not 0."""
    function = "sky.make_component#listed" if isinstance(responses, Mapping) else "sky.make_component"
    return call(function, name=name, flux=flux, responses=responses, exposed=exposed, band=band)


class Observation(Boxed):
    """The photons in a region of the sky, and the instrument that saw them."""

    __slots__ = ()

    @native
    def __init__(self, events: Dataset, circle: Region, seen_with: Instrument) -> None:
        """The dataset's first three observables are the energy, right ascension and declination."""

    @property
    @native
    def photons(self) -> Dataset:
        """The events inside the region and the band, with all their columns."""

    @property
    @native
    def energies(self) -> Array:
        """Those of the photons."""

    @property
    @native
    def band(self) -> Interval:
        """The range of the energies."""

    @property
    @native
    def circle(self) -> Region:
        """The region."""

    @property
    @native
    def seen_with(self) -> Instrument:
        """The instrument."""

    @native
    def component_of(self, source: Source) -> Component:
        """Each photon's response to a source, and the source's predicted count."""


@native
def simulate(
    sources: Sequence[Source],
    energy: Observable,
    circle: Region,
    seen_with: Instrument,
    *,
    seed: int = 0,
    at: Settings | None = None,
) -> Observation:
    """The photons that an instrument would see in a region, with the parameters as declared or as in `at`."""
