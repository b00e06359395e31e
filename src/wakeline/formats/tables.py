"""Delimited tables as people save them, read row by row."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from io import StringIO
from itertools import chain, islice
from math import inf

from wakeline.core.errors import WakelineError
from wakeline.formats.limits import UnreadableError, mebibytes

_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf_8", "cp1252"]
_FENCE = "```"  # around a table that was copied from a chat
_SPACE_AFTER_QUOTE = re.compile(r'" +(?=[,;\t|\r\n]|$)')
_HEAD_LINES = 40
_NOTE_CELLS, _MOST_NOTES = 2, 5  # a note above the header is a name and a value
_LONGEST_CELL = 1 << 26
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_UNIT_IN_BRACKETS = re.compile(r"\s*[(\[][^)\]]*[)\]]$")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What `Latency ms`, `latencyMs` and `latency_ms` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(columns: Iterable[str], *names: str) -> int | None:
    """The position of the first of `names` that is among `columns`, however it is spelled."""
    spelled = list(columns)
    keys = [column_key(column) for column in spelled]
    bare = [column_key(_UNIT_IN_BRACKETS.sub("", column)) for column in spelled]
    for name in names:
        key = column_key(name)
        for wanted, among in ((name, spelled), (key, keys), (key, bare)):
            if wanted and wanted in among:
                return among.index(wanted)
    return None


class Table:
    """The rows under the header, which is the first line that names most of the `known` columns.

    `lines` are text lines with their endings; `name` is the file's, for messages.
    """

    def __init__(self, lines: Iterable[str], name: str, known: Collection[str] = ()) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        remaining = iter(lines)
        head = list(islice(remaining, _HEAD_LINES))
        if not any(line.strip() for line in head):
            raise WakelineError(f"{name} is empty.")
        self.name = name
        position, self.delimiter = _find_header(head, known)
        self.header_line = position + 1
        _refuse_rows_above(head[: position + 1], self.delimiter, name)
        self._fenced = any(line.startswith(_FENCE) for line in head[:position])
        self.doubtful: list[int] = []  # the rows that span lines which each look like a row
        self._records = self._read(chain(head[position:], remaining))
        self.columns = [cell.strip() for cell in next(self._records)[1]]
        while self.columns and not self.columns[-1]:
            self.columns.pop()

    def find(self, *names: str) -> int | None:
        return find_column(self.columns, *names)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line number and stripped cells, without blank rows and repeated headers.

        A short row is padded. One that is longer than the header stays so: the caller should refuse it.
        """
        width = len(self.columns)
        for line, row in self._records:
            cells = list(map(str.strip, row))
            if len(cells) != width:
                cells = _fitted(cells, width)
            closes_fence = self._fenced and len(row) == 1 and cells[0] == _FENCE
            if any(cells) and cells != self.columns and not closes_fence:
                yield line, cells

    def _read(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """A stray quote is forgiven within a line, but not where it would swallow the rows after it."""
        line, taken = self.header_line, list[str]()

        def noted(text: str) -> str:
            taken.append(text)
            return text

        try:
            for row in csv.reader(map(noted, lines), delimiter=self.delimiter, skipinitialspace=True):
                if len(taken) > 1:
                    tight = [_SPACE_AFTER_QUOTE.sub('"', text) for text in taken]
                    next(csv.reader(tight, delimiter=self.delimiter, skipinitialspace=True, strict=True))
                    self.doubtful += [line] * _are_rows(taken, self.delimiter, len(row))
                yield line, row
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            raise WakelineError(
                f"{self.name}, line {line}: a quote is never closed, or a cell is over the limit of "
                f"{mebibytes(_LONGEST_CELL)}. Write a quote within a cell as two, and the cell in quotes."
            ) from error


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotes make one valid cell of all that lies between them."""
    counts = [line.count(delimiter) for line in lines if line.strip()]
    return width > 1 and min(counts) >= width - 1 and 2 * counts.count(width - 1) >= len(counts)


def _fitted(cells: list[str], width: int) -> list[str]:
    while len(cells) > width and not cells[-1]:
        cells.pop()
    return cells + [""] * (width - len(cells))


def _find_header(head: list[str], known: Collection[str]) -> tuple[int, str]:
    """The header's index in `head`, and the delimiter."""
    declared = _SEPARATOR_LINE.fullmatch(head[0])
    delimiters = declared[1] if declared else _DELIMITERS
    keys = {column_key(name) for name in known}

    def merit(candidate: tuple[int, str]) -> tuple[int, int, int]:
        position, delimiter = candidate
        cells = [cell for cell in _filled_cells(head[position], delimiter) if not cell[0].isdigit()]
        named = len(keys & {column_key(_UNIT_IN_BRACKETS.sub("", cell)) for cell in cells})
        return named, len(cells), -position

    candidates = [
        (position, delimiter)
        for position, line in enumerate(head)
        if line.strip() and not (declared and position == 0)
        for delimiter in delimiters
    ]
    return max(candidates, key=merit, default=(0, delimiters[0]))


def _refuse_rows_above(lines: list[str], delimiter: str, name: str) -> None:
    """Titles and notes may stand above the header. Rows there, as after sorting a file, would be lost."""
    *widths, width = (len(_filled_cells(line, delimiter)) for line in lines)
    rows = [number for number, own in enumerate(widths, 1) if own >= max(_NOTE_CELLS + 1, width - 1)]
    if rows or (width <= _NOTE_CELLS and widths.count(width) > _MOST_NOTES):
        raise WakelineError(
            f"{name}, line {rows[0] if rows else widths.index(width) + 1}: this looks like a row, but the "
            f"header is on line {len(lines)}. Put the header first, and give each table a file of its own."
        )


def _filled_cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return list(filter(None, map(str.strip, cells)))


def text_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """The lines of a table that was saved as UTF-8 or Windows-1252, with their endings."""
    rest = b""
    for chunk in chunks:
        whole, ending, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > _LONGEST_CELL:
            raise UnreadableError(f"a line is longer than the limit of {mebibytes(_LONGEST_CELL)}")
        yield from _decoded_lines(whole + ending)
    yield from _decoded_lines(rest)


def _decoded_lines(block: bytes) -> Iterable[str]:
    from charset_normalizer import from_bytes

    # With no threshold, valid UTF-8 is never turned down for looking odd.
    readings = from_bytes(block, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    if not readings:
        raise UnreadableError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return StringIO(str(min(readings, key=lambda one: "utf_8" not in one.could_be_from_charset)), newline="")
