"""OpenTelemetry spans and log records to events, each by itself."""

from typing import Any

from wakeline.formats import genai
from wakeline.formats.genai_messages import output_text
from wakeline.formats.otlp import LogRecord, Span
from wakeline.production.model.event import Event
from wakeline.production.sources.records import EventParser

_PREFIX = "wakeline."
_EVALUATION = "gen_ai.evaluation.result"
_LABELS = {"pass": 1, "correct": 1, "true": 1, "fail": 0, "incorrect": 0, "false": 0}
_PARSER = EventParser()


def span_events(span: Span, parser: EventParser = _PARSER) -> list[Event]:
    """The span's own event, and an outcome for each evaluation on it. May raise BadRecordError.

    A tool's span is a `tool`; a root span, or one with `wakeline.output`, the `decision`; others are steps.
    """
    own = _own_fields(span.attributes)
    ended = span.end or span.start
    record = {
        "time": ended,
        "trace": span.trace_id,
        "name": span.name,
        "status": "error" if span.failed else "ok",
        "latency_ms": max(0.0, round((span.end - span.start) * 1000, 3)) if span.start and span.end else None,
        "version": span.resource.get("service.version") or genai.model_name(span),
        "sequence": ended,
        **_by_convention(span, own),
        **_own_fields(span.resource),
        **own,
    }
    evaluations = (_evaluation(event.attributes) for event in span.events if event.name == _EVALUATION)
    outcomes = [{"time": ended, "trace": record["trace"], **fields} for fields in evaluations if fields]
    return [parser.parse(fields) for fields in (record, *outcomes)]


def log_events(log: LogRecord, parser: EventParser = _PARSER) -> list[Event]:
    """An evaluation's outcome, the event that `wakeline.*` attributes spell, or nothing."""
    fields = _own_fields(log.attributes)
    if log.name == _EVALUATION or "gen_ai.evaluation.name" in log.attributes:
        fields = {**_evaluation(log.attributes), **fields}
    if not fields:
        return []
    return [parser.parse({"time": log.time, "trace": log.trace_id, **_own_fields(log.resource), **fields})]


def _own_fields(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key[len(_PREFIX) :]: value for key, value in attributes.items() if key.startswith(_PREFIX)}


def _by_convention(span: Span, own: dict[str, Any]) -> dict[str, Any]:
    role = genai.span_type(span)
    if own.get("kind") == "tool" or (role == "tool" and "kind" not in own):
        return {"kind": "tool", "name": genai.tool_name(span), "result": genai.tool_result(span)}
    decides = not span.parent_id or "output" in own
    speaks = "output" not in own and (decides or role != "other")
    return {"kind": "decision" if decides else "step", "output": output_text(span) if speaks else None}


def _evaluation(attributes: dict[str, Any]) -> dict[str, Any]:
    name = str(attributes.get("gen_ai.evaluation.name") or "quality")
    score = attributes.get("gen_ai.evaluation.score.value")
    if score is None:
        score = _LABELS.get(str(attributes.get("gen_ai.evaluation.score.label")).casefold())
    if score is None:
        return {}
    if name.casefold() in ("quality", "proxy"):
        return {"kind": "outcome", name.casefold(): score}
    return {"kind": "outcome", "scores": {name: score}}
