"""From signals that ring to alarms that users read, and on to their end."""

from collections.abc import Mapping, Sequence
from copy import copy
from math import inf

from msgspec import Struct

from wakeline.production.engine.aggregates import Knowledge, Tally, time_of
from wakeline.production.engine.explaining import changes_between, example_of, good_trace
from wakeline.production.engine.window import Window
from wakeline.production.model import limits
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import ModeMonitor
from wakeline.production.monitors.tools import SilentDegradation
from wakeline.production.results.monitor import Alarm, AlarmState, Change, Effect, Metrics
from wakeline.production.sequential.mix import mix_effect
from wakeline.production.sequential.panel import LATER_TURNS, Panel
from wakeline.production.sequential.signal import Check, Signal

_ASK_AGAIN = 25  # traces
_REFRESH = (100, 1000)  # the fewest and most traces between two updates of an alarm's effect
_STANDS_OUT = 0.75
_PATIENCE = 2000
_SAME_ONSET = 100  # traces
_LONGEST_LEAD = 500  # by which chance alone can put a sparse signal's onset early
_BEFORE_ONSET = (550, 50)  # the traces that show how things were, counted back from an estimated onset


class AlarmLog(Struct):
    """The standing alarms and the latest past ones."""

    alarms: list[Alarm] = []
    raised: int = 0
    changes: list[Alarm] = []  # not yet taken
    incidents: int = 0

    @property
    def active(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if alarm.state == "active"]

    def open(self, alarm: Alarm) -> None:
        # In version 1, each alarm stood for an incident of its own number.
        self.incidents = self.incidents or self.raised
        alarm.id = self.raised = self.raised + 1
        beside = (other for other in self.alarms if _began_together(other, alarm))
        alarm.incident = next((other.incident or other.id for other in beside), 0)
        if not alarm.incident:
            alarm.incident = self.incidents = self.incidents + 1
        self.alarms.append(alarm)
        self._announce(alarm)

    def end(self, alarm: Alarm, state: AlarmState, trace: int, time: str | None) -> None:
        alarm.state, alarm.ended_trace, alarm.ended_time = state, trace, time
        self._announce(alarm)
        for old in [alarm for alarm in self.alarms if alarm.state != "active"][: -limits.PAST_ALARMS]:
            self.alarms.remove(old)

    def reopen(self, alarm: Alarm) -> None:
        alarm.state, alarm.ended_trace, alarm.ended_time = "active", None, None
        self._announce(alarm)

    def _announce(self, alarm: Alarm) -> None:
        self.changes = [*self.changes[-10 * limits.PAST_ALARMS :], copy(alarm)]


