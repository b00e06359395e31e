"""What a review says of the code. These types are part of the JSON of `wakeline review`."""

from typing import Literal

from msgspec import Struct, field

from wakeline.code.facts import ImportKind
from wakeline.code.finding import Finding, Location

Verdict = Literal["pass", "warn", "fail"]
Effect = Literal["introduced", "worsened", "fixed"]


class TouchedModule(Struct, frozen=True):
    """A source file that the change adds, alters or deletes."""

    path: str
    name: str
    change: Literal["added", "modified", "deleted"]
    classes: list[str]  # those that were added, changed or deleted


class NewCycle(Struct, frozen=True):
    """An import cycle that the change creates or enlarges."""

    kind: ImportKind
    change: Literal["created", "enlarged"]
    modules: list[str]
    imports: list[Location]  # a way round, starting with an import that the change made


class Measure(Struct, kw_only=True):
    """A value of the signature, with its limit."""

    value: int
    limit: int
    breached: bool = False

    def __post_init__(self) -> None:
        self.breached = self.value > self.limit


class ModulesTouched(Measure, kw_only=True):
    """How many source files changed, and which."""

    modules: list[TouchedModule]


class CallDepth(Measure, kw_only=True):
    """The longest chain of calls that the change made."""

    chain: list[Location]


class NewCycles(Measure, kw_only=True):
    """How many import cycles are new or larger, and which."""

    cycles: list[NewCycle]


class LongestNewFunction(Measure, kw_only=True):
    """The longest function that was added or grew."""

    function: Location | None
    before: int | None  # its code lines before it grew; None if it is new


class Signature(Struct, frozen=True):
    """How far a change reaches."""

    modules_touched: ModulesTouched
    call_depth: CallDepth
    new_cycles: NewCycles
    longest_new_function: LongestNewFunction

    @property
    def measures(self) -> dict[str, Measure]:
        return {name: getattr(self, name) for name in self.__struct_fields__}

    @property
    def breaches(self) -> list[str]:
        return [name for name, measure in self.measures.items() if measure.breached]


class WrittenBy(Struct, kw_only=True, omit_defaults=True):
    """The call that wrote most of a finding's new lines."""

    run: str
    call: int
    agent: str | None = None  # the subagent whose call it is
    log: str
    tool: str
    said: str  # the agent's last words before the call
    share: float  # of the new lines
    wrote: str = ""  # the start of the text or command that the call gave


class ChangedFinding(Finding, kw_only=True):
    """A fixed finding has its place in the base; the others have theirs in the head."""

    change: Effect
    before: dict[str, int] | None = None  # the metrics that a worsened finding had
    written_by: WrittenBy | None = None
    diff: list[str] = field(default_factory=list)  # of a change rule: the code that went (`-`) and came (`+`)
    tests: list[str] = field(default_factory=list)  # of a change rule: the tests that it is about
    failed_before: int | None = (
        None  # the call in which the test or check failed, just before it was weakened
    )
