"""One sequential test: an e-detector, with an estimate of the onset and a test of recovery."""

from collections.abc import Sequence
from math import log

from msgspec import Struct, field

from wakeline.production.model.trace import Trace
from wakeline.production.sequential.bounds import FRACTIONS, growth
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.reference import FEWEST_VALUES, History, Looks, Reference


class Check(Struct, frozen=True, kw_only=True):
    """One question that a monitor asks of a value from 0 to 1 per trace, where higher is worse."""

    rule: str
    name: str
    measure: str  # what the mean is, in words
    message: str  # may use {subject}, {baseline}, {current} and {limit}
    advice: str
    weight: float = 1  # its claim on the false-alarm budget
    min_effect: float | None = None  # None scales with the baseline
    standing: bool = False  # judged by a limit that the monitor gives, so that it holds from the first trace
    mirrored: bool = False  # the value is 1 − a score, and the score is what users see
    share: bool = True  # shown as a percentage
    cohorts: bool = True

    @property
    def id(self) -> str:
        return f"{self.rule}.{self.name}"


# Evidence is capped so that it fades soon after a fault has gone. Lowering it never harms the bound.
_MOST_EVIDENCE = 1e3
_RECOVERY_LOG_ODDS = 12.0
_SPARSEST = 50  # traces per value
_LARGEST_PILE_UP = 0.15  # above the limit; more is a fault, even if only old sessions have it
_NO_EVIDENCE = (0.0,) * len(FRACTIONS)


