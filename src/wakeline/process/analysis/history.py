"""One agent's steps, with the analyses that several detectors share."""

import re
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property

from wakeline.process.analysis.dead_steps import DeadSteps
from wakeline.process.analysis.polling import spells_of
from wakeline.process.analysis.repeats import RepeatFinder
from wakeline.process.analysis.results import words_of
from wakeline.process.analysis.step import Step, StepBuilder
from wakeline.process.analysis.uses import Uses, Work
from wakeline.process.operation import Kind
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Agent, Event, Message

_STUDY = re.compile(r"(?i)\b(?:review|audit|explor|research|investigat|survey|understand|analy[sz]|plan\b)")
_ABSENCE = re.compile(
    r"(?i)\b(?:gone|left ?overs?|no longer (?:used|referenced)|remaining (?:ref|use|mention))"
)
_ID_WITHIN, _SHORTEST_ID, _SHORTEST_JOB_ID = 400, 6, 4  # characters
_POLLED_WITHIN = 20  # calls
_GIST = 200  # the characters at the start of a request that say what it is for


class History:
    """An agent's steps, built one event at a time.

    `steps`, `repeats` and `polls` are current after each `update`, so a live session can read them. The
    cached properties look ahead: read those only when the run has ended.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.steps: list[Step] = []
        self.requests: list[str] = []
        self._builder, self._repeat_finder = StepBuilder(), RepeatFinder()
        self.repeats, self.polls = self._repeat_finder.repeats, self._repeat_finder.polls
        for event in agent.events:
            self.update(event)

    def update(self, event: Event) -> None:
        if step := self._builder.update(event):
            step.started_by = self._starter(step)
            self.steps.append(step)
            self._repeat_finder.update(step)
        elif type(event) is Message and event.role == "user":
            self.requests.append(event.text)

    def _starter(self, poll: Step) -> Step | None:
        """Where the log does not link them, the call that answered with the id that is polled."""
        if started := poll.call.continues:
            return self.steps[started - 1] if 0 < started <= len(self.steps) else None
        job = poll.operations[0].subject if poll.kinds == {Kind.POLL} and not poll.operations[0].words else ""
        for earlier in reversed(self.steps[-_POLLED_WITHIN:] if len(job) >= _SHORTEST_JOB_ID else ()):
            if earlier.key == poll.key:
                return earlier.started_by
            if job in earlier.call.result[-_ID_WITHIN:] and Kind.DELEGATE not in earlier.kinds:
                return earlier.started_by or earlier
        return None

    @cached_property
    def waits(self) -> list[list[Step]]:
        """The polls of each spell of waiting."""
        return spells_of(self.steps)

    @cached_property
    def studies(self) -> set[int]:
        """The requests that ask for reading: a review, an exploration, a plan."""
        return {number for number, text in enumerate(self.requests, 1) if _STUDY.search(text, 0, _GIST)}

    def seeks_absence(self, step: Step) -> bool:
        """Whether it found nothing where the user had asked to make sure that nothing is left."""
        request = self.requests[step.request - 1] if step.request else ""
        return step.empty and Kind.SEARCH in step.kinds and _ABSENCE.search(request, 0, _GIST) is not None

    @cached_property
    def work(self) -> Work:
        return Work(self.steps, " ".join(self.requests))

    @cached_property
    def staleness(self) -> Sequence[float]:
        """By call number, the share of its result that was seen since the last edit or compaction."""
        shares = array("d", [0.0])
        since = compaction_count = 0
        for position, step in enumerate(self.steps):
            if step.compaction_count != compaction_count or self.work.kept_changes(step):
                since, compaction_count = step.number, step.compaction_count
            shares.append(self._repeat_finder.overlaps.since(position, since))
        return shares

    @cached_property
    def unexplained_overlap(self) -> Sequence[float]:
        """`staleness` without the repeats that have a good reason."""
        excused = {repeat.step.number for repeat in self.repeats if repeat.excuse}
        return array(
            "d", (0.0 if number in excused else share for number, share in enumerate(self.staleness))
        )

    @cached_property
    def delegates(self) -> set[bytes]:
        """The words that may be the ids of subagents: those with a digit, in the answers to delegations."""
        answers = (step.call.result[:_ID_WITHIN] for step in self.steps if Kind.DELEGATE in step.kinds)
        return {
            word for word in words_of(" ".join(answers)) if not word.isalpha() and len(word) >= _SHORTEST_ID
        }

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.agent, self.steps, self.requests)

    @cached_property
    def dead_steps(self) -> DeadSteps:
        return DeadSteps(self.steps, self.repeats, self.work, self.uses)


def exemptions(excused: Iterable[tuple[str, int]]) -> list[Exemption]:
    """One for each reason, with all its calls."""
    calls: dict[str, set[int]] = {}
    for reason, number in excused:
        calls.setdefault(reason, set()).add(number)
    return [Exemption(reason=reason, calls=sorted(numbers)) for reason, numbers in calls.items()]
