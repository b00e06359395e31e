"""A service's incidents as people know them: under lasting numbers, with what was done and what was told.

A trace closes only when later traffic has passed it, which on a quiet stream may be never. So results count
the open traces too, and an incident may come, go or shift between two of them. It is recognised by its
signals, and a change that rests on open traces is told once it has lasted a while.
"""

import time
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeline.production.engine.aggregates import time_text
from wakeline.production.results.incidents import incidents_of
from wakeline.production.results.monitor import Alarm, AlarmState, Incident, MonitorResult

# How many traces must follow an early alarm, without bearing it out, before it is taken back.
_GRACE_TRACES = 200
_OUTCOMES_KEPT = 50


class Action(Struct, omit_defaults=True, kw_only=True):
    """What a person did, or that a time has come. It is stored among the service's records, and replayed."""

    do: Literal["acknowledge", "silence", "accept", "undo", "check_traffic", "wake"]
    id: str = ""
    incident: int = 0
    signals: list[str] = []  # those that the person saw
    by: str | None = None
    seconds: float = 0


class Notice(NamedTuple):
    """Something to tell the webhooks."""

    subject: str  # on one subject, an incident and its end take turns
    incident: Incident
    alarm: Alarm


class Entry(Struct, kw_only=True):
    """One incident as it was last seen."""

    incident: Incident
    alarm: Alarm  # the one that leads it
    subject: str
    traces: int  # closed and open
    told: AlarmState | None = None
    silenced_until: float | None = None


class StoredBook(Struct):
    """What is stored with each checkpoint."""

    entries: list[Entry] = []
    numbered: int = 0
    outcomes: dict[str, str] = {}  # by action, why it was refused; empty if it was done
    early: dict[str, Any] | None = None  # only in version 1: the subjects that were told early


def stored_book(stored: bytes) -> StoredBook:
    return msgspec.json.decode(stored, type=StoredBook) if stored else StoredBook()


