"""An account of what was left out while a file was read."""

from wakeline.core.wording import first_few

_LINES_SHOWN = 5


class Losses:
    """Counts each kind of loss and remembers its first lines, so that it stays small for any file."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._lines: dict[str, list[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, what: str, line: int | None = None) -> None:
        self._counts[what] = self._counts.get(what, 0) + 1
        lines = self._lines.setdefault(what, [])
        if line is not None and len(lines) < _LINES_SHOWN:
            lines.append(line)

    def count(self, ending: str) -> int:
        """How many losses were of the kinds that end so."""
        return sum(count for what, count in self._counts.items() if what.endswith(ending))

    def notes(self) -> list[str]:
        """One phrase for each kind, such as `lines 3, 9: not JSON, skipped`."""
        return [self._note(what, count) for what, count in self._counts.items()]

    def _note(self, what: str, count: int) -> str:
        lines = self._lines[what]
        if not lines:
            return what if count == 1 else f"{what} ({count:,} times)"
        return f"{'line' if count == 1 else 'lines'} {first_few(lines, len(lines), total=count)}: {what}"
