"""Times and dates as logs, people and spreadsheets spell them. Without a zone they are UTC."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

DateOrder = Literal["dmy", "mdy"]
_NUMERIC = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_CLOCK = re.compile(r"[ T,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?$")
_COUNT = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_LAST_SECOND = 253_402_214_400  # the last day that a datetime can hold
# Past this a number cannot be seconds (the year 5138), so it is milli-, micro- or nanoseconds.
SURELY_SECONDS = 1e11
_DAY = 86_400
# A spreadsheet counts days from 1899-12-30. These are the years 1982 to 2064.
_SERIAL_DAYS = (30_000, 60_000)
_SERIAL_OF_1970 = 25_569


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def parse_time(value: Any, order: DateOrder | None = None) -> float:
    """Seconds since the epoch. A ValueError says what the value is instead."""
    if type(value) in (int, float) and 0 <= value < SURELY_SECONDS:
        return float(value)
    seconds = epoch(value.isoformat() if isinstance(value, datetime) else value)
    if seconds is None:
        seconds = _spelled(unicodedata.normalize("NFKC", str(value)).strip(), order)
    if not 0 <= seconds <= _LAST_SECOND:
        raise ValueError("is not a date after 1970")
    return seconds


def date_order(cells: Iterable[str]) -> DateOrder | None:
    """The order shown by the first date whose day is over 12."""
    for cell in cells:
        if (date := _NUMERIC.match(cell)) and max(int(date[1]), int(date[3])) > 12:
            return "dmy" if int(date[1]) > 12 else "mdy"
    return None


def are_serial_days(numbers: list[float]) -> bool:
    return bool(numbers) and _SERIAL_DAYS[0] < min(numbers) and max(numbers) < _SERIAL_DAYS[1]


def from_serial_day(day: float) -> float:
    return round((day - _SERIAL_OF_1970) * _DAY, 3)


def _spelled(text: str, order: DateOrder | None) -> float:
    if _COUNT.fullmatch(text):
        return epoch(float(text.replace(",", "."))) or -1.0
    if clock := _CLOCK.search(text):
        # Rows share their day, so the slow general parser runs once for each.
        hour, minute, second = (float(part or 0) for part in clock.groups())
        if hour < 24 and minute < 60 and second < 61:
            return _general(text[: clock.start()], order) + 3600 * hour + 60 * minute + second
    return _general(text, order)


@lru_cache(maxsize=256)
def _general(text: str, order: DateOrder | None) -> float:
    from dateutil import parser

    day_first = is_day_first(text, order)
    with suppress(ValueError, ArithmeticError):
        # Two defaults agree only where the text itself gives year, month and day.
        first, second = (
            parser.parse(text[:80], default=default, dayfirst=day_first, tzinfos=_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if first == second:
            return first.replace(tzinfo=first.tzinfo or UTC).timestamp()
    raise ValueError("is not a date")


def is_day_first(text: str, order: DateOrder | None) -> bool:
    if (date := _NUMERIC.match(text)) is None:
        return False
    order = date_order([text]) or order or ("dmy" if date[2] == "." else None)
    if order is None and int(date[1]) != int(date[3]):
        raise AmbiguousDateError("is ambiguous: the day or the month may come first")
    return order == "dmy"


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation does not tell its offset")
    return offset


def epoch(value: object) -> float | None:
    """Seconds since the epoch from ISO 8601 (UTC unless it says) or a number in any unit; else None."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return epoch(float(value)) if value.replace(".", "", 1).isdecimal() else None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return seconds if 0 < seconds < SURELY_SECONDS else None  # Go writes the year 1 for "never"
    if isinstance(value, int | float) and not isinstance(value, bool) and value > 0:
        return next(
            (value / unit for unit in (1, 10**3, 10**6, 10**9) if value < SURELY_SECONDS * unit), None
        )
    return None
