"""The `[score]` table of the settings."""

from typing import Annotated

from msgspec import Meta, Struct, field

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike
from wakeline.core.settings import beside_settings, load_settings, overridden
from wakeline.process.detectors import RULES
from wakeline.process.gates import check_gates

Share = Annotated[float, Meta(ge=0, le=1)]


class RuleSettings(Struct, frozen=True, kw_only=True):
    """The `[score.rules.NAME]` table of the settings."""

    enabled: Annotated[bool, Meta(description="Set to false to switch the rule off.")] = True
    exempt_tools: Annotated[
        list[str],
        Meta(description="Tool names or globs, such as `mcp__ci__*`, whose calls the rule lets pass."),
    ] = field(default_factory=list)
    exempt_paths: Annotated[
        list[str], Meta(description="Paths or globs, such as `logs/**`, whose calls the rule lets pass.")
    ] = field(default_factory=list)
    limits: Annotated[
        dict[str, Annotated[float, Meta(gt=0, le=1e12)]],
        Meta(description="The rule's own numbers, which `wakeline explain RULE` lists."),
    ] = field(default_factory=dict)
    warning: Annotated[Share, Meta(description="The risk at which the warning band starts.")] = 0.55
    error: Annotated[Share, Meta(description="The risk at which the error band starts.")] = 0.70


_UNTUNED = RuleSettings()


class ScoreSettings(Struct, frozen=True, kw_only=True):
    """The `[score]` table of the settings."""

    calibration: Annotated[
        str | None, Meta(description="A file from `wakeline calibrate`, instead of the shipped calibration.")
    ] = None
    context: Annotated[
        str | None,
        Meta(description="Your tag for the kind of work. Default: `interactive` or `unattended`, per run."),
    ] = None
    fail_under: Annotated[Share | None, Meta(description="Exit 1 if a run's PB is below this.")] = None
    fail_on: Annotated[list[str], Meta(description="Exit 1 on these: rule names, `warning` or `error`.")] = (
        field(default_factory=list)
    )
    rules: Annotated[dict[str, RuleSettings], Meta(description="Settings per rule, by its name.")] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        for name, tuned in self.rules.items():
            known = RULES.named(name).limits
            for limit in tuned.limits:
                if limit not in known:
                    mend = suggest(limit, known) if known else "It has none."
                    raise WakelineError(f"The rule '{name}' has no limit '{limit}'. {mend}")
        check_gates(self.fail_under, self.fail_on)

    def of(self, rule: str) -> RuleSettings:
        return self.rules.get(rule, _UNTUNED)


def score_settings(config: PathLike | None, calibration: PathLike | None) -> ScoreSettings:
    """The `[score]` table. `calibration` takes the place of the one that it names."""
    settings = load_settings("score", ScoreSettings, config)
    if calibration is None and settings.calibration is not None:
        calibration = beside_settings(settings.calibration, config)
    return overridden(settings, calibration=None if calibration is None else str(calibration))
