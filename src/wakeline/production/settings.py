"""The `[monitor]` table."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.prices import Rates
from wakeline.production.model.event import FIELDS, GROUPS

ANY_RULE = ("any", "alarm")
SMALLEST_BASELINE = 20
USUAL_BASELINE = 2000


class RuleSettings(Struct, frozen=True, kw_only=True):
    """The table `[monitor.rules.NAME]`."""

    enabled: Annotated[bool, Meta(description="Set to false to switch the rule off.")] = True
    min_effect: Annotated[
        Annotated[float, Meta(ge=0, lt=1)] | None,
        Meta(description="The smallest change worth an alarm, on the signal's own scale of 0 to 1."),
    ] = None
    exempt: Annotated[
        list[str], Meta(description="Tools, steps, scores or surfaces to leave alone. `*` is a wildcard.")
    ] = field(default_factory=list)


class MonitorSettings(Struct, frozen=True, kw_only=True):
    """How traffic is read, what its baseline is, and which rules watch it."""

    baseline: Annotated[
        str | None,
        Meta(description="A saved baseline or a file of healthy traffic, instead of the first traces."),
    ] = None
    baseline_size: Annotated[
        Annotated[int, Meta(ge=SMALLEST_BASELINE)] | None,
        Meta(
            description=(
                "How many of the first traces form the baseline. Default: 2,000, or a slow first day's."
            )
        ),
    ] = None
    false_alarm_rate: Annotated[
        float, Meta(gt=0, lt=1, description="The chance of any false alarm within `false_alarm_traces`.")
    ] = 0.01
    false_alarm_traces: Annotated[
        int, Meta(ge=1, description="The number of healthy traces that `false_alarm_rate` covers.")
    ] = 20_000
    lateness_events: Annotated[
        int, Meta(ge=1, description="A trace closes once this many events have passed without one for it.")
    ] = 5000
    lateness_seconds: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="A trace also closes once the stream's own time has moved on this far without it."),
    ] = None
    outcome_horizon: Annotated[
        int, Meta(ge=0, description="A late outcome is joined to its trace for this many traces.")
    ] = 20_000
    deadline_ms: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="The time limit of a request. Default: learned, if latencies pile up at a ceiling."),
    ] = None
    max_silence_seconds: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="In `serve`, how long traffic may pause. Default: learned, after the first day."),
    ] = None
    service: Annotated[
        str | None,
        Meta(description="In `monitor`, report only this service, such as `shop` or `shop@staging`."),
    ] = None
    map: Annotated[
        dict[str, str], Meta(description='The column that holds each field, such as `output = "answer"`.')
    ] = field(default_factory=dict)
    scale: Annotated[
        dict[str, Annotated[float, Meta(gt=0)]],
        Meta(description="The top of the scale of `quality`, `confidence` or a named score, if it is not 1."),
    ] = field(default_factory=dict)
    better: Annotated[
        dict[str, Literal["higher", "lower"]],
        Meta(
            description="Which way each named score is better. Default: by its name if it is an evaluation."
        ),
    ] = field(default_factory=dict)
    labels: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=1)]],
        Meta(description="The scores of your evaluations' labels, such as `excellent = 1`."),
    ] = field(default_factory=dict)
    prices: Annotated[
        dict[str, Rates],
        Meta(description="Prices by model, for spans that state no cost. Default: `[cost.prices]`."),
    ] = field(default_factory=dict)
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Meta(description="How to read a date such as 01/02/2026.")
    ] = None
    scorers: Annotated[
        dict[str, str],
        Meta(
            description=(
                "Functions from a trace's events to a score: `module:f` or `file.py:f`. Needs `--config`."
            )
        ),
    ] = field(default_factory=dict)
    by: Annotated[
        Literal["version", "cohort", "surface"] | None,
        Meta(description="Compare the values of this field on every score and dimension."),
    ] = None
    fail_on: Annotated[
        list[str], Meta(description="Exit 1 if one of these rules is in alarm at the end. `any` means all.")
    ] = field(default_factory=list)
    rules: Annotated[dict[str, RuleSettings], Meta(description="Settings of single rules.")] = field(
        default_factory=dict
    )

    @property
    def wanted_baseline(self) -> int:
        return self.baseline_size or USUAL_BASELINE

    def rule(self, name: str) -> RuleSettings:
        return self.rules.get(name, _DEFAULT_RULE)

    def changed(self, values: Mapping[str, Any]) -> "MonitorSettings":
        """These settings with `values` checked and put in. A table is merged with the one that is there."""
        fields = msgspec.to_builtins(self)
        for name, value in values.items():
            if name not in fields:
                raise WakelineError(f"Unknown setting '{name}'. {suggest(name, fields)}")
            fields[name] = {**fields[name], **value} if isinstance(value, Mapping) and fields[name] else value
        try:
            return msgspec.convert(fields, MonitorSettings, strict=False)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            raise WakelineError(f"{place.rstrip('`[].')}: {problem}.") from error

    def __post_init__(self) -> None:
        for name in self.map:
            if name not in FIELDS and name.partition(".")[0] not in GROUPS:
                raise WakelineError(f"--map: '{name}' is not a field of an event. {suggest(name, FIELDS)}")


_DEFAULT_RULE = RuleSettings()
