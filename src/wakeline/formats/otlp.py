"""OpenTelemetry spans and log records from JSON: OTLP in its dialects, Jaeger, and SDK dumps.

Times are seconds since the epoch, and ids are lower-case hex.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, TypeVar

from msgspec import Struct, field

from wakeline.formats.otlp_values import (
    any_value,
    attributes,
    from_any_time,
    from_nanoseconds,
    identifier,
    pick,
)

SpanStatus = Literal["unset", "ok", "error"]
_RESOURCES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPES = (
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"),
    *("scopeLogs", "scope_logs", "instrumentationLibraryLogs", "instrumentation_library_logs"),
)
_WRAPPERS = ("data", "spans", "traces", "trace", "result")
_SPAN_ID = ("spanId", "span_id", "spanID")
_TRACE_ID = ("traceId", "trace_id", "traceID")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId")
_CONTEXT = ("context", "spanContext", "_spanContext")
TELLING_KEYS = (*_RESOURCES, *_WRAPPERS, *_SPAN_ID, *_CONTEXT)  # any document of telemetry has one
_STATUSES: dict[str, SpanStatus] = {"1": "ok", "OK": "ok", "2": "error", "ERROR": "error"}
_Record = TypeVar("_Record")


class SpanEvent(Struct, omit_defaults=True):
    """Something that happened during a span."""

    name: str
    time: float | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


class Span(Struct, omit_defaults=True, kw_only=True):
    """One timed operation of a trace."""

    trace_id: str
    span_id: str
    parent_id: str = ""
    name: str = ""
    start: float | None = None
    end: float | None = None
    status: SpanStatus = "unset"
    status_message: str = ""
    attributes: dict[str, Any] = field(default_factory=dict)
    resource: dict[str, Any] = field(default_factory=dict)
    events: list[SpanEvent] = field(default_factory=list)
    scope: str = ""  # the name of the instrumentation that made it

    @property
    def service(self) -> str:
        return str(self.resource.get("service.name") or "")

    @property
    def failed(self) -> bool:
        return self.status == "error" or bool(self.attributes.get("error.type"))


class LogRecord(Struct, omit_defaults=True, kw_only=True):
    """A log record, or an event such as an evaluation."""

    trace_id: str = ""
    span_id: str = ""
    name: str = ""  # of the event, such as gen_ai.evaluation.result
    time: float | None = None
    body: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)
    resource: dict[str, Any] = field(default_factory=dict)


class Telemetry(Struct):
    """The records of one or more exports."""

    spans: list[Span] = field(default_factory=list)
    logs: list[LogRecord] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)  # why, for each record that was left out


def is_telemetry(document: Any) -> bool:
    """Whether parsed JSON is an export, a span, or a list of either."""
    if isinstance(document, list):
        return any(is_telemetry(item) for item in document[:3] if isinstance(item, dict))
    if not isinstance(document, dict):
        return False
    if isinstance(pick(document, *_RESOURCES), list) or _is_span(document):
        return True
    return any(is_telemetry(document.get(name)) for name in _WRAPPERS)


def _is_span(record: dict[str, Any]) -> bool:
    has_id = pick(_mapping(pick(record, *_CONTEXT)) or record, *_SPAN_ID) is not None
    return has_id and any(name in record for name in ("attributes", "tags", "operationName"))


def decode(document: Any, into: Telemetry | None = None) -> Telemetry:
    """The records of one parsed JSON document, added to `into`. A bad one is rejected by itself."""
    found = Telemetry() if into is None else into
    for item in document if isinstance(document, list) else [document]:
        if isinstance(item, dict):
            _decode_object(item, found)
        else:
            found.rejected.append("a record is not a JSON object")
    return found


def _decode_object(item: dict[str, Any], found: Telemetry) -> None:
    if any(name in item for name in _RESOURCES):
        for group in _children(item, _RESOURCES, found):
            _decode_group(group, found)
    elif isinstance(item.get("processes"), dict):
        _decode_jaeger(item, found)
    elif not _is_span(item) and (inner := pick(item, *_WRAPPERS)) is not None:
        decode(inner, found)
    elif item:
        _keep(_span, item, {}, found.spans, found)


def _children(record: dict[str, Any], names: tuple[str, ...], found: Telemetry) -> Iterator[dict[str, Any]]:
    for name in names:
        children = record.get(name)
        for child in children if isinstance(children, list) else [children] * (children is not None):
            if isinstance(child, dict):
                yield child
            else:
                found.rejected.append(f"an entry of {name} is not a JSON object")


def _decode_group(group: dict[str, Any], found: Telemetry) -> None:
    resource = _resource(_mapping(group.get("resource")).get("attributes"))
    for scope in _children(group, _SCOPES, found):
        library = _mapping(pick(scope, "scope", "instrumentationLibrary")).get("name")
        for record in _children(scope, ("spans",), found):
            _keep(partial(_span, scope=str(library or "")), record, resource, found.spans, found)
        for record in _children(scope, ("logRecords", "log_records"), found):
            _keep(_log_record, record, resource, found.logs, found)


def _decode_jaeger(trace: dict[str, Any], found: Telemetry) -> None:
    for record in _children(trace, ("spans",), found):
        process = _mapping(trace["processes"].get(str(record.get("processID"))))
        resource = {**_resource(process.get("tags")), "service.name": process.get("serviceName")}
        _keep(_span, record, resource, found.spans, found)


def _resource(pairs: Any) -> dict[str, Any]:
    try:
        return attributes(pairs)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return {}  # the spans are worth more than their sender's name


def _keep(
    read: Callable[[dict[str, Any], dict[str, Any]], _Record],
    record: dict[str, Any],
    resource: dict[str, Any],
    kept: list[_Record],
    found: Telemetry,
) -> None:
    try:
        kept.append(read(record, resource))
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        name = str(pick(record, "name", "operationName", "eventName") or "")[:60]
        found.rejected.append(f"record '{name}': {str(error)[:120]}")


def _span(record: dict[str, Any], resource: dict[str, Any], scope: str = "") -> Span:
    context = _mapping(pick(record, *_CONTEXT)) or record
    trace_id = identifier(pick(context, *_TRACE_ID), 16)
    span_id = identifier(pick(context, *_SPAN_ID), 8)
    if not trace_id or not span_id:
        raise ValueError(f"it has no {'span' if trace_id else 'trace'} id")
    own = attributes(pick(record, "attributes", "tags"))
    start, end = _interval(record)
    status, message = _status(record, own)
    return Span(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=identifier(_parent(record), 8),
        name=str(pick(record, "name", "operationName") or ""),
        start=start,
        end=end,
        status=status,
        status_message=message,
        attributes=own,
        resource=resource or _resource(_mapping(record.get("resource")).get("attributes")),
        events=[_event(event) for event in _mappings(pick(record, "events", "span_events", "logs"))],
        scope=scope,
    )


def _parent(record: dict[str, Any]) -> Any:
    if (parent := pick(record, *_PARENT_ID)) is not None:
        return parent
    links = [pick(record, "parent", "parentSpanContext"), *_mappings(record.get("references"))]
    return next((pick(link, *_SPAN_ID) for link in _mappings(links)), None)


def _interval(record: dict[str, Any]) -> tuple[float | None, float | None]:
    if (start := pick(record, "startTimeUnixNano", "start_time_unix_nano")) is not None:
        return from_nanoseconds(start), from_nanoseconds(
            pick(record, "endTimeUnixNano", "end_time_unix_nano")
        )
    start = from_any_time(pick(record, "start_time", "startTime", "timestamp"))
    end = from_any_time(pick(record, "end_time", "endTime"))
    if start and end is None and isinstance(microseconds := record.get("duration"), int | float):
        end = from_nanoseconds(start * 1e9 + microseconds * 1e3)
    return start, end


def _status(record: dict[str, Any], own: dict[str, Any]) -> tuple[SpanStatus, str]:
    status = record.get("status")
    if not isinstance(status, dict):
        code = status or record.get("status_code") or own.get("otel.status_code")
        status = {
            "code": "ERROR" if own.get("error") is True else code,
            "message": record.get("status_message") or own.get("otel.status_description"),
        }
    word = str(pick(status, "code", "status_code")).upper().replace(".", "_").rpartition("_")[2]
    return _STATUSES.get(word, "unset"), str(pick(status, "message", "description") or "")


def _event(record: dict[str, Any]) -> SpanEvent:
    own = attributes(pick(record, "attributes", "fields"))
    if record.get("body") is not None:
        own = {**own, "body": record["body"]}
    name = pick(record, "name", "event_name") or own.get("event") or ""
    return SpanEvent(str(name), _moment(record), own)


def _moment(record: dict[str, Any]) -> float | None:
    exact = from_nanoseconds(pick(record, "timeUnixNano", "time_unix_nano"))
    observed = from_nanoseconds(pick(record, "observedTimeUnixNano", "observed_time_unix_nano"))
    return exact or observed or from_any_time(pick(record, "timestamp", "time"))


def _log_record(record: dict[str, Any], resource: dict[str, Any]) -> LogRecord:
    own = attributes(record.get("attributes"))
    return LogRecord(
        trace_id=identifier(pick(record, *_TRACE_ID), 16),
        span_id=identifier(pick(record, *_SPAN_ID), 8),
        name=str(pick(record, "eventName", "event_name") or own.get("event.name") or ""),
        time=_moment(record),
        body=any_value(record.get("body")),
        attributes=own,
        resource=resource,
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _mappings(values: Any) -> list[dict[str, Any]]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []
