"""Running the monitors over closed traces, a batch at a time, through the life of a baseline."""

from collections.abc import Sequence
from copy import copy

from wakeline.production.engine.aggregates import Knowledge, Tally
from wakeline.production.engine.alarms import Reviewer
from wakeline.production.engine.state import EngineState
from wakeline.production.engine.window import Window
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.monitors.explanations import ExplanationDecoupling
from wakeline.production.monitors.registry import CHECKS
from wakeline.production.monitors.tools import SilentDegradation
from wakeline.production.results.monitor import Summary
from wakeline.production.sequential.dependence import dependence
from wakeline.production.sequential.panel import Budget, Panel, PanelState
from wakeline.production.settings import USUAL_BASELINE, MonitorSettings

BATCH = 25
RECENT = 1000
_LATE_BASELINE = 200  # traces, for what the baseline could not show
_OPENING_SHARE = 0.1  # of a baseline: until then, having had few callers says nothing
# A service that would need over three days to fill its baseline is watched after its first.
_DAY = 86_400
_SLOW_DAYS = 3
_FEWEST_EARLY = 100  # traces
# What must see a baseline at once (latencies, scores over time) sees at most this many of its traces.
_MOST_KEPT_WHOLE = 20_000


def new_state(settings: MonitorSettings) -> EngineState:
    budget = Budget(settings.false_alarm_rate, settings.false_alarm_traces)
    return EngineState(panel=PanelState(budget), monitors=[])


