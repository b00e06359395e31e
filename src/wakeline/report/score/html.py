"""The page of `wakeline score`: an overview of the runs, and a view of each."""

from collections.abc import Mapping

from wakeline.core.masking import excerpt
from wakeline.core.wording import compact, counted
from wakeline.process.scorecard import Scorecard
from wakeline.process.summary import Scores, overview, rule_totals
from wakeline.report.page.render import render_page
from wakeline.report.score import wording
from wakeline.report.score.run_view import SCRIPTS, STYLES, run_views

_MARKERS = {
    "pass": ("circle", "var(--good)"),
    "fragile": ("triangle-up", "var(--warn)"),
    "fail": ("x", "var(--bad)"),
    "": ("circle-open", "var(--accent)"),
}


def render(result: Scores) -> str:
    runs = {f"run-{number}": run for number, run in enumerate(result.runs, 1)}
    keys = {id(run): key for key, run in runs.items()}
    summary = overview(result.runs)
    alone = len(runs) == 1
    return render_page(
        "score/page.html",
        title=wording.name_of(result.runs[0]) if alone else counted(len(runs), "run"),
        styles=STYLES,
        scripts=SCRIPTS,
        charts=True,
        result=result,
        summary=summary,
        rows=[(keys[id(run)], run, rule_totals([run])) for run in summary.ranked],
        facets=_facets(result.runs, [habit.rule for habit in summary.rule_totals]),
        scatter=_scatter(runs),
        alone=alone,
        views=run_views(runs, back=None if alone else "All runs"),
        wording=wording,
    )


def _facets(runs: list[Scorecard], rules: list[str]) -> dict[str, list[str]]:
    choices = {
        "result": {run.outcome or "" for run in runs} | {wording.outcome_of(run) for run in runs},
        "agent": {run.agent or "" for run in runs},
        "model": {run.model or "" for run in runs},
    }
    varied = {name: sorted(found - {""}) for name, found in choices.items() if len(found) > 1}
    return {"finding": sorted(rules), **varied}


def _scatter(runs: Mapping[str, Scorecard]) -> dict[str, object]:
    """PB against length, since long runs collect defects."""
    traces = []
    for outcome, (symbol, colour) in _MARKERS.items():
        group = {
            key: run for key, run in runs.items() if run.pb is not None and wording.outcome_of(run) == outcome
        }
        traces.append(
            {
                "name": outcome or "no outcome",
                "mode": "markers",
                "x": [run.tool_calls for run in group.values()],
                "y": [run.pb for run in group.values()],
                "links": [f"#{key}" for key in group],
                "hovertext": [_hover(run) for run in group.values()],
                "hoverinfo": "text",
                "marker": {
                    "symbol": symbol,
                    "color": colour,
                    "size": 7 if len(runs) > 60 else 10,
                    "opacity": 0.7,
                },
            }
        )
    ticks = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    layout = {
        "xaxis": {"title": {"text": "Calls"}, "type": "log", "tickvals": ticks},
        "yaxis": {"title": {"text": "PB"}},
    }
    return {"data": traces, "layout": layout}


def _hover(run: Scorecard) -> str:
    return (
        f"{excerpt(wording.name_of(run), 50)}\nPB {run.pb:.2f} · {compact(run.wasted_tokens)} tokens wasted"
    )
