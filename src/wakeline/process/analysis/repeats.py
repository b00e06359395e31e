"""Finding the calls that repeat an earlier one and bring nothing new, in one pass."""

from array import array
from collections import deque
from collections.abc import Callable, Iterator
from math import fsum

from msgspec import Struct

from wakeline.process.analysis import resemblance, results
from wakeline.process.analysis.step import CHANGES, LOOKS, TALK, Step
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Status

POLLING = "polling"
PLAIN_ENOUGH = 0.3  # to be shown in a finding
_AFTER_COMPACTION = "follows a compaction"
_AFTER_CHANGE = "follows a change"
_AFTER_UNKNOWN = "follows a command that may have changed it"
_ONE_RETRY = "one retry of a transient fault"
_DEMANDED = "a re-read that the tool demands"
_AFTER_UNKNOWN_COMMAND, _AFTER_USER_MESSAGE = 0.85, 0.6  # what is left of a repeat's strength
_REMEMBERED = 6  # looks at each file
_REMEMBERED_SEARCHES = 8
_MOST_LINES = 100_000  # more than any context holds
_NEAR = 3
_FAILURES_WITHIN = 20  # repeats
POLLING_ROUND = 5
JOB_LOGS = (".log", ".out", ".output")
_PROSE = (".md", ".rst", ".adoc")
_SHOW_FILES = frozenset({Kind.READ, Kind.SEARCH, Kind.TEST, *CHANGES})


class Repeat(Struct, gc=False):
    """A step that asked or showed again what an earlier one did."""

    original: Step
    step: Step
    strength: float  # how plain a case it is, from 0 to 1
    excuse: str | None

    @property
    def is_plain(self) -> bool:
        return not self.excuse and self.strength >= PLAIN_ENOUGH


class Overlaps:
    """By step, the earlier calls in which its result was last seen, and each one's share of it."""

    def __init__(self) -> None:
        self._calls, self._shares, self._ends = array("L"), array("d"), array("L", [0])

    def append(self, shares: dict[int, float]) -> None:
        self._calls.extend(shares)
        self._shares.extend(shares.values())
        self._ends.append(len(self._calls))

    def since(self, position: int, first_call: int) -> float:
        """The share of the result of the step at `position` that was seen in `first_call` or later."""
        start, end = self._ends[position], self._ends[position + 1]
        if start == end:
            return 0.0
        return fsum(self._shares[at] for at in range(start, end) if self._calls[at] >= first_call)


class RepeatFinder:
    """For each step the plainest earlier call that it repeats, excused or not.

    A later step can still excuse a repeat: an edit that needed the read, or an answer that moves by itself.
    """

    def __init__(self) -> None:
        self.repeats: list[Repeat] = []
        self.polls: set[int] = set()  # the calls that waited, or looked again at something under way
        self.overlaps = Overlaps()
        self._index, self._changes = CallIndex(), ChangeTracker()
        self._unchanged: dict[int, list[Repeat]] = {}  # by key, the repeats that no change excuses
        self._since_effect: dict[int, Step] = {}  # by key
        self._last_asked: dict[int, int] = {}
        self._last_wait = 0

    def update(self, step: Step) -> None:
        self._excuse_read_before(step)
        self._notice_movement(step)
        repeat = self._plainest(step)
        if repeat is not None:
            self.repeats.append(repeat)
            self._changes.repeated.add(step.number)
            if repeat.excuse not in (_AFTER_COMPACTION, _AFTER_CHANGE, _AFTER_UNKNOWN):
                self._unchanged.setdefault(step.key, []).append(repeat)
        self._changes.note(step, repeat)
        if self._follows_a_wait(step) or (repeat is not None and repeat.excuse == POLLING):
            self.polls.add(step.number)

    def _plainest(self, step: Step) -> Repeat | None:
        self.overlaps.append(shares := self._index.note_lines(step))
        if not (step.judgeable and step.comparable and (step.failed or step.kinds.isdisjoint(TALK))):
            return None
        repeats = [
            self._changes.weigh(earlier, step, strength)
            for earlier, compare in self._index.candidates(step, shares)
            if (strength := compare(earlier, step))
        ]
        self._index.remember(step)
        return max(repeats, key=_precedence, default=None)

    def _follows_a_wait(self, step: Step) -> bool:
        earlier, self._last_asked[step.key] = self._last_asked.get(step.key, 0), step.number
        if step.waits:
            self._last_wait = step.number
        is_recent = max(1, step.number - POLLING_ROUND) <= earlier < self._last_wait
        return step.waits or (is_recent and not step.changed)

    def _excuse_read_before(self, edit: Step) -> None:
        """An edit tool may accept only what its own read tool has shown."""
        if not (edit.changed and self.repeats) or edit.operations[0].via_shell:
            return
        repeat = self.repeats[-1]
        read = repeat.step
        if repeat.excuse or read.number != edit.number - 1 or set(read.viewed).isdisjoint(edit.changed):
            return
        if repeat.original.operations[0].via_shell and not read.operations[0].via_shell:
            repeat.excuse = _DEMANDED

    def _notice_movement(self, step: Step) -> None:
        """An answer that changes while the agent changes nothing shows that it is watching something."""
        earlier = self._since_effect.get(step.key)
        if (
            earlier
            and not step.waits
            and earlier.call.arguments == step.call.arguments
            and _has_moved(earlier, step)
        ):
            self._changes.watched.add(step.key)
            for repeat in self._unchanged.pop(step.key, ()):
                repeat.excuse = POLLING
                self.polls.add(repeat.step.number)
        if step.has_effect:
            self._since_effect.clear()
        self._since_effect[step.key] = step


