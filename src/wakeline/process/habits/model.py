"""What a run contributes to its project's habits."""

from typing import Literal

from msgspec import Struct

from wakeline.process.billing import Waste

HabitKind = Literal[
    "repeated_failure",
    "flooding_command",
    "formatting_lint",
    "edit_mismatch",
    "repeated_reading",
    "busy_polling",
    "cache_rebuild",
    "refused_call",
    "oversized_rules",
]


class Remedy(Struct, frozen=True, array_like=True):
    """What made a failed call work. `how` names a template, and `names` are short and plain."""

    how: str
    names: tuple[str, ...] = ()


class Observation(Struct, array_like=True, gc=False):
    """The calls of one agent that have one cause."""

    kind: HabitKind
    key: str
    subject: str  # a command, a tool or a file; short and plain
    agent: str
    calls: list[int]
    tokens: int
    waste: Waste
    error: str = ""
    remedy: Remedy | None = None
    usd: float | None = None
