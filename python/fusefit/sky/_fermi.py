"""The files of the Fermi tools and of Gammapy, which may be gzipped. Units become MeV, cm², s, sr and degrees."""

from __future__ import annotations

import os
from collections.abc import Sequence

from fusefit._calls import call
from fusefit._data import Dataset, Path
from fusefit._fits import load_readers, read_by_name
from fusefit.sky._catalogue import CatalogueSource
from fusefit.sky._geometry import Pair, PixelMap, Region
from fusefit.sky._observations import Exposure, Psf
from fusefit.sky._spectra import SpectrumTable


def read_events(file: Path, circle: Region, band: Pair) -> Dataset:
    """The photons of an event list in a region and a band, with the observables "energy", "ra" and "dec"."""
    load_readers()
    return call("sky.read_events", file=file, circle=circle, band=band)


def read_exposure(file: Path, extension: str = "") -> Exposure:
    """An exposure cube, from `gtexpcube2` or Gammapy. Without the name of an extension, the file's first image."""
    return read_by_name("sky.read_exposure", file, extension=extension)


def read_diffuse(file: Path, extension: str = "") -> PixelMap:
    """A cube of diffuse emission, for `diffuse_source`."""
    return read_by_name("sky.read_diffuse", file, extension=extension)


def read_map(file: Path, extension: str = "") -> PixelMap:
    """Any image or cube, such as a template, with its values as they stand."""
    return read_by_name("sky.read_map", file, extension=extension)


def read_psf(file: Path) -> Psf:
    """A point-spread function as `gtpsf` writes it."""
    return read_by_name("sky.read_psf", file)


def read_spectrum(file: Path) -> SpectrumTable:
    """A text file with an energy in MeV and dN/dE on each line, as that of the isotropic emission."""
    load_readers()
    return call("sky.read_spectrum", file=file)


def read_catalogue(file: Path, templates: Path = "") -> list[CatalogueSource]:
    """The 3FHL, 3FGL or 4FGL catalogue. With the folder of its `templates`, those that are there are read too."""
    return list(read_by_name("sky.read_catalogue", file, templates=templates and os.path.abspath(templates)))


def write_fits(file: Path, maps: Sequence[PixelMap]) -> None:
    """Writes maps with their coordinates, each as an image under its name. It replaces any file of that name."""
    load_readers()
    call("sky.write_fits", file=file, maps=maps)
