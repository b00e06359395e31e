"""An engine's state as the result that users see. Nothing here changes the state."""

from copy import deepcopy

from msgspec.structs import asdict

from wakeline.core.wording import counted
from wakeline.production.engine.aggregates import Ledger, Tally
from wakeline.production.engine.alarms import as_shown, where_of
from wakeline.production.engine.evaluator import RECENT, Evaluator
from wakeline.production.engine.hints import hint
from wakeline.production.model.payloads import RETRIEVAL
from wakeline.production.monitors.base import ModeMonitor
from wakeline.production.monitors.registry import CHECKS
from wakeline.production.results.incidents import incidents_of
from wakeline.production.results.monitor import (
    BaselineSummary,
    Budget,
    Mode,
    ModeStatus,
    MonitorResult,
    Series,
)
from wakeline.production.sequential.signal import Signal
from wakeline.production.settings import USUAL_BASELINE

_EARLY_NOTE = (
    "Traffic is light, so watching began after the first day. Only large changes can be shown until "
    f"{USUAL_BASELINE:,} traces have been learned."
)
_POINTS = 80
_SMALL = 300  # traces
_MOST_UNSEEN = 200  # traces
_USUAL_GAPS = 100  # between values, after which a rule no longer sees
_WORST_FIRST: tuple[ModeStatus, ...] = ("alarm", "ok", "learning", "unobservable", "off")


def summarise(evaluator: Evaluator, events: int, open_traces: int) -> MonitorResult:
    state, closed = evaluator.state, evaluator.state.window.closed
    modes = {monitor.name: _mode(monitor, evaluator) for monitor in state.monitors}
    latest = evaluator.window.between(closed - RECENT + 1, closed)
    recent = Tally.of(latest, evaluator.knowledge).summary(state.baseline_summary.metrics.latency_ms)
    ledger, budget = _ledger(evaluator), state.panel.budget
    statuses = {mode.status for mode in modes.values()} | ({"learning"} if state.panel.learning else set())
    alarmed = {alarm.signal for alarm in state.log.alarms}
    alarms = deepcopy(state.log.alarms)
    for alarm in alarms:
        alarm.incident = alarm.incident or alarm.id
    return MonitorResult(
        status=next(status for status in _WORST_FIRST if status in statuses),
        traces=closed,
        events=events,
        open_traces=open_traces,
        modes=modes,
        dimensions=recent.dimensions,
        alarms=alarms,
        incidents=incidents_of(alarms),
        recent=recent,
        baseline=_baseline(evaluator),
        budget=Budget(
            false_alarm_rate=budget.rate,
            per_traces=budget.traces,
            tests=sum(mode.tests for mode in modes.values()),
        ),
        by=evaluator.settings.by,
        groups=ledger.compared(),
        notes=_notes(evaluator),
        timeline=list(ledger.points),
        signals=[
            _series(signal)
            for signal in state.panel.signals.values()
            if signal.id in alarmed or _is_worth_showing(signal, modes)
        ],
    )


def _mode(monitor: ModeMonitor, evaluator: Evaluator) -> Mode:
    state, rule = evaluator.state, monitor.name
    armed = [s for s in state.panel.signals.values() if CHECKS[s.check].rule == rule and s.limit is not None]
    status: ModeStatus = "ok"
    if rule not in evaluator.monitors:
        status, why = "off", "switched off in the settings"
    elif any(alarm.rule == rule for alarm in state.log.active):
        status, why = "alarm", None
    elif not state.panel.now:
        status, why = "learning", "no trace has been tested yet"
    elif why := monitor.missing():
        status, why = "unobservable", _in_own_terms(rule, evaluator) or why
    elif monitor.unseen >= _MOST_UNSEEN:
        status = "unobservable"
        why = _in_own_terms(rule, evaluator) or f"the last {monitor.unseen:,} traces lack its fields"
    elif monitor.checks:
        status, why = _readiness(armed, monitor, evaluator)
    tests = len(armed) if status in ("ok", "alarm") else 0
    return Mode(status=status, dimension=monitor.dimension, why=why, tests=tests)


