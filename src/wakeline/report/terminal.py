"""Printing to a terminal. Strings are never read as markup, so style them with `rich.text.Text`."""

import io
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments

from wakeline.core.masking import printable, without_runner_commands

_WIDEST = 110
_FILE_WIDTH = 80


def for_standard_output(report: RenderableType) -> bytes:
    """In the width, colours and encoding of standard output."""
    console = _console()
    console.width = min(console.width, _WIDEST)
    encoding = console.encoding
    return _rendered(console, report).encode(encoding, errors="replace")


def as_plain_text(report: RenderableType) -> str:
    return _rendered(_console(file=io.StringIO(), width=_FILE_WIDTH, color_system=None), report)


def _console(**options: Any) -> Console:
    return Console(markup=False, emoji=False, highlight=False, **options)


def _rendered(console: Console, report: RenderableType) -> str:
    """Whatever a report forgot to clean, no escape from its input reaches the terminal."""
    segments = []
    for line in console.render_lines(report, pad=False):
        while line and not line[-1].text.strip():
            line.pop()
        cleaned = [Segment(printable(segment.text), segment.style) for segment in line]
        if cleaned:
            cleaned[-1] = Segment(cleaned[-1].text.rstrip(), cleaned[-1].style)
        segments += [*cleaned, Segment.line()]
    # Ending a capture would write to the real stream, past the one place that reports a failed write.
    console.file = text = io.StringIO()
    console.print(Segments(segments), end="")
    return without_runner_commands(text.getvalue())
