"""One run in the terminal: its scorecard, then its findings."""

from collections import Counter
from collections.abc import Iterator

from rich.columns import Columns
from rich.console import RenderableType
from rich.text import Text

from wakeline.core.wording import and_more, compact
from wakeline.process.scorecard import Band, Defect, Finding, Scorecard
from wakeline.report.numbers import decimal, money
from wakeline.report.score import wording
from wakeline.report.terminal_parts import indented, listed

OUTCOME_STYLES = {"pass": "green", "fail": "red", "fragile": "yellow"}
_BAND_STYLES = {"error": "red", "warning": "yellow", "none": "", "unobservable": "dim"}
_OUTCOMES = {"pass": "passed", "fail": "failed", "fragile": "passed, but fragile"}
_MOST_FINDINGS, _MOST_PER_RULE = 8, 3


def run_report(run: Scorecard, all: bool) -> Iterator[RenderableType]:
    yield from run_heading(run)
    yield from _findings(run, all)
    yield from listed("The guard spoke", wording.guard_lines(run), None if all else _MOST_FINDINGS)
    yield Text()
    yield _scorecard(run)


def run_heading(run: Scorecard) -> Iterator[RenderableType]:
    yield Text(wording.name_of(run), "bold", no_wrap=True, overflow="ellipsis")
    yield Text(" · ".join(wording.facts_of(run)), "dim")
    yield Text(run.path, "dim", overflow="fold")
    yield Text()
    yield _headline(run)
    yield from (indented(doubt, "▲", "yellow") for doubt in run.doubts if run.fragile)


def finding_lines(finding: Finding, *, advice: bool = True) -> Iterator[RenderableType]:
    facts = (wording.place_of(finding), wording.waste_of(finding), "minor" * finding.minor)
    yield Text.assemble(
        "\n", signed(finding.band, finding.rule, "bold"), (f"  {' · '.join(filter(None, facts))}", "dim")
    )
    yield indented(finding.message)
    if advice:
        yield indented(finding.advice, "→", "cyan")


def signed(band: Band, text: str, style: str = "") -> Text:
    return Text.assemble((wording.SIGNS[band], _BAND_STYLES[band]), " ", (text, style))


def _headline(run: Scorecard) -> Text:
    parts = [Text(wording.findings_count(run).capitalize(), "bold")]
    if outcome := wording.outcome_of(run):
        parts.append(Text(_OUTCOMES[outcome], OUTCOME_STYLES[outcome]))
    if run.cost_usd is not None:
        parts.append(Text(f"{money(run.cost_usd)} at list prices"))
    if run.wasted_tokens:
        parts.append(Text(f"{wording.spend(run.wasted_usd, run.wasted_tokens)} wasted"))
    parts.append(Text("no tool calls, so no PB" if run.pb is None else f"process score (PB) {run.pb:.2f}"))
    return Text(" · ").join(parts)


def _scorecard(run: Scorecard) -> Columns:
    left: list[Text] = []
    for dimension, score in run.dimensions.items():
        title = Text(f"{wording.spaced(dimension)} {decimal(score)}".ljust(29), "bold")
        left.append(title if left else Text.assemble(title, (" risk            wasted", "dim")))
        left += [_defect_line(name, run.defects[name]) for name in wording.rules_of(run, dimension)]
    right = [Text(f"Control {decimal(run.cp)}", "bold")]
    right += [
        Text(f"  {name:<18}{decimal(term):>4}", "dim" if term is None else "")
        for name, term in run.control.items()
    ]
    return Columns([Text("\n").join(left), Text("\n").join(right)], padding=(0, 3))


def _defect_line(name: str, defect: Defect) -> Text:
    if defect.risk is None:
        return Text(f"  {name:<28}{decimal(None):>4} unobservable", "dim")
    band = "" if defect.band == "none" else f"{wording.SIGNS[defect.band]} {defect.band}"
    waste = compact(defect.wasted_tokens) if defect.wasted_tokens else ""
    return Text.assemble(
        f"  {name:<28}", (f"{defect.risk:.2f} {band:<11}", _BAND_STYLES[defect.band]), f"{waste:>6}"
    )


def _findings(run: Scorecard, all: bool) -> Iterator[RenderableType]:
    shown = run.findings if all else _varied(run.notable)
    advised = set()
    for finding in shown:
        yield from finding_lines(finding, advice=finding.advice not in advised)
        advised.add(finding.advice)
    if rest := len(run.findings) - len(shown):
        yield Text(
            f"\n… {and_more(rest)}: add --all. `wakeline show {wording.short_id(run)}` shows the calls.",
            "dim",
        )


def _varied(findings: list[Finding]) -> list[Finding]:
    """The costliest, but at least one of each rule: a false claim of success wastes no tokens."""
    if len(findings) <= _MOST_FINDINGS:
        return findings
    seen: Counter[str] = Counter()
    shown: list[Finding] = []
    for finding in findings:
        seen[finding.rule] += 1
        if seen[finding.rule] <= (_MOST_PER_RULE if len(shown) < _MOST_FINDINGS else 1):
            shown.append(finding)
    return shown