def _in_own_terms(rule: str, evaluator: Evaluator) -> str | None:
    library, latest = evaluator.state.library, evaluator.window.state.traces[-RECENT:]
    if library is None:
        return None
    has_calls = any(not call.marks & RETRIEVAL for trace in latest for call in trace.calls or ())
    return hint(rule, library, has_calls=has_calls, has_content=any(trace.output for trace in latest))


def _readiness(
    armed: list[Signal], monitor: ModeMonitor, evaluator: Evaluator
) -> tuple[ModeStatus, str | None]:
    state = evaluator.state
    if state.panel.learning:
        have = state.window.closed - state.baseline_start + 1
        return "learning", f"the baseline has {have:,} of {evaluator.settings.wanted_baseline:,} traces"
    if not armed:
        return "learning", "too few traces have its fields so far"
    last = max(max(state.panel.baseline_end, signal.stepped_at, signal.last_trace) for signal in armed)
    if state.panel.now - last > max(
        monitor.patience, min(ModeMonitor.patience, _USUAL_GAPS * _spacing(armed, last))
    ):
        return "unobservable", f"its fields have not been logged since trace {last:,}"
    return "ok", None


def _spacing(armed: list[Signal], last: int) -> float:
    """Traces per value, of the signal that has the most."""
    return last / max(1, *(sum(signal.history.counts) for signal in armed))


def _baseline(evaluator: Evaluator) -> BaselineSummary:
    state = evaluator.state
    summary = BaselineSummary(**asdict(deepcopy(state.baseline_summary)), source=state.baseline_source)
    summary.learning = state.panel.learning
    summary.wanted = evaluator.settings.wanted_baseline if summary.learning else summary.traces
    if summary.learning:
        summary.traces = state.window.closed - state.baseline_start + 1
    elif summary.source is None:
        summary.ends_at_trace = state.panel.baseline_end
    return summary


def _ledger(evaluator: Evaluator) -> Ledger:
    state = evaluator.state
    if state.ledger.until >= state.panel.now:
        return state.ledger
    ledger = deepcopy(state.ledger)
    ledger.catch_up(evaluator.window, state.panel.now, evaluator.knowledge, evaluator.settings.by, None)
    return ledger


def _notes(evaluator: Evaluator) -> list[str]:
    state = evaluator.state
    size = state.baseline_summary.traces
    is_small = 0 < size < _SMALL and not state.began_early
    return [
        *([f"The baseline has only {size} traces, so only large changes can be shown."] * is_small),
        *([_EARLY_NOTE] * (state.began_early and state.panel.now < USUAL_BASELINE)),
        *(f"The baseline itself has {fault.rule}: {fault.message}" for fault in state.baseline_faults),
        *(note for monitor in evaluator.monitors.values() for note in monitor.notes(evaluator.panel)),
        *state.ratings.notes(evaluator.settings),
        *(f"{what} ({counted(count, 'time')})." for what, count in state.counts.items()),
    ]


def _is_worth_showing(signal: Signal, modes: dict[str, Mode]) -> bool:
    check = CHECKS[signal.check]
    watched = modes[check.rule].status not in ("off", "unobservable")
    return watched and signal.cohort is None and not check.standing and len(signal.history.counts) > 1


def _series(signal: Signal) -> Series:
    check = CHECKS[signal.check]
    history = signal.history
    # A bucket that has only begun would draw a spike.
    blocks = history.blocks(min(_POINTS, max(1, sum(history.counts) // 40)))
    if len(blocks) > 1 and blocks[-1][1] < blocks[-2][1] / 3:
        blocks.pop()
    return Series(
        id=signal.id,
        rule=check.rule,
        where=where_of(signal),
        cohort=signal.cohort,
        measure=check.measure,
        unit="share" if check.share else "number",
        baseline=None if signal.level is None else as_shown(signal.level, check),
        limit=None if signal.limit is None else as_shown(signal.limit, check),
        traces=[trace for trace, _, _ in blocks],
        values=[as_shown(mean, check) for _, _, mean in blocks],
    )
