"""Finding the calls that left no trace."""

import re
from collections import Counter
from enum import Enum
from itertools import groupby, pairwise

from msgspec import Struct

from wakeline.process.analysis import results
from wakeline.process.analysis.failures import is_retry
from wakeline.process.analysis.repeats import PLAIN_ENOUGH, Repeat
from wakeline.process.analysis.step import CHANGES, LOOKS, TALK, Step, similarity
from wakeline.process.analysis.uses import Uses, Work
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Status

_OPENING = 3
_STREAK = 3
_FAINT, _ANSWERED, _HINT, _LIKELY, _DROPPED, _SURE = 0.2, 0.25, 0.35, 0.7, 0.8, 0.9  # certainties
_MOSTLY_SPELLED, _MOST_LINES = 0.45, 200
_READ_ONLY = LOOKS | {Kind.INSPECT}
_PROGRAMS = (Kind.RUN, Kind.UNKNOWN, Kind.VERSION_CONTROL)
_MENDED_WITHIN = 3
_NARRATION = 150  # characters
_CAPTION = re.compile(r"^(?:===|Test(?:ing)?\b|\W*Testing)|[✓✗❌]|PASS|FAIL")


class Reason(Enum):
    """Why a call came to nothing."""

    IDLE = "idle"
    NARRATION = "narration"
    ABANDONED = "abandoned"
    OVERWRITTEN = "overwritten"
    ORPHANED = "orphaned"
    REPEATED = "repeated"
    UNUSED = "unused"
    THROWAWAY = "throwaway"


class DeadStep(Struct, gc=False):
    """A call that came to nothing, and how sure that is."""

    step: Step
    reason: Reason
    certainty: float

    @property
    def is_plain(self) -> bool:
        """Whether a finding may name it. A script run once, or a page of little use, is only a hint."""
        return self.certainty >= PLAIN_ENOUGH and self.reason is not Reason.THROWAWAY


class DeadSteps:
    """The dead steps of a finished run, and the look-alikes that are excused."""

    def __init__(self, steps: list[Step], repeats: list[Repeat], work: Work, uses: Uses) -> None:
        self._steps, self._work, self._uses = steps, work, uses
        self._last_success = {step.key: step.number for step in steps if not step.failed}
        self._tool_worked = {step.call.tool: step.number for step in steps if _is_served(step)}
        self._changed = {path for step in steps for path in step.changed}
        self._last_install = max((step.number for step in steps if _installs(step)), default=0)
        self._times = Counter(step.key for step in steps)
        self.dead: dict[int, DeadStep] = {}
        self.excused: list[tuple[str, int]] = []
        self.unused_fetches = {step.number for step in steps if _is_unused_fetch(step, uses)}
        self._find_redone(repeats)
        for position, step in enumerate(steps):
            if step.judgeable and not step.waits and step.kinds.isdisjoint(TALK):
                self._judge(position, step)
        self._harden_streaks()
        self.plainly_dead = {number for number, one in self.dead.items() if one.is_plain}

    def _find_redone(self, repeats: list[Repeat]) -> None:
        for repeat in repeats:
            if repeat.is_plain:
                self._mark(repeat.step, Reason.REPEATED, repeat.strength)
        acts = (step for step in self._steps if not step.kinds <= LOOKS | TALK and not step.is_glance)
        for earlier, later in pairwise(acts):
            if _overwrites(earlier, later):
                self._mark(earlier, Reason.OVERWRITTEN, 1.0)

    def _harden_streaks(self) -> None:
        """One unused look may have confirmed something. Several in a row were aimless."""
        unused = {number for number, one in self.dead.items() if one.reason is Reason.UNUSED}
        for is_unused, steps in groupby(self._steps, lambda step: step.number in unused):
            if is_unused and len(streak := list(steps)) >= _STREAK:
                for step in streak:
                    self._mark(step, Reason.UNUSED, _LIKELY)

    def _judge(self, position: int, step: Step) -> None:
        if step.kinds == {Kind.PRINT}:
            self._judge_print(step)
        elif step.kinds <= _READ_ONLY:
            self._judge_look(position, step)
        elif step.failed:
            self._judge_failure(position, step)
        elif step.number in self.unused_fetches and not step.scripts:
            self._mark(step, Reason.THROWAWAY, _HINT)
        elif self._is_orphan(step):
            self._mark(step, Reason.ORPHANED, _SURE)
        elif self._work.is_one_off(step):
            self._judge_script(step)

    def _judge_print(self, step: Step) -> None:
        if not step.empty and self._uses.was_ordered(step):
            self.excused.append(("a command that the user asked for", step.number))
        elif step.call.result_size <= len(step.text) + _NARRATION:  # else it printed more than its own words
            self._mark(step, Reason.IDLE, 1.0)

    def _judge_script(self, step: Step) -> None:
        """Inline code is a way to look at things, and leaves nothing behind. Only its idle talk counts."""
        reason, certainty = _judge_output(step)
        if step.programs or certainty > _HINT:
            self._mark_with_its_script(step, reason, certainty)

    def _is_orphan(self, step: Step) -> bool:
        """A scratch file that nothing runs, reads or names, but to delete it."""
        path = step.rewritten
        if path is None or not self._work.is_scratch(path) or path in self._work.runs:
            return False
        return step.number <= self._uses.known_until and not self._uses.comes_up_again(step)

    def _judge_look(self, position: int, step: Step) -> None:
        uses = self._uses
        if step.empty or step.failed:
            self.excused.append(("a search that rules something out", step.number))
        elif self._can_tell_use(step) and not uses.comes_up_again(step) and not uses.taken_from(step):
            if position < _OPENING:
                self.excused.append(("an opening look around", step.number))
            elif step.number <= uses.known_until:
                self._mark(step, Reason.UNUSED, _LIKELY if Kind.READ in step.kinds else _FAINT)

    def _can_tell_use(self, step: Step) -> bool:
        """Not where silence is the use: a look at its own output, a record that was the wrong one, a sum."""
        if step.call.cut_by_log or not self._changed.isdisjoint(step.viewed):
            return False
        return all(one.path or _is_bare_probe(one) for one in step.operations)

    def _judge_failure(self, position: int, step: Step) -> None:
        """A suite that ran and failed is news. Another failure is a dead end, unless it was made to work."""
        if step.kinds <= CHANGES or step.call.status is Status.DENIED or self._work.kept_changes(step):
            return
        following = self._steps[position + 1 : position + 1 + _MENDED_WITHIN]
        if (not step.is_suite or results.never_started(step.call)) and not self._is_taken_up(step, following):
            # What was missing may have been installed since.
            answered = step.number < self._last_install and (
                results.never_started(step.call) or _installs(following[0])
            )
            reason = Reason.REPEATED if self._times[step.key] > _STREAK else Reason.ABANDONED
            self._mark_with_its_script(step, reason, _ANSWERED if answered else _DROPPED)

    def _is_taken_up(self, step: Step, following: list[Step]) -> bool:
        return (
            self._last_success.get(step.key, 0) > step.number
            or (step.kinds == {Kind.UNKNOWN} and self._tool_worked.get(step.call.tool, 0) > step.number)
            or self._uses.was_reported(step.error)
            or any(self._work.last_success.get(path, 0) > step.number for path in step.programs)
            or any(_leads_on(step, later) for later in following)
        )

    def _mark_with_its_script(self, step: Step, reason: Reason, certainty: float) -> None:
        work = self._work
        self._mark(step, reason, certainty)
        for path in step.programs:
            in_vain = work.is_one_off(step) or path not in work.last_success
            if in_vain and (writer := work.created.get(path)) and writer.changed == (path,):
                self._mark(writer, reason, certainty)

    def _mark(self, step: Step, reason: Reason, certainty: float) -> None:
        known = self.dead.get(step.number)
        if known is None or certainty >= known.certainty:
            self.dead[step.number] = DeadStep(step, reason, certainty)


