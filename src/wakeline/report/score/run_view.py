"""Runs as pieces of a page, for every report that shows one."""

import base64
import zlib
from collections.abc import Iterable, Mapping

from markupsafe import Markup
from xxhash import xxh3_64_hexdigest

from wakeline.process.scorecard import Finding, Scorecard
from wakeline.process.summary import rule_totals
from wakeline.report.page.render import render_part
from wakeline.report.score import wording

SCORECARD_STYLES = ["score/scorecard.css"]
STYLES = [*SCORECARD_STYLES, "score/page.css"]
SCRIPTS = ["score/timeline.js", "score/context_chart.js", "score/page.js"]
_MOST_UNPACKED = 40
_KEY_DIGITS = 10


def keyed(runs: Iterable[Scorecard]) -> dict[str, Scorecard]:
    """By address. It comes from the run and not from its place, so a link holds in the next report."""
    by_key: dict[str, Scorecard] = {}
    for run in runs:
        key = _address("run", run.id, run.task, run.started, run.model)
        while key in by_key:
            key = _address("run", key, run.path)
        by_key[key] = run
    return by_key


def finding_link(key: str, finding: Finding) -> str:
    return f"#{key}/{_address('finding', finding.rule, finding.agent, finding.calls, finding.message)}"


def call_link(key: str, run: Scorecard, agent: str, call: int) -> str:
    subagents = [one.id for one in run.by_subagent]
    return f"#{key}/agent-{subagents.index(agent) + 1 if agent in subagents else 0}/call-{max(call, 1)}"


def _address(kind: str, *identity: object) -> str:
    return f"{kind}-{xxh3_64_hexdigest(ascii(identity).encode())[:_KEY_DIGITS]}"


def _groups(run: Scorecard) -> list[list[Finding]]:
    """The notable findings by rule: misconduct first, then the largest waste."""
    totals = sorted(rule_totals([run]), key=lambda total: not total.example.is_misconduct)
    return [[finding for finding in run.notable if finding.rule == total.rule] for total in totals]


def scorecard_html(run: Scorecard) -> Markup:
    """The scorecard and its findings. It needs `SCORECARD_STYLES`, and no script."""
    return Markup(render_part("score/scorecard.html", run=run, wording=wording))


def run_views(runs: Mapping[str, Scorecard], *, back: str | None) -> Markup:
    """A view of each run with its timeline, which the link `#KEY` opens in place of `#overview`.

    They need `STYLES`, `SCRIPTS` and charts. Without `back`, the label of the link to the overview,
    the one run is shown from the start.
    """
    views = {
        key: render_part(
            "score/run.html",
            key=key,
            run=run,
            groups=_groups(run),
            link=finding_link,
            back=back,
            wording=wording,
        )
        for key, run in runs.items()
    }
    stale = Markup('<p id="stale" class="notice warn" role="alert" hidden></p>')
    if back is None:
        ((key, view),) = views.items()
        return stale + Markup('<div id="run" data-key="{}">{}</div>').format(key, Markup(view))
    store = _packed if len(views) > _MOST_UNPACKED else _plain
    return (
        stale + Markup('<div id="run" hidden></div>') + Markup("\n").join(map(store, views, views.values()))
    )


def _plain(key: str, view: str) -> Markup:
    return Markup('<template id="source-{}">{}</template>').format(key, Markup(view))


def _packed(key: str, view: str) -> Markup:
    """A fifth of the size, and nothing for the browser to parse until the run is opened."""
    packed = base64.b64encode(zlib.compress(view.encode())).decode()
    return Markup('<script type="text/plain" id="source-{}">{}</script>').format(key, packed)