def _began_together(known: Alarm, new: Alarm) -> bool:
    """An onset is an estimate: the longer an alarm took, the less is known of it."""
    if known.state == "accepted" or known.signal == new.signal or not new.effect.traces:
        return False
    took = new.at_trace - new.onset_trace
    slack, over = max(_SAME_ONSET, took // 2), new.onset_trace >= (known.ended_trace or inf)
    return not over and -slack <= known.onset_trace - new.onset_trace <= max(slack, min(took, _LONGEST_LEAD))


class Reviewer:
    """Looks at the signals that stirred in one batch. `before` is what the baseline's dashboard showed."""

    def __init__(
        self,
        log: AlarmLog,
        panel: Panel,
        window: Window,
        monitors: Mapping[str, ModeMonitor],
        before: Metrics,
    ) -> None:
        self.log, self.panel, self.monitors = log, panel, monitors
        self._window, self._before, self._now = window, before, panel.state.now

    def end(self, alarm: Alarm, state: AlarmState) -> None:
        self.log.end(alarm, state, self._now, time_of(self._window.between(self._now, self._now)))

    def review(self, *, last: bool = False) -> None:
        """With `last` the stream has ended, so nothing waits for its turn."""
        panel = self.panel
        stirred = list((panel.state.signals if last else panel.stirred).values())
        panel.stirred.clear()
        for signal in sorted(stirred, key=lambda signal: signal.cohort is not None):
            due = last or self._now >= signal.ask_at
            if signal.alarm is not None and (due or signal.recovered):
                self._follow(signal)
            elif signal.alarm is None and due and signal.run.count and signal.rings:
                self._consider(signal)

    def _consider(self, signal: Signal) -> None:
        check = self.panel.checks[signal.check]
        signal.ask_at = self._now + max(_ASK_AGAIN, min(_REFRESH[0], (self._now - signal.onset) // 8))
        where = where_of(signal)
        if any((alarm.rule, alarm.where) == (check.rule, where) for alarm in self.log.active):
            return
        if not check.standing:
            earlier = (alarm.onset_trace for alarm in self.log.alarms if alarm.signal == signal.id)
            signal.widen(min(earlier, default=signal.onset))
        if not signal.rings:
            return
        if signal.is_only_in_old_sessions or not self._stands_out(signal) or self._is_new_mix(signal):
            return
        traces = self.since_onset(signal)
        if not self.monitors[check.rule].confirms(signal, traces) or self._is_new_topics(signal, traces):
            return
        alarm = self._new_alarm(signal, check, traces)
        self._explain(alarm, signal, traces)
        self.log.open(alarm)
        signal.alarm = alarm.id

    def _is_new_mix(self, signal: Signal) -> bool:
        """Where the mix of cohorts has moved by more than the limit allows for, one of them must ring too."""
        whole = self.panel.parent_of(signal) or signal
        parts = self.panel.cohorts_of(whole)
        if not signal.mix or any(part.alarm is not None or part.rings for part in parts.values()):
            return False
        moved = mix_effect(
            whole.reference, {name: part.reference for name, part in parts.items()}, signal.mix
        )
        return moved > whole.reference.effect(whole.min_effect)

    def _is_new_topics(self, signal: Signal, traces: Sequence[Trace]) -> bool:
        """Other topics are no fault, unless a new model, prompt or release may be what asks for them."""
        topics = signal.reference.topics
        return bool(topics and topics.explain_rise and not changes_between(self._preceding(signal), traces))

    def _preceding(self, signal: Signal) -> list[Trace]:
        return self._window.between(*(min(signal.onset, self._now) - back for back in _BEFORE_ONSET))

    def _stands_out(self, signal: Signal) -> bool:
        """A cohort gets an alarm of its own only if it is worse than the traffic as a whole."""
        parent = self.panel.parent_of(signal)
        if parent is None or parent.level is None:
            return True
        if parent.alarm is None and not parent.rings and self._now - signal.onset > _PATIENCE:
            return True
        count, total = signal.parent_at_onset
        general = (parent.seen[1] - total) / max(1, parent.seen[0] - count) - parent.level
        own = signal.run.mean - 2 * signal.run.standard_error - (signal.level or 0)
        return general < _STANDS_OUT * own

    def _follow(self, signal: Signal) -> None:
        alarm = next(alarm for alarm in self.log.alarms if alarm.id == signal.alarm)
        if signal.recovered:
            signal.rearm()
            signal.ask_at = 0
            self.end(alarm, "resolved")
            return
        signal.ask_at = self._now + min(_REFRESH[1], max(_REFRESH[0], self._now - alarm.at_trace))
        if signal.calm.count <= signal.run.count / 4 or signal.calm.mean > (signal.limit or 0):
            check = self.panel.checks[signal.check]
            alarm.effect, message = self._described(signal, check, self.since_onset(signal))
            alarm.message = message + _changed(alarm.changes)
            alarm.examples = list(signal.examples) or alarm.examples
            alarm.meanwhile = self._metrics_since(alarm.onset_trace)

    def since_onset(self, signal: Signal) -> list[Trace]:
        traces = self._window.since(signal.onset, self._now)
        if signal.cohort == LATER_TURNS:
            return [trace for trace in traces if trace.turn]
        return (
            traces if signal.cohort is None else [trace for trace in traces if trace.cohort == signal.cohort]
        )

    def _new_alarm(self, signal: Signal, check: Check, traces: Sequence[Trace]) -> Alarm:
        effect, message = self._described(signal, check, traces)
        state, window, onset = self.panel.state, self._window, min(signal.onset, self._now)
        return Alarm(
            id=0,
            rule=check.rule,
            where=where_of(signal),
            at_trace=self._now,
            message=message,
            advice=check.advice,
            cohort=signal.cohort,
            signal=signal.id,
            onset_trace=onset,
            time=time_of(window.since(onset, self._now)[::-1]),
            onset_time=time_of(window.between(onset, onset + _SAME_ONSET)),
            from_baseline=check.standing and (state.learning or onset <= max(state.baseline_end, 1)),
            effect=effect,
            examples=list(signal.examples),
            before=self._before,
            meanwhile=self._metrics_since(onset),
        )

    def _metrics_since(self, onset: int) -> Metrics:
        return Tally.of(self._window.since(onset, self._now), Knowledge()).metrics()

    def _explain(self, alarm: Alarm, signal: Signal, traces: Sequence[Trace]) -> None:
        before, tools = self._preceding(signal), self.monitors.get(SilentDegradation.name)
        profiles = tools.profiles if isinstance(tools, SilentDegradation) else {}
        alarm.changes = changes_between(before, traces)
        alarm.message += _changed(alarm.changes)
        bad = next((trace for trace in traces if trace.label in alarm.examples), None)
        others = [trace for trace in traces if trace.label not in alarm.examples]
        good = good_trace(
            before or (others if alarm.effect.unit == "share" else []), signal.subject, profiles
        )
        alarm.bad, alarm.good = (example_of(one, profiles) if one else None for one in (bad, good))

    def _described(self, signal: Signal, check: Check, traces: Sequence[Trace]) -> tuple[Effect, str]:
        monitor = self.monitors[check.rule]
        effect = _rounded(monitor.effect(signal, traces) or _own_effect(signal, check))
        message = check.message.format(
            subject=signal.subject,
            measure=effect.measure,
            baseline=spelled(effect.baseline, effect.unit),
            current=spelled(effect.current, effect.unit),
            limit=spelled(signal.limit, effect.unit),
        )
        place = "" if signal.cohort is None else f"Cohort {signal.cohort}:"
        return effect, " ".join(filter(None, (place, message, monitor.remark(signal, traces))))


def _changed(changes: Sequence[Change]) -> str:
    return "".join(
        f" At the onset, the {one.what} changed from {one.before} to {one.after}." for one in changes
    )


def where_of(signal: Signal) -> str:
    if signal.cohort is None:
        return signal.subject or "all traffic"
    return f"{signal.subject} in {signal.cohort}" if signal.subject else signal.cohort


def as_shown(value: float, check: Check) -> float:
    return round(1 - value if check.mirrored else value, 4)


def spelled(value: float | None, unit: str) -> str:
    if value is None:
        return "unknown"
    if unit == "share":
        return f"{value:.1%}" if 0 < value < 0.0995 else f"{value:.0%}"
    if 0 < value < 0.005 or value >= 100:
        return f"{value:,.0f}" if value > 1 else f"{value:.4f}"
    return f"{value:.2f}" if value <= 1 else f"{value:.1f}"


def _own_effect(signal: Signal, check: Check) -> Effect:
    run = copy(signal.run)
    run.add(signal.calm)
    low, high = sorted(as_shown(end, check) for end in run.interval())
    return Effect(
        measure=check.measure,
        unit="share" if check.share else "number",
        baseline=None if signal.level is None else as_shown(signal.level, check),
        current=as_shown(run.mean, check),
        interval=(low, high),
        traces=run.count,
    )


def _rounded(effect: Effect) -> Effect:
    digits = 6 if 0 < effect.current < 0.01 else 4
    effect.baseline = None if effect.baseline is None else round(effect.baseline, digits)
    effect.current = round(effect.current, digits)
    effect.interval = (round(effect.interval[0], digits), round(effect.interval[1], digits))
    return effect
