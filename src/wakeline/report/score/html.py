"""The page of `wakeline score`: an overview of the runs, and a view of each."""

from collections.abc import Mapping

from wakeline.core.masking import excerpt
from wakeline.core.wording import counted
from wakeline.process.habits.grouping import to_mend_first
from wakeline.process.scorecard import COMMON_DEFECTS, Scorecard
from wakeline.process.spending import UNKNOWN, TrendRow
from wakeline.process.summary import Scores, overview, rule_totals
from wakeline.report.cost.html import bars, key_axis
from wakeline.report.habits import facts as habit_facts
from wakeline.report.page.render import render_page
from wakeline.report.score import wording
from wakeline.report.score.run_view import SCRIPTS, STYLES, call_link, keyed, run_views

_MARKERS = {
    "pass": ("circle", "var(--good)"),
    "fragile": ("triangle-up", "var(--warn)"),
    "fail": ("x", "var(--bad)"),
    "": ("circle-open", "var(--accent)"),
}


def render(result: Scores) -> str:
    runs = keyed(result.runs)
    keys = {id(run): key for key, run in runs.items()}
    summary = overview(result.runs)
    alone = len(runs) == 1
    dated = [row for row in result.trend if row.key != UNKNOWN]
    return render_page(
        "score/page.html",
        title=wording.name_of(result.runs[0]) if alone else counted(len(runs), "run"),
        styles=STYLES,
        scripts=SCRIPTS,
        charts=True,
        result=result,
        summary=summary,
        priced=bool(result.total and result.total.cost_usd),
        habits=to_mend_first(result.habits, len(result.habits)),
        habit_facts=habit_facts,
        runs=runs,
        keys_by_id={run.id: key for key, run in runs.items()},
        call_link=call_link,
        rows=[(keys[id(run)], run, rule_totals([run])) for run in summary.ranked],
        facets=_facets(result.runs, [total.rule for total in summary.rule_totals]),
        cost_chart=bars(dated),
        defects_chart=_defects_over_time(dated) if dated[1:] else None,
        scatter=_scatter(runs),
        alone=alone,
        views=run_views(runs, back=None if alone else "All runs"),
        wording=wording,
    )


def _defects_over_time(rows: list[TrendRow]) -> dict[str, object]:
    keys = [row.key for row in rows]
    traces = [
        {"name": rule, "x": keys, "y": [row.per_100_calls.get(rule) for row in rows], "mode": "lines+markers"}
        for rule in COMMON_DEFECTS
    ]
    layout = {"xaxis": key_axis(rows), "yaxis": {"rangemode": "tozero", "hoverformat": ".1f"}}
    return {"data": traces, "layout": layout}


def _facets(runs: list[Scorecard], rules: list[str]) -> dict[str, list[str]]:
    choices = {
        "result": {run.outcome or "" for run in runs} | {wording.outcome_of(run) for run in runs},
        "project": {run.project or "" for run in runs},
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
    wasted = wording.spend(run.wasted_usd, run.wasted_tokens)
    return f"{excerpt(wording.name_of(run), 50)}\nPB {run.pb:.2f} · {wasted} wasted"
