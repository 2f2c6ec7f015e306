"""Shapes that come from tables or samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from fusefit._calls import call, native
from fusefit._data import Dataset
from fusefit._expressions import Real
from fusefit._histograms import Axes, BinnedData, flat_bins
from fusefit._models import Model
from fusefit._variables import Observable, listed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_End: TypeAlias = Literal["neither", "lower", "upper", "both"]


def histogram(
    x: Observable | BinnedData, contents: ArrayLike | None = None, *, edges: ArrayLike | None = None
) -> Model:
    """A template in steps: `histogram(x, contents)` has equal bins, unless it is given their `edges`.

    `histogram(binned_data)` keeps its bins' statistical errors, for the method "barlow_beeston".
    """
    if contents is None and edges is None:
        return call("histogram#binned", x=x)
    heights = flat_bins({x: np.size(np.asarray(contents))}, contents)  # type: ignore[dict-item]
    return call("histogram", x=(x, heights.size if edges is None else edges), contents=heights)


def interpolated_histogram(
    axes: Axes, contents: ArrayLike | Dataset, *, order: int = 1, clip_negative: bool = False
) -> Model:
    """A density from the contents of bins in one to three observables, or from a sample that fills them.

    order: 0 gives steps, 1 straight lines between the bins' centres, and 2 parabolas that join without a kink
    clip_negative: a bin of negative content counts as empty, where it would else be an error
    """
    options = {"order": order, "clip_negative": clip_negative}
    if isinstance(contents, Dataset):
        return call("interpolated_histogram#sample", axes=axes, contents=contents, **options)
    return call("interpolated_histogram", axes=axes, contents=flat_bins(axes, contents), **options)


def kernel_estimate(
    over: Observable | Iterable[Observable],
    sample: Dataset,
    *,
    adaptive: bool = True,
    scale: float = 1.0,
    widths: ArrayLike = (),
    mirror: _End | Sequence[_End] = (),
    clip_negative: bool = False,
) -> Model:
    """The kernel estimate of a sample's density in one to three observables.

    adaptive: each kernel's width goes as one over the root of the density at its event
    scale: multiplies every width; more is smoother
    widths: standard deviations, for all observables or for each; by default from Silverman's rule
    mirror: the ends at which kernels are reflected, likewise
    clip_negative: a sum that negative weights take below 0 counts as 0, and is no error
    """
    ends = [mirror] if isinstance(mirror, str) else mirror
    options = {
        "adaptive": adaptive,
        "scale": scale,
        "widths": np.atleast_1d(widths),
        "clip_negative": clip_negative,
    }
    return call("kernel_estimate", over=listed(over), sample=sample, mirror=ends, **options)


@native
def morph(
    at: Real,
    templates: Mapping[float, Model],
    *,
    method: Literal["vertical", "moments", "quantiles"] = "vertical",
    smooth: bool = False,
    extrapolate: bool = False,
) -> Model:
    """The density between two or more templates: `morph(mass, {120: light, 130: heavy})`.

    method: what is interpolated
    smooth: by cubic weights, which leave no kink at the templates
    extrapolate: in a straight line beyond the outer templates, where the NLL is else infinite
    """
