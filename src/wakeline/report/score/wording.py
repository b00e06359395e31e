"""The phrases that the reports of a run share."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from wakeline.core.masking import excerpt
from wakeline.core.wording import and_more, compact, counted
from wakeline.process.scorecard import Finding, Scorecard
from wakeline.process.summary import Overview
from wakeline.process.trajectory import MAIN

SIGNS = {"error": "✕", "warning": "▲", "none": "•", "unobservable": "○"}
TONES = {
    "error": "bad",
    "warning": "warn",
    "none": "info",
    "pass": "good",
    "fail": "bad",
    "fragile": "warn",
}
_MOST_RANGES = 8


def name_of(run: Scorecard) -> str:
    """What a person would call the run."""
    return excerpt(run.task, 120) if run.task else run.title or excerpt(run.id, 120)


def short_id(run: Scorecard) -> str:
    """Enough of the id for `--run`. The end of a UUID differs even where its start is a time."""
    return run.id[-8:] if re.search(r"[0-9a-f]{4}-?[0-9a-f]{12}$", run.id) else run.id


def outcome_of(run: Scorecard) -> str:
    return "fragile" if run.fragile else run.outcome or ""


def facts_of(run: Scorecard) -> list[str]:
    facts = [
        run.agent or run.format,
        run.model,
        run.started and run.started[:10],
        counted(run.tool_calls, "call"),
        run.subagents and counted(run.subagents, "subagent"),
        run.output_tokens and f"{compact(run.output_tokens)} tokens out",
        run.subagent_of and "a subagent, scored without its parent",
    ]
    return [excerpt(str(fact)) for fact in facts if fact]


def totals_of(summary: Overview) -> list[str]:
    totals = [counted(summary.tool_calls, "call"), f"{compact(summary.wasted_tokens)} tokens wasted"]
    if summary.pb is not None:
        totals.append(f"mean PB {summary.pb:.2f}")
    if summary.with_outcome:
        totals.append(f"{summary.passed:,} of {summary.with_outcome:,} passed")
    if summary.fragile:
        totals.append(f"{summary.fragile:,} fragile")
    return totals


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
