"""Making one incident's signals the new normal, and taking that back. All others go on as they were."""

from msgspec import Struct

from wakeline.production.engine.alarms import Reviewer
from wakeline.production.results.monitor import Alarm
from wakeline.production.sequential.signal import Signal


class Acceptance(Struct):
    """What accepting one alarm replaced."""

    alarm: int
    signals: list[Signal]


def accept(alarm: Alarm, reviewer: Reviewer) -> Acceptance:
    panel = reviewer.panel
    reviewer.end(alarm, "accepted")
    if (signal := panel.state.signals.get(alarm.signal)) is None:
        return Acceptance(alarm.id, [])
    monitor = reviewer.monitors.get(alarm.rule)
    rescaled = monitor is not None and monitor.accept(signal, reviewer.since_onset(signal))
    # The same fault shows in the signal's cohorts and in the rule's other checks, which would ring next.
    related = [
        other
        for other in panel.state.signals.values()
        if (panel.checks[other.check].rule, other.subject) == (alarm.rule, signal.subject)
        and signal.cohort in (None, other.cohort)
        and (
            other.check == signal.check
            or (other.alarm is None and other.rings)
            or (rescaled and other.subject)
        )
    ]
    for other in related:
        if other is not signal and other.alarm is not None:
            continue
        panel.rebase(other, from_run=not rescaled and (other is signal or other.rings))
    return Acceptance(alarm.id, [other for other in related if other is signal or other.alarm is None])


def undo(alarm: Alarm, acceptance: Acceptance, reviewer: Reviewer) -> None:
    panel = reviewer.panel
    for signal in acceptance.signals:
        if signal.id == alarm.signal and (monitor := reviewer.monitors.get(alarm.rule)):
            monitor.undo(signal)
        panel.reinstate(signal)
    reviewer.log.reopen(alarm)
