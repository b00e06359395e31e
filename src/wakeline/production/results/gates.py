"""`--fail-on`."""

from collections.abc import Collection

from wakeline.production.results.monitor import ModeStatus, MonitorResult
from wakeline.production.settings import ANY_RULE

_JUDGED = ("ok", "alarm")


def gate_failures(result: MonitorResult, fail_on: Collection[str]) -> list[str]:
    """One sentence for each alarm of these rules that still stands."""
    every = any(name in ANY_RULE for name in fail_on)
    return [
        f"{alarm.rule} at {alarm.where}{f' in {alarm.service}' if alarm.service else ''}, "
        f"since trace {alarm.onset_trace:,}"
        for alarm in result.alarms
        if alarm.state == "active" and (every or alarm.rule in fail_on)
    ]


def blind_gates(result: MonitorResult, fail_on: Collection[str]) -> list[str]:
    """One sentence for each gate that could not have failed."""
    blind = [
        f"{name} is {mode.status}{_services(result, name, mode.status)}: {mode.why}"
        for name, mode in result.modes.items()
        if name in fail_on and mode.status not in _JUDGED
    ]
    if any(name in ANY_RULE for name in fail_on) and result.status not in _JUDGED:
        why = next((mode.why for mode in result.modes.values() if mode.status == result.status), None)
        blind.append(
            f"the stream is {result.status}{_services(result, None, result.status)}: "
            f"{why or 'no rule watches'}"
        )
    return blind


def _services(result: MonitorResult, rule: str | None, status: ModeStatus) -> str:
    names = [
        name for name, own in result.services.items() if (own.modes[rule] if rule else own).status == status
    ]
    return f" in {', '.join(names)} (choose one service with --service)" if names else ""
