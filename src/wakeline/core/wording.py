"""Numbers and lists as messages and reports spell them."""

from collections.abc import Iterable, Sequence


def and_more(count: int) -> str:
    """What ends a list that leaves out `count` items."""
    return f"and {count:,} more"


def abridged(lines: Sequence[str], most: int | None) -> list[str]:
    """The first `most` lines, and one that counts the rest."""
    shown = list(lines[:most])
    rest = len(lines) - len(shown)
    return [*shown, f"… {and_more(rest)}"] if rest else shown


def first_few(items: Iterable[object], most: int, *, total: int | None = None) -> str:
    """`a, b and 3 more`. Give `total` where `items` holds only the first ones."""
    names = list(map(str, items))
    rest = (total or len(names)) - len(names[:most])
    return ", ".join(names[:most]) + (f" {and_more(rest)}" if rest else "")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 call`, `1,200 calls`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def compact(number: float) -> str:
    """`950`, `2.1k`, `48k`, `1.3M`."""
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if (scaled := number / unit) >= 0.9995:
            return f"{scaled:.1f}{suffix}" if scaled < 9.95 else f"{scaled:.0f}{suffix}"
    return f"{number:.0f}"
