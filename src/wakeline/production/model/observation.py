"""An event without its payloads: all that the monitors read of it."""

from functools import lru_cache
from itertools import islice
from types import NoneType
from typing import Literal

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.formats.tables import column_key
from wakeline.production.model import limits
from wakeline.production.model.event import FIELDS, Event, Kind, Status
from wakeline.production.model.payloads import (
    RETRIEVAL,
    UNRECORDED,
    UNWRAPPED,
    Call,
    Output,
    call_of,
    digest,
    output_of,
)

Features = dict[str, float | str | None]
# What a span is. A `step` has attributes of some convention for agents, and a `plain` one has none.
Role = Literal["", "model", "tool", "retrieval", "agent", "step", "plain", "health"]
Finish = Literal["stop", "tool", "cut", "refused"]

UNNAMED_SERVICE = "unknown_service"  # as OpenTelemetry's SDKs say
_PRODUCTION = ("", "production", "prod")
_LONGEST_SERVICE = 250
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("toolcall", "toolcalls", "tooluse", "functioncall", "pauseturn"), "tool"),
    **dict.fromkeys(("length", "maxtokens", "maxoutputtokens", "modelcontextwindowexceeded"), "cut"),
    **dict.fromkeys(
        ("refusal", "contentfilter", "contentfiltered", "safety", "prohibitedcontent"), "refused"
    ),
}
_NOBODY = frozenset(("anonymous", "anon", "guest", "unknown", "default", "none", "null", "undefined"))
_LONGEST_ID = 200
_LONGEST_NUMBER = 24


class Rating(Struct, array_like=True, gc=False):
    """An evaluation as it was sent, on any scale or as a label."""

    name: str
    value: float | None
    label: str | None


class Details(Struct, omit_defaults=True, gc=False):
    """The rarer part of an observation. Ids and texts are digests."""

    session: int | None = None
    user: int | None = None
    input: int | None = None
    model: str | None = None
    prompt: str | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    finish: Finish | None = None
    # The rest is only of telemetry.
    role: Role = ""
    root: bool = False
    start: float | None = None
    timed: bool = False  # the latency was stated, and not taken from the span's times
    library: str = ""
    unwrapped: bool = False
    opens: bool = False  # it begins a conversation, even if its id has been seen
    first_turn: bool = False
    thread: int | None = None  # the conversation's first message, which stands in for a session's id
    response: int | None = None
    chain: int | None = None  # equal for the model calls of one request
    alias: str | None = (
        None  # the trace that it is stored under, where the monitor knows it by another or none
    )
    calls: list[Call] | None = None  # those whose results are new in the prompt
    round: int | None = None  # equal for the prompts that bring those same results
    rating: Rating | None = None
    note: str | None = None
    error: str | None = None  # the type of the exception


class SpanEvent(Event, kw_only=True, gc=False):
    """An event from telemetry, which tells more than an event's fields hold."""

    details: Details


class Observation(Struct, omit_defaults=True, gc=False):
    """An event with its payloads replaced by digests and shapes. The server stores these."""

    time: float | None = None
    trace: str | None = None
    kind: Kind = "decision"
    name: str | None = None
    output: Output | None = None
    status: Status | None = None
    call: Call | None = None
    confidence: float | None = None
    quality: float | None = None
    proxy: float | None = None
    latency_ms: float | None = None
    fallback: bool | None = None
    surface: str | None = None
    request: int | None = None
    features: Features | None = None  # text is replaced by its digest
    attributions: dict[str, float] | None = None
    cohort: str | None = None
    scores: dict[str, float] | None = None
    version: str | None = None
    sequence: float | None = None
    event: Event | None = None  # kept only for scorers
    details: Details | None = None


def observe(event: Event, *, keep: bool = False) -> Observation:
    """What the engine needs of `event`. `keep` retains the event itself, for scorers."""
    name, trace, kind = event.name, event.trace, event.kind
    name, details = name and shown(name), _details(event)
    # By position, since keywords would take as long as all the rest.
    return Observation(
        event.time,
        trace if trace and len(trace) <= _LONGEST_ID and trace.isascii() else _storable_id(trace),
        kind,
        name,
        output_of(event.output) if event.output else None if event.output is None else _blank(event),
        event.status,
        _call(event, name, details) if kind != "step" and _is_call(event) else None,
        event.confidence,
        event.quality,
        event.proxy,
        event.latency_ms,
        event.fallback,
        event.surface and shown(event.surface),
        digest(event.request_key) if event.request_key else None,
        event.features and _without_text(event.features),
        event.attributions,
        event.cohort and shown(event.cohort),
        event.scores,
        event.version and shown(event.version),
        event.sequence,
        Event(**{name: getattr(event, name) for name in FIELDS}) if keep else None,
        details,
    )


