"""OpenTelemetry spans and log records to events, each by itself."""

import re
from math import isfinite
from typing import Any

from wakeline.core.prices import PriceList
from wakeline.formats import genai, genai_calls
from wakeline.formats.genai_calls import Exchange
from wakeline.formats.otlp import LogRecord, Span
from wakeline.formats.otlp_values import pick
from wakeline.production.model.event import LARGEST, Event
from wakeline.production.model.observation import (
    Details,
    Rating,
    Role,
    SpanEvent,
    finish_of,
    prompt_digest,
    shown,
)
from wakeline.production.model.payloads import UNWRAPPED, call_of, digest
from wakeline.production.sources.records import BadRecordError, EventParser

_PREFIX = "wakeline."
_EVALUATION = "gen_ai.evaluation.result"
_CHOICE = "gen_ai.choice"
_BLANK = " "  # an empty output would mean that none was recorded
_SCORED = ("quality", "confidence", "proxy", "scores")
_ASSOCIATED = "traceloop.association.properties."
# The attributes that tell who asked, and the field that each fills. Later ones win.
_CALLERS = {
    "gen_ai.conversation.id": "session",
    **dict.fromkeys((f"{_ASSOCIATED}session_id", "ai.telemetry.metadata.sessionId", "session.id"), "session"),
    **dict.fromkeys(
        (f"{_ASSOCIATED}user_id", "ai.telemetry.metadata.userId", "enduser.id", "user.id"), "user"
    ),
}
_CALLER_KEYS = frozenset(_CALLERS)
_PROMPT_VERSIONS = ("llm.prompt_template.version", "gen_ai.prompt.version", "traceloop.prompt.version")
_COSTS = ("operation.cost", "gen_ai.usage.cost", "llm.cost.total")
_CACHED = ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read")
_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "ai.operationId")
_WHOLE_RUNS = frozenset(
    ("invoke_workflow", "chain", "workflow", "ai.generatetext", "ai.streamtext", "ai.generateobject")
)
_HEALTH_CHECK = re.compile(
    r"(?:^|[/ ])_?(?:health(?:z|[-_]?check)?|livez?|readyz?|liveness|"
    r"readiness|ping|metrics)(?:/|$)|Health/Check",
    re.IGNORECASE,
)
# Libraries raise these to hand control to a person or to another part of the graph.
_PAUSE = re.compile(
    r"(?:[\w.]+\.)?(?:GraphInterrupt|NodeInterrupt|ParentCommand|ApprovalRequired|CallDeferred)\b"
)
_TYPE_NAME = re.compile(r"[^\W_][\w.:$]{0,79}")  # not the conventions' `_OTHER`, and no message
_CUT_NOTE = (
    "A length limit cut the recorded answer, and what was left was read; "
    "raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT or OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT"
)


