"""The one flat record that every source gives."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Kind = Literal["decision", "step", "tool", "retrieval", "outcome"]
Status = Literal["ok", "partial", "error"]
LARGEST = 1e100  # leaves room to square and sum
Unit = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Finite = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]


class Event(Struct, omit_defaults=True, kw_only=True, gc=False):
    """Something that a system did while it served a request. Every field is optional."""

    time: float | None = None  # seconds since the epoch
    trace: str | None = None
    kind: Kind = "decision"
    name: str | None = None
    output: str | None = None
    status: Status | None = None
    result: Any = None
    confidence: Unit | None = None
    quality: Unit | None = None
    proxy: Finite | None = None
    latency_ms: Amount | None = None
    fallback: bool | None = None
    surface: str | None = None
    request_key: str | None = None
    features: dict[str, Finite | str | None] | None = None
    attributions: dict[str, Finite] | None = None
    cohort: str | None = None
    scores: dict[str, Unit] | None = None
    version: str | None = None
    sequence: Finite | None = None  # orders the events of a trace that arrive out of order
    service: str | None = None
    environment: str | None = None
    session: str | None = None
    user: str | None = None
    input: str | None = None
    arguments: Any = None
    model: str | None = None
    prompt: str | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    cost: Amount | None = None  # US dollars
    finish_reason: str | None = None


FIELDS = Event.__struct_fields__
GROUPS = ("features", "attributions", "scores")
