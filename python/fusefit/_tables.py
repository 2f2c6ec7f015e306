"""The HTML tables that Jupyter shows."""

import math
from collections.abc import Iterable, Sequence
from html import escape


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], notes: Iterable[str] = ()) -> str:
    """A table with a paragraph below it for each note. All text stays text."""
    lines = [_row("th", header)] if header else []
    lines += [_row("td", row) for row in rows]
    below = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>{below}"


def _row(tag: str, cells: Sequence[object]) -> str:
    texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"


def measured(value: float, error: float) -> str:
    """A value with as many digits as its error calls for."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return f"{value:.8g}"
    digits = math.floor(math.log10(max(abs(value), error))) - math.floor(math.log10(error)) + 4
    return f"{value:.{min(digits, 15)}g} ± {error:.4g}"
