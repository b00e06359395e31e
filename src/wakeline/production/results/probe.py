"""What probing gives."""

from typing import Literal

from msgspec import Struct, field

from wakeline.core.skipped import Skipped

Verdict = Literal["ok", "alarm", "unobservable"]


class Finding(Struct, kw_only=True):
    """The verdict of one test."""

    status: Verdict
    why: str


class FeatureImpact(Struct, kw_only=True):
    """What is claimed for a feature, and what changing it does."""

    name: str
    claimed: float | None  # its share of the claimed weight
    impact: float  # how often the decision changes with it; for a quantity, the mean change
    interval: tuple[float, float]


class Explanations(Struct, kw_only=True):
    """The impacts of all features."""

    surface: str  # the target that was perturbed
    unit: Literal["share", "number"]
    noise: float  # the impact of changing nothing
    features: list[FeatureImpact]


class SurfacePair(Struct, kw_only=True):
    """How often two surfaces decide differently."""

    surfaces: tuple[str, str]
    disagreement: float
    interval: tuple[float, float]
    repeat_disagreement: float  # on the steadier of the two
    inconsistent: bool
    examples: list[str]


class Usage(Struct, kw_only=True):
    """How many requests were sent."""

    cap: int
    sent: int = 0  # retries included
    retried: int = 0
    failed: int = 0


class ProbeResult(Struct, tag_field="schema", tag="wakeline.probe/1", kw_only=True):
    """The result of `probe`."""

    cases: int  # the logged requests that were replayed in full
    requests: Usage
    modes: dict[str, Finding]
    dimensions: dict[str, float | None]
    explanations: Explanations | None
    surfaces: list[SurfacePair]
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
