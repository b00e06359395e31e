"""The phrases that the reports of a run share."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from wakeline.core.masking import excerpt
from wakeline.core.wording import and_more, compact, counted
from wakeline.process.scorecard import COMMON_DEFECTS, Finding, Scorecard, Tokens
from wakeline.process.summary import Overview, Scores
from wakeline.process.trajectory import MAIN
from wakeline.report.numbers import decimal, money, percent

SIGNS = {"error": "✕", "warning": "▲", "none": "•", "unobservable": "○"}
TONES = {
    "error": "bad",
    "warning": "warn",
    "none": "info",
    "pass": "good",
    "fail": "bad",
    "fragile": "warn",
}
_GUARD_ACTIONS = {"nudge": "It nudged after", "stop": "It stopped", "block": "It blocked the end after"}
_COURSES = {True: "the agent changed course", False: "the agent went on as before", None: "no reply followed"}
_MOST_RANGES = 8


def name_of(run: Scorecard) -> str:
    """What a person would call the run."""
    return excerpt(run.task, 120) if run.task else run.title or excerpt(run.id, 120)


def short_id(run: Scorecard) -> str:
    """Enough of the id for `show`. A UUID of version 7 starts with a time, which parallel runs share."""
    if not re.fullmatch(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", run.id):
        return run.id
    return run.id[:13] if run.id[14] == "7" else run.id[:8]


def spend(dollars: float | None, tokens: Tokens | int | None) -> str:
    """Money where it is known, or else tokens."""
    if dollars is not None:
        return money(dollars)
    count = tokens.total if isinstance(tokens, Tokens) else tokens
    return "cost unknown" if count is None else f"{compact(count)} tokens"


def waste_of(finding: Finding) -> str:
    amounts = (
        finding.wasted_tokens and f"{compact(finding.wasted_tokens)} tokens",
        finding.wasted_usd and money(finding.wasted_usd),
    )
    return " · ".join(amount for amount in amounts if amount)


def findings_count(run: Scorecard) -> str:
    notable = len(run.notable)
    minor = len(run.findings) - notable
    return (counted(notable, "finding") if notable else "no findings") + f", {minor:,} minor" * bool(minor)


def cost_of(result: Scores) -> list[str]:
    total = result.total
    if total is None or total.cost_usd is None:
        return []
    cost = f"{money(total.cost_usd)}{'+' * bool(total.unpriced_tokens)} at list prices"
    if total.wasted_share is None:
        return [cost]
    # No finding stands for a lost cache, and it can cost more than all of them.
    lost = sum(habit.wasted_usd or 0 for habit in result.habits if habit.kind == "cache_rebuild")
    wasted = f"{percent(total.wasted_share)} wasted ({money(total.wasted_usd)})"
    return [cost, wasted, *[f"{money(lost)} on lost caches"] * bool(lost)]


def trend_table(result: Scores) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows."""
    rows = [
        [
            row.key,
            f"{row.runs:,}",
            money(row.cost_usd) + "+" * bool(row.cost_usd and row.unpriced_tokens),
            percent(row.wasted_share),
            *(decimal(row.per_100_calls.get(rule), 1) for rule in COMMON_DEFECTS),
        ]
        for row in result.trend
    ]
    return [
        "Week of" if result.by == "week" else result.by.capitalize(),
        "Runs",
        "Cost",
        "Wasted",
        *COMMON_DEFECTS,
    ], rows


def outcome_of(run: Scorecard) -> str:
    return "fragile" if run.fragile else run.outcome or ""


def facts_of(run: Scorecard) -> list[str]:
    facts = [
        run.agent or run.format,
        run.model,
        run.project,
        run.started and run.started[:10],
        counted(run.tool_calls, "call"),
        run.subagents and counted(run.subagents, "subagent"),
        _output_of(run),
        run.subagent_of and "a subagent, scored without its parent",
    ]
    return [excerpt(str(fact)) for fact in facts if fact]


def _output_of(run: Scorecard) -> str:
    output = run.usage.output if run.usage else run.output_tokens
    if output and run.estimated_output:
        return f"at least {compact(output)} tokens out (about {compact(run.estimated_output)})"
    return f"{compact(output)} tokens out" if output else ""


def totals_of(result: Scores, summary: Overview) -> list[str]:
    totals = cost_of(result) or [
        counted(summary.tool_calls, "call"),
        f"{compact(summary.wasted_tokens)} tokens wasted",
    ]
    if summary.with_outcome:
        totals.append(f"{summary.passed:,} of {summary.with_outcome:,} passed")
    if summary.fragile:
        totals.append(f"{summary.fragile:,} fragile")
    if said := [one for run in result.runs for one in run.guard]:
        heeded = sum(bool(one.changed_course) for one in said)
        totals.append(
            f"the guard spoke {counted(len(said), 'time')}, and was heeded {counted(heeded, 'time')}"
        )
    return totals


def guard_lines(run: Scorecard) -> list[str]:
    return [
        f"{_GUARD_ACTIONS[one.action]} call {one.call}"
        + ("" if one.agent == MAIN else f" of subagent {excerpt(one.agent, 24)}")
        + f" for {one.rule}, and {_COURSES[one.changed_course]}: {one.text}"
        for one in run.guard
    ]


def place_of(finding: Finding) -> str:
    """`calls 3, 7–9`, and whose they are."""
    owner = "" if finding.agent == MAIN else f"subagent {excerpt(finding.agent, 24)}"
    if not finding.calls:
        return owner or "whole run"
    calls = f"{'call' if len(finding.calls) == 1 else 'calls'} {_ranges(finding.calls)}"
    return f"{calls} of {owner}" if owner else calls


def spaced(name: str) -> str:
    """`tool_use` as `Tool use`."""
    return name.replace("_", " ").capitalize()


def rules_of(run: Scorecard, dimension: str) -> list[str]:
    return [name for name, defect in run.defects.items() if defect.dimension == dimension]


def rules_on_priors(run: Scorecard) -> list[str]:
    return [name for name, defect in run.defects.items() if defect.basis == "prior"]


def blind_spot_lines(summary: Overview) -> list[str]:
    lines = []
    for spot in summary.blind_spots:
        where = f" in {counted(spot.runs, 'run')}" if summary.ranked[1:] else ""
        lines.append(f"{', '.join(spot.rules)}{where}: {spot.why}")
    return lines


def reading_notes(runs: Sequence[Scorecard]) -> list[str]:
    """What the readers skipped or assumed, with a note that several runs share said once."""
    if len(runs) == 1:
        return runs[0].notes
    noted = defaultdict(list)
    for run in runs:
        for note in run.notes:
            noted[note].append(run)
    return [
        f"{counted(len(alike), 'run') if alike[1:] else short_id(alike[0])}: {note}"
        for note, alike in sorted(noted.items(), key=lambda pair: -len(pair[1]))
    ]


def _ranges(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        span = [number for _, number in pairs]
        spans += [span] if len(span) > 2 else [[number] for number in span]
    shown = ", ".join(f"{span[0]}–{span[-1]}" if span[1:] else str(span[0]) for span in spans[:_MOST_RANGES])
    rest = sum(map(len, spans[_MOST_RANGES:]))
    return f"{shown} {and_more(rest)}" if rest else shown
