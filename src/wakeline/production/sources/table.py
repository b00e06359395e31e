"""The rows of a CSV file as records."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from wakeline.formats.dates import are_serial_days, date_order
from wakeline.formats.numbers import decimal_mark, is_missing
from wakeline.formats.tables import Table, column_key, text_lines
from wakeline.production.model.event import FIELDS
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.intake import Intake
from wakeline.production.sources.records import ALIASES, BadRecordError, Layout
from wakeline.production.sources.values import Spelling

Row = tuple[int, list[str]]
_ROWS_AHEAD = 2000
_NUMBERS = ("confidence", "quality", "proxy", "latency_ms", "cost", "scores", "attributions", "features")
_UNIT = re.compile(r"[(\[]?(?:|-|m?s|msec|milliseconds|%|UTC|0-1|US\$|USD|[$€£]|tokens)[)\]]?")
_TOTALS = ("total", "totals", "grandtotal", "sum")


def known_columns(settings: MonitorSettings) -> list[str]:
    return [*FIELDS, *settings.map.values(), *chain(*ALIASES.values())]


def table_records(
    chunks: Iterable[bytes], intake: Intake, settings: MonitorSettings
) -> Iterator[tuple[int, dict[str, str]]]:
    table = Table(text_lines(chunks), intake.name, known_columns(settings))
    names, rows = _distinct(table.columns), _data_rows(table, intake)
    positions = {name: names.index(key) for name, key in Layout(tuple(names), settings.map).columns.items()}
    ahead = list(islice(rows, _ROWS_AHEAD))
    _learn_spelling(intake.spelling, positions, [cells for _, cells in ahead], table.delimiter)
    keys = [
        positions[name]
        for name in ("trace", "request_key", "session", "user", "service", "environment")
        if name in positions
    ]
    for line, cells in chain(ahead, rows):
        for position in keys:
            if is_missing(cells[position]):
                cells[position] = ""
        yield line, dict(zip(names, cells, strict=True))


def _distinct(columns: list[str]) -> list[str]:
    """Of two columns with one name, the first counts."""
    return [name if columns.index(name) == at else f"{name} {at + 1}" for at, name in enumerate(columns)]


def _data_rows(table: Table, intake: Intake) -> Iterator[Row]:
    """Each row is held until the next, since only the last can be one of totals."""
    held: Row | None = None
    for line, cells in table:
        if len(cells) > len(table.columns):
            intake.reject(
                BadRecordError("more cells than the header has (is a separator not in quotes?)"), line
            )
        elif line == table.header_line + 1 and _are_units(cells):
            intake.losses.add("a row of units, skipped", line)
        else:
            if held is not None:
                yield held
            held = line, cells
    for line in table.doubtful:
        intake.losses.add("quotes join several lines that each look like a row; they were read as one", line)
    if held is not None and column_key(next(filter(None, held[1]))) in _TOTALS:
        intake.losses.add("a row of totals, skipped", held[0])
    elif held is not None:
        yield held


def _are_units(cells: list[str]) -> bool:
    return all(map(_UNIT.fullmatch, cells))


def _learn_spelling(
    spelling: Spelling, positions: dict[str, int], rows: list[list[str]], delimiter: str
) -> None:
    numeric = [position for name, position in positions.items() if name.partition(".")[0] in _NUMBERS]
    mark = decimal_mark(cells[position] for cells in rows[:500] for position in numeric)
    spelling.decimal_mark = mark or ("." if delimiter == "," else None)
    if "time" in positions:
        _learn_dates(spelling, [cells[positions["time"]] for cells in rows])


def _learn_dates(spelling: Spelling, times: list[str]) -> None:
    spelling.date_order = spelling.date_order or date_order(times)
    with suppress(ValueError):
        spelling.serial_days = are_serial_days(
            [float(cell.replace(",", ".")) for cell in times[:100] if cell]
        )
