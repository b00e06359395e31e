"""The interface of a monitor, and the comparisons that several share."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self

from msgspec import Struct

from wakeline.production.model.payloads import Call
from wakeline.production.model.trace import Trace
from wakeline.production.results.monitor import Effect
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

_FEWEST_VALUES = 20


class Use(NamedTuple):
    """The traces that call one tool, and each one's calls of it."""

    traces: list[Trace]
    calls: list[list[Call]]


def uses_of(traces: Sequence[Trace]) -> dict[str, Use]:
    uses: dict[str, Use] = {}
    for trace in traces:
        for call in trace.calls or ():
            users, calls = uses.get(call.tool) or uses.setdefault(call.tool, Use([], []))
            if users and users[-1] is trace:
                calls[-1].append(call)
            else:
                users.append(trace)
                calls.append([call])
    return uses


def admitted(name: str, names: list[str], most: int) -> bool:
    """Whether `name` is among the first `most`, to which it is added if there is room."""
    if name not in names and len(names) < most:
        names.append(name)
    return name in names


class Batch(NamedTuple):
    """The traces that the monitors get at once."""

    traces: Sequence[Trace]  # newly closed, in order
    # Those again, after stand-ins for older traces that hold only the values that came late.
    outcomes: Sequence[Trace]
    judged: Sequence[Trace]  # the outcomes that have a quality
    uses: dict[str, Use]  # by tool
    ended: Sequence[Trace]  # the traces whose ending is known

    @classmethod
    def of(cls, traces: Sequence[Trace], late: Sequence[Trace]) -> "Batch":
        outcomes = [*late, *traces]
        judged = [trace for trace in outcomes if trace.quality is not None]
        ended = [trace for trace in traces if trace.ending]
        return cls(traces, outcomes, judged, uses_of(traces), traces if len(ended) == len(traces) else ended)


class ModeMonitor(Struct, tag_field="monitor", kw_only=True):
    """Watches for one failure mode. Its fields are its whole state; its docstring is the rule's manual."""

    name: ClassVar[str]
    dimension: ClassVar[str | None] = None
    patience: ClassVar[int] = 10_000  # traces without a value, after which the rule no longer sees
    checks: ClassVar[tuple[Check, ...]]

    unseen: int = 0  # the latest traces in a row that should have had its fields, and had none

    def note_sight(self, traces: int, *, seen: bool) -> None:
        self.unseen = 0 if seen else self.unseen + traces

    def observe(self, batch: Batch, panel: Panel) -> None:
        """Feed the panel at most one value per trace and signal."""
        raise NotImplementedError

    def missing(self) -> str | None:
        """What the stream must log for this mode to be observable, if it has not."""
        raise NotImplementedError

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        """The baseline ends with `traces`: feed what had to wait for all of it."""

    def settle_late(self, traces: Sequence[Trace], panel: Panel) -> None:
        """Learn from these recent traces what the baseline could not show."""

    def accept(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        """The signal's change is the new normal. Says whether its values are on a new scale from now on."""
        return False

    def undo(self, signal: Signal) -> None:
        """Take back what `accept` did."""

    def finish(self, panel: Panel) -> None:
        """The stream ends: feed what was held back."""

    def learned(self) -> Self:
        """A new monitor with only what this one learned from the baseline."""
        return type(self)()

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        """Whether a proven change is this mode's. Saying no can only make false alarms rarer."""
        return True

    def effect(self, signal: Signal, since_onset: Sequence[Trace]) -> Effect | None:
        """The change in a better measure than the signal's own, if there is one."""
        return None

    def remark(self, signal: Signal, since_onset: Sequence[Trace]) -> str:
        """A sentence to add to the alarm's message."""
        return ""

    def notes(self, panel: Panel) -> list[str]:
        """What the result should say, such as what a cap has left out."""
        return []


def shortfalls(traces: Sequence[Trace]) -> list[float]:
    return [1 - trace.quality for trace in traces if trace.quality is not None]


def fell_alone(
    signal: Signal, others_before: Moments, traces: Sequence[Trace], member: Callable[[Trace], bool]
) -> bool:
    """Whether the members' shortfall rose clearly more than twice as much as that of the other traces."""
    members = Moments.of(shortfalls([trace for trace in traces if member(trace)]))
    others = Moments.of(shortfalls([trace for trace in traces if not member(trace)]))
    if min(members.count, others.count, others_before.count) < _FEWEST_VALUES:
        return False
    own = members.mean - 2 * members.standard_error - (signal.level or 0)
    return own > 2 * max(0.0, others.mean + others.standard_error - others_before.mean)