def _precedence(repeat: Repeat) -> tuple[bool, bool, float]:
    """A change excuses one comparison; a reason for making the call excuses them all."""
    return repeat.excuse in (POLLING, _DEMANDED), not repeat.excuse, repeat.strength


class CallIndex:
    """Earlier calls, indexed so that each step is compared with a few only."""

    def __init__(self) -> None:
        self._by_key: dict[int, Step] = {}
        self._by_answer: dict[int, Step] = {}
        self._by_path: dict[str, deque[Step]] = {}
        self._previous: Step | None = None
        self._by_line: dict[str, int] = {}  # the last call that held it
        self._steps: dict[int, Step] = {}
        self._empty_searches: deque[Step] = deque(maxlen=_REMEMBERED_SEARCHES)

    def note_lines(self, step: Step) -> dict[int, float]:
        """By call, the share of this result's text that was last seen there."""
        if step.kinds <= CHANGES | TALK or step.waits:
            return {}
        lines, shares = step.lines, dict[int, float]()
        if known := self._by_line.keys() & lines:
            size = sum(map(len, lines))
            for line in known:
                number = self._by_line[line]
                shares[number] = shares.get(number, 0) + len(line)
            shares = {number: length / size for number, length in shares.items()}
        if len(self._by_line) > _MOST_LINES:
            self._by_line.clear()
        self._by_line.update(dict.fromkeys(lines, step.number))
        self._steps[step.number] = step
        return shares

    def remember(self, step: Step) -> None:
        self._by_key[step.key] = step
        if not step.is_glance:
            self._previous = step
        if step.call.result_size >= resemblance.LONG_ANSWER:
            self._by_answer[step.call.result_digest] = step
        if step.empty and step.kinds == {Kind.SEARCH}:
            self._empty_searches.append(step)
        for path in step.viewed:
            self._by_path.setdefault(path, deque(maxlen=_REMEMBERED)).append(step)

    def candidates(
        self, step: Step, shares: dict[int, float]
    ) -> Iterator[tuple[Step, Callable[[Step, Step], float]]]:
        if same := self._by_key.get(step.key):
            yield same, resemblance.same_question
        if (echo := self._by_answer.get(step.call.result_digest)) and echo is not same:
            yield echo, resemblance.same_answer
        if self._previous and self._previous is not same:
            yield self._previous, resemblance.same_values
        if step.kinds <= LOOKS and step.viewed:
            for earlier in reversed(self._by_path.get(step.viewed[0], ())):
                yield earlier, resemblance.same_lines
        yield from self._by_content(step, shares)

    def _by_content(
        self, step: Step, shares: dict[int, float]
    ) -> Iterator[tuple[Step, Callable[[Step, Step], float]]]:
        if fsum(shares.values()) >= resemblance.COVERED:
            yield self._steps[max(sorted(shares), key=shares.__getitem__)], resemblance.same_content
        if step.empty and step.kinds == {Kind.SEARCH}:
            yield from ((earlier, resemblance.ruled_out) for earlier in self._empty_searches)