class Evaluator:
    """Gives closed traces to the monitors, ends the baseline, and has signals reviewed for alarms."""

    def __init__(self, state: EngineState, settings: MonitorSettings) -> None:
        self.state, self.settings = state, settings
        self._whole = min(_MOST_KEPT_WHOLE, max(settings.wanted_baseline, RECENT)) + 2 * BATCH
        self._opening = _OPENING_SHARE * min(settings.wanted_baseline, USUAL_BASELINE)
        self.window = Window(state.window, self._whole, settings.outcome_horizon)
        self.wire()

    def wire(self) -> None:
        """Take up the state's panel and monitors."""
        self.panel = Panel(self.state.panel, self.settings, CHECKS)
        self.panel.has_visits = bool(self.state.visits.values)
        self.monitors: dict[str, ModeMonitor] = {
            monitor.name: monitor
            for monitor in self.state.monitors
            if self.settings.rule(monitor.name).enabled
        }

    @property
    def knowledge(self) -> Knowledge:
        tools, explanations = (
            self.monitors.get(kind.name) for kind in (SilentDegradation, ExplanationDecoupling)
        )
        return Knowledge(
            tools.profiles if isinstance(tools, SilentDegradation) else {},
            explanations.drivers if isinstance(explanations, ExplanationDecoupling) else None,
        )

    @property
    def closed(self) -> int:
        return self.state.window.closed

    def holds(self, trace: str | None) -> bool:
        return self.window.find(trace) is not None

    def add(self, trace: Trace) -> None:
        self.window.append(trace)
        panel = self.state.panel
        for call in trace.calls or ():
            trace.topic = trace.topic or call.arguments
        if trace.facts:
            too_soon = panel.learning and trace.number <= self._opening
            self.state.visits.mark(trace, trace.facts, too_soon=too_soon)
            self.panel.has_visits = bool(self.state.visits.values)
        if trace.number - panel.now >= BATCH or (panel.learning and self._fills_baseline(trace.number)):
            self._run_batch()

    def join(self, outcome: Trace) -> None:
        """Give a closed trace the values of `outcome` that it lacks: each is tested once per trace."""
        if (trace := self.window.find(outcome.id)) is None:
            return
        late = copy(trace)
        late.shed()
        late.quality = outcome.quality if trace.quality is None else None
        late.proxy = outcome.proxy if trace.proxy is None else None
        known = trace.scores or {}
        late.scores = {name: score for name, score in (outcome.scores or {}).items() if name not in known}
        trace.quality = late.quality if trace.quality is None else trace.quality
        trace.proxy = late.proxy if trace.proxy is None else trace.proxy
        trace.scores = {**known, **late.scores} or None
        if trace.number <= self.state.panel.now:
            self._add_late(late)

    def add_unjoined(self, outcome: Trace) -> None:
        outcome.number = self.state.panel.now
        self._add_late(outcome)

    def finish(self) -> None:
        self._run_batch()
        for monitor in self.monitors.values():
            monitor.finish(self.panel)
        self.panel.flush()
        self.reviewer().review(last=True)

    def freeze(self) -> None:
        """End the baseline with the traces so far."""
        state = self.state
        traces = self._whole_traces(state.baseline_start)
        for monitor in self.monitors.values():
            monitor.settle(traces, self.panel)
        self.panel.measure_swings()
        self.panel.set_dependence(dependence(traces))
        self.panel.freeze(USUAL_BASELINE if state.began_early else 0)
        state.baseline_summary = Tally.of(traces, self.knowledge).summary()
        state.baseline_summary.traces = state.panel.now - state.baseline_start + 1
        self.keep_ledger()

    def start_over(self) -> None:
        """End all alarms, and learn a whole new baseline from the traces since the latest onset."""
        self._run_batch()
        state, now = self.state, self.state.panel.now
        active = state.log.active
        traces = self._whole_traces(
            max([now - self.settings.wanted_baseline + 1, *(a.onset_trace for a in active)])
        )
        accepted = [
            *state.panel.accepted,
            *self._standing_signals({(alarm.rule, alarm.where) for alarm in active}),
        ]
        for alarm in active:
            self.reviewer().end(alarm, "accepted")
        fresh = new_state(self.settings)
        fresh.panel.cohorts = list(dict.fromkeys(trace.cohort for trace in traces if trace.cohort))
        state.panel, state.monitors, state.baseline_summary = fresh.panel, fresh.monitors, Summary()
        state.baseline_start = traces[0].number if traces else now + 1
        state.baseline_source, state.baseline_faults, state.acceptances = None, [], []
        state.baseline_began, state.began_early = None, False
        state.panel.accepted, state.panel.now = accepted, state.baseline_start - 1
        self.wire()
        for start in range(0, len(traces), BATCH):
            self._evaluate(traces[start : start + BATCH], [])

    def keep_ledger(self) -> None:
        state = self.state
        latency = state.baseline_summary.metrics.latency_ms
        state.ledger.catch_up(
            self.window, max(state.panel.now, state.ledger.until), self.knowledge, self.settings.by, latency
        )

    def _standing_signals(self, places: set[tuple[str, str]]) -> list[str]:
        """A new baseline does not move a fixed limit, so these would ring again at once."""
        subjects = {(rule, where.partition(" in ")[0]) for rule, where in places} | places
        return [
            f"{check.id}:{subject}"
            for check in CHECKS.values()
            for rule, subject in sorted(subjects)
            if check.standing and check.rule == rule
        ]

    def _whole_traces(self, first: int) -> list[Trace]:
        return self.window.between(max(first, self.window.state.shed_until + 1), self.state.panel.now)

    def _fills_baseline(self, number: int) -> bool:
        return number - self.state.baseline_start + 1 >= self.settings.wanted_baseline

    def _begins_early(self, traces: Sequence[Trace]) -> bool:
        state = self.state
        if self.settings.baseline_size or not traces or (now := traces[-1].time) is None:
            return False
        state.baseline_began = state.baseline_began or traces[0].time or now
        days, count = (now - state.baseline_began) / _DAY, state.panel.now - state.baseline_start + 1
        state.began_early = days >= 1 and _FEWEST_EARLY <= count < USUAL_BASELINE * days / _SLOW_DAYS
        return state.began_early

    def _settle_late(self, added: int) -> None:
        now = self.state.panel.now
        if now % _LATE_BASELINE < added:
            traces = self.window.between(now - _LATE_BASELINE + 1, now)
            for monitor in self.monitors.values():
                monitor.settle_late(traces, self.panel)
            if self.state.began_early and now - self.state.baseline_start < USUAL_BASELINE:
                self.panel.set_dependence(dependence(self._whole_traces(self.state.baseline_start)))

    def _add_late(self, outcome: Trace) -> None:
        self.state.late.append(outcome)
        if len(self.state.late) >= 2 * BATCH:
            self._run_batch()

    def _run_batch(self) -> None:
        state = self.state
        late, state.late = sorted(state.late, key=lambda trace: trace.number), []
        state.ledger.add_late(late, self.settings.by)
        current = [trace for trace in late if trace.number >= state.baseline_start]
        self._evaluate(self.window.between(state.panel.now + 1, state.window.closed), current)

    def _evaluate(self, traces: Sequence[Trace], late: list[Trace]) -> None:
        panel = self.state.panel
        panel.now += len(traces)
        if self.state.ratings.scales or self.settings.better:
            panel.lower_is_better = sorted(self.state.ratings.lower_is_better(self.settings))
        batch = Batch.of(traces, late)
        for monitor in self.monitors.values():
            monitor.observe(batch, self.panel)
        if not panel.learning:
            self._settle_late(len(traces))
        elif self._fills_baseline(panel.now) or self._begins_early(traces):
            self.freeze()
        if self.panel.stirred:
            self.reviewer().review()
        # What is partial is known only once the baseline ends, so the scores wait for it as long as they can.
        if not panel.learning or panel.now - self.state.ledger.until >= self._whole - 2 * BATCH:
            self.keep_ledger()

    def reviewer(self) -> Reviewer:
        state = self.state
        return Reviewer(state.log, self.panel, self.window, self.monitors, state.baseline_summary.metrics)
