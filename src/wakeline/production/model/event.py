"""The one flat record that every source gives."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Kind = Literal["decision", "step", "tool", "outcome"]
Status = Literal["ok", "partial", "error"]
LARGEST = 1e100  # leaves room to square and sum
Unit = Annotated[float, Meta(ge=0, le=1)]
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
    latency_ms: Annotated[float, Meta(ge=0, le=LARGEST)] | None = None
    fallback: bool | None = None
    surface: str | None = None
    request_key: str | None = None
    features: dict[str, Finite | str | None] | None = None
    attributions: dict[str, Finite] | None = None
    cohort: str | None = None
    scores: dict[str, Unit] | None = None
    version: str | None = None
    sequence: Finite | None = None  # orders the events of a trace that arrive out of order


FIELDS = Event.__struct_fields__
GROUPS = ("features", "attributions", "scores")
