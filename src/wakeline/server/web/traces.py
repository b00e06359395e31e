"""Stored traces, put together again from their batches."""

from typing import Any

import msgspec
from msgspec import Struct, field

from wakeline.formats.otlp import LogRecord, Span, Telemetry
from wakeline.joins.traces import trace_scorecard
from wakeline.process.scorecard import Scorecard
from wakeline.process.settings import ScoreSettings
from wakeline.server.refusal import Refusal
from wakeline.server.store import records
from wakeline.server.store.database import Database

# Each is its trace, whether only its shape was kept, and the record.
_payloads = msgspec.json.Decoder(list[tuple[str, bool, msgspec.Raw]]).decode


class Trace(Struct, tag_field="schema", tag="wakeline.trace/1"):
    """Everything that is stored under one trace id."""

    id: str
    spans: list[Span] = field(default_factory=list)
    logs: list[LogRecord] = field(default_factory=list)
    events: list[Any] = field(default_factory=list)
    shape_only: bool = False
    scorecard: Scorecard | None = None
    services: list[str] = field(default_factory=list)  # all that have records under this id


class Traces:
    """Finds traces in the store."""

    def __init__(self, database: Database, scoring: ScoreSettings) -> None:
        self._database = database
        self._scoring = scoring

    def get(self, name: str, service: str | None) -> Trace:
        """Its records from one service, or from all."""
        trace = Trace(name)
        for batch in records.payloads_near(self._database, name):
            kind = {"spans": Span, "logs": LogRecord}.get(batch.kind, object)
            for owner, shape_only, payload in _payloads(batch.content):
                if owner == name and batch.service not in trace.services:
                    trace.services.append(batch.service)
                if owner == name and service in (None, batch.service):
                    getattr(trace, batch.kind).append(msgspec.json.decode(payload, type=kind))
                    trace.shape_only |= shape_only
        if not (trace.spans or trace.logs or trace.events):
            raise Refusal(404, "No such trace is in the store. It may have passed the retention age.")
        trace.spans.sort(key=lambda span: span.start or 0)
        # Calls of one shape would all look like repeats of each other.
        if trace.spans and not trace.shape_only:
            trace.scorecard = self._scorecard(trace)
        return trace

    def _scorecard(self, trace: Trace) -> Scorecard | None:
        spans = [msgspec.structs.replace(span, events=list(span.events)) for span in trace.spans]
        return trace_scorecard(Telemetry(spans, trace.logs), self._scoring)
