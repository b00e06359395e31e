"""The monitor itself: events in, alarms out. The same events give the same alarms, wherever it was paused."""

from collections.abc import Collection, Iterable, Mapping

from wakeline.production.engine import acceptance, state
from wakeline.production.engine.aggregates import time_text
from wakeline.production.engine.assembler import Assembler
from wakeline.production.engine.baseline import Baseline, adopt, export
from wakeline.production.engine.evaluator import Evaluator, new_state
from wakeline.production.engine.summary import summarise
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import Details, Observation, observe
from wakeline.production.model.trace import OpenTrace, Spans, Trace
from wakeline.production.monitors.base import admitted
from wakeline.production.monitors.silence import TrafficStop
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import SMALLEST_BASELINE, MonitorSettings
from wakeline.production.user_code import Scorer, load_function, scores_of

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
        self._window = self._evaluator.window
        self._assembler = Assembler(self._state.assembler, settings, self._close)
        if baseline is not None:
            adopt(baseline, self._evaluator)

    @classmethod
    def restore(
        cls, content: bytes, settings: MonitorSettings, *, scorers: Mapping[str, Scorer] | None = None
    ) -> "Engine":
        """Go on from a `dump`. The budget and minimum effects stay those of the baseline in use."""
        return cls(settings, scorers=scorers, saved=state.decode(content))

    def dump(self) -> bytes:
        self._state.assembler = self._assembler.state()
        return state.encode(self._state)

    @property
    def traces(self) -> int:
        """How many have closed."""
        return self._window.state.closed

    @property
    def events(self) -> int:
        return self._assembler.events

    @property
    def has_requests(self) -> bool:
        """Whether it has had more than health checks and stray outcomes."""
        return bool(self.traces or self._assembler.open)

    @property
    def has_baseline(self) -> bool:
        return not self._state.panel.learning or self.traces >= SMALLEST_BASELINE

    def knows(self, seen: Observation) -> bool:
        """Whether the trace or the response that `seen` names is one of this service's."""
        linked = seen.details and seen.details.response in self._state.links.traces
        return bool(linked or seen.trace in self._assembler.open or self._window.find(seen.trace))

    def add(self, event: Event | Observation) -> None:
        seen = observe(event, keep=bool(self._scorers)) if isinstance(event, Event) else event
        if (details := seen.details) is None:
            self._place(seen)
            return
        self._take_details(seen, details)
        if details.root and details.response and details.role == "model":
            self._drop_bare_twin(details.response, details.start or 0, seen.trace)
        for ready in self._state.links.resolve(seen, details):
            self._place(ready)
        if details.alias and details.alias != seen.trace:
            # What came under this model call, such as the client's own span, is no request by itself.
            self._assembler.open.pop(details.alias, None)

    def _take_details(self, seen: Observation, details: Details) -> None:
        if details.note:
            self._note(details.note)
        if details.rating:
            self._state.ratings.apply(seen, details.rating, self.settings, self._note)
        elif details.role in ("model", "tool"):
            self._state.library = details.library
            self._state.routes = self._state.routes or [""]
        elif details.role and self._state.library is None:
            self._state.library = details.library

    def _drop_bare_twin(self, response: int, start: float, trace: str | None) -> None:
        """A client may record a call as a trace of its own, just before its instrumentation does."""
        twin = self._assembler.open.get(self._state.links.traces.get(response))
        if twin is None or twin.trace.id == trace or twin.trace.asked is not None:
            return
        if twin.spans and twin.spans.route and start <= (twin.spans.first or 0):
            del self._assembler.open[twin.trace.id]

    def _place(self, seen: Observation) -> None:
        if (
            _is_outcome(seen)
            and seen.trace not in self._assembler.open
            and (trace := self._window.find(seen.trace))
        ):
            self._assembler.skip()
            self._evaluator.join(trace, Trace(quality=seen.quality, proxy=seen.proxy, scores=seen.scores))
        else:
            self._assembler.add(seen)

    def end_trace(self, trace: str) -> None:
        """Close a trace without waiting for the lateness window."""
        self._assembler.end(observe(Event(trace=trace)).trace)

    def finish(self) -> None:
        """The stream has ended: close the open traces, and test what is pending."""
        for seen in self._state.links.release():
            self._place(seen)
        self._assembler.end_all()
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
        return summarise(self._evaluator, self.events, len(self._assembler.open))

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

    def _close(self, held: OpenTrace) -> None:
        trace = held.closed()
        if held.spans and not self._is_request(trace, held.spans):
            self._note(limits.NO_REQUEST_NOTE)
            return
        if trace.cohort is not None and trace.cohort not in self._state.panel.cohorts:
            self._admit_cohort(trace, trace.cohort)
        if held.served:
            self._state.served = True
            if self._window.find(trace.id):
                self._note(limits.REOPENED_NOTE)
        elif trace.id and self._state.served:
            self._note(limits.UNJOINED_NOTE)
            self._evaluator.add_unjoined(trace)
            return
        if held.events:
            trace.scores = {**(trace.scores or {}), **scores_of(held.events, self._scorers, self._note)}
        self._evaluator.add(trace)

    def _is_request(self, trace: Trace, spans: Spans) -> bool:
        """Once the agent has run, a trace without it counts only if it failed on the way there."""
        routes = self._state.routes
        if spans.reached_agent or trace.output or trace.calls:
            admitted(spans.route or "", routes, limits.ROUTES)
            return True
        return not spans.health_check and (not routes or bool(trace.failed and spans.route in routes))

    def _admit_cohort(self, trace: Trace, cohort: str) -> None:
        if len(cohorts := self._state.panel.cohorts) < limits.COHORTS:
            cohorts.append(cohort)
        else:
            trace.cohort = None
            self._note(limits.COHORTS_NOTE)

    def _note(self, what: str) -> None:
        self._state.counts[what] = self._state.counts.get(what, 0) + 1


def _is_outcome(seen: Observation) -> bool:
    """A row that only judges a trace is an outcome even if its kind is left out."""
    if seen.kind != "decision":
        return seen.kind == "outcome"
    return seen.output is None and seen.latency_ms is None and seen.call is None and seen.confidence is None
