"""Records to events, with an account of those that are left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.core.skipped import Skipped
from wakeline.formats.dates import AmbiguousDateError
from wakeline.formats.losses import Losses
from wakeline.formats.numbers import AmbiguousNumberError
from wakeline.production.model.event import Event
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.records import BadRecordError, EventParser
from wakeline.production.sources.values import OffScaleError, Spelling, UnknownStatusError

_SURELY_OFF_SCALE = 25
_MOST_PROBLEMS = 50
_TIMES_AHEAD, _FEWEST_FALLS, _MOSTLY = 500, 20, 0.9
_MOST_UNKNOWN_STATUSES, _UNKNOWN_SHARE = 25, 0.01
_USUAL_SCALES = (5, 10, 100)


class Intake:
    """One source's records. A bad one is skipped; a fault of the whole column stops the reading."""

    def __init__(self, name: str, settings: MonitorSettings) -> None:
        self.name = name
        self.losses = Losses()
        self.spelling = Spelling(date_order=settings.date_order, scale=settings.scale)
        self.parser = EventParser(settings.map, self.spelling)
        self._unknown_statuses = 0
        self._phrases: dict[str, str] = {}
        self._off_scale: dict[str, list[float]] = {}
        self._on_scale = Counter[str]()  # since the first value that was off it
        self._first_off_scale: dict[str, int] = {}

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(self.name, note) for note in self.losses.notes()]

    @property
    def skipped_rows(self) -> int:
        return self.losses.count(", skipped")

    def events(self, records: Iterable[tuple[int, Any]], parse: Callable[[Any], Event]) -> Iterator[Event]:
        """From records with their line numbers."""
        off_scale, times = self._off_scale, list[float]()
        for line, record in records:
            try:
                event = parse(record)
            except BadRecordError as error:
                self.reject(error, line)
                self._refuse_column(error, line)
                continue
            if len(times) < _TIMES_AHEAD and event.time and event.time not in times[-1:]:
                times.append(event.time)
                if len(times) == _TIMES_AHEAD:
                    self._refuse_newest_first(times)
            if off_scale:
                self._count_on_scale(event)
            yield event
        self._refuse_newest_first(times)
        for name, values in off_scale.items():
            if len(values) > max(1, self._on_scale[name]):
                raise self._scale_error(name)

    def _refuse_newest_first(self, times: list[float]) -> None:
        """Its latest requests would become the baseline, and a fault would look like a recovery."""
        falls = sum(later < earlier for earlier, later in pairwise(times))
        if falls >= max(_FEWEST_FALLS, _MOSTLY * len(times)) and times[-1] < times[0]:
            raise WakelineError(f"{self.name} has its newest rows first. Sort it by time, oldest first.")

    def _count_on_scale(self, event: Event) -> None:
        values = {"quality": event.quality, "confidence": event.confidence, **(event.scores or {})}
        self._on_scale.update(name for name in self._off_scale if values.get(name) is not None)

    def reject(self, error: BadRecordError, line: int | None) -> None:
        problem = error.problem if len(self._phrases) < _MOST_PROBLEMS else "unusable"
        example = f" (such as '{error.value}')" if error.value else ""
        self.losses.add(self._phrases.setdefault(problem, f"{problem}{example}, skipped"), line)

    def _refuse_column(self, error: BadRecordError, line: int) -> None:
        cause, place = error.__cause__, f"{self.name}, line {line}: {error}."
        if isinstance(cause, AmbiguousDateError):
            raise WakelineError(
                f"{place} Add --date-order dmy or --date-order mdy, or write dates as 2026-02-01."
            )
        if isinstance(cause, AmbiguousNumberError):
            raise WakelineError(f"{place} Save the numbers with a decimal point and no thousands separator.")
        self._unknown_statuses += isinstance(cause, UnknownStatusError)
        if isinstance(cause, UnknownStatusError) and self._unknown_statuses >= max(
            _MOST_UNKNOWN_STATUSES, _UNKNOWN_SHARE * line
        ):
            raise WakelineError(f"{place} So many rows may hide a fault: write each status as one of those.")
        if isinstance(cause, OffScaleError) and len(self._off_scale) < _MOST_PROBLEMS:
            self._first_off_scale.setdefault(cause.name, line)
            values = self._off_scale.setdefault(cause.name, [])
            values.append(cause.number)
            if len(values) == _SURELY_OFF_SCALE:
                if len(values) > self._on_scale.pop(cause.name, 0):
                    raise self._scale_error(cause.name)
                del self._off_scale[cause.name], self._first_off_scale[cause.name]

    def _scale_error(self, name: str) -> WakelineError:
        largest, line, name = max(self._off_scale[name]), self._first_off_scale[name], excerpt(name)
        top = next((top for top in _USUAL_SCALES if largest <= top), None)
        looks = f"looks like a scale of 0 to {top}" if top else "is on another scale"
        return WakelineError(
            f"{self.name}, line {line}: {name} must be from 0 to 1, but {looks} (it reaches {largest:g}). "
            f"Rescale it, or add --scale {name}={top or 'TOP'}."
        )
