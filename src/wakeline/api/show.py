"""One run, call by call."""

import re
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from wakeline.api.logs import Logs
from wakeline.core.errors import WakelineError
from wakeline.core.progress import Progress
from wakeline.core.wording import abridged, counted, first_few
from wakeline.process.scorecard import Scorecard
from wakeline.process.summary import select_runs
from wakeline.process.timeline import Lane
from wakeline.process.trajectory import MAIN

_CANDIDATES_SHOWN = 8


class ShownRun(Struct, kw_only=True, tag_field="schema", tag="wakeline.show/1"):
    """The result of `show`: a run, and the wanted calls of one of its agents."""

    run: Scorecard
    lane: Lane


def show(
    logs: Logs, wanted: str, progress: Progress, *, calls: str | None = None, agent: str = MAIN
) -> ShownRun:
    """`wanted` is the start of a run's id, or else a part of its id, task or path."""
    first, last = _range(calls)
    found = [run.card for run in select_runs(logs.collect(progress).runs, wanted)]
    if found[1:]:
        names = abridged([f"{card.id}  {card.title}" for card in found], _CANDIDATES_SHOWN)
        raise WakelineError(
            "\n  ".join([f"{counted(len(found), 'run')} match '{wanted}'. Give more of the id:", *names])
        )
    # A piped log can be read only once.
    detailed = [] if logs.timelines else replace(logs, timelines=True).collect(only=found[0].path).runs
    card = next((run.card for run in detailed if run.card.id == found[0].id), found[0])
    lane = _lane(card, agent)
    steps = [row for row in lane.steps if first <= row.number <= last]
    if calls and not steps:
        raise WakelineError(f"There is no call {calls}: the agent made {counted(len(lane.steps), 'call')}.")
    marks = [mark for mark in lane.marks if first - 1 <= mark.after <= last]
    return ShownRun(run=card, lane=replace(lane, steps=steps, marks=marks))


def _lane(card: Scorecard, agent: str) -> Lane:
    lanes = card.timeline.lanes if card.timeline else []
    if lane := next((lane for lane in lanes if lane.agent.startswith(agent)), None):
        return lane
    raise WakelineError(
        f"The run has no agent '{agent}'. It has: {first_few((one.agent for one in lanes), 10)}."
    )


def _range(calls: str | None) -> tuple[int, float]:
    found = re.fullmatch(r"(\d{0,9})\s*(?:(-|–|:|\.\.)\s*(\d{0,9}))?", (calls or "-").strip())
    if not found or not (found[1] or found[2]):
        raise WakelineError(f"Cannot read --calls {calls}. Give a number, or a range such as 40-60.")
    first = int(found[1] or 1)
    if found[3] and int(found[3]) < first:
        raise WakelineError(f"--calls {calls} runs backwards. Give the smaller number first.")
    return first, float(found[3] or inf) if found[2] else first
