"""The latest closed traces: for late outcomes to join, for alarms to describe, and for a new baseline."""

from msgspec import Struct

from wakeline.production.model.trace import Trace

_SLACK = 500
_MOST_DESCRIBED = 4000


class WindowState(Struct):
    """The kept traces, oldest first, and how many have closed in all."""

    traces: list[Trace] = []
    closed: int = 0
    shed_until: int = 0


class Window:
    """Keeps `whole` traces as they are, and older ones without their calls and steps up to `horizon`."""

    def __init__(self, state: WindowState, whole: int, horizon: int) -> None:
        self.state = state
        self._whole, self._horizon = whole, horizon
        self._by_id = {trace.id: trace for trace in state.traces if trace.id}

    def append(self, trace: Trace) -> None:
        state = self.state
        trace.number = state.closed = state.closed + 1
        state.traces.append(trace)
        if trace.id:
            self._by_id[trace.id] = trace
        if not trace.number % _SLACK:
            self._trim()

    def find(self, name: str | None) -> Trace | None:
        trace = self._by_id.get(name or "")
        return trace if trace and self.state.closed - trace.number < self._horizon else None

    def between(self, first: int, last: int) -> list[Trace]:
        """Those of the traces from `first` to `last` that are still kept."""
        before = self.state.closed - len(self.state.traces)
        return self.state.traces[max(0, first - before - 1) : max(0, last - before)]

    def since(self, first: int, last: int) -> list[Trace]:
        """As `between`, but only the latest few thousand."""
        return self.between(max(first, last - _MOST_DESCRIBED + 1), last)

    def _trim(self) -> None:
        state = self.state
        until = max(state.shed_until, state.closed - self._whole)
        for trace in self.between(state.shed_until + 1, until):
            trace.shed()
        state.shed_until = until
        surplus = max(0, len(state.traces) - max(self._whole, self._horizon, _MOST_DESCRIBED))
        for trace in state.traces[:surplus]:
            if trace.id and self._by_id.get(trace.id) is trace:
                del self._by_id[trace.id]
        del state.traces[:surplus]
