"""Finding where an agent asked again and again how something was doing."""

from collections.abc import Hashable
from math import ceil
from statistics import median

from wakeline.process.analysis.step import TALK, Step
from wakeline.process.operation import Kind

BUSY = 10  # polls
_ASKED_OFTEN = 4
_REACH = 8  # calls between two polls of one thing
_PATIENT_SECONDS = 60
_NO_POLL = TALK | {Kind.TEST, Kind.BUILD, Kind.WRITE, Kind.DELETE, Kind.DELEGATE}


class PollWatcher:
    """Collects the polls of each spell of waiting, one step at a time. An edit or the user ends a spell."""

    def __init__(self) -> None:
        self.spells: list[list[Step]] = [[]]
        self._asked: dict[Hashable, list[Step]] = {}
        self._request = 0

    def update(self, step: Step) -> None:
        spell = self.spells[-1]
        if (
            step.changed
            or step.request != self._request
            or (spell and step.number - spell[-1].number > _REACH)
        ):
            self._asked, self._request = {}, step.request
            self.spells += [[]] if spell else []
        if step.failed or not step.kinds.isdisjoint(_NO_POLL) or (step.viewed and not step.waits):
            return
        if step.kinds == {Kind.PRINT}:
            return  # it asks nothing
        # One answer put through another filter each time is being taken apart, and not waited for.
        filters = () if step.waits else tuple(one.filters for one in step.operations)
        asked = self._asked.setdefault((step.key, filters), [])
        if not asked and step.has_effect:
            self._forget_program(step)
        if asked and step.number - asked[-1].number > _REACH:
            asked.clear()
        asked.append(step)
        if len(asked) >= _ASKED_OFTEN:
            self.spells[-1] += asked[1:] if len(asked) == _ASKED_OFTEN else [step]

    def _forget_program(self, step: Step) -> None:
        """After a new order, such as a browser's next page, a question that was asked once is a new one."""
        programs = {one.words[:1] for one in step.operations if one.words and one.mutates}
        for asked in self._asked.values():
            if (
                len(asked) == 1
                and not asked[0].waits
                and any(one.words[:1] in programs for one in asked[0].operations)
            ):
                asked.clear()


def is_busy(spell: list[Step], fewest: float = BUSY) -> bool:
    """Whether the polls are many, and each thing was asked for again within a minute."""
    if len(spell) < fewest:
        return False
    last: dict[int, float] = {}
    gaps = []
    for step in spell[-4 * BUSY :]:
        if (when := step.call.time) is not None:
            gaps += [when - last[step.key]] if step.key in last else []
            last[step.key] = when
    return not gaps or median(gaps) < _PATIENT_SECONDS


def is_only_polling(spell: list[Step], fewest: float) -> bool:
    """Whether a busy spell has come to fill the agent's time: half of its latest calls, or more."""
    latest = sorted(step.number for step in spell[-ceil(fewest) :])
    return is_busy(spell, fewest) and latest[-1] - latest[0] < 2 * len(latest)


def spells_of(steps: list[Step]) -> list[list[Step]]:
    watcher = PollWatcher()
    for step in steps:
        watcher.update(step)
    return [sorted(spell, key=lambda step: step.number) for spell in watcher.spells if spell]
