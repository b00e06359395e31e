"""What many scorecards say together: totals, the habits that cost most, and what the logs cannot show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from wakeline.core.errors import WakelineError
from wakeline.process.scorecard import Band, Finding, Scorecard

_SEVERITY = {"error": 2, "warning": 1}


class Habit(Struct, kw_only=True):
    """One rule's findings over some runs."""

    rule: str
    band: Band  # the worst
    runs: int
    findings: int
    wasted_tokens: int
    example: Finding  # the costliest
    example_run: Scorecard


class BlindSpot(Struct):
    rules: list[str]
    why: str
    runs: int


class Overview(Struct, kw_only=True):
    ranked: list[Scorecard]  # the worst first
    tool_calls: int
    wasted_tokens: int
    pb: float | None
    with_findings: int
    with_outcome: int
    passed: int
    fragile: int
    habits: list[Habit]  # the costliest first
    blind_spots: list[BlindSpot]


def overview(runs: Sequence[Scorecard]) -> Overview:
    scores = [run.pb for run in runs if run.pb is not None]
    outcomes = Counter(run.outcome for run in runs)
    return Overview(
        ranked=sorted(runs, key=_badness),
        tool_calls=sum(run.tool_calls for run in runs),
        wasted_tokens=sum(run.wasted_tokens for run in runs),
        pb=fmean(scores) if scores else None,
        with_findings=sum(bool(run.findings) for run in runs),
        with_outcome=outcomes["pass"] + outcomes["fail"],
        passed=outcomes["pass"],
        fragile=sum(run.fragile for run in runs),
        habits=habits(runs),
        blind_spots=blind_spots(runs),
    )


def habits(runs: Iterable[Scorecard]) -> list[Habit]:
    found: dict[str, Habit] = {}
    for run in runs:
        for rule, findings in _by_rule(run).items():
            top = findings[0]
            habit = found.setdefault(
                rule,
                Habit(
                    rule=rule, band="none", runs=0, findings=0, wasted_tokens=0, example=top, example_run=run
                ),
            )
            habit.runs += 1
            habit.findings += len(findings)
            habit.wasted_tokens += _waste(run, rule, findings)
            habit.band = max([habit.band, *(finding.band for finding in findings)], key=_severity)
            if top.wasted_tokens > habit.example.wasted_tokens:
                habit.example, habit.example_run = top, run
    return sorted(found.values(), key=lambda habit: (-habit.wasted_tokens, -habit.runs, habit.rule))


def blind_spots(runs: Iterable[Scorecard]) -> list[BlindSpot]:
    """The unobservable defects by cause, the most widespread first."""
    rules: defaultdict[str, dict[str, None]] = defaultdict(dict)
    affected: Counter[str] = Counter()
    for run in runs:
        causes = {
            rule: defect.why or "" for rule, defect in run.defects.items() if defect.band == "unobservable"
        }
        affected.update(list(dict.fromkeys(causes.values())))
        for rule, why in causes.items():
            rules[why][rule] = None
    return [BlindSpot(list(rules[why]), why, count) for why, count in affected.most_common()]


def select_runs(runs: Sequence[Scorecard], wanted: str) -> list[Scorecard]:
    """The runs with this id, or else those whose id, task or path holds the text."""
    found = [run for run in runs if run.id == wanted] or [
        run for run in runs if any(wanted in name for name in (run.id, run.task or "", run.path))
    ]
    if not found:
        raise WakelineError(f"No run has '{wanted}' in its id, task or path. Leave out --run to list them.")
    return found


def _by_rule(run: Scorecard) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in run.findings:
        grouped[finding.rule].append(finding)
    return grouped


def _waste(run: Scorecard, rule: str, findings: list[Finding]) -> int:
    """A defect's own total counts a call once where several of its findings cite it."""
    if rule in run.defects:
        return run.defects[rule].wasted_tokens
    return sum(finding.wasted_tokens for finding in findings)


def _severity(band: Band) -> int:
    return _SEVERITY.get(band, 0)


def _badness(run: Scorecard) -> tuple[int, int, float]:
    severity = sum(_severity(finding.band) for finding in run.findings)
    return -run.wasted_tokens, -severity, 2 if run.pb is None else run.pb
