"""Deciding what to tell the webhooks, so that each alarm and each recovery is told once.

A trace closes only when later traffic has passed it, which on a quiet stream may be never. So a change that
the open traces would bring is told early, once it has lasted a while, and not again when they close.
"""

import html
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from wakeline.production.results.monitor import Alarm
from wakeline.server.ingest.identity import digest
from wakeline.server.store.outbox import Message

# How many traces must close after an early alarm, without bearing it out, before it is taken back.
_GRACE_TRACES = 200


class _Early(Struct):
    alarm: Alarm
    traces: int  # closed and open, when it was told


class _Stored(Struct):
    early: dict[str, list[_Early]] = field(default_factory=dict)


def subject_of(alarm: Alarm) -> str:
    """What an alarm is about. On one subject, alarms and their ends take turns."""
    return f"{alarm.rule}/{alarm.where}/{alarm.cohort or ''}"


class Announcer:
    """Remembers what was told early."""

    def __init__(self, stored: bytes | None, settle_seconds: float) -> None:
        self._early = (msgspec.json.decode(stored, type=_Stored) if stored else _Stored()).early
        self._settle_seconds = settle_seconds
        self._first_seen: dict[str, float] = {}

    def dump(self) -> bytes:
        return msgspec.json.encode(_Stored({subject: told for subject, told in self._early.items() if told}))

    @property
    def next_due(self) -> float | None:
        """When a change that is settling will have lasted long enough."""
        return min(self._first_seen.values()) + self._settle_seconds if self._first_seen else None

    def confirmed(self, changes: Sequence[Alarm]) -> list[Alarm]:
        """Those of the changes from closed traces that have not been told."""
        news = []
        for alarm in changes:
            if told := self._early.get(subject_of(alarm)):
                told.pop(0)
            else:
                news.append(alarm)
        return news

    def foreseen(self, changes: Sequence[Alarm], closed: int, traces: int, now: float) -> list[Alarm]:
        """What to tell, given all the changes that closing the open traces would bring."""
        coming = defaultdict(list)
        for alarm in changes:
            coming[subject_of(alarm)].append(alarm)
        news, settling = [], {}
        for subject in sorted({*coming, *self._early}):
            told = self._early.setdefault(subject, [])
            news += _taken_back(told, len(coming[subject]), closed)
            if untold := coming[subject][len(told) :]:
                since = self._first_seen.get(subject, now)
                if now - since < self._settle_seconds:
                    settling[subject] = since
                else:
                    told += [_Early(alarm, traces) for alarm in untold]
                    news += untold
        self._first_seen = settling
        return news


def _taken_back(told: list[_Early], still_coming: int, closed: int) -> list[Alarm]:
    reversals = []
    while len(told) > still_coming and closed > told[-1].traces + _GRACE_TRACES:
        alarm = told.pop().alarm
        if alarm.state == "active":
            reversals.append(replace(alarm, state="resolved", ended_trace=closed))
        else:
            reversals.append(replace(alarm, state="active", ended_trace=None))
    return reversals


_EVENTS = {"active": "alarm", "resolved": "recovery", "accepted": "accepted"}


def messages(service: str, alarm: Alarm, destinations: Sequence[str], dashboard: str | None) -> list[Message]:
    subject = digest(service.encode(), subject_of(alarm).encode())
    link = dashboard and f"{dashboard.rstrip('/')}/?{urlencode({'service': service})}"
    identifier = f"msg_{uuid.uuid4().hex}"
    body = {
        # Slack reads & < > as mentions and links, and the rest of its markup unless told not to.
        "text": html.escape(_sentence(service, alarm), quote=False)
        + (f"\n<{link}|Dashboard>" if link else ""),
        "mrkdwn": False,
        "schema": "wakeline.alert/1",
        "id": identifier,
        "event": _EVENTS[alarm.state],
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "service": service,
        "subject": subject,
        "url": link,
        "alarm": alarm,
    }
    return [
        Message(identifier, destination, subject, msgspec.json.encode(body)) for destination in destinations
    ]


def _sentence(service: str, alarm: Alarm) -> str:
    cohort = f", cohort {alarm.cohort}" if alarm.cohort else ""
    what = f"{alarm.rule} in {service} ({alarm.where}{cohort})"
    if alarm.state == "active":
        return f"Alarm: {what}. {alarm.message} {alarm.advice}"
    return f"Recovered: {what}." if alarm.state == "resolved" else f"Accepted as the new baseline: {what}."
