"""What a finished run made use of: the results that come up again, and the files that stay."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from wakeline.process.analysis.results import words_of
from wakeline.process.analysis.step import Step
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Agent, Call, Turn

_SHORTEST_WORD = 4
_UNFINISHED = 5
_TEMPORARY = ("/tmp", "/var/tmp", "/dev")
_FILE_NAME = re.compile(r"(?<![\w-])[\w-]++\.\w+")
_SCRATCH_NAME = re.compile(
    r"(?:\.(?:bak|backup|orig|log|patch|diff|pid|tmp)|/patch\.txt|/(?:scratch|tmp|temp)[\d_][^/]*|/scratch/[^/]+)$"
)


class Uses:
    """Whether a result comes up again. A word that was written before it is not that result's doing."""

    def __init__(self, agent: Agent, steps: list[Step], requests: list[str]) -> None:
        self._agent, self._steps, self._requests = agent, steps, requests
        self._last_touched = {
            one.path: step.number for step in steps for one in step.operations if one.kind is not Kind.DELETE
        }

    @cached_property
    def known_until(self) -> int:
        """A log that stops in the middle of the work cannot show what its last calls were for."""
        last = self._steps[-1]
        spoken = (event for event in reversed(self._agent.events) if isinstance(event, Turn | Call))
        finished = Kind.FINISH in last.kinds or next(spoken) is not last.call
        return last.number - (0 if finished else _UNFINISHED)

    def comes_up_again(self, step: Step) -> bool:
        """Whether a file that it touched was named by the user, or later by the agent."""
        paths = [one.path for one in step.operations if one.path]
        if any(self._last_touched.get(path, 0) > step.number for path in paths):
            return True
        return any(
            name <= self._asked_for or all(self._written[1].get(word, 0) > step.number for word in name)
            for name in map(_name_of, paths)
            if name
        )

    def was_reported(self, error: str) -> bool:
        """Whether the user had told of this error, so that to provoke it is to reproduce it."""
        words = words_of(error)
        return len(words & self._asked_for) >= max(4, 0.75 * len(words))

    def was_ordered(self, step: Step) -> bool:
        """Whether the user's last message holds the whole command."""
        commands = [one.subject for one in step.operations]
        asked = self._requests[max(0, step.request - 1) : step.request]
        return all(" " in command and any(command in text for text in asked) for command in commands)

    def taken_from(self, step: Step) -> int:
        """How many words of the result the agent went on to write for the first time."""
        first = self._written[0]
        met = (first.keys() & words_of(step.call.result)) - self._asked_for
        return sum(first[word] > step.number and len(word) >= _SHORTEST_WORD for word in met)

    @cached_property
    def _asked_for(self) -> set[bytes]:
        return words_of(" ".join(self._requests))

    @cached_property
    def _written(self) -> tuple[dict[bytes, int], dict[bytes, int]]:
        """The first call that each word of the agent's came with or led up to; of names, the last too."""
        paths = {one.path for step in self._steps for one in step.operations if one.path}
        in_names = {word for path in paths for word in _name_of(path)}
        first: dict[bytes, int] = {}
        last: dict[bytes, int] = {}
        for number, part in _parts(self._agent, self._steps):
            words = words_of(part)
            first |= dict.fromkeys(words.difference(first), number)
            last |= dict.fromkeys(words & in_names, number)
        return first, last


def _name_of(path: str) -> set[bytes]:
    return words_of(path.rpartition("/")[2].rsplit(".", 1)[0])


def _parts(agent: Agent, steps: list[Step]) -> Iterator[tuple[int, str]]:
    """The agent's text, each piece with the number of the call that it belongs to or leads up to."""
    following, last = iter(steps), 0
    for event in agent.events:
        if type(event) is Call:
            step, last = next(following), event.number
            yield last, "" if step.kinds == {Kind.DELETE} else step.text
        elif type(event) is Turn and (event.text or event.reasoning):
            yield last + 1, f"{event.reasoning} {event.text}"


class Work:
    """Tells the work that stays from the scratch files that the agent made to get there."""

    def __init__(self, steps: list[Step], request: str) -> None:
        self.runs = Counter(path for step in steps for path in step.programs)
        self.last_success = {path: step.number for step in steps if not step.failed for path in step.programs}
        self.created = {path: step for step in steps for path in _written_whole(step)}
        deleted = {one.path for step in steps for one in step.operations if one.kind is Kind.DELETE}
        # A program that the user named is the work itself.
        scripts = self.created.keys() & self.runs.keys()
        named = set(_FILE_NAME.findall(request) if scripts else ())
        self._scratch = deleted | {path for path in scripts if path.rpartition("/")[2] not in named}

    def is_scratch(self, path: str) -> bool:
        """A script that the agent wrote to run, or a file that is not meant to stay."""
        return (
            _SCRATCH_NAME.search(path) is not None
            or path in self._scratch
            or path.rpartition("/")[0] in _TEMPORARY
        )

    def kept_changes(self, step: Step) -> list[str]:
        """The files, other than scratch, that `step` wrote. Making a folder is no change."""
        if not step.changed:
            return []
        writes = (
            one for one in step.operations if one.kind is Kind.WRITE and one.mutates and not one.keeps_files
        )
        return [one.path for one in writes if one.path and not self.is_scratch(one.path)]

    def is_one_off(self, step: Step) -> bool:
        """Whether it ran the agent's own script, for the only time, and changed nothing by it."""
        if not step.scripts or step.may_change_files or self.kept_changes(step):
            return False
        return all(self.runs[path] == 1 for path in step.programs)


def _written_whole(step: Step) -> list[str]:
    return [one.path for one in step.operations if one.path and one.written and one.replaced is None]
