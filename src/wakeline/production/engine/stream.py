"""The monitor itself: events in, alarms out. The same events give the same alarms, wherever it was paused."""

from collections.abc import Collection, Iterable, Mapping

from wakeline.production.engine import acceptance, state
from wakeline.production.engine.aggregates import time_text
from wakeline.production.engine.baseline import Baseline, adopt, export
from wakeline.production.engine.evaluator import Evaluator, new_state
from wakeline.production.engine.relay import Handover, Relay, replay
from wakeline.production.engine.summary import summarise
from wakeline.production.engine.tracer import Tracer
from wakeline.production.model.event import Event
from wakeline.production.model.observation import Observation, observe
from wakeline.production.monitors.silence import TrafficStop
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import SMALLEST_BASELINE, MonitorSettings
from wakeline.production.user_code import Scorer, load_function

_UNDOABLE = 50  # alarms


class Engine:
    """Monitors the events of one service."""

    def __init__(
        self,
        settings: MonitorSettings,
        baseline: Baseline | None = None,
        *,
        scorers: Mapping[str, Scorer] | None = None,
        saved: state.EngineState | None = None,
    ) -> None:
        self.settings = settings
        self._scorers = {name: load_function(path) for name, path in settings.scorers.items()} | dict(
            scorers or {}
        )
        self._state = saved or new_state(settings)
        self._evaluator = Evaluator(self._state, settings)
        self.tracer = Tracer(self._state, settings, self._scorers, self._evaluator)
        if baseline is not None:
            adopt(baseline, self._evaluator)

    @classmethod
    def restore(
        cls, content: bytes, settings: MonitorSettings, *, scorers: Mapping[str, Scorer] | None = None
    ) -> "Engine":
        """Go on from a `dump`. The budget and minimum effects stay those of the baseline in use."""
        return cls(settings, scorers=scorers, saved=state.decode(content))

    def dump(self) -> bytes:
        self._state.assembler = self.tracer.assembler.state()
        return state.encode(self._state)

    @property
    def traces(self) -> int:
        """How many have closed."""
        return self.tracer.sink.closed

    @property
    def events(self) -> int:
        return self.tracer.assembler.events

    @property
    def has_requests(self) -> bool:
        """Whether it has had more than health checks and stray outcomes."""
        return bool(self.traces or self.tracer.assembler.open)

    @property
    def has_baseline(self) -> bool:
        return not self._state.panel.learning or self.traces >= SMALLEST_BASELINE

    def add(self, event: Event) -> None:
        self.tracer.take(observe(event, keep=bool(self._scorers)))

    def take_over(self, dump: bytes) -> None:
        """Go on with the tracing that another engine has done."""
        other = state.decode(dump)
        for name in state.OF_TRACING:
            setattr(self._state, name, getattr(other, name))
        self.tracer = Tracer(self._state, self.settings, self._scorers, self.tracer.sink)

    def handover(self) -> Handover:
        """From now on, closed traces are kept for an engine elsewhere. Gives those since the last call."""
        if not isinstance(relay := self.tracer.sink, Relay):
            relay = self.tracer.sink = Relay(self.settings.outcome_horizon)
        return Handover(self._state.ratings, relay.take())

    def evaluate(self, handover: Handover) -> None:
        self._state.ratings = handover.ratings
        replay(handover, self._evaluator)

    def end_trace(self, trace: str) -> None:
        """Close a trace without waiting for the lateness window."""
        self.tracer.assembler.end(observe(Event(trace=trace)).trace)

    def finish(self) -> None:
        """The stream has ended: close the open traces, and test what is pending."""
        self.tracer.finish()
        self._evaluator.finish()

    def start_over(self) -> None:
        """End all alarms, and learn a whole new baseline from the traces since the latest onset."""
        self._evaluator.start_over()

    def accept(self, signals: Collection[str] | None = None) -> list[Alarm]:
        """Make the standing alarms of these signals, or of all, the new normal. Gives those that it ended."""
        alarms = [alarm for alarm in self._state.log.active if signals is None or alarm.signal in signals]
        done = [acceptance.accept(alarm, self._evaluator.reviewer()) for alarm in alarms]
        self._state.acceptances = [*self._state.acceptances, *done][-_UNDOABLE:]
        return alarms

    def undo(self, signals: Collection[str]) -> list[Alarm]:
        """Take back each signal's latest acceptance, unless it is in alarm again. Gives those reopened."""
        alarms, reopened = {alarm.id: alarm for alarm in self._state.log.alarms}, []
        for done in self._state.acceptances[::-1]:
            alarm, active = alarms.get(done.alarm), self._state.log.active
            held = {other.signal for other in active}
            if (
                alarm
                and alarm.signal in signals
                and held.isdisjoint([alarm.signal, *(s.id for s in done.signals)])
            ):
                acceptance.undo(alarm, done, self._evaluator.reviewer())
                self._state.acceptances.remove(done)
                reopened.append(alarm)
        return reopened

    def received(self, observations: Iterable[Observation], now: float) -> None:
        """Tell the rule on stopped traffic that these came at the time `now`."""
        if (rule := self._traffic) and any(map(self._is_traffic, observations)):
            stopped = [alarm for alarm in self._state.log.active if alarm.rule == rule.name]
            for alarm in stopped:
                self._state.log.end(alarm, "resolved", self.traces, time_text(now))
            rule.received(now, self.settings.max_silence_seconds, usual=not stopped)

    @property
    def silent_at(self) -> float | None:
        """When `check_silence` will raise an alarm, if no traffic comes."""
        return self._traffic.due if self._traffic else None

    def check_silence(self, now: float) -> None:
        if (rule := self._traffic) and rule.due is not None and rule.due <= now:
            self.finish()
            alarm = rule.alarm(now, self.traces)
            alarm.onset_time, alarm.time = time_text(rule.last), time_text(now)
            self._state.log.open(alarm)

    @property
    def _traffic(self) -> TrafficStop | None:
        rule = self._evaluator.monitors.get(TrafficStop.name)
        return rule if isinstance(rule, TrafficStop) else None

    def _is_traffic(self, seen: Observation) -> bool:
        role = seen.details.role if seen.details else ""
        return seen.kind != "outcome" and role != "health" and not (role == "plain" and self._state.routes)

    def take_changes(self) -> list[Alarm]:
        """The alarms that were raised, resolved or accepted since the last call, as they were then."""
        changes, self._state.log.changes = self._state.log.changes, []
        return changes

    def result(self) -> MonitorResult:
        """The result so far. Open traces are not in it."""
        return summarise(self._evaluator, self.events, len(self.tracer.assembler.open))

    def preview(self) -> MonitorResult:
        """The result as it would be if the stream ended now."""
        other = self._copy()
        other.finish()
        return other.result()

    def baseline(self) -> Baseline:
        """The baseline in use, or while it is being learned, one of the traces so far."""
        other = self._copy()
        if other._state.panel.learning:
            other.finish()
        return export(other._evaluator)

    def _copy(self) -> "Engine":
        return Engine.restore(self.dump(), self.settings, scorers=self._scorers)
