"""A run's calls in the terminal, with its findings beside them."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.api.show import ShownRun
from wakeline.core.wording import counted
from wakeline.process.scorecard import Finding
from wakeline.process.timeline import Mark, Row
from wakeline.process.trajectory import MAIN
from wakeline.report.score import wording
from wakeline.report.score.text_run import finding_lines, run_heading, signed
from wakeline.report.terminal_parts import listed

_KINDS = {"version_control": "git", "unknown": "other"}
_MARKS = {
    "user": "User",
    "answer": "Agent",
    "compaction": "Compacted",
    "interrupt": "Interrupted",
    "search": "Web search",
}


def render(result: ShownRun, format: str, *, results: bool, all: bool) -> RenderableType:
    """`results` adds what each call returned, and `all` the minor findings."""
    run, lane = result.run, result.lane
    own = [finding for finding in (run.findings if all else run.notable) if finding.agent == lane.agent]
    shown = {row.number for row in lane.steps}
    # A finding is spelled out after the last of its calls that is shown.
    ends: dict[int, list[Finding]] = {}
    for finding in own:
        if cited := shown.intersection(finding.calls) or (set() if finding.calls else {0}):
            ends.setdefault(max(cited), []).append(finding)
    parts = [*run_heading(run), Text()]
    marks: dict[int, list[Mark]] = {}
    for mark in lane.marks:
        marks.setdefault(mark.after, []).append(mark)
    parts += _between(marks.get(min(shown, default=1) - 1, []), ends.get(0, []), lane.agent)
    for row in lane.steps:
        parts.append(_call(row, [finding for finding in own if row.number in finding.calls], results))
        parts += _between(marks.get(row.number, []), ends.get(row.number, []), lane.agent)
    helpers = [
        f"{one.id}: {counted(one.tool_calls, 'call')}, {wording.spend(one.cost_usd, one.usage)}. {one.title}"
        for one in run.by_subagent
    ]
    return Group(
        *parts,
        *listed("Subagents (--agent ID shows one)", helpers if lane.agent == MAIN and not results else []),
        *listed("Noted while reading", run.notes),
    )


def _between(marks: list[Mark], findings: list[Finding], agent: str) -> Iterator[RenderableType]:
    for finding in findings:
        yield from (*finding_lines(finding), Text())
    for mark in marks:
        name = "Brief" if mark.kind == "user" and agent != MAIN else _MARKS[mark.kind]
        text = Text.assemble(
            (f"{name}: " if mark.text else name, "bold"), mark.text, style="dim" * (mark.kind == "answer")
        )
        text.no_wrap, text.overflow = mark.kind != "user", "ellipsis"
        yield text


def _call(row: Row, findings: list[Finding], results: bool) -> Table:
    signs = [Text(row.failure, "red")] * bool(row.failure) + [
        signed(one.band, one.rule) for one in findings[:1]
    ]
    grid = Table.grid(
        Column(width=5, justify="right"),
        Column(width=9),
        Column(no_wrap=not results, ratio=1),
        Column(),
        expand=True,
        padding=(0, 1),
    )
    grid.add_row(
        Text(str(row.number), "dim"),
        Text(_KINDS.get(row.kind, row.kind), "cyan"),
        row.summary,
        Text(" ").join(signs),
    )
    if results and row.result:
        grid.add_row("", "", Text(row.result.replace("\\n", "\n"), "dim", overflow="fold"), "")
    return grid
