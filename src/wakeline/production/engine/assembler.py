"""Events to traces. Only the stream itself decides when a trace closes, never the wall clock."""

from collections import OrderedDict
from collections.abc import Callable

from msgspec import Struct

from wakeline.production.model.observation import Observation
from wakeline.production.model.spans import Spans
from wakeline.production.model.trace import OpenTrace, Trace
from wakeline.production.settings import MonitorSettings

_LOOKS_PER_WINDOW = 100
# A root span ends last, so a trace without one is still running. Unless many lack one: then the roots are in
# a caller that reports elsewhere.
_MOST_WAITS = 10
_MOST_ROOTLESS = 0.25


class AssemblerState(Struct):
    """The open traces, and how far the stream has come."""

    events: int = 0
    clock: float | None = None  # the latest time in the stream
    open: list[OpenTrace] = []  # the longest silent first
    rooted: int = 0  # the traces of spans that had their root when they were first overdue ...
    rootless: int = 0  # ... and the others


class Assembler:
    """Collects events into traces, and passes each to `close` when it is overdue."""

    def __init__(
        self, state: AssemblerState, settings: MonitorSettings, close: Callable[[OpenTrace], None]
    ) -> None:
        self.events, self._clock = state.events, state.clock
        self.open = OrderedDict((held.trace.id, held) for held in state.open)
        self._lateness_events, self._lateness_seconds = settings.lateness_events, settings.lateness_seconds
        self._rooted, self._rootless = state.rooted, state.rootless
        self._close = close
        self._next_look = 0

    def state(self) -> AssemblerState:
        return AssemblerState(
            self.events, self._clock, list(self.open.values()), self._rooted, self._rootless
        )

    def add(self, seen: Observation) -> None:
        self.events += 1
        if self._lateness_seconds is not None and seen.time is not None:
            self._clock, self._next_look = max(seen.time, self._clock or seen.time), 0
        if (held := self.open.get(seen.trace)) is None:
            held = OpenTrace(Trace(seen.trace), self.events, self._clock)
            if seen.trace:
                self.open[seen.trace] = held
        elif seen.kind != "outcome":
            # An outcome can be joined later too. Waiting anew for it would mix old traces among new ones.
            self.open.move_to_end(seen.trace)
            held.last_event, held.last_time = self.events, self._clock
        held.absorb(seen)
        if not seen.trace:
            self._close(held)
        if self.events >= self._next_look:
            self._close_overdue()

    def skip(self) -> None:
        """Count an event that belongs to no open trace."""
        self.events += 1
        if self.events >= self._next_look:
            self._close_overdue()

    def end(self, trace: str | None) -> None:
        if (held := self.open.pop(trace, None)) is not None:
            self._close(held)

    def end_all(self) -> None:
        while self.open:
            self._close(self.open.popitem(last=False)[1])

    def _close_overdue(self) -> None:
        """Looks only every few events, at counts that do not depend on where the engine was restored."""
        stride = 1 + self._lateness_events // _LOOKS_PER_WINDOW
        self._next_look = (self.events // stride + 1) * stride
        silent_from = self.events // stride * stride - self._lateness_events
        overdue = 0
        for held in self.open.values():
            if held.last_event > silent_from and not self._timed_out(held):
                break
            overdue += 1
        for _ in range(overdue):
            name, held = self.open.popitem(last=False)
            if held.spans and self._awaits_root(held, held.spans):
                held.last_event, held.waits, self.open[name] = self.events, held.waits + 1, held
            else:
                self._close(held)

    def _awaits_root(self, held: OpenTrace, spans: Spans) -> bool:
        if not spans.reached_agent:
            return False
        if not held.waits:
            self._rooted += spans.route is not None
            self._rootless += spans.route is None
        if spans.route is not None or held.waits >= _MOST_WAITS or self._timed_out(held):
            return False
        return self._rootless <= _MOST_ROOTLESS * (self._rooted + self._rootless)

    def _timed_out(self, held: OpenTrace) -> bool:
        if self._lateness_seconds is None or self._clock is None:
            return False
        if held.last_time is None:
            held.last_time = self._clock
        return self._clock - held.last_time > self._lateness_seconds
