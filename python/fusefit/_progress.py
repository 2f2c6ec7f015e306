"""Where long work draws its progress."""

import sys
import time
from collections.abc import Callable
from typing import Any, TextIO, TypeAlias

from fusefit._errors import in_short

#: True or False, or a stream to draw on. None draws on a terminal or in Jupyter, once the work has taken a second.
Progress: TypeAlias = bool | TextIO | None

_PATIENCE = 1.0


def display(progress: Any) -> Callable[[str], None] | None:
    """What takes the text of a progress bar; None if nothing is to be shown."""
    if not (progress is None or isinstance(progress, bool) or hasattr(progress, "write")):
        raise TypeError(f"progress must be True, False, None or a stream, but is {in_short(progress)}")
    stream = sys.stderr if progress is None or progress is True else progress
    if not stream or (progress is None and not ("ipykernel" in sys.modules or stream.isatty())):
        return None
    start = time.monotonic() + (_PATIENCE if progress is None else 0)

    def write(text: str) -> None:
        if time.monotonic() >= start:
            print(text, end="", file=stream, flush=True)

    return write
