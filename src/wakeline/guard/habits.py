"""What has worked against a project's recurring failures. As a program, it prints that for a folder."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import msgspec

from wakeline.api.logs import Logs
from wakeline.core.errors import WakelineError
from wakeline.process.batch.dispatch import Dispatch
from wakeline.process.habits.grouping import known_remedies
from wakeline.process.loading import Selection
from wakeline.process.settings import ScoreSettings

RECENT_RUNS = 100
_WORN = 5  # times that one remedy was given in a project


class Habits:
    """A project's remedies, which are fetched only after a failure, and what the guard has said there."""

    def __init__(self, remedies: Callable[[], Mapping[str, str]], said: Iterable[str] = ()) -> None:
        self._remedies, self._said = remedies, Counter(said)

    def remedy(self, failure_key: str) -> str | None:
        return self._remedies().get(failure_key)

    def is_worn(self, remedy: str) -> bool:
        """Then it belongs in the instruction file, and is given only to an agent that fails twice."""
        return sum(times for text, times in self._said.items() if remedy in text) >= _WORN


def remedies_in(folder: str) -> dict[str, str]:
    """From the user's own logs, by the key of the failure."""
    selection = Selection(project=folder, last=RECENT_RUNS)
    logs = Logs(paths=None, selection=selection, settings=ScoreSettings(), dispatch=Dispatch(jobs=1))
    try:
        return known_remedies(logs.collect().runs)
    except WakelineError:  # the project has no logs yet
        return {}


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(remedies_in(sys.argv[1])))
