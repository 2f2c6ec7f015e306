"""FITS files, whose readers are a module of their own that is loaded at first use."""

from __future__ import annotations

import importlib
import os
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from fusefit._calls import call
from fusefit._data import Dataset, Path
from fusefit._errors import DataError, Error
from fusefit._objects import functions
from fusefit._pickling import remember
from fusefit._variables import Observable, listed


def load_readers() -> None:
    try:
        importlib.import_module("fusefit._fits_files")
    except ImportError as fault:
        raise Error(
            f"FITS files need CFITSIO, WCSLIB and zlib, both where fusefit is built and where it runs: {fault}"
        ) from fault


def read_fits(
    file: Path,
    observables: Observable | Iterable[Observable],
    *,
    columns: Sequence[str] = (),
    weights: str = "",
    extension: str = "EVENTS",
) -> Dataset:
    """Reads a column of a table for each observable, in the file's own units, and keeps the events in range.

    columns: of each observable, if not its name; letter case does not matter
    weights: the name of a column of weights
    """
    load_readers()
    options = {"columns": columns, "weights": weights, "extension": extension}
    return call("read_fits", file=file, observables=listed(observables), **options)


def read_by_name(reader: str, file: Path, **options: object) -> Any:
    """What a reader makes of a file. Maps can be huge, so a pickle holds the file's name and its checksum."""
    load_readers()
    result = functions[reader]({"file": file, **options})
    remember(
        "FITS#again",
        {"reader": reader, "file": os.path.abspath(file), "checksum": _checksum(file), "options": options},
        result,
    )
    return result


def _checksum(file: Path) -> int:
    checksum = 0
    with open(file, "rb") as opened:
        while block := opened.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _read_again(saved: dict[str, Any]) -> Any:
    load_readers()
    result = functions[saved["reader"]]({"file": saved["file"], **saved["options"]})
    if _checksum(saved["file"]) != saved["checksum"]:
        raise DataError(f"{saved['file']} has changed since the pickled object was read from it")
    return result


functions["FITS#again"] = _read_again
