"""Photon spectra, dN/dE = k exp(formula in ln(E / E0))."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from fusefit._calls import call, native
from fusefit._expressions import Expression, Real
from fusefit._objects import Boxed, made_by_fields
from fusefit._variables import Observable
from fusefit.sky._geometry import Pair

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@made_by_fields
class Normalisation(NamedTuple):
    """What a spectrum's amplitude means: the factor k, or with a `band` the photon flux in it. `pivot` is E0."""

    pivot: float = 1.0
    band: Pair | None = None


@native
def at_pivot(energy: float) -> Normalisation:
    """The amplitude is k, which for a power law is dN/dE at this energy."""


@native
def in_band(lo: float, hi: float) -> Normalisation:
    """The amplitude is the photon flux between two energies. The pivot is the lower one."""


class Spectrum(Boxed):
    """Photons per unit of energy, area and time, as a formula in the energy and some parameters."""

    __slots__ = ()

    def __init__(self, amplitude: Real, log_shape: Callable[[Expression], Real], scale: Normalisation) -> None:
        """`log_shape` gives ln(dN/dE / k) from ln(E / pivot). It is called once, with an expression."""
        stand_in = Observable("ln(E / pivot)", -1, 1)
        self._become(
            call("sky.Spectrum", amplitude=amplitude, stand_in=stand_in, log_shape=log_shape(stand_in), scale=scale)
        )

    @property
    @native
    def amplitude(self) -> Expression:
        """As it was given."""

    @native
    def __call__(self, energy: Real) -> Expression:
        """dN/dE at an energy, which may be a number or an observable."""

    @native
    def photon_flux(self, lo: float, hi: float) -> Expression:
        """∫ dN/dE dE, as a function of the parameters: `FitResult.propagate` gives its value and error."""

    @native
    def energy_flux(self, lo: float, hi: float) -> Expression:
        """∫ E dN/dE dE, likewise."""


@native
def power_law(amplitude: Real, index: Real, scale: Normalisation) -> Spectrum:
    """k (E / E0)^-index."""


@native
def log_parabola(amplitude: Real, alpha: Real, beta: Real, scale: Normalisation) -> Spectrum:
    """k (E / E0)^-(alpha + beta ln(E / E0))."""


@native
def cutoff_power_law(amplitude: Real, index: Real, cutoff: Real, scale: Normalisation) -> Spectrum:
    """k (E / E0)^-index exp(-E / cutoff)."""


@native
def super_cutoff_power_law(
    amplitude: Real, index: Real, cutoff: Real, sharpness: Real, scale: Normalisation
) -> Spectrum:
    """k (E / E0)^-index exp(-(E / cutoff)^sharpness)."""


@native
def broken_power_law(
    amplitude: Real, index_below: Real, index_above: Real, break_energy: Real, scale: Normalisation
) -> Spectrum:
    """k (E / E0)^-index_below up to the break, from which it goes on with the other index."""


@made_by_fields
class SpectrumTable(NamedTuple):
    """dN/dE at two or more rising energies."""

    energies: ArrayLike
    values: ArrayLike


@native
def tabulated_spectrum(table: SpectrumTable, scale: Real = 1.0, tilt: Real = 0.0, pivot: float = 1.0) -> Spectrum:
    """A table times scale (E / pivot)^-tilt. Power laws join its points."""
