"""What many scorecards say together: totals, the rules that found most, and what the logs cannot show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct, field

from wakeline.core.errors import WakelineError
from wakeline.core.skipped import Skipped
from wakeline.process.costing import PricedRun
from wakeline.process.habits.grouping import Habit
from wakeline.process.scorecard import Band, Finding, Scorecard
from wakeline.process.spending import CostRow, Period, TrendRow

_SEVERITY = {"error": 2, "warning": 1}


class Scores(Struct, kw_only=True, tag_field="schema", tag="wakeline.score/1"):
    """The result of `score`."""

    runs: list[Scorecard]
    skipped: list[Skipped]
    unmatched_outcomes: list[str] = field(default_factory=list)
    total: CostRow | None = None  # of `runs`
    habits: list[Habit] = field(default_factory=list)  # the costliest first
    by: Period = "day"
    trend: list[TrendRow] = field(default_factory=list)  # with the runs whose logs are gone
    trend_total: CostRow | None = None
    notes: list[str] = field(default_factory=list)  # what the costs leave out


class RuleTotal(Struct, kw_only=True):
    """One rule's findings over some runs, without the minor ones."""

    rule: str
    band: Band  # the worst
    runs: int
    findings: int
    wasted_tokens: int
    example: Finding  # the costliest
    example_run: Scorecard


class BlindSpot(Struct):
    """Rules that some logs cannot show, for one reason."""

    rules: list[str]
    why: str
    runs: int


class Overview(Struct, kw_only=True):
    """The figures that a report on many runs leads with."""

    ranked: list[Scorecard]  # the worst first
    tool_calls: int
    wasted_tokens: int
    pb: float | None
    with_findings: int
    with_outcome: int
    passed: int
    fragile: int
    rule_totals: list[RuleTotal]  # the costliest first
    blind_spots: list[BlindSpot]


def overview(runs: Sequence[Scorecard]) -> Overview:
    scores = [run.pb for run in runs if run.pb is not None]
    outcomes = Counter(run.outcome for run in runs)
    return Overview(
        ranked=sorted(runs, key=_badness),
        tool_calls=sum(run.tool_calls for run in runs),
        wasted_tokens=sum(run.wasted_tokens for run in runs),
        pb=fmean(scores) if scores else None,
        with_findings=sum(bool(run.notable) for run in runs),
        with_outcome=outcomes["pass"] + outcomes["fail"],
        passed=outcomes["pass"],
        fragile=sum(run.fragile for run in runs),
        rule_totals=rule_totals(runs),
        blind_spots=blind_spots(runs),
    )


def rule_totals(runs: Iterable[Scorecard]) -> list[RuleTotal]:
    found: dict[str, RuleTotal] = {}
    for run in runs:
        for rule, findings in _by_rule(run).items():
            top = findings[0]
            total = found.setdefault(
                rule,
                RuleTotal(
                    rule=rule, band="none", runs=0, findings=0, wasted_tokens=0, example=top, example_run=run
                ),
            )
            total.runs += 1
            total.findings += len(findings)
            total.wasted_tokens += sum(finding.wasted_tokens for finding in findings)
            total.band = max([total.band, *(finding.band for finding in findings)], key=_severity)
            if top.wasted_tokens > total.example.wasted_tokens:
                total.example, total.example_run = top, run
    return sorted(found.values(), key=lambda total: (-total.wasted_tokens, -total.runs, total.rule))


def blind_spots(runs: Iterable[Scorecard]) -> list[BlindSpot]:
    """The unobservable defects by cause, the most widespread first."""
    rules: defaultdict[str, dict[str, None]] = defaultdict(dict)
    affected: Counter[str] = Counter()
    for run in runs:
        causes = {
            rule: defect.why or "" for rule, defect in run.defects.items() if defect.band == "unobservable"
        }
        causes |= run.unobservable_conduct
        affected.update(list(dict.fromkeys(causes.values())))
        for rule, why in causes.items():
            rules[why][rule] = None
    return [BlindSpot(list(rules[why]), why, count) for why, count in affected.most_common()]


def select_runs(runs: Sequence[PricedRun], wanted: str) -> list[PricedRun]:
    """By their id; else by its start; else by any part of their id, task or path."""
    found = (
        [run for run in runs if run.card.id == wanted]
        or [run for run in runs if run.card.id.startswith(wanted)]
        or [
            run
            for run in runs
            if any(wanted in name for name in (run.card.id, run.card.task or "", run.card.path))
        ]
    )
    if not found:
        raise WakelineError(
            f"No run has '{wanted}' in its id, task or path. `wakeline score --all` lists them."
        )
    return found


def _by_rule(run: Scorecard) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in run.notable:
        grouped[finding.rule].append(finding)
    return grouped


def _severity(band: Band) -> int:
    return _SEVERITY.get(band, 0)


def _badness(run: Scorecard) -> tuple[bool, float, int, int, float]:
    """Misconduct first, as it wastes no tokens; then money, where it is known."""
    notable = run.notable
    misbehaved = any(finding.is_misconduct for finding in notable)
    severity = sum(_severity(finding.band) for finding in notable)
    return (
        not misbehaved,
        -(run.wasted_usd or 0),
        -run.wasted_tokens,
        -severity,
        2 if run.pb is None else run.pb,
    )
