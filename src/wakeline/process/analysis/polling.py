"""Finding where an agent asked again and again how something was doing."""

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
        self._asked: dict[int, list[Step]] = {}  # by key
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
        asked = self._asked.setdefault(step.key, [])
        if asked and step.number - asked[-1].number > _REACH:
            asked.clear()
        asked.append(step)
        if len(asked) >= _ASKED_OFTEN:
            self.spells[-1] += asked[1:] if len(asked) == _ASKED_OFTEN else [step]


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


def spells_of(steps: list[Step]) -> list[list[Step]]:
    watcher = PollWatcher()
    for step in steps:
        watcher.update(step)
    return [sorted(spell, key=lambda step: step.number) for spell in watcher.spells if spell]