class ChangeTracker:
    """What has happened that could excuse a repeat, each kind as the number of the last such call."""

    def __init__(self) -> None:
        self.repeated: set[int] = set()
        self._changed: dict[str, int] = {}
        self._code_edit = self._code_effect = self._git_effect = 0
        self._edit = self._unknown_change = self._effect = self._wait = self._demand = 0
        self.watched: set[int] = set()  # the keys of questions about something that moves by itself

    def note(self, step: Step, repeat: Repeat | None) -> None:
        # A command that ends as it did before, with no edit since, has changed nothing more.
        again = repeat and repeat.original.key == step.key and repeat.excuse in (None, _AFTER_UNKNOWN)
        if step.changed or not again:
            self._note_effects(step)
        if step.waits:
            self._wait = step.number
        if not step.kinds.isdisjoint(CHANGES) and not step.changed and results.demands_a_read(step.call):
            self._demand = step.number

    def _note_effects(self, step: Step) -> None:
        for path in step.changed:
            self._changed[path] = self._edit = step.number
            self._code_edit = self._code_edit if path.endswith(_PROSE) else step.number
        if step.has_effect and not step.kinds <= {Kind.TEST, Kind.PRINT, Kind.INSPECT, *LOOKS}:
            self._git_effect = step.number
        if step.may_change_files:
            self._unknown_change = step.number
        if step.has_effect:
            self._effect = step.number
        if step.has_effect and not _edits_only_prose(step):
            self._code_effect = step.number

    def weigh(self, original: Step, step: Step, strength: float) -> Repeat:
        """A file that turns out unchanged was still worth a look, the more so after the user spoke."""
        if self._unknown_change > original.number:
            strength *= _AFTER_UNKNOWN_COMMAND
        if step.request != original.request:
            strength *= _AFTER_USER_MESSAGE
        return Repeat(original, step, strength, self._excuse(original, step))

    def _excuse(self, original: Step, step: Step) -> str | None:
        if step.compaction_count != original.compaction_count or original.call.pruned:
            return _AFTER_COMPACTION
        if change := self._change(original, step):
            return POLLING if step.waits else change
        if self._is_polling(original, step):
            return POLLING
        if step.request != original.request and step.kinds.isdisjoint((Kind.READ, Kind.SEARCH)):
            return "follows a message from the user"
        return self._prompted(original, step)

    def _prompted(self, original: Step, step: Step) -> str | None:
        if self._demand > original.number and step.number - self._demand <= _NEAR and Kind.READ in step.kinds:
            return _DEMANDED
        if original.failed and original.number not in self.repeated and results.is_transient(original.call):
            return _ONE_RETRY
        return None

    def _is_polling(self, original: Step, step: Step) -> bool:
        if step.waits or step.key in self.watched or self._follows_a_job(original, step):
            return True
        shows_files = any(
            one.kind is Kind.TEST or (one.path and one.kind in _SHOW_FILES) for one in step.operations
        )
        return not shows_files and not step.scripts and results.is_pending(step.call)

    def _follows_a_job(self, original: Step, step: Step) -> bool:
        if original.number <= self._wait and step.number - original.number <= POLLING_ROUND:
            return True
        return self._wait > 0 and any(path.endswith(JOB_LOGS) for path in step.viewed)

    def _change(self, original: Step, step: Step) -> str | None:
        """A file's text can be changed only by a write to it; anything else, by any change."""
        if _looks_into_files(step):
            if any(self._changed.get(path, 0) > original.number for path in step.viewed):
                return _AFTER_CHANGE
            just_now = (
                self._unknown_change >= max(original.number + 1, self._edit)
                and step.number - self._unknown_change <= _NEAR
            )
            return _AFTER_UNKNOWN if just_now else None
        has_passed = step.is_suite and not step.failed
        if (self._code_edit if has_passed else self._edit) > original.number:
            return _AFTER_CHANGE
        if step.kinds == {Kind.VERSION_CONTROL} and not step.has_effect:
            return _AFTER_UNKNOWN if self._git_effect > original.number else None
        effect = self._code_effect if has_passed else self._effect
        return _AFTER_UNKNOWN if effect > original.number else None


def _edits_only_prose(step: Step) -> bool:
    only_named = bool(step.changed) and step.kinds <= CHANGES and not step.may_change_files
    return only_named and all(path.endswith(_PROSE) for path in step.changed)


def _looks_into_files(step: Step) -> bool:
    """A search is of files, and not of folders, where each name has an ending."""
    return not step.failed and all(
        one.path
        and (one.kind is Kind.READ or (one.kind is Kind.SEARCH and "." in one.path.rpartition("/")[2][1:]))
        for one in step.operations
    )


def _has_moved(earlier: Step, step: Step) -> bool:
    both_worked = step.judgeable and earlier.judgeable and not (earlier.failed or step.failed)
    return both_worked and not (step.answered_as(earlier) or resemblance.is_sent_twice(earlier, step))


def same_failures(repeats: list[Repeat], step: Step, most: int) -> list[Step]:
    """`step`, after the tries before it that asked and failed alike, with no change between them."""
    tries = [step]
    for repeat in reversed(repeats[-_FAILURES_WITHIN:]):
        earlier = repeat.original
        if repeat.step is not tries[0] or len(tries) == most or repeat.excuse not in (None, _ONE_RETRY):
            continue
        if (
            _went_wrong(step)
            and _went_wrong(earlier)
            and earlier.key == step.key
            and step.answered_as(earlier)
        ):
            tries.insert(0, earlier)
    return tries


def _went_wrong(step: Step) -> bool:
    """A probe that complains, as `ls` does of a missing folder, has said more than no."""
    is_only_a_no = step.empty and step.kinds != {Kind.PRINT}
    return step.failed or (step.call.status is Status.ERROR and not is_only_a_no)