class TelemetryReader:
    """Reads the conventions of agent libraries, and over them the attributes `wakeline.FIELD`."""

    def __init__(self, parser: EventParser, prices: PriceList) -> None:
        self._parser, self._prices = parser, prices
        self._resource: dict[str, Any] = {}
        self._sender = Sender({})

    def events(self, record: Span | LogRecord) -> list[Event]:
        """A span's own event and an outcome for each evaluation. May raise BadRecordError."""
        if record.resource is not self._resource:
            self._resource, self._sender = record.resource, Sender(record.resource)
        own = _own_fields(record.attributes)
        if self._sender.own:
            own = self._sender.own | own
        return self._of_span(record, own) if isinstance(record, Span) else self._of_log(record, own)

    def _of_span(self, span: Span, own: dict[str, Any]) -> list[Event]:
        role, paused = _role(span, own), span.failed and _is_paused(span)
        event = self._span_event(span, role, failed=span.failed and not paused)
        if "output" in own:
            event.kind = "decision"
        if role == "model":
            self._read_model(span, event)
        elif role in ("tool", "retrieval") and not paused:
            _read_tool(span, event)
        elif "output" not in own and (event.details.root or genai.span_type(span) == "agent"):
            event.output = genai_calls.final_text(span)
        if own:
            self._overlay(event, own)
        if not span.events:
            return [event]
        evaluations = (item.attributes for item in span.events if item.name == _EVALUATION)
        ended = span.end or span.start
        return [event, *filter(None, (self._evaluation(found, event.trace, ended) for found in evaluations))]

    def _span_event(self, span: Span, role: Role, *, failed: bool) -> SpanEvent:
        """With what any span tells, whatever its convention."""
        ended = span.end or span.start
        details = Details(role=role, root=not span.parent_id, start=span.start, library=shown(span.scope))
        event = self._event(span.trace_id, ended, details)
        event.name, event.sequence = span.name, ended
        event.status = "ok"
        if failed:
            event.status, details.error = "error", _error_type(span)
        if span.start and span.end:
            event.latency_ms = round((span.end - span.start) * 1e6) / 1000 if span.end > span.start else 0.0
        event.kind = "decision" if details.root else "step"
        _read_caller(span, event)
        return event

    def _of_log(self, log: LogRecord, own: dict[str, Any]) -> list[Event]:
        event = None
        if log.name == _EVALUATION or "gen_ai.evaluation.name" in log.attributes:
            event = self._evaluation(log.attributes, log.trace_id, log.time)
        elif log.name == _CHOICE and log.trace_id:
            event = self._answer(log)
        if event is None and not _own_fields(log.attributes):
            return []
        event = event or self._event(log.trace_id, log.time, Details())
        if own:
            self._overlay(event, own)
        return [event]

    def _answer(self, log: LogRecord) -> SpanEvent | None:
        """Under the older conventions, a model's reply is a log record beside its span."""
        choice = log.body if isinstance(log.body, dict) else {}
        reply = choice.get("message")
        if choice.get("index") or not isinstance(reply, dict) or reply.get("tool_calls"):
            return None
        if not (answer := genai_calls.text_of(reply)):
            return None
        event = self._event(log.trace_id, log.time, Details())
        event.kind, event.output, event.sequence = "step", answer, log.time
        return event

    def _event(self, trace: str | None, time: float | None, details: Details) -> SpanEvent:
        sender = self._sender
        return SpanEvent(
            time=time,
            trace=trace or None,
            service=sender.service,
            environment=sender.environment,
            version=sender.version if details.role else None,
            details=details,
        )

    def _overlay(self, event: SpanEvent, own: dict[str, Any]) -> None:
        """A bad score costs that score. Any other bad value rejects the record."""
        record = {"kind": "decision", **own}
        try:
            given = self._parser.parse(record)
        except BadRecordError as error:
            given = self._without_bad_scores(own, event.details, error)
        for name in self._parser.fields_of(record):
            if (value := getattr(given, name)) is not None and (name != "kind" or "kind" in own):
                setattr(event, name, value)
        event.details.timed = "latency_ms" in own and event.kind == "decision"

    def _without_bad_scores(self, own: dict[str, Any], details: Details, error: BadRecordError) -> Event:
        kept: dict[str, Any] = {"kind": "decision"}
        for name, value in own.items():
            try:
                self._parser.parse({"kind": "decision", name: value})
                kept[name] = value
            except BadRecordError:
                if name.partition(".")[0] not in _SCORED:
                    raise
                details.note = f"An attribute wakeline.{error.problem}, and was left out; see --scale"
        return self._parser.parse(kept)

    def _evaluation(self, found: dict[str, Any], trace: str | None, time: float | None) -> SpanEvent | None:
        name, label = (
            str(found.get("gen_ai.evaluation.name") or "quality"),
            found.get("gen_ai.evaluation.score.label"),
        )
        name = name.casefold() if name.casefold() in ("quality", "proxy") else shown(name)
        value = _number(found.get("gen_ai.evaluation.score.value"))
        if value is None and label is None:
            return None
        details = Details(rating=Rating(name, value, None if value is not None else shown(str(label))))
        if response := found.get("gen_ai.response.id"):
            details.response = digest(str(response))
        event = self._event(trace, time, details)
        event.kind = "outcome"
        return event

    def _read_model(self, span: Span, event: SpanEvent) -> None:
        own, details, exchange = span.attributes, event.details, genai_calls.exchange_of(span)
        event.model = str(own.get("gen_ai.response.model") or genai.model_name(span) or "") or None
        event.version = event.version or event.model
        event.input, event.finish_reason = exchange.question, exchange.finish
        if finish_of(exchange.finish) != "tool":
            event.output = _BLANK if exchange.answer == "" else exchange.answer
        event.input_tokens, event.output_tokens = genai.input_tokens(span), genai.output_tokens(span)
        event.cost = self._cost(own, event)
        version = pick(own, *_PROMPT_VERSIONS)
        event.prompt = str(version) if version else exchange.system and prompt_digest(exchange.system)
        if response := genai_calls.response_id(span):
            details.response = digest(response)
        # Pydantic AI makes an id up for each run without history, so such a run begins a conversation.
        details.opens = exchange.first_turn and span.scope == "pydantic-ai" and "session.id" not in own
        _read_history(exchange, details)

    def _cost(self, own: dict[str, Any], event: Event) -> float | None:
        if (stated := _number(pick(own, *_COSTS))) is not None or event.input_tokens is None:
            return stated
        if (prices := self._prices.prices(event.model, int(event.input_tokens), event.time)) is None:
            return None
        cached = min(_number(pick(own, *_CACHED)) or 0, event.input_tokens)
        fresh = event.input_tokens - cached
        return fresh * prices.input + cached * prices.cache_read + (event.output_tokens or 0) * prices.output