@lru_cache(1024)
def service_name(service: str | None, environment: str | None) -> str:
    """What a stream is called: `shop`, or outside production `shop@staging`."""
    name = excerpt(service or "", _LONGEST_SERVICE) or UNNAMED_SERVICE
    return name if (environment or "").casefold() in _PRODUCTION else f"{name}@{shown(environment)}"


def _details(event: Event) -> Details | None:
    details = event.details if type(event) is SpanEvent else None
    if event.session or event.user or event.input:
        details = details or Details()
        details.session, details.user = _digest_of(event.session), _user(event.user)
        details.input = _digest_of(event.input)
    if (
        event.model
        or event.prompt
        or event.input_tokens
        or event.output_tokens
        or event.cost
        or event.finish_reason
    ):
        details = details or Details()
        details.model, details.prompt = (
            event.model and shown(event.model),
            event.prompt and _prompt(event.prompt),
        )
        details.input_tokens, details.output_tokens = event.input_tokens, event.output_tokens
        details.cost, details.finish = event.cost, finish_of(event.finish_reason)
    return details


def _user(name: str | None) -> int | None:
    return digest(name) if name and name.lower() not in _NOBODY else None


def _digest_of(text: str | None) -> int | None:
    return digest(text) if text else None


def finish_of(reason: str | None) -> Finish | None:
    return _FINISHES.get(column_key(reason), "stop") if reason else None


def _prompt(prompt: str) -> str:
    """A version or a name as it is, and of a prompt's own text a short digest."""
    return prompt_digest(prompt) if " " in prompt else shown(prompt)


def prompt_digest(text: str) -> str:
    return f"#{digest(text) >> 32:08x}"


def _call(event: Event, name: str | None, details: Details | None) -> Call:
    call = call_of(name or "tool", event.status, event.result, event.arguments)
    if details:
        call.error = details.error
    if event.kind == "retrieval":
        call.marks = RETRIEVAL
    elif details and details.role:
        call.marks |= (
            UNRECORDED if event.result is None and not details.unwrapped else UNWRAPPED * details.unwrapped
        )
    return call


@lru_cache(maxsize=4096)
def shown(name: str) -> str:
    """A name from the stream, fit to be stored and displayed."""
    return excerpt(name, limits.NAME_LENGTH)


def _blank(event: Event) -> Output | None:
    """An empty output is a blank answer in a row that is a whole request, and elsewhere an empty cell."""
    is_request = event.kind == "decision" and (event.input or not event.trace) and not _is_call(event)
    return output_of(" ") if is_request and event.status != "error" else None


def _is_call(event: Event) -> bool:
    """A row that tells of a result and has no decision is a tool's, even if its kind is left out."""
    if event.kind != "decision" or event.output:
        return event.kind in ("tool", "retrieval")
    bare = event.sequence is None and event.quality is None and event.confidence is None
    return event.result is not None or event.status == "partial" or bool(bare and event.status and event.name)


def _storable_id(trace: str | None) -> str | None:
    if not trace:
        return None
    return trace if len(trace) <= _LONGEST_ID and trace.isprintable() else f"{digest(trace):x}"


def _number_or_digest(text: str) -> float | str:
    is_number = len(text) <= _LONGEST_NUMBER and text.removeprefix("-").replace(".", "", 1).isdecimal()
    return float(text) if is_number else f"#{digest(text):x}"


def _without_text(features: Features) -> Features:
    kinds = set(map(type, features.values()))
    if kinds == {NoneType}:  # a table's empty cells, which must not replace the trace's features
        return {}
    if len(features) <= limits.FEATURES and str not in kinds:
        return features
    return {
        name: _number_or_digest(value) if isinstance(value, str) else value
        for name, value in islice(features.items(), limits.FEATURES)
    }
