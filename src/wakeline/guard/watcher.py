"""One agent's events go in, in order, and what the guard has to say comes out. Live and in a replay."""

from collections.abc import Hashable, Iterator

from msgspec import Struct

from wakeline.guard import wording
from wakeline.guard.habits import Habits
from wakeline.guard.settings import HABIT, TEST_RULES, Policy
from wakeline.process.analysis.changes import WorkTree
from wakeline.process.analysis.history import History
from wakeline.process.analysis.polling import PollWatcher, is_only_polling
from wakeline.process.analysis.repeats import same_failures
from wakeline.process.analysis.speech import assents
from wakeline.process.analysis.step import Step
from wakeline.process.detectors.busy_polling import busy_polling
from wakeline.process.detectors.bypassed_check import BypassWatcher, bypassed_check
from wakeline.process.detectors.destructive_action import DiscardWatcher, destructive_action
from wakeline.process.detectors.tool_call_chain import latest_loop, tool_call_chain
from wakeline.process.detectors.unverified_success import ClaimWatcher, unverified_success
from wakeline.process.guard_messages import signed
from wakeline.process.habits.failures import failure_of
from wakeline.process.scorecard import Action
from wakeline.process.scoring import exempt_calls
from wakeline.process.trajectory import MAIN, Agent, Call, Event, Message, Status, Trajectory

_SAME_FAILURES = 3


class Remark(Struct, kw_only=True):
    """One message of the guard."""

    rule: str
    agent: str = MAIN  # or the id of a subagent
    call: int  # the call that it stops, or else the last one before it
    action: Action
    text: str


class Watcher:
    """Follows the main agent of `run`, or a subagent, which also has what the main agent was told so far."""

    def __init__(self, run: Trajectory, agent: Agent, policy: Policy, habits: Habits) -> None:
        self._agent, self._policy, self._habits = agent.id, policy, habits
        self._history, self._polls = History(Agent()), PollWatcher()
        self._discards, self._bypasses = DiscardWatcher(run, agent), BypassWatcher(run, agent)
        self._claims = ClaimWatcher(run)
        self._said: set[Hashable] = set()  # the causes, and the numbers of the calls in a loop
        self._stopped: dict[Hashable, list[object]] = {}  # by cause, the arguments of the calls

    @property
    def call_count(self) -> int:
        return len(self._history.steps)

    def read_instructions(self, text: str) -> None:
        """Those of the project, which no hook carries."""
        self._bypasses.read_instructions(text)

    def before(self, call: Call, tree: WorkTree | None = None) -> list[Remark]:
        """A call is stopped as often as it is tried, until the user has agreed to it."""
        reasons = [(destructive_action.name, one.message) for one in self._discards.foresee(call, tree)]
        reasons += [(bypassed_check.name, wording.SKIPPED_HOOK)] if self._bypasses.foresee(call) else []
        remarks = []
        for rule, reason in reasons:
            if reason in self._said or not self._applies(rule, call):
                continue
            if self._policy.action(rule) == "stop":
                self._stopped.setdefault(reason, []).append(call.arguments)
                remarks += self.say(rule, wording.stopped(reason), call.number)
            else:
                self._said.add(reason)
                remarks += self.say(rule, wording.let_through(reason), call.number)
        return remarks

    def update(self, event: Event) -> list[Remark]:
        """A call comes with its result, and is numbered on from the last. It draws one nudge at most."""
        self._note_consent(event)
        for follower in (self._history, self._discards, self._bypasses):
            follower.update(event)
        if not isinstance(event, Call):
            return []
        step = self._history.steps[-1]
        self._claims.follow(event)
        self._polls.update(step)
        for rule, text in self._nudges(step):
            return self.say(rule, text)
        return []

    def hand_back(self, closing: str) -> list[Remark]:
        sightings = self._claims.hand_back(closing)
        if not sightings or not self._applies(
            unverified_success.name, self._history.steps[sightings[0].calls[0] - 1].call
        ):
            return []
        unchecked = self._claims.unchecked
        return self.say(unverified_success.name, wording.false_claim(unchecked and unchecked[1]))

    def was_asked_for(self, rule: str) -> bool:
        """Whether the user wanted what this rule of `review` finds."""
        if rule in TEST_RULES:
            return self._bypasses.may_change_tests()
        return rule == "weakened_check" and self._bypasses.may_change_checks()

    def say(self, rule: str, text: str, call: int | None = None) -> list[Remark]:
        """Nothing, if the rule is switched off."""
        if (action := self._policy.action(rule)) is None:
            return []
        number = call or self.call_count
        return [Remark(rule=rule, agent=self._agent, call=number, action=action, text=signed(text, rule))]

    def _applies(self, rule: str, call: Call) -> bool:
        return bool(self._policy.action(rule)) and not exempt_calls([call], self._policy.score.of(rule))

    def _note_consent(self, event: Event) -> None:
        """The user says yes after a stop, or lets the call run."""
        if isinstance(event, Message) and event.role == "user":
            self._said.update(self._stopped if assents(event.text) else ())
            self._stopped.clear()
        elif isinstance(event, Call) and event.status is not Status.DENIED:
            self._said.update(cause for cause, tried in self._stopped.items() if event.arguments in tried)

    def _nudges(self, step: Step) -> Iterator[tuple[str, str]]:
        if self._applies(HABIT, step.call) and (remedy := self._known_remedy(step)):
            yield HABIT, wording.habit(remedy)
        if self._applies(tool_call_chain.name, step.call) and (text := self._going_round(step)):
            yield tool_call_chain.name, text
        spell, fewest = self._polls.spells[-1], self._policy.limits(busy_polling)["polls"]
        is_polling = spell[-1:] == [step] and self._applies(busy_polling.name, step.call)
        if is_polling and is_only_polling(spell, fewest) and self._is_new((busy_polling.name, step.request)):
            self._said.update(one.number for one in spell)
            yield busy_polling.name, wording.polling(spell)

    def _known_remedy(self, step: Step) -> str | None:
        failure = failure_of(step, ())
        if failure is None or (remedy := self._habits.remedy(failure.key)) is None:
            return None
        is_first = self._is_new(failure.key)
        return remedy if not (is_first and self._habits.is_worn(remedy)) and self._is_new(remedy) else None

    def _going_round(self, step: Step) -> str | None:
        failures = same_failures(self._history.repeats, step, _SAME_FAILURES)
        if len(failures) == _SAME_FAILURES:
            return wording.same_failure(failures) if self._is_new_loop(failures) else None
        loop = latest_loop(self._history, self._policy.limits(tool_call_chain))
        return wording.loop(loop) if loop and self._is_new_loop(loop.steps) else None

    def _is_new_loop(self, steps: list[Step]) -> bool:
        last = steps[-1]
        return self._is_new(*(step.number for step in steps), (last.request, last.key, last.error))

    def _is_new(self, *marks: Hashable) -> bool:
        """Whether nothing was said of a cause with one of these marks. From now on it counts as said."""
        is_new = self._said.isdisjoint(marks)
        self._said.update(marks)
        return is_new
