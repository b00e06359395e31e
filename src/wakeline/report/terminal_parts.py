"""Pieces that terminal reports share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.core.skipped import Skipped
from wakeline.core.wording import abridged, counted


def heading(title: str) -> Text:
    return Text(f"\n{title}", "bold")


def indented(text: str, sign: str = "", style: str = "") -> Table:
    """A paragraph that hangs under a heading, after an optional sign."""
    grid = Table.grid(Column(width=4 if sign else 2, no_wrap=True), Column(overflow="fold"))
    grid.add_row(Text(f"  {sign}", style), Text(text, style))
    return grid


def numbered(number: int, text: Text) -> Table:
    grid = Table.grid(Column(width=4, no_wrap=True), Column(overflow="fold"))
    grid.add_row(f"{number:>2}.", text)
    return grid


def listed(title: str, lines: Sequence[str], most: int | None = None) -> Iterator[RenderableType]:
    """A quiet list with a heading, or nothing if there are no lines."""
    if lines:
        yield heading(title)
        yield from (indented(line, "·", "dim") for line in abridged(lines, most))


def skipped_lines(
    skipped: Sequence[Skipped], most: int | None, more: str = "--all"
) -> Iterator[RenderableType]:
    """Each path with its reason, or where they are more than `most`, a count per reason."""
    if most is None or len(skipped) <= most:
        return listed("Skipped", [f"{item.path}: {item.reason}" for item in skipped])
    paths = defaultdict(list)
    for item in skipped:
        paths[item.reason].append(item.path)
    lines = [
        f"{counted(len(alike), 'file') if alike[1:] else alike[0]}: {reason}"
        for reason, alike in sorted(paths.items(), key=lambda pair: -len(pair[1]))
    ]
    return listed(f"Skipped {counted(len(skipped), 'file')} ({more} names them)", lines, most)
