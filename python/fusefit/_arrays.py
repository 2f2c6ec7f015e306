"""Turns what users have into plain arrays of doubles, or says why it cannot."""

from __future__ import annotations

import numbers
from typing import Any, TypeAlias

import numpy as np

from fusefit._errors import DataError, in_short

Array: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]


def array_of(values: object) -> np.ndarray[Any, Any]:
    """The values as they are, if they make a regular array with nothing missing."""
    try:
        array = np.asanyarray(values.to_numpy() if _is_awkward(values) else values)  # type: ignore[attr-defined]
    except (ValueError, TypeError) as fault:
        raise DataError("the array is ragged, or has fields: flatten it, or choose one value for each event") from fault
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        masked = np.flatnonzero(np.ma.getmaskarray(array))
        raise DataError(f"{masked.size} entries are masked, from row {masked[0]} on: drop those events, or fill them")
    return np.asarray(array)


def _is_awkward(values: object) -> bool:
    """Its own conversion keeps the mask that NumPy's would refuse without naming a row."""
    return type(values).__module__.startswith("awkward.")


def numbers_of(values: object) -> Array:
    """An array of any shape, which shares the memory of `values` if it can."""
    array = array_of(values)
    if array.dtype.kind == "O":
        for row, value in enumerate(array.flat):
            if not isinstance(value, numbers.Real | np.bool_):
                cause = "the array is ragged" if np.ndim(value) else "it is no real number"
                raise DataError(f"row {row} (counting from 0) holds {in_short(value)}: {cause}")
    elif array.dtype.kind not in "biuf":
        raise DataError(f"expected real numbers, but the array holds {array.dtype}")
    return np.require(array, np.float64, ["C", "A"])


def doubles(values: object) -> Array:
    """The same in one dimension."""
    array = numbers_of(values)
    if array.ndim != 1:
        raise DataError(f"expected an array in one dimension, but its shape is {array.shape}")
    return array


def is_frozen(array: object) -> bool:
    """Whether nothing can write to an array's memory: neither it, nor what it is a view of."""
    while isinstance(array, np.ndarray):
        if array.flags.writeable:
            return False
        array = array.base
    return array is None or isinstance(array, bytes)  # a mapped file can change, even if it is open to read
