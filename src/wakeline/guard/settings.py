"""The `[guard]` table of the settings, and what the guard may do for each rule."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.settings import load_settings
from wakeline.process.detectors.busy_polling import busy_polling
from wakeline.process.detectors.bypassed_check import bypassed_check
from wakeline.process.detectors.destructive_action import destructive_action
from wakeline.process.detectors.tool_call_chain import tool_call_chain
from wakeline.process.detectors.unverified_success import unverified_success
from wakeline.process.rule import Moment, Rule
from wakeline.process.scorecard import Action
from wakeline.process.settings import ScoreSettings

HABIT = "repeated_failure"
TEST_RULES = ("weakened_test", "skipped_test", "deleted_test")
REVIEW_RULES = (*TEST_RULES, "weakened_check", "contract_violation", "cyclic_dependency")
_ACTION_AT: dict[Moment, Action] = {
    Moment.BEFORE_CALL: "stop",
    Moment.AFTER_CALL: "nudge",
    Moment.HANDING_BACK: "block",
}
_RULES: tuple[Rule, ...] = (
    tool_call_chain,
    busy_polling,
    destructive_action,
    bypassed_check,
    unverified_success,
)
ACTIONS: dict[str, Action] = {
    **{rule.name: _ACTION_AT[rule.decides] for rule in _RULES},
    HABIT: "nudge",
    **dict.fromkeys(REVIEW_RULES, "block"),
}


class GuardRule(Struct, frozen=True, kw_only=True):
    """What the guard does for one rule."""

    enabled: Annotated[bool, Meta(description="Set to false, and the guard keeps quiet about it.")] = True
    action: Annotated[
        Literal["nudge", "stop", "block"] | None,
        Meta(description="`nudge` lowers a rule that stops a call, or blocks the end, to a remark."),
    ] = None


class GuardSettings(Struct, frozen=True, kw_only=True):
    """The `[guard]` table."""

    rules: Annotated[dict[str, GuardRule], Meta(description="Settings per rule, by its name.")] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        for name, tuned in self.rules.items():
            if name not in ACTIONS:
                raise WakelineError(f"The guard has no rule '{name}'. {suggest(name, ACTIONS)}")
            if tuned.action not in (None, "nudge", ACTIONS[name]):
                allowed = " or ".join(dict.fromkeys([ACTIONS[name], "nudge"]))
                raise WakelineError(f"The action of '{name}' can be {allowed}, not {tuned.action}.")


class Policy(Struct, frozen=True):
    """The guard's own settings, and those of the rules that it shares with `score`."""

    guard: GuardSettings = field(default_factory=GuardSettings)
    score: ScoreSettings = field(default_factory=ScoreSettings)

    @classmethod
    def load(cls, config: PathLike | None = None, start: Path | None = None) -> "Policy":
        return cls(
            load_settings("guard", GuardSettings, config, start),
            load_settings("score", ScoreSettings, config, start),
        )

    @classmethod
    def nudging_only(cls) -> "Policy":
        return cls(GuardSettings(rules=dict.fromkeys(ACTIONS, GuardRule(action="nudge"))))

    def action(self, rule: str) -> Action | None:
        """None for a rule that is switched off."""
        tuned = self.guard.rules.get(rule, GuardRule())
        return tuned.action or ACTIONS[rule] if tuned.enabled and self.score.of(rule).enabled else None

    def limits(self, rule: Rule) -> Mapping[str, float]:
        return {**rule.limits, **self.score.of(rule.name).limits}
