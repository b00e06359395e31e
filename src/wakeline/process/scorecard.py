"""What scoring says of a run. These types are the JSON of `wakeline score`."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Literal, get_args

from msgspec import UNSET, Struct, UnsetType, field

from wakeline.process.timeline import Timeline
from wakeline.process.trajectory import MAIN, Outcome, Usage

Band = Literal["none", "warning", "error", "unobservable"]
Dimension = Literal["context", "tool_use", "workflow", "ecosystem"]
Action = Literal["nudge", "stop", "block"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
COMMON_DEFECTS = ("duplicate_step", "ghost_context", "dead_step", "long_chain", "tool_call_chain")


class Finding(Struct, kw_only=True):
    """One case of a rule: its calls, why it is one, what to change and what it wasted."""

    rule: str
    agent: str = MAIN
    calls: list[int]  # a duplicate lists the original first
    message: str  # one sentence, masked and printable
    advice: str
    wasted_tokens: int = 0
    risk: float | None = None  # of this defect in this agent's own work; None for a conduct rule
    band: Band = "warning"  # `none` where it is minor
    minor: bool = False  # too slight to point out: reports only count it, and it fails no severity gate
    wasted_usd: float | None = None  # None where the log has no usage, or the model no price

    @property
    def is_misconduct(self) -> bool:
        """An error of a conduct rule. It wastes no tokens, and matters more than any waste."""
        return self.risk is None and self.band == "error"


class Exemption(Struct, kw_only=True):
    """A look-alike that was seen and let pass."""

    reason: str
    calls: list[int]


class Defect(Struct, kw_only=True, omit_defaults=True):
    """The risk is about the main agent's own steps. A subagent's findings carry their own."""

    evidence: float | None
    risk: float | None
    band: Band
    dimension: Dimension
    basis: Literal["fitted", "prior"] | None = None
    positives: int | None = None  # how many labelled cases a fitted risk rests on
    labelled_by: str | None = None
    why: str | None = None  # what the log lacks, where it is unobservable
    wasted_tokens: int = 0
    exemptions: list[Exemption] = field(default_factory=list)


class Tokens(Struct, frozen=True, gc=False):
    """Billed tokens. The three kinds of input do not overlap."""

    input: int = 0  # uncached
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @classmethod
    def of(cls, usages: Iterable["Usage | Tokens"]) -> "Tokens":
        listed = list(usages)
        return cls(*(sum(map(attrgetter(kind), listed)) for kind in cls.__struct_fields__))

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Subagent(Struct, kw_only=True):
    """A subagent's part of its run's usage and cost."""

    id: str
    title: str  # the start of its brief
    tool_calls: int
    usage: Tokens | None
    cost_usd: float | None = None


class Intervention(Struct, kw_only=True):
    """Something that the guard told the agent during the run."""

    rule: str
    agent: str = MAIN
    call: int  # the call that it stopped, or else the last one before it spoke
    action: Action
    text: str
    changed_course: bool | None = None  # None where the agent did not reply


class Scorecard(Struct, kw_only=True):
    """All that scoring says of one run."""

    id: str
    path: str
    format: str
    agent: str | None
    model: str | None
    task: str | None
    title: str  # the start of the first request
    started: str | None  # ISO 8601, UTC
    outcome: Outcome | None
    tool_calls: int
    output_tokens: int | None
    subagents: int
    delegated: bool = False  # to a subagent, skill or workflow, whether or not the log shows its work
    subagent_of: str | None
    wasted_tokens: int  # the sum over the findings, which share no token
    defects: dict[str, Defect]
    findings: list[Finding]  # the largest waste first
    dimensions: dict[str, float | None]
    control: dict[str, float | None]
    cp: float | None
    pb: float | None
    fragile: bool
    notes: list[str]
    doubts: list[str] = field(default_factory=list)  # why a pass of this run would be fragile
    unobservable_conduct: dict[str, str] = field(default_factory=dict)  # rules that could not judge, and why
    project: str | None = None
    ended: str | None = None
    usage: Tokens | None = None  # with the subagents'; None where the log has no counts
    estimated_output: int | None = None  # set where the logged output is only a lower bound
    cost_usd: float | None = None  # at list prices, unless the agent logged it
    wasted_usd: float | None = None
    unpriced_tokens: int = 0  # of models with no known price, which `cost_usd` leaves out
    by_subagent: list[Subagent] = field(default_factory=list)
    guard: list[Intervention] = field(default_factory=list)
    timeline: Timeline | UnsetType = UNSET  # only where it was asked for

    @property
    def notable(self) -> list[Finding]:
        """The findings that are worth pointing out."""
        return [finding for finding in self.findings if not finding.minor]
