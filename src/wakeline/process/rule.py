"""What a process rule is given, what it returns, and how it is declared."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, Literal, TypeVar

from msgspec import Struct, field

from wakeline.core.rules import Manual
from wakeline.process.billing import CHARACTERS_PER_TOKEN, argument_tokens
from wakeline.process.scorecard import DIMENSIONS, Dimension, Exemption
from wakeline.process.trajectory import Agent, Call, Gap, Trajectory

Derived = TypeVar("Derived")
GROUPS = (*DIMENSIONS, "conduct")


class Moment(IntEnum):
    """The earliest point at which a rule can decide, with no later call changing its mind."""

    BEFORE_CALL = 1
    AFTER_CALL = 2
    HANDING_BACK = 3  # when the agent answers the user
    RUN_ENDED = 4


class View(Struct, frozen=True):
    """One agent of one run, as a rule sees it."""

    trajectory: Trajectory
    agent: Agent
    calls: list[Call]
    limits: Mapping[str, float]  # the rule's own, with the user's changes
    exempt: frozenset[int]  # the calls that the user's settings exempt from this rule
    memo: dict[object, Any]

    def derived(self, derive: Callable[[Agent], Derived]) -> Derived:
        """`derive(agent)`, computed once for all rules."""
        if derive not in self.memo:
            self.memo[derive] = derive(self.agent)
        result: Derived = self.memo[derive]
        return result


class Sighting(Struct, kw_only=True):
    """A finding in the making. Quote a log only through `core.masking.excerpt`."""

    calls: list[int]
    message: str
    advice: str
    waste: dict[int, int] = field(default_factory=dict)  # tokens by call number; 0 is no call at all
    agent: str | None = None  # where it is not the agent in view
    minor: bool = False  # true, but too slight to point out
    pointless: bool = False  # the replies that made the calls in `waste` were in vain, with all their input


class Evidence(Struct, kw_only=True):
    """What a detector saw. More of any feature means more likely present."""

    score: float  # 0 to 1; 0 with exemptions means that the case is wholly exempt
    features: dict[str, float] = field(default_factory=dict)  # the score itself is `evidence`
    sightings: list[Sighting] = field(default_factory=list)
    exemptions: list[Exemption] = field(default_factory=list)


class Unobservable(Struct):
    """A detector's answer where the log lacks what it needs."""

    why: str


class Weights(Struct, frozen=True):
    """logit(risk) = intercept + the sum of slope × feature."""

    intercept: float
    slopes: dict[str, float]

    @classmethod
    def even_at(cls, score: float, *, at_zero: float = -4.0) -> "Weights":
        """A risk that rises with the evidence score alone, and passes .5 at `score`."""
        return cls(at_zero, {"evidence": -at_zero / score})


class Detector(Struct, frozen=True, kw_only=True):
    """A defect of the scorecard: it has a risk, and counts towards PB."""

    name: str
    manual: str
    look: Callable[[View], Evidence | Unobservable]
    limits: Mapping[str, float]
    subagents: bool
    decides: Moment
    needs: tuple[Gap, ...]  # it cannot judge a log with one of these gaps
    dimension: Dimension
    prior: Weights
    paper_threshold: float

    @property
    def group(self) -> str:
        return self.dimension


class ConductRule(Struct, frozen=True, kw_only=True):
    """A rule that gives findings only, and stays out of PB."""

    name: str
    manual: str
    look: Callable[[View], list[Sighting]]
    limits: Mapping[str, float]
    subagents: bool
    decides: Moment
    needs: tuple[Gap, ...]  # it cannot judge a log with one of these gaps
    severity: Literal["warning", "error"]
    group: str = "conduct"


Rule = Detector | ConductRule


def manual_of(rule: Rule) -> Manual:
    """The rule's docstring, and the limits that settings can change."""
    manual = Manual.from_docstring(rule.name, f"Process: {rule.group.replace('_', ' ')}", rule.manual)
    if not rule.limits:
        return manual
    defaults = "\n".join(f"{name} = {value:g}" for name, value in rule.limits.items())
    table = f"```toml\n[score.rules.{rule.name}.limits]\n{defaults}\n```"
    return Manual(manual.rule, manual.group, f"{manual.text}\n\nThe limits that you can tune:\n\n{table}")


def detector(
    *,
    dimension: Dimension,
    prior: Weights,
    paper_threshold: float,
    limits: Mapping[str, float] | None = None,
    subagents: bool = True,
    decides: Moment = Moment.RUN_ENDED,
    needs: tuple[Gap, ...] = (),
) -> Callable[[Callable[[View], Evidence | Unobservable]], Detector]:
    """Declare a detector. The function's name is the rule's, and its docstring the manual.

    It is called for the main agent, which decides the run's risk, and with `subagents` for each
    subagent too. `limits` are the numbers that users may tune.
    """
    return lambda look: Detector(
        name=look.__name__,
        manual=look.__doc__ or "",
        look=look,
        limits=limits or {},
        subagents=subagents,
        decides=decides,
        needs=needs,
        dimension=dimension,
        prior=prior,
        paper_threshold=paper_threshold,
    )


def conduct_rule(
    *,
    severity: Literal["warning", "error"] = "warning",
    limits: Mapping[str, float] | None = None,
    subagents: bool = True,
    decides: Moment = Moment.RUN_ENDED,
    needs: tuple[Gap, ...] = (),
) -> Callable[[Callable[[View], list[Sighting]]], ConductRule]:
    """Declare a rule that gives findings only. A plug-in's entry point names one of these."""
    return lambda look: ConductRule(
        name=look.__name__,
        manual=look.__doc__ or "",
        look=look,
        limits=limits or {},
        subagents=subagents,
        decides=decides,
        needs=needs,
        severity=severity,
    )


def tokens_of(call: Call) -> int:
    """Roughly what a call put into the context, counted once: its arguments and its result."""
    return max(1, argument_tokens(call) + call.result_size // CHARACTERS_PER_TOKEN)
