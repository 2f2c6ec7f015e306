"""The sources of a catalogue, and the model of a field that is made from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fusefit._calls import call_to_declare
from fusefit._objects import made_by_fields
from fusefit.sky._geometry import Pair, PixelMap
from fusefit.sky._observations import Observation
from fusefit.sky._sources import Source
from fusefit.sky._spectra import SpectrumTable


@made_by_fields
@dataclass(frozen=True, kw_only=True)
class CatalogueSource:
    """One row of a catalogue. Its flux density, index and curvature are those at the pivot energy."""

    name: str
    position: Pair
    significance: float = 0.0
    spectrum: Literal["power_law", "log_parabola", "cutoff"] = "power_law"
    pivot: float = 1.0
    flux_density: float = 0.0
    index: float = 2.0
    curvature: float = 0.0
    sharpness: float = 1.0
    shape: Literal["point", "disc", "gaussian", "image"] = "point"
    size: float = 0.0
    template_file: str = ""
    image: PixelMap | None = None


def field_model(
    catalogue: Sequence[CatalogueSource],
    seen: Observation,
    *,
    margin: float = 1.0,
    free_within: float | None = None,
    free_above: float = math.inf,
    index_above: float = 10.0,
    curvature_above: float = 1000.0,
    locate: Sequence[str] = (),
    flux_band: Pair | None = None,
    flux_unit: float = 1.0,
    diffuse: PixelMap | None = None,
    isotropic: SpectrumTable | None = None,
) -> list[Source]:
    """The catalogue's sources around an observation, from the centre outwards, then "diffuse" and "isotropic".

    margin: sources count up to so many degrees beyond the region
    free_within, free_above: sources are free within so many degrees of the centre, by default in the region; and
        so are those in the region that have this significance
    index_above, curvature_above: those are held unless the catalogue predicts so many photons from the source
    locate: the sources whose position and size are free too
    flux_band, flux_unit: of the parameters that are fluxes; by default, the observation's band
    diffuse, isotropic: a cube, and a spectrum per steradian, to lie behind the sources
    """
    freed = {"free_within": free_within, "free_above": free_above, "index_above": index_above, "locate": locate}
    fluxes = {"flux_band": flux_band, "flux_unit": flux_unit, "diffuse": diffuse, "isotropic": isotropic}
    return list(
        call_to_declare(
            "sky.field_model",
            catalogue=catalogue,
            seen=seen,
            margin=margin,
            curvature_above=curvature_above,
            **freed,
            **fluxes,
        )
    )
