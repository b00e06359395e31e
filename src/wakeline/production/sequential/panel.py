"""All the signals of one stream, and the one false-alarm budget that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from wakeline.production.model import limits
from wakeline.production.model.trace import Trace
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.reference import THIN, Reference
from wakeline.production.sequential.signal import Check, Signal, signal_id
from wakeline.production.sequential.topics import Topics
from wakeline.production.settings import MonitorSettings

# The shares add up to 1. Half of each test's part covers a wrong baseline bound, half its e-detector.
WHOLE = 0.6
COHORTS = 0.2
_OPEN_POOLS = {"standing": 0.1, "late": 0.1}
_BOUNDS = 0.5
_SPREAD = 4


class Budget(Struct):
    """Divides one chance of a false alarm among all tests, those not yet known included."""

    rate: float
    traces: int
    drawn: dict[str, int] = {}

    def fund(self, signal: Signal, share: float) -> None:
        signal.stake = self.rate * share * (1 - _BOUNDS) / self.traces
        signal.looks.error = self.rate * share * _BOUNDS

    def draw(self, pool: str) -> float:
        """The share of the next test in a pool of any number of tests: a series that adds up to the pool."""
        before = self.drawn.get(pool, 0)
        self.drawn[pool] = before + 1
        return _OPEN_POOLS[pool] * _SPREAD / ((before + _SPREAD) * (before + _SPREAD + 1))

    @property
    def spare_error(self) -> float:
        """Standing tests have no baseline bound. Their half covers the limits that monitors estimate."""
        return self.rate * _OPEN_POOLS["standing"] * _BOUNDS


# A visit counts once in each test. So that its later turns are heard, one of them goes to this cohort.
LATER_TURNS = "later turns of a visit"
_LATER_TURN = (1, 2, 4, 1, 3, 8, 1, 15)  # which one, by the visit's number
_VALUES_PER_STEP = 10
_VALUES_PER_COHORT_STEP = 40
_LATECOMER_VALUES = 50
_EXAMPLES = 5
_SUSPICIOUS = 1e-4  # the evidence from which examples are collected


class PanelState(Struct):
    """The signals of one stream, and where its baseline ends."""

    budget: Budget
    signals: dict[str, Signal] = {}
    learning: bool = True
    baseline_end: int = 0  # the values of traces up to this one are the baseline's, however late they come
    now: int = 0
    cohorts: list[str] = []
    accepted: list[str] = []  # standing faults that the user has accepted
    # For each visit, the marks of the signals that have its value. Text is far quicker to store than lists.
    counted: dict[int, str] = {}
    lower_is_better: list[str] = []  # scores
    dependence: float = 1.0  # how many of the baseline's visits were worth one independent one


class Panel:
    """Takes values from the monitors, and learns or tests them."""

    def __init__(self, state: PanelState, settings: MonitorSettings, checks: Mapping[str, Check]) -> None:
        self.state = state
        self.settings = settings
        self.checks = checks
        self.stirred: dict[str, Signal] = {}  # those that ring or are in alarm, since the engine last looked
        self._found: dict[tuple[str, str, str, str | None], Signal | None] = {}
        self._marks: dict[str, str] = {}  # one character for each signal of all traffic, by its position
        self.has_visits = False  # whether the engine has marked any trace as part of one

    def feed(self, check: Check, subject: str, traces: Sequence[Trace], values: Sequence[float]) -> None:
        """One value for each trace, to the signal of all traffic and to those of the traces' cohorts."""
        if not values or (signal := self.signal(check, subject)) is None:
            return
        if self.has_visits:
            first, later = self.independent(signal, traces)
            if later and check.cohorts and (part := self.signal(check, subject, LATER_TURNS)):
                self.note_mix(part, [traces[at] for at in later])
                self._note_ages(part, traces, values, later)
                self.push(part, [traces[at] for at in later], [values[at] for at in later])
            self._note_ages(signal, traces, values, first)
            if len(first) < len(traces):
                traces, values = [traces[at] for at in first], [values[at] for at in first]
        if values and check.cohorts and self.state.cohorts:
            self._feed_cohorts(signal, traces, values)
        elif values:
            self.push(signal, traces, values)

    def independent(self, signal: Signal, traces: Sequence[Trace]) -> tuple[list[int], list[int]]:
        """The positions of the traces that are their visit's first for this signal, and of its later turn."""
        counted, first, later = self.state.counted, [], []
        if signal.id not in self._marks:
            whole = (name for name, other in self.state.signals.items() if other.cohort is None)
            self._marks = {name: chr(position) for position, name in enumerate(whole)}
        own = self._marks[signal.id]
        for at, trace in enumerate(traces):
            if not (unit := trace.unit):
                first.append(at)
            elif own not in (heard := counted.get(unit, "")):
                counted[unit] = heard + own
                first.append(at)
            elif trace.turn == _LATER_TURN[unit % len(_LATER_TURN)]:
                later.append(at)
        self.state.counted = limits.trimmed(counted, limits.VISITS)
        return first, later

    def note_mix(self, signal: Signal, traces: Sequence[Trace]) -> None:
        if self.state.cohorts and not self.state.learning:
            for trace in traces:
                signal.mix[trace.cohort or ""] = signal.mix.get(trace.cohort or "", 0) + 1

    def cohorts_of(self, signal: Signal) -> dict[str, Signal]:
        check = self.checks[signal.check]
        return {name: own for name in self.state.cohorts if (own := self.find(check, signal.subject, name))}

    def find(self, check: Check, subject: str, cohort: str | None = None) -> Signal | None:
        return self.state.signals.get(signal_id(check.id, subject, cohort))

    def rebase(self, signal: Signal, *, from_run: bool) -> None:
        """Test it anew: against its values since the onset, or else against the next that come."""
        fresh = self._blank(self.checks[signal.check], signal.subject, signal.cohort)
        if self.checks[signal.check].standing:
            self.state.accepted.append(signal.id)
        else:
            if topics := signal.reference.topics:
                fresh.reference.topics = Topics(matter=topics.matter)
            if from_run and not signal.reference.draws:
                fresh.reference.values.add(signal.run)
                fresh.reference.values.add(signal.calm)
            else:
                fresh.looks.next_size = _LATECOMER_VALUES
            fresh.stepped_at = self.state.now
            self._start(fresh, self.state.budget.draw("late"))
        self._put(fresh)

    def reinstate(self, signal: Signal) -> None:
        """Take back a `rebase`."""
        self.state.accepted = [name for name in self.state.accepted if name != signal.id]
        self._put(signal)

    def _put(self, signal: Signal) -> None:
        signal.history, self.state.signals[signal.id] = self.state.signals[signal.id].history, signal
        self.stirred.pop(signal.id, None)
        self._found.clear()

    def _note_ages(
        self, signal: Signal, traces: Sequence[Trace], values: Sequence[float], counted: list[int]
    ) -> None:
        if signal.run.count:
            young = [values[at] for at in counted if not traces[at].resumed]
            signal.resumed += len(counted) - len(young)
            signal.young.add(Moments.of(young))

    def _feed_cohorts(self, signal: Signal, traces: Sequence[Trace], values: Sequence[float]) -> None:
        by_cohort, mix = defaultdict(list), signal.reference.mix if self.state.learning else signal.mix
        for trace, value in zip(traces, values, strict=True):
            by_cohort[trace.cohort].append(value)
        for cohort, own in by_cohort.items():
            mix[cohort or ""] = mix.get(cohort or "", 0) + len(own)
        self.push(signal, traces, values)
        for cohort, own in by_cohort.items():
            if cohort is not None and (
                part := self.signal(self.checks[signal.check], signal.subject, cohort)
            ):
                self._push_cohort(part, traces, own)

    def hold_to(self, check: Check, subject: str, level: float | None, limit: float) -> None:
        """Set a standing check's limit, which must not depend on the values that it is about to judge."""
        if signal := self.signal(check, subject):
            signal.level, signal.limit = level, min(1.0, limit + (signal.min_effect or 0))

    def signal(self, check: Check, subject: str, cohort: str | None = None) -> Signal | None:
        """The signal, made on first use; None if it is exempt."""
        key = (check.rule, check.name, subject, cohort)
        if key not in self._found:
            self._found[key] = self._find(check, subject, cohort)
        return self._found[key]

    def push(self, signal: Signal, traces: Sequence[Trace], values: Sequence[float]) -> None:
        """Values of one signal, for traces in rising order."""
        signal.note_topics(traces, values)
        if self.is_early(traces[0]) and not self.checks[signal.check].standing:
            early = sum(map(self.is_early, traces))
            learned = Moments.of(values[:early])
            signal.history.add(traces[early - 1].number, learned.count, learned.total)
            signal.learn(learned)
            traces, values = traces[early:], values[early:]
        if values:
            self._queue(signal, traces[-1].number, values)
            if signal.run.count and _wants_examples(signal):
                _keep_examples(signal, traces, values)

    def flush(self) -> None:
        for signal in self.state.signals.values():
            if signal.pending:
                self._step(signal)

    def measure_swings(self) -> None:
        for signal in self.state.signals.values():
            signal.reference.measure_swing(signal.history)

    def set_dependence(self, dependence: float) -> None:
        self.state.dependence = dependence
        for signal in self.state.signals.values():
            signal.dependence = dependence

    def freeze(self, growing_to: int = 0) -> None:
        """End the baseline: share out the budget among the signals known by now, and set their limits.

        With `growing_to`, each goes on learning up to that many values, and its limit tightens.
        """
        self.state.learning, self.state.baseline_end = False, self.state.now
        learned = [signal for signal in self.state.signals.values() if not self.checks[signal.check].standing]
        for pool, in_cohort in ((WHOLE, False), (COHORTS, True)):
            members = [signal for signal in learned if (signal.cohort is not None) == in_cohort]
            weights = sum(self.checks[signal.check].weight for signal in members)
            for signal in members:
                self._start(signal, pool * self.checks[signal.check].weight / weights, growing_to)
                signal.widen(self.state.now + 1)

    def parent_of(self, signal: Signal) -> Signal | None:
        if signal.cohort is None:
            return None
        return self.signal(self.checks[signal.check], signal.subject)

    def is_early(self, trace: Trace) -> bool:
        """Whether its values belong to the baseline."""
        return self.state.learning or trace.number <= self.state.baseline_end

    def _push_cohort(self, signal: Signal, everyone: Sequence[Trace], values: Sequence[float]) -> None:
        """As `push`, but picks out the cohort's own traces only when they are needed."""
        if (
            self.is_early(everyone[0])
            or signal.reference.topics
            or (signal.run.count and _wants_examples(signal))
        ):
            self.push(signal, [trace for trace in everyone if trace.cohort == signal.cohort], values)
        else:
            self._queue(signal, everyone[-1].number, values)

    def _queue(self, signal: Signal, last_trace: int, values: Sequence[float]) -> None:
        signal.pending += values
        signal.last_trace = last_trace
        if len(signal.pending) >= (_VALUES_PER_STEP if signal.cohort is None else _VALUES_PER_COHORT_STEP):
            self._step(signal)

    def _step(self, signal: Signal) -> None:
        signal.step(self.state.now)
        if not signal.run.count:
            if parent := self.parent_of(signal):
                signal.parent_at_onset = parent.seen
        elif signal.alarm is not None or signal.rings:
            self.stirred[signal.id] = signal

    def _find(self, check: Check, subject: str, cohort: str | None) -> Signal | None:
        state, rule = self.state, self.settings.rule(check.rule)
        name = signal_id(check.id, subject, cohort)
        if name in state.accepted or any(fnmatchcase(subject, pattern) for pattern in rule.exempt):
            return None
        if name not in state.signals:
            signal = state.signals[name] = self._blank(check, subject, cohort)
            if check.standing:
                state.budget.fund(signal, state.budget.draw("standing"))
            elif not state.learning:
                signal.looks.next_size = _LATECOMER_VALUES
                self._start(signal, state.budget.draw("late"))
        return state.signals[name]

    def _blank(self, check: Check, subject: str, cohort: str | None) -> Signal:
        own = self.settings.rule(check.rule).min_effect
        return Signal(
            check=check.id,
            subject=subject,
            cohort=cohort,
            reference=Reference(topics=None if check.standing else Topics()),
            dependence=self.state.dependence,
            min_effect=check.min_effect if own is None else own,
        )

    def _start(self, signal: Signal, share: float, growing_to: int = 0) -> None:
        self.state.budget.fund(signal, share)
        signal.looks.thin = signal.reference.size < max(THIN, growing_to)
        signal.looks.wanted = max(signal.looks.wanted, growing_to)
        signal.staked_until, signal.onset = self.state.baseline_end, self.state.now + 1
        signal.look()


def _wants_examples(signal: Signal) -> bool:
    return len(signal.examples) < _EXAMPLES and sum(signal.evidence) > _SUSPICIOUS


def _keep_examples(signal: Signal, traces: Sequence[Trace], values: Sequence[float]) -> None:
    worst = sorted(range(len(values)), key=values.__getitem__, reverse=True)
    room = _EXAMPLES - len(signal.examples)
    signal.examples += [traces[at].label for at in worst[:room] if values[at] > (signal.limit or 0)]
