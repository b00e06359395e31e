"""`--fail-on`."""

from collections.abc import Collection

from wakeline.production.results.monitor import MonitorResult
from wakeline.production.settings import ANY_RULE


def gate_failures(result: MonitorResult, fail_on: Collection[str]) -> list[str]:
    """One sentence for each alarm of these rules that still stands."""
    every = any(name in ANY_RULE for name in fail_on)
    return [
        f"{alarm.rule} at {alarm.where}, since trace {alarm.onset_trace:,}"
        for alarm in result.alarms
        if alarm.state == "active" and (every or alarm.rule in fail_on)
    ]


def blind_gates(result: MonitorResult, fail_on: Collection[str]) -> list[str]:
    """One sentence for each gate that could not have failed."""
    blind = [
        f"--fail-on {name} checks nothing: the rule is {mode.status} ({mode.why})"
        for name, mode in result.modes.items()
        if name in fail_on and mode.status not in ("ok", "alarm")
    ]
    if any(name in ANY_RULE for name in fail_on) and result.status not in ("ok", "alarm"):
        blind.append(f"--fail-on checks nothing: the stream is {result.status}")
    return blind
