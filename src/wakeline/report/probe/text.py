"""`wakeline probe` in the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from wakeline.core.wording import counted
from wakeline.production.results.probe import Explanations, Finding, ProbeResult, SurfacePair
from wakeline.report.numbers import decimal, percent
from wakeline.report.terminal_parts import indented, listed, skipped_lines

_STYLES = {"alarm": "bold red", "ok": "bold green", "unobservable": "bold"}


def render(result: ProbeResult) -> RenderableType:
    return Group(*_parts(result))


def _parts(result: ProbeResult) -> Iterator[RenderableType]:
    usage = result.requests
    yield Text(f"Replayed {counted(result.cases, 'logged request')}", "bold")
    yield Text(
        f"Sent {usage.sent:,} of at most {usage.cap:,}; {usage.retried:,} retried, {usage.failed:,} failed.",
        "dim",
    )
    yield from _verdict("explanation_decoupling", result.modes, result.dimensions["explanation_validity"])
    if result.explanations:
        yield _impacts(result.explanations)
    yield from _verdict("surface_inconsistency", result.modes, result.dimensions["cross_surface_consistency"])
    if result.surfaces:
        yield _pairs(result.surfaces)
    yield from listed("Notes", result.notes)
    yield from skipped_lines(result.skipped, None)


def _verdict(rule: str, modes: dict[str, Finding], score: float | None) -> Iterator[RenderableType]:
    found = modes[rule]
    yield Text.assemble(
        (f"\n{rule}: {found.status}", _STYLES[found.status]),
        ("" if score is None else f"  score {decimal(score)}", "dim"),
    )
    yield indented(found.why)


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, justify="right", overflow="fold")
    return table


def _impacts(found: Explanations) -> Table:
    spelled = percent if found.unit == "share" else "{:.3g}".format
    table = _table(
        "feature", "claimed", "decision changes" if found.unit == "share" else "mean change", "95% interval"
    )
    for feature in found.features:
        interval = " to ".join(map(spelled, feature.interval))
        table.add_row(Text(feature.name), percent(feature.claimed), spelled(feature.impact), interval)
    table.add_row("(a plain repeat)", "", spelled(found.noise), style="dim")
    return table


def _pairs(pairs: list[SurfacePair]) -> Table:
    table = _table("surfaces", "disagree", "95% interval", "repeats", "such as")
    for pair in pairs:
        table.add_row(
            Text(" and ".join(pair.surfaces)),
            percent(pair.disagreement),
            " to ".join(map(percent, pair.interval)),
            percent(pair.repeat_disagreement),
            Text(", ".join(pair.examples[:2])),
        )
    return table