class IncidentBook:
    """Follows incidents from one result to the next, and says what to tell."""

    def __init__(self, stored: bytes, result: bytes, settle_seconds: float) -> None:
        self._book, self._settle_seconds = stored_book(stored), settle_seconds
        self._first_seen: dict[int, float] = {}  # of the changes that are settling
        if self._book.early is not None:
            self._take_over(msgspec.json.decode(result, type=MonitorResult), self._book.early)

    def dump(self) -> bytes:
        return msgspec.json.encode(self._book)

    @property
    def settles_at(self) -> float | None:
        """When, by the monotonic clock, a change that is settling will have lasted long enough."""
        return min(self._first_seen.values()) + self._settle_seconds if self._first_seen else None

    @property
    def silence_ends_at(self) -> float | None:
        return min(
            (entry.silenced_until for entry in self._book.entries if entry.silenced_until), default=None
        )

    def record(self, action: Action, now: float, refusal: str = "") -> None:
        entry = next((entry for entry in self._book.entries if entry.incident.id == action.incident), None)
        if entry is None and action.do in ("acknowledge", "silence"):
            refusal = "The incident is no longer listed."
        elif entry and action.do == "acknowledge" and not entry.incident.acknowledged_at:
            entry.incident.acknowledged_at, entry.incident.acknowledged_by = time_text(now), action.by
        elif entry and action.do == "silence":
            self._silence(entry, now + action.seconds if action.seconds else None)
        if action.id:
            self._book.outcomes = dict([*self._book.outcomes.items(), (action.id, refusal)][-_OUTCOMES_KEPT:])

    def _silence(self, entry: Entry, until: float | None) -> None:
        """An earlier silence of the same fault moves too, or it would cover the next incident."""
        for other in self._book.entries:
            if other is entry or (other.silenced_until and _share_a_signal(other.incident, entry.incident)):
                other.silenced_until = until

    def update(self, result: MonitorResult) -> list[Notice]:
        """Give the result's incidents their numbers and their handling, and say what is news."""
        unseen, seen, news = list(self._book.entries), list[Entry](), list[Notice]()
        alarms, closed = {alarm.id: alarm for alarm in result.alarms}, result.traces - result.open_traces
        settling, self._first_seen = self._first_seen, {}
        for incident in result.incidents:
            entry = self._entry_of(incident, alarms[incident.alarms[0]], unseen)
            entry.traces = result.traces
            for number in incident.alarms:
                alarms[number].incident = incident.id
            news += self._news(entry, closed, settling)
            seen.append(entry)
        ends: list[Notice] = []
        for entry in unseen:
            replaced = any(_share_a_signal(entry.incident, notice.incident) for notice in news)
            if result.traces <= entry.traces + _GRACE_TRACES and not replaced:
                entry.silenced_until = entry.silenced_until if _is_silenced(entry) else None
                seen.append(entry)
            elif entry.told == "active":
                ends.append(_notice(entry, "resolved"))
        self._book.entries = sorted(seen, key=lambda entry: entry.incident.id)
        return ends + news

    def _entry_of(self, incident: Incident, alarm: Alarm, unseen: list[Entry]) -> Entry:
        entry = next((entry for entry in unseen if _is_same(entry.incident, incident)), None)
        if entry is None:
            self._book.numbered = incident.id = self._book.numbered + 1
            entry = Entry(incident=incident, alarm=alarm, subject=_subject(alarm), traces=0)
            # A silence also covers the same fault coming back.
            earlier = (e for e in self._book.entries if set(incident.signals) <= set(e.incident.signals))
            entry.silenced_until = max((e.silenced_until or 0 for e in earlier), default=0) or None
        else:
            unseen.remove(entry)
            incident.id, incident.acknowledged_at = entry.incident.id, entry.incident.acknowledged_at
            incident.acknowledged_by = entry.incident.acknowledged_by
            entry.incident, entry.alarm = incident, alarm
        if entry.silenced_until and not _is_silenced(entry):
            entry.silenced_until, entry.told = None, None if incident.state == "active" else entry.told
        incident.silenced_until = time_text(entry.silenced_until)
        return entry

    def _news(self, entry: Entry, closed: int, settling: dict[int, float]) -> Iterator[Notice]:
        incident, state = entry.incident, entry.incident.state
        if state == entry.told or (state == "active" and entry.silenced_until):
            return
        since, now = settling.get(incident.id, time.monotonic()), time.monotonic()
        if (incident.ended_trace or incident.at_trace) > closed and now - since < self._settle_seconds:
            self._first_seen[incident.id] = since
            return
        if state != "active" and entry.told is None and not entry.silenced_until:
            yield _notice(entry, "active")
            entry.told = "active"
        if "active" in (state, entry.told):
            yield _notice(entry, state)
        entry.told = state

    def _take_over(self, result: MonitorResult, early: dict[str, Any]) -> None:
        """Version 1 told each alarm by itself, at once if it rested on closed traces."""
        alarms, closed = {alarm.id: alarm for alarm in result.alarms}, result.traces - result.open_traces
        for incident in incidents_of(result.alarms):
            entry = self._entry_of(incident, alarms[incident.alarms[0]], [])
            entry.traces = result.traces
            if (incident.ended_trace or incident.at_trace) <= closed or entry.subject in early:
                entry.told = incident.state
            elif incident.at_trace <= closed:
                entry.told = "active"
            self._book.entries.append(entry)
        self._book.early = None


def _subject(alarm: Alarm) -> str:
    return f"{alarm.rule}/{alarm.where}/{alarm.cohort or ''}"


def _is_silenced(entry: Entry) -> bool:
    return time.time() < (entry.silenced_until or 0)


def _share_a_signal(first: Incident, second: Incident) -> bool:
    return not set(first.signals).isdisjoint(second.signals)


def _is_same(known: Incident, incident: Incident) -> bool:
    return _share_a_signal(known, incident) and (
        known.ended_trace is None or incident.at_trace <= known.ended_trace
    )


def _notice(entry: Entry, state: AlarmState) -> Notice:
    ended = None if state == "active" else entry.incident.ended_trace or entry.traces
    incident = replace(entry.incident, state=state, ended_trace=ended)
    return Notice(entry.subject, incident, replace(entry.alarm, state=state, ended_trace=ended))
