"""What shines in a field: point sources, extended ones, and diffuse emission."""

from __future__ import annotations

from typing import TypeAlias

from fusefit._calls import call, native
from fusefit._expressions import Expression, Real
from fusefit._objects import Boxed
from fusefit._variables import Parameter
from fusefit.sky._geometry import PixelMap, Position
from fusefit.sky._spectra import Spectrum

#: A right ascension and a declination, which may be parameters.
Location: TypeAlias = tuple[Real, Real]


class Source(Boxed):
    """A named part of the sky's emission."""

    __slots__ = ()

    @property
    @native
    def name(self) -> str:
        """No two sources of a likelihood may share one."""

    @property
    @native
    def spectrum(self) -> Spectrum:
        """Its flux before the instrument."""

    @property
    @native
    def position(self) -> Position | None:
        """Its centre, at the declared values of any parameters. Backgrounds and maps have none."""

    @property
    @native
    def inside_only(self) -> bool:
        """Whether it predicts only the photons that land inside the region."""

    @property
    @native
    def parameters(self) -> tuple[Parameter, ...]:
        """Those of its spectrum, and of its place and size."""

    _known = parameters


def point_source(name: str, where: Location, flux: Spectrum, *, inside_only: bool = False) -> Source:
    """A source at one position, which is fitted if its coordinates are parameters.

    inside_only: predict only the photons that land inside the region, as one near or beyond its edge needs. All
        other kinds of source, and one whose position is fitted, are always counted so.
    """
    if isinstance(where, tuple | list) and any(isinstance(each, Expression) for each in where):
        return gaussian_source(name, where, 0.0, flux)
    return call("sky.point_source", name=name, where=where, flux=flux, inside_only=inside_only)


@native
def disc_source(name: str, centre: Location, radius: Real, flux: Spectrum) -> Source:
    """A disc of even brightness. Its radius is in degrees; a free one may range from 0 to 10."""


@native
def gaussian_source(name: str, centre: Location, sigma: Real, flux: Spectrum) -> Source:
    """A source whose brightness falls as exp(-angle² / 2 sigma²)."""


@native
def uniform_background(name: str, flux: Spectrum) -> Source:
    """A source that is spread evenly over the region. Its spectrum is that of the whole region."""


@native
def isotropic_source(name: str, intensity: Spectrum) -> Source:
    """The same, with a spectrum that is per steradian."""


@native
def template_source(name: str, image: PixelMap, flux: Spectrum) -> Source:
    """A source with the shape of an image. The spectrum is that of the whole image."""


@native
def diffuse_source(name: str, cube: PixelMap, factor: Spectrum) -> Source:
    """Emission whose intensity is a cube times a factor, such as `power_law(scale, tilt, at_pivot(energy))`."""
