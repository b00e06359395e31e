"""The one rule that needs a clock."""

from typing import ClassVar

from msgspec import field

from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.results.monitor import Alarm, Effect
from wakeline.production.sequential.panel import Panel

_DAY = 86_400
_DAYS_REMEMBERED = 35
_LONGER = 8  # a night of 16 hours must cover a long weekend
_SHORTEST_SECONDS = 600
_WHEN_IT_WATCHES = "`serve` watches this after a day of traffic, or at once with `--max-silence-seconds`"


class TrafficStop(ModeMonitor, tag="traffic_stop"):
    """No request has come for eight times as long as the longest pause of the last five weeks.

    The wait is at least ten minutes, and the rule watches once it has seen a whole day. The setting
    `max_silence_seconds` fixes the wait instead, from the first request on. Health checks and evaluations are
    no requests. A pause that raised an alarm does not count as usual, unless it is accepted.

    **Needs** `wakeline serve`, since a file does not say whether more should have come.
    """

    name: ClassVar = "traffic_stop"
    checks: ClassVar = ()

    first: float | None = None  # when traffic came, by the server's clock
    last: float = 0.0
    pauses: dict[int, float] = field(default_factory=dict)  # the longest of each day, in seconds
    wait: float | None = None
    reported: bool = False  # the present silence

    def observe(self, batch: Batch, panel: Panel) -> None:
        """Traces do not say when they arrived: see `received`."""

    def missing(self) -> str | None:
        return None if self.wait else _WHEN_IT_WATCHES

    def received(self, now: float, fixed_wait: float | None, *, usual: bool) -> None:
        if self.first is not None and usual:
            today = int(now // _DAY)
            self.pauses = {day: pause for day, pause in self.pauses.items() if today - day < _DAYS_REMEMBERED}
            self.pauses[today] = max(self.pauses.get(today, 0), now - self.last)
        self.first, self.last, self.reported = self.first or now, now, False
        learned = max(_SHORTEST_SECONDS, _LONGER * max(self.pauses.values(), default=0))
        self.wait = fixed_wait or (learned if now - self.first >= _DAY else None)

    @property
    def due(self) -> float | None:
        """When the silence will have lasted too long."""
        return None if self.reported or self.wait is None else self.last + self.wait

    def alarm(self, now: float, trace: int) -> Alarm:
        self.reported = True
        silence, longest = round(now - self.last), round(max(self.pauses.values(), default=0))
        return Alarm(
            id=0,
            rule=self.name,
            where="all traffic",
            at_trace=trace,
            onset_trace=trace,
            signal=f"{self.name}.silence:",
            message=(
                f"No request has come for {_spelled(silence)}. The longest "
                f"pause before was {_spelled(longest)}."
            ),
            advice="Check that the service is up, and that its exporter reaches this server.",
            effect=Effect(
                measure="seconds without a request",
                unit="number",
                baseline=longest,
                current=silence,
                interval=(silence, silence),
                traces=0,
            ),
        )


def _spelled(seconds: int) -> str:
    for size, unit in ((3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"
