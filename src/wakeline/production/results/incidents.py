"""Alarms that share a cause, as one incident. And the results of several services as one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from wakeline.production.results.monitor import Alarm, Incident, ModeStatus, MonitorResult

# Causes before their symptoms. Rules that are not listed come between the two.
_CAUSES = ("refusal", "tool_loop", "error_rate", "empty_retrieval", "silent_degradation", "unused_tool")
_SYMPTOMS = ("incomplete_answer", "usage_growth", "slow_requests", "distribution_collapse", "quality_drop")
# The first of these that any service has stands for them all.
_PRECEDENCE: tuple[ModeStatus, ...] = ("alarm", "learning", "ok", "unobservable", "off")


def incidents_of(alarms: Sequence[Alarm]) -> list[Incident]:
    groups = defaultdict(list)
    for alarm in alarms:
        groups[alarm.incident or alarm.id].append(alarm)
    return [_incident(number, own) for number, own in groups.items()]


def _rank(alarm: Alarm) -> int:
    if alarm.rule in _CAUSES:
        return _CAUSES.index(alarm.rule) - len(_CAUSES)
    return 1 + _SYMPTOMS.index(alarm.rule) if alarm.rule in _SYMPTOMS else 0


def _incident(number: int, alarms: list[Alarm]) -> Incident:
    ranked = sorted(alarms, key=lambda alarm: (alarm.state == "accepted", _rank(alarm)))
    states = {alarm.state for alarm in alarms}
    if "active" not in states:
        ranked.sort(key=_rank)
    last = None if "active" in states else max(alarms, key=lambda alarm: alarm.ended_trace or 0)
    return Incident(
        id=number,
        state="active" if last is None else "accepted" if "accepted" in states else "resolved",
        rule=ranked[0].rule,
        where=ranked[0].where,
        message=ranked[0].message,
        alarms=[alarm.id for alarm in ranked],
        signals=[alarm.signal for alarm in ranked],
        onset_trace=ranked[0].onset_trace,
        onset_time=ranked[0].onset_time,
        at_trace=alarms[0].at_trace,
        time=alarms[0].time,
        ended_trace=last.ended_trace if last else None,
        ended_time=last.ended_time if last else None,
        changes=next((alarm.changes for alarm in ranked if alarm.changes), []),
    )


def together(results: Mapping[str, MonitorResult]) -> MonitorResult:
    """Counts add up, and the worst service speaks for each rule and dimension. The rest is the largest's."""
    all_results = list(results.values())
    largest = max(all_results, key=lambda result: result.traces)
    return replace(
        largest,
        status=min((result.status for result in all_results), key=_PRECEDENCE.index),
        traces=sum(result.traces for result in all_results),
        events=sum(result.events for result in all_results),
        open_traces=sum(result.open_traces for result in all_results),
        modes={
            rule: min(
                (result.modes[rule] for result in all_results if rule in result.modes),
                key=lambda mode: _PRECEDENCE.index(mode.status),
            )
            for rule in {rule: None for result in all_results for rule in result.modes}
        },
        dimensions={
            name: min(
                (s for result in all_results if (s := result.dimensions.get(name)) is not None), default=None
            )
            for name in largest.dimensions
        },
        alarms=[replace(alarm, service=name) for name, own in results.items() for alarm in own.alarms],
        incidents=[replace(item, service=name) for name, own in results.items() for item in own.incidents],
        notes=[],
        services=dict(results),
    )
