"""An event without its payloads: all that the monitors read of it."""

from functools import lru_cache
from itertools import islice
from types import NoneType

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.production.model import limits
from wakeline.production.model.event import Event, Kind, Status
from wakeline.production.model.payloads import Call, Output, call_of, digest, output_of

Features = dict[str, float | str | None]
_LONGEST_ID = 200
_LONGEST_NUMBER = 24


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


def observe(event: Event, *, keep: bool = False) -> Observation:
    """What the engine needs of `event`. `keep` retains the event itself, for scorers."""
    name, trace = _name(event.name), event.trace
    # By position, since keywords would take as long as all the rest.
    return Observation(
        event.time,
        trace if trace and len(trace) <= _LONGEST_ID and trace.isascii() else _storable_id(trace),
        event.kind,
        name,
        output_of(event.output) if event.output else None,
        event.status,
        call_of(name or "tool", event.status, event.result) if _is_call(event) else None,
        event.confidence,
        event.quality,
        event.proxy,
        event.latency_ms,
        event.fallback,
        _name(event.surface),
        digest(event.request_key) if event.request_key else None,
        event.features and _without_text(event.features),
        event.attributions,
        _name(event.cohort),
        event.scores,
        _name(event.version),
        event.sequence,
        event if keep else None,
    )


@lru_cache(maxsize=4096)
def _name(name: str | None) -> str | None:
    return name and shown(name)


@lru_cache(maxsize=4096)
def shown(name: str) -> str:
    """A name from the stream, fit to be stored and displayed."""
    return excerpt(name, limits.NAME_LENGTH)


def _is_call(event: Event) -> bool:
    """A row that tells of a result and has no decision is a tool's, even if its kind is left out."""
    if event.kind != "decision" or event.output:
        return event.kind == "tool"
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