class Signal(Struct, omit_defaults=True, kw_only=True):
    """Each trace stakes `stake` on a change that begins with it, and the alarm rings at winnings of 1.

    While the mean stays at or below `limit`, the chance of that is at most the sum of the stakes.
    """

    check: str
    subject: str
    cohort: str | None = None
    reference: Reference = field(default_factory=Reference)
    looks: Looks = field(default_factory=Looks)
    level: float | None = None  # the baseline's mean
    limit: float | None = None
    min_effect: float | None = None
    stake: float = 0.0
    dependence: float = 1.0  # this many values count as one, in the limit and in the bets
    staked_until: int = 0  # this many traces have had their stakes placed
    stepped_at: int = 0
    evidence: tuple[float, ...] = _NO_EVIDENCE
    pending: list[float] = []
    last_trace: int = 0
    history: History = field(default_factory=History)
    seen: tuple[int, float] = (0, 0.0)  # count and total since the baseline
    # The run is the stretch up to now over which the values most exceed the limit.
    run: Moments = field(default_factory=Moments)
    onset: int = 1
    parent_at_onset: tuple[int, float] = (0, 0.0)  # `seen` of the signal over all cohorts
    mix: dict[str, int] = {}  # the values of the run by cohort, where "" is none
    resumed: int = 0  # how many of them are of sessions that had an earlier visit ...
    young: Moments = field(default_factory=Moments)  # ... and the others
    examples: list[str] = []
    alarm: int | None = None
    ask_at: int = 0  # an alarm that was held back is considered again at this trace
    recovery: float = 0.0
    calm: Moments = field(default_factory=Moments)

    @property
    def id(self) -> str:
        return signal_id(self.check, self.subject, self.cohort)

    @property
    def rings(self) -> bool:
        return sum(self.evidence) >= 1

    @property
    def recovered(self) -> bool:
        return self.recovery >= _RECOVERY_LOG_ODDS

    @property
    def is_only_in_old_sessions(self) -> bool:
        """Troubled conversations come back more often and pile up, which slowly lifts the mean of all."""
        if not self.resumed or self.young.count < FEWEST_VALUES or self.limit is None or self.level is None:
            return False
        return (
            self.run.mean < self.limit + _LARGEST_PILE_UP and self.young.mean < (self.level + self.limit) / 2
        )

    def learn(self, values: Moments) -> None:
        self.reference.values.add(values)
        if self.stake:
            self.look()

    def look(self) -> None:
        """Compute the limit, if the reference has grown enough. Of several, the lowest holds."""
        if (error := self.looks.due(self.reference.size)) is not None:
            limit = self.reference.limit(error**self.dependence, self.min_effect)
            if self.limit is None or limit < self.limit:
                self.limit, self.level = limit, self.reference.level
            if topics := self.reference.topics:
                topics.weigh(self.reference.values)
                self.reference.topics = topics if topics.matter or self.looks.thin else None

    def widen(self, healthy_before: int) -> None:
        """Make room for the unrest that it has shown so far. A run that then is within the limit ends."""
        room = self.reference.room
        self.reference.measure_unrest(self.history, healthy_before)
        if self.limit is not None and self.reference.room > room:
            self.limit = min(1.0, self.limit + self.reference.room - room)
            if self.run.mean <= self.limit:
                self.rearm()

    def note_topics(self, traces: Sequence[Trace], values: Sequence[float]) -> None:
        if not (topics := self.reference.topics):
            return
        subject = self.subject
        asked = [trace.topic and (trace.topic_of(subject) if subject else trace.topic) for trace in traces]
        if topics.matter and self.level is not None and self.limit is not None:
            topics.compare(asked, values, self.level, self.limit)
        else:
            topics.learn(asked, values)

    def step(self, now: int) -> None:
        """Take in the pending values, `now` traces into the stream."""
        pending, self.pending = self.pending, []
        count, total = len(pending), sum(pending)
        self.history.add(self.last_trace, count, total)
        self.seen = (self.seen[0] + count, self.seen[1] + total)
        if self.limit is None or (not self.run.count and total <= self.limit * count):
            # Every bet so far is behind, so writing them off costs next to nothing and saves the arithmetic.
            self.evidence = _NO_EVIDENCE
            self._move_onset()
        elif self.alarm is None:
            self._bet(Moments.of(pending), self.limit, now)
        else:
            self._watch_recovery(Moments.of(pending), self.limit)
        self.stepped_at = max(self.stepped_at, self.last_trace)
        if self.looks.thin and self.alarm is None:
            self.learn(Moments.of(pending))

    def rearm(self) -> None:
        self.evidence = _NO_EVIDENCE
        self.alarm, self.recovery, self.calm = None, 0.0, Moments()
        self._end_run()

    def _bet(self, values: Moments, limit: float, now: int) -> None:
        # Values can lag far behind their traces, so stakes are placed as the values come, and never ahead.
        covered = max(values.count, min(self.last_trace - self.stepped_at, _SPARSEST * values.count))
        traces = min(covered, now - self.staked_until)
        self.staked_until += traces
        stake = self.stake * traces / len(FRACTIONS)
        bets, weight = zip(self.evidence, growth(values, limit), strict=True), 1 / self.dependence
        self.evidence = tuple([min((held + stake) * factor**weight, _MOST_EVIDENCE) for held, factor in bets])
        if self.run.total + values.total > limit * (self.run.count + values.count):
            self.run.add(values)
        else:
            self._end_run()

    def _end_run(self) -> None:
        self.run, self.examples = Moments(), []
        self._move_onset()

    def _move_onset(self) -> None:
        self.onset, self.mix = self.last_trace + 1, {}
        if self.reference.topics:
            self.reference.topics.end_rise()
        if self.resumed or self.young.count:
            self.resumed, self.young = 0, Moments()

    def _watch_recovery(self, values: Moments, limit: float) -> None:
        """A CUSUM of the healthy level against the fault's, whose stretch must also be within the limit."""
        low = min(0.98, max(0.005, limit / 2 if self.level is None else self.level))
        high = min(0.995, max(self.run.mean, limit, low + 0.01))
        self.recovery += values.total * log(low / high) + (values.count - values.total) * log(
            (1 - low) / (1 - high)
        )
        self.calm.add(values)
        if self.recovery <= 0 or (self.recovered and self.calm.mean > limit):
            self.run.add(self.calm)
            self.recovery, self.calm = 0.0, Moments()


def signal_id(check: str, subject: str, cohort: str | None = None) -> str:
    return f"{check}:{subject}" if cohort is None else f"{check}:{subject} @ {cohort}"
