"""The monitor itself: events in, alarms out. The same events give the same alarms, wherever it was paused."""

from collections.abc import Mapping

from wakeline.production.engine import state
from wakeline.production.engine.assembler import Assembler
from wakeline.production.engine.baseline import Baseline, adopt, export
from wakeline.production.engine.evaluator import Evaluator, new_state
from wakeline.production.engine.summary import summarise
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import Observation, observe
from wakeline.production.model.trace import OpenTrace, Trace
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.production.user_code import Scorer, load_function, scores_of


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

    def add(self, event: Event | Observation) -> None:
        seen = observe(event, keep=bool(self._scorers)) if isinstance(event, Event) else event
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
        self._assembler.end_all()
        self._evaluator.finish()

    def accept(self) -> None:
        """End the alarms, and learn a new baseline from the traces since the latest onset."""
        self._evaluator.accept()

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