class Sender:
    """What a resource says about all its records."""

    def __init__(self, resource: dict[str, Any]) -> None:
        self.service = _text(resource.get("service.name"))
        self.environment = _text(pick(resource, "deployment.environment.name", "deployment.environment"))
        self.version = _text(resource.get("service.version"))
        self.own = _own_fields(resource)


def _text(value: Any) -> str | None:
    return None if value in (None, "") else str(value)


def _number(value: Any) -> float | None:
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if isfinite(number) and abs(number) <= LARGEST else None


def _own_fields(attributes: dict[str, Any]) -> dict[str, Any]:
    if _PREFIX not in " ".join(attributes):
        return {}
    own = {}
    for key in attributes:
        if _PREFIX in key and (name := key.removeprefix(_PREFIX)) != key:
            own[name] = attributes[key]
    return own


def _role(span: Span, own: dict[str, Any]) -> Role:
    kind = genai.span_type(span)
    if own.get("kind") == "tool":
        return "tool"
    if kind != "other":
        return "step" if kind == "tool" and "kind" in own else kind
    declared = str(pick(span.attributes, *_KIND_KEYS) or "").lower()
    if declared in ("retriever", "retrieval"):
        return "retrieval"
    if declared in _WHOLE_RUNS:
        return "agent"
    if declared or _own_fields(span.attributes):
        return "step"
    place = str(pick(span.attributes, "http.route", "url.path", "http.target") or span.name)
    return "health" if _HEALTH_CHECK.search(place.partition("?")[0]) else "plain"


def _is_paused(span: Span) -> bool:
    raised = (item.attributes.get("exception.type") for item in span.events)
    causes = (span.status_message, span.attributes.get("error.type"), *raised)
    return any(_PAUSE.match(str(cause)) for cause in causes)


def _error_type(span: Span) -> str | None:
    raised = (item.attributes.get("exception.type") for item in span.events)
    name = next(filter(None, (*raised, span.attributes.get("error.type"))), None)
    return shown(name) if isinstance(name, str) and _TYPE_NAME.fullmatch(name) else None


def _read_caller(span: Span, event: SpanEvent) -> None:
    own = span.attributes
    if not _CALLER_KEYS.isdisjoint(own):
        for key, name in _CALLERS.items():
            if value := _text(own.get(key)):
                setattr(event, name, value)


def _read_tool(span: Span, event: SpanEvent) -> None:
    event.name = genai.tool_name(span)
    event.arguments = genai.recorded_arguments(span)
    if event.arguments == genai_calls.HIDDEN:
        event.arguments = None
    if event.details.role == "retrieval":
        event.kind, event.result = "retrieval", genai_calls.documents_of(span)
        return
    result = genai_calls.result_of(span)
    event.kind, event.result, event.details.unwrapped = "tool", result.value, result.unwrapped
    if result.failed:
        event.status = "error"


def _read_history(exchange: Exchange, details: Details) -> None:
    if exchange.cut:
        details.note = _CUT_NOTE
    if exchange.opening:
        details.thread, details.first_turn = digest(f"thread {exchange.opening}"), exchange.first_turn
    # With no span around them, the calls of one request are traces of their own. All know its first tool
    # call.
    if details.root and exchange.first_call:
        details.chain = digest(f"{exchange.first_call} {exchange.question}")
    for tool, arguments, result in exchange.answered:
        call = call_of(shown(tool), "error" if result.failed else "ok", result.value, arguments)
        call.marks |= UNWRAPPED * result.unwrapped
        details.calls = [*(details.calls or ()), call]
    if details.calls:
        details.round = digest(f"{exchange.round} {details.calls[0].tool} {details.calls[0].arguments}")
