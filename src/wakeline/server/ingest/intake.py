"""From what a request holds to the records that are stored.

Each record is reduced for the monitor first and redacted second, so redaction cannot change an alarm.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.core.prices import PriceList
from wakeline.formats import json_values
from wakeline.formats.losses import Losses
from wakeline.formats.otlp import LogRecord, Span, Telemetry
from wakeline.formats.text import utf8_chunks
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import UNNAMED_SERVICE, Details, Observation, observe, service_name
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.records import EventParser
from wakeline.production.sources.telemetry import Sender, TelemetryReader
from wakeline.production.sources.values import Spelling
from wakeline.server.ingest.body import MOST_RECORDS, refuse_dense
from wakeline.server.ingest.identity import digest, identified, request_identity
from wakeline.server.ingest.redaction import REDACTIONS, mask_text, masked, redacted
from wakeline.server.refusal import JSON, Refusal
from wakeline.server.store.records import Delivery, Kind, Record, record_key

_REASONS_KEPT = 10
_LONGEST_REASON = 240
# Unpacking these would pass by the limit on a body's size.
_COMPRESSED = (
    b"\x1f\x8b",
    b"\x28\xb5\x2f\xfd",
    *(bytes([first, 0x2A, 0x4D, 0x18]) for first in range(0x50, 0x60)),
)
_PADDING = b" \t\r\0\x1a\x1e\xef\xbb\xbf"
_ROW_ID_DIGITS = 12
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[Observation]).decode


@dataclass
class Parcel:
    """What one request turned out to hold."""

    kind: Kind
    records: dict[str, list[Record]] = field(default_factory=dict)  # by service
    rejections: dict[str, tuple[int, str]] = field(default_factory=dict)  # count and first reason, by service
    reasons: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(map(len, self.records.values()))

    @property
    def rejected(self) -> int:
        return sum(count for count, _ in self.rejections.values())

    def deliveries(self) -> list[Delivery]:
        return [
            Delivery(
                service, self.kind, self.records.get(service, ()), *self.rejections.get(service, (0, ""))
            )
            for service in self.records | self.rejections
        ]

    def reject_unnamed(self, reasons: list[str], fallback: str) -> None:
        """Records too broken to name their service go with the rest of the request, if that has only one."""
        service = next(iter(self.records)) if len(self.records) == 1 else fallback
        for reason in reasons:
            self.reject(service, reason)

    def reject(self, service: str, reason: str) -> None:
        count, first = self.rejections.get(service) or (0, excerpt(reason, _LONGEST_REASON))
        self.rejections[service] = count + 1, first
        if (
            len(self.reasons) < _REASONS_KEPT
            and (safe := excerpt(reason, _LONGEST_REASON)) not in self.reasons
        ):
            self.reasons.append(safe)


class _Row(NamedTuple):
    line: int
    service: str | None
    environment: str | None
    trace: str
    timed: bool
    events: bytes
    payload: bytes


class Intake:
    """Turns decoded requests into records."""

    def __init__(self, settings: MonitorSettings, payloads: str) -> None:
        self._spelling = Spelling(scale=settings.scale, date_order=settings.date_order)
        self._mapping = settings.map
        self._keeps_events = bool(settings.scorers)
        self._shape_only = payloads == "shape"
        self._redact = REDACTIONS[payloads]
        self._prices = PriceList(settings.prices)
        self._homes: dict[int, str] = {}  # the service of recent traces and responses, by their digests

    def of_telemetry(self, telemetry: Telemetry, kind: Kind, body: bytes) -> Parcel:
        parcel, reader = Parcel(kind), TelemetryReader(EventParser(None, self._spelling), self._prices)
        resources: dict[int, tuple[str, dict[str, Any]]] = {}
        for record, identity in identified(telemetry, body):
            try:
                if (sender := resources.get(id(record.resource))) is None:
                    sender = resources[id(record.resource)] = _sender(record), self._redact(record.resource)
                seen = [self._observed(event, record.trace_id) for event in reader.events(record)]
                stored = self._otel_record(record, identity, sender[1], seen)
                parcel.records.setdefault(self._home(seen, sender[0]), []).append(stored)
            except (WakelineError, RecursionError) as error:
                parcel.reject(_sender(record), f"record '{excerpt(record.name, 60)}': {error}")
        parcel.reject_unnamed(telemetry.rejected, UNNAMED_SERVICE)
        self._homes = (
            limits.trimmed(dict(self._homes), limits.LINKS)
            if len(self._homes) > limits.LINKS
            else self._homes
        )
        return parcel

    def _home(self, seen: list[Observation], sender: str) -> str:
        """An evaluation belongs to the service that it judges, which may not be the one that sent it."""
        if not seen or (details := seen[0].details) is None:
            return sender
        if details.rating:
            return self._homes.get(details.response or 0) or self._homes.get(hash(seen[0].trace), sender)
        if details.role in ("model", "agent"):
            self._homes[hash(seen[0].trace)] = self._homes[details.response or hash(seen[0].trace)] = sender
        return sender

    def _otel_record(
        self, record: Span | LogRecord, identity: str, resource: dict[str, Any], seen: list[Observation]
    ) -> Record:
        trace = (seen and seen[0].trace) or record.trace_id
        if trace != record.trace_id:  # `wakeline.trace` joins several traces into one
            identity = digest(record.trace_id.encode()) + identity
        payload = redacted(record, self._redact, resource)
        return Record(record_key(trace, identity), _encode(seen), _encode((trace, self._shape_only, payload)))

    def of_lines(self, body: bytes, service: str, idempotency_key: str) -> Parcel:
        """Flat events. A row is known by its request and its line, so equal rows in one request all count."""
        parcel, parser, rows = Parcel("events"), EventParser(self._mapping, self._spelling), []
        problems = []
        for number, line in _lines(body):
            try:
                rows.append(self._row(number, line, parser))
            except (WakelineError, RecursionError) as error:
                problems.append(f"line {number}: {error}")
        marked = bool(idempotency_key) or any(row.trace or row.timed for row in rows)
        contents = [row.events for row in rows]
        request = request_identity(body, f"{service}\n{idempotency_key}", contents, marked=marked)
        for row in rows:
            trace = row.trace or f"row-{request[:_ROW_ID_DIGITS]}-{row.line}"
            record = Record(
                record_key(trace, f"{request}{row.line:x}"),
                row.events if row.trace else _with_alias(row.events, trace),
                _encode((trace, self._shape_only, msgspec.Raw(row.payload))),
            )
            parcel.records.setdefault(service_name(row.service or service, row.environment), []).append(
                record
            )
        parcel.reject_unnamed(problems, service_name(service, None))
        return parcel

    def _row(self, number: int, line: bytes, parser: EventParser) -> _Row:
        row = json_values.decode(line, object)
        if not isinstance(row, dict):
            raise WakelineError("not a JSON object")
        seen = self._observed(event := parser.parse(row), None)
        trace = seen.trace or ""
        payload = _encode(self._redact(row))
        return _Row(
            number, event.service, event.environment, trace, seen.time is not None, _encode([seen]), payload
        )

    def _observed(self, event: Event, otel_trace: str | None) -> Observation:
        """What the monitor reads, with no secret in the names and labels that it keeps."""
        seen = observe(event, keep=self._keeps_events)
        if seen.trace and seen.trace != otel_trace and mask_text(seen.trace) != seen.trace:
            seen.trace = digest(seen.trace.encode())
        if seen.call:
            seen.call.filled = mask_text(seen.call.filled)
        for call in (seen.details and seen.details.calls) or ():
            call.filled = mask_text(call.filled)
        if seen.output and seen.output.label and self._shape_only:
            seen.output = replace(seen.output, label=f"#{seen.output.key:016x}"[:7])
        if self._keeps_events:
            seen.event = msgspec.convert(masked(msgspec.to_builtins(seen.event)), Event)
        return seen


def _with_alias(events: bytes, alias: str) -> bytes:
    """A row with no trace gets a name to be opened by. As an id, it would change how the row is judged."""
    [seen] = _decode(events)
    seen.details = replace(seen.details or Details(), alias=alias)
    return _encode([seen])


def _lines(body: bytes) -> Iterator[tuple[int, bytes]]:
    if body.startswith(_COMPRESSED):
        raise Refusal(400, "The body is compressed. Use gzip, and say so with 'Content-Encoding: gzip'.")
    text = b"".join(utf8_chunks(io.BytesIO(body), Losses()))
    refuse_dense(text, JSON)
    if text.count(b"\n") > MOST_RECORDS:
        raise Refusal(413, f"The body has more than {MOST_RECORDS:,} lines. Send smaller batches.")
    for number, line in enumerate(_whole_document(text) or text.split(b"\n"), 1):
        if content := line.strip(_PADDING):
            yield number, content


def _whole_document(text: bytes) -> list[bytes] | None:
    """The rows of a body that is one JSON array, or one object over several lines."""
    try:
        whole = msgspec.json.decode(text, type=msgspec.Raw)
        rows = msgspec.json.decode(text, type=list[msgspec.Raw]) if text.lstrip()[:1] == b"[" else [whole]
    except (msgspec.DecodeError, RecursionError):
        return None
    if len(rows) > MOST_RECORDS:
        raise Refusal(413, f"The body has more than {MOST_RECORDS:,} rows. Send smaller batches.")
    return [bytes(row) for row in rows]


def _sender(record: Span | LogRecord) -> str:
    sender = Sender(record.resource)
    return service_name(sender.service, sender.environment)