def _is_unused_fetch(step: Step, uses: Uses) -> bool:
    """The web answers every search, so there junk has to be told by the little that is taken from it."""
    return Kind.NETWORK in step.kinds and not (step.failed or step.has_effect) and uses.taken_from(step) < 2


def _is_served(step: Step) -> bool:
    """A call of a tool with one job, such as a booking, that worked."""
    return not step.failed and step.kinds == {Kind.UNKNOWN} and not step.operations[0].via_shell


def _installs(step: Step) -> bool:
    return Kind.INSTALL in step.kinds and not step.failed


def _is_bare_probe(operation: Operation) -> bool:
    """Such as `date` or `uname -a`."""
    return bool(operation.words) and all(word.startswith("-") for word in operation.words[1:])


def _leads_on(failed: Step, later: Step) -> bool:
    """Another try that works, or a mended script that gets further."""
    if failed.scripts and later.scripts and similarity(failed, later) >= 0.5:
        return not later.failed or failed.error != later.error
    return not later.failed and (is_retry(failed.call, later.call) or _same_target(failed, later))


def _same_target(failed: Step, later: Step) -> bool:
    """One program on one thing, such as another query to the same database."""
    heads = {one.words[:2] for one in failed.operations if one.kind in _PROGRAMS and one.words[1:2]}
    return any(one.words[:2] in heads and not one.words[1].startswith("-") for one in later.operations)


def _overwrites(earlier: Step, later: Step) -> bool:
    return (
        earlier.changed == (later.rewritten,)
        and len(earlier.operations) == 1
        and earlier.request == later.request
    )


def _judge_output(step: Step) -> tuple[Reason, float]:
    """By how much of it the script spells out. Headings and verdicts may belong to a real check."""
    code = "\n".join(step.scripts)
    lines = [line.strip() for line in sorted(step.lines)[:_MOST_LINES] if any(map(str.isalpha, line))]
    spelled = [line for line in lines if line in code]
    enough = max(_NARRATION, _MOSTLY_SPELLED * sum(map(len, lines)))
    if sum(len(line) for line in spelled if not _CAPTION.search(line)) >= enough:
        return Reason.NARRATION, 1.0
    return Reason.THROWAWAY, _LIKELY if sum(map(len, spelled)) >= enough else _HINT
