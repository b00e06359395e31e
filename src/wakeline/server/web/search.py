"""Finding traces by time, tool, error, user and session, in what the monitor reads of each record."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from wakeline.formats.dates import parse_time
from wakeline.production.engine.aggregates import time_text
from wakeline.production.model.observation import Observation, shown
from wakeline.production.model.payloads import digest
from wakeline.production.model.spans import Spans
from wakeline.server.refusal import Refusal
from wakeline.server.store import records
from wakeline.server.store.database import Database

MOST_SCANNED = 200_000  # records, for one page
_USUAL_LIMIT, _LARGEST_LIMIT = 50, 500
_FILTERS = ("service", "from", "to", "tool", "error", "user", "session", "before", "limit")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_END_OF_DAY = "T23:59:59.999999"
_SPACE_FOR_PLUS = re.compile(r"(\d:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$")  # as a URL's + is read
_BATCHES_AT_ONCE = 8
_CLOCK_SKEW_SECONDS = 3600
_Count = Annotated[int, Meta(ge=1, le=2**62)]
_FLAGS = {"": None, "true": True, "1": True, "false": False, "0": False}

_decode = msgspec.json.Decoder(list[list[Observation]]).decode


class Query(Struct, kw_only=True):
    """What a trace must have. `before` is the `next` of the page before."""

    service: str
    start: float | None = None
    end: float | None = None
    tool: str | None = None
    error: bool | None = None
    user: int | None = None
    session: int | None = None
    before: int | None = None
    limit: int = _USUAL_LIMIT


class Found(Struct, kw_only=True):
    """One trace in a list."""

    id: str
    time: str | None = None
    name: str | None = None
    latency_ms: float | None = None
    error: bool = False
    tools: list[str] = []
    failed_tools: list[str] = []


class Page(Struct, tag_field="schema", tag="wakeline.traces/1"):
    """The latest matches. With `next`, older records have not been searched yet."""

    traces: list[Found]
    next: int | None


class _Candidate:
    def __init__(self, trace: str) -> None:
        self.found = Found(id=trace)
        self.seconds: float | None = None
        self.users, self.sessions = set[int | None](), set[int | None]()
        self.is_request = False
        self.spans = Spans()

    def absorb(self, seen: Observation, stored: float) -> None:
        found, details = self.found, seen.details
        if seen.kind == "outcome":
            return
        self.seconds = max(self.seconds or 0, seen.time or 0) or stored
        self.is_request |= not details or details.role not in ("plain", "health") or seen.status == "error"
        if seen.kind == "decision" and seen.call is None:
            found.name, found.latency_ms = seen.name, seen.latency_ms
        for call in [seen.call] if seen.call else (details and details.calls) or ():
            found.tools += [call.tool] * (call.tool not in found.tools)
            found.failed_tools += [call.tool] * (
                call.status == "error" and call.tool not in found.failed_tools
            )
        found.error |= seen.status == "error" or bool(found.failed_tools)
        if details:
            self.spans.absorb(seen, details)
            self.users.add(details.user)
            self.sessions.add(details.session)

    def matches(self, query: Query) -> bool:
        found, seconds = self.found, self.seconds or 0
        failed = query.tool in found.failed_tools if query.tool else found.error
        return (
            self.is_request
            and (query.start or 0) <= seconds <= (query.end or seconds)
            and query.tool in (None, *found.tools)
            and query.error in (None, failed)
            and query.user in (None, *self.users)
            and query.session in (None, *self.sessions)
        )


def query_of(service: str, given: Mapping[str, str]) -> Query:
    text = {name: value.strip() for name, value in given.items() if value.strip()}
    if unknown := sorted(given.keys() - _FILTERS):
        raise Refusal(400, f"{shown(unknown[0])} is no filter. They are {', '.join(_FILTERS)}.")
    if (error := text.get("error", "").lower()) not in _FLAGS:
        raise Refusal(400, "error is true or false.")
    if _DATE.fullmatch(text.get("to", "")):
        text["to"] += _END_OF_DAY
    for name in text.keys() & {"from", "to"}:
        text[name] = _SPACE_FOR_PLUS.sub(r"\1+\2", text[name])
    return Query(
        service=service,
        start=_moment(text, "from"),
        end=_moment(text, "to"),
        tool=shown(text["tool"]) if "tool" in text else None,
        error=_FLAGS[error],
        user=digest(text["user"]) if "user" in text else None,
        session=digest(text["session"]) if "session" in text else None,
        before=_count(text, "before"),
        limit=min(_count(text, "limit") or _USUAL_LIMIT, _LARGEST_LIMIT),
    )


def search(database: Database, query: Query, most_scanned: int = MOST_SCANNED) -> Page:
    """Newest first. A page ends with a whole batch, so it may hold more traces than `limit`."""
    candidates: dict[str, _Candidate] = {}
    matched: dict[str, None] = {}
    before, scanned, oldest = query.before, 0, (query.start or 0) - _CLOCK_SKEW_SECONDS
    while batches := records.events_before(database, query.service, before, oldest, _BATCHES_AT_ONCE):
        for batch in batches:
            is_full = len(matched) >= query.limit or scanned >= most_scanned
            # One batch more completes the traces that began in it.
            touched = _absorb(batch, candidates, admit_new=not is_full)
            matched |= {one.found.id: None for one in touched if one.matches(query)}
            if is_full:
                return _page([candidates[name] for name in matched], query, before)
            before, scanned = batch.number, scanned + batch.size
    return _page([candidates[name] for name in matched], query, None)


def _absorb(batch: records.Batch, candidates: dict[str, _Candidate], *, admit_new: bool) -> list[_Candidate]:
    """Gives the candidates that the batch has records of."""
    touched: dict[str, _Candidate] = {}
    for seen in chain.from_iterable(reversed(_decode(batch.content))):
        name = seen.trace or (seen.details and seen.details.alias)
        if name and (admit_new or name in candidates):
            touched[name] = candidates[name] = candidates.get(name) or _Candidate(name)
            touched[name].absorb(seen, batch.stored)
    return list(touched.values())


def _page(candidates: list[_Candidate], query: Query, before: int | None) -> Page:
    kept = sorted((one for one in candidates if one.matches(query)), key=lambda one: -(one.seconds or 0))
    for one in kept:
        one.found.time = time_text(one.seconds)
        one.found.latency_ms = one.spans.latency(one.found.latency_ms, chained=False)
    return Page([one.found for one in kept], before)


def _moment(text: Mapping[str, str], name: str) -> float | None:
    try:
        return parse_time(text[name]) if name in text else None
    except ValueError as error:
        raise Refusal(400, f"{name} {error}. Write it as 2026-02-01T09:30, in UTC.") from error


def _count(text: Mapping[str, str], name: str) -> int | None:
    try:
        return msgspec.convert(text[name], _Count, strict=False) if name in text else None
    except msgspec.ValidationError as error:
        raise Refusal(400, f"{name} is a whole number from 1.") from error
