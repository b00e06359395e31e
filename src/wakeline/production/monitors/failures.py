"""Loud failures: errors, loops, empty retrieval, and a tool that falls out of use."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

from msgspec import field

from wakeline.production.model import limits
from wakeline.production.model.payloads import RETRIEVAL, Call
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, Use, admitted, uses_of
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

TOOL_ERRORS = Check(
    rule="error_rate",
    name="tool",
    measure="calls that fail",
    message="{current} of the calls of {subject} fail, up from {baseline}.",
    advice="Open the bad trace for the error, and check what the tool depends on.",
    weight=2,
    min_effect=0.02,
)
NEW_TOOL_ERRORS = Check(
    rule="error_rate",
    name="new_tool",
    measure="calls that fail",
    message="{current} of the calls of {subject} fail. The baseline did not have this tool.",
    advice=TOOL_ERRORS.advice,
    standing=True,
    cohorts=False,
)
REQUEST_ERRORS = Check(
    rule="error_rate",
    name="request",
    measure="requests with an error outside their tools",
    message="{current} of requests have an error outside their tools, up from {baseline}.",
    advice="Open the bad trace for the error, and check the model's provider and your limits there.",
    weight=2,
    min_effect=0.02,
)
LOOPS = Check(
    rule="tool_loop",
    name="repeats",
    measure="requests that repeat a call",
    message="The agent loops on {subject} in {current} of the requests that call it, up from {baseline}.",
    advice="See what the tool returns in the bad trace, and cap the number of turns.",
    min_effect=0.02,
)
EMPTY = Check(
    rule="empty_retrieval",
    name="empty",
    measure="retrievals that find nothing",
    message="{subject} finds nothing in {current} of retrievals, up from {baseline}.",
    advice="Check that the index is filled, and that its filters and embeddings still match the queries.",
    weight=2,
    min_effect=0.03,
)
UNUSED = Check(
    rule="unused_tool",
    name="unused",
    measure="requests that call this tool",
    message="{subject} is no longer called: {current} of requests use it, down from {baseline}.",
    advice=(
        "Check that the tool is still offered to the model under this name, and that the prompt asks for it."
    ),
    min_effect=0.01,
    mirrored=True,
)
LOOP_CALLS = 3
_ALREADY_FAILING = 0.25
_NEW_TOOL_LIMIT = 0.5
_FEWEST_USES = 20
_USUAL_TOOL = 0.03  # of requests
_LONGER_PAUSE = 3
_SHORTEST_PAUSE = 75  # traces
_MISSED_USES = 40  # a pause in which this many were due is no chance
_NIGHT, _LONG_WEEKEND = 6 * 3600, 4 * 86_400  # seconds


class ErrorRate(ModeMonitor, tag="error_rate"):
    """More calls of one tool fail, or more requests fail outside their tools.

    A call fails if its span or event says so, or if its result is an error in place of a value. A pause for
    approval is no failure. A request that fails with one of its tools counts only for that tool. A tool that
    the baseline did not have raises an alarm if over half of its calls fail from the start.

    **Needs** spans, or `status` on events.

    **Minimum effect:** 2 points.
    """

    name: ClassVar = "error_rate"
    checks: ClassVar = (TOOL_ERRORS, NEW_TOOL_ERRORS, REQUEST_ERRORS)

    tools: list[str] = field(default_factory=list)
    has_status: bool = False
    new_tools: list[str] = field(default_factory=list)  # first called after the baseline

    def observe(self, batch: Batch, panel: Panel) -> None:
        traces = batch.traces
        self.has_status = self.has_status or any(trace.failed is not None for trace in traces)
        # Some systems log a status only when it is bad, so its absence counts as fine.
        panel.feed(
            REQUEST_ERRORS, "", traces, [1.0 if t.failed and _failed_alone(t) else 0.0 for t in traces]
        )
        for tool, (own, calls) in batch.uses.items():
            if admitted(tool, self.tools, limits.TOOLS):
                shares = [
                    _failed_share(group) if t.failed else 0.0 for t, group in zip(own, calls, strict=True)
                ]
                self._watch_new(tool, own, shares, panel)
                panel.feed(TOOL_ERRORS, tool, own, shares)

    def _watch_new(self, tool: str, traces: list[Trace], shares: list[float], panel: Panel) -> None:
        """A new tool learns its rate from its first calls, and must not learn that failing is normal."""
        if panel.state.learning:
            return
        if (own := panel.find(TOOL_ERRORS, tool)) is None:
            if signal := panel.signal(NEW_TOOL_ERRORS, tool):
                self.new_tools.append(tool)
                signal.onset = traces[0].number
                panel.hold_to(NEW_TOOL_ERRORS, tool, None, _NEW_TOOL_LIMIT)
        elif own.level is not None and own.level < _ALREADY_FAILING:
            signal = panel.find(NEW_TOOL_ERRORS, tool)
            if signal is None or signal.alarm is None:
                return
        if tool in self.new_tools:
            panel.feed(NEW_TOOL_ERRORS, tool, traces, shares)

    def missing(self) -> str | None:
        return None if self.has_status else "no status field: log `status`, as ok or error"

    def remark(self, signal: Signal, since_onset: Sequence[Trace]) -> str:
        if signal.subject:
            calls = (call for t in since_onset if t.failed for call in t.calls or ())
            error = _commonest(c.error for c in calls if c.tool == signal.subject and c.status == "error")
            return f"Most often: {error}." if error else ""
        place = _commonest(t.facts.failed_step for t in since_onset if t.facts and _failed_alone(t))
        return f"Most often in: {place}." if place else ""

    def notes(self, panel: Panel) -> list[str]:
        signals = (panel.find(TOOL_ERRORS if tool else REQUEST_ERRORS, tool) for tool in ("", *self.tools))
        return [
            f"{known.level:.0%} of {f'the calls of {signal.subject}' if signal.subject else 'requests'} "
            + (
                "failed when it was new."
                if signal.subject in self.new_tools
                else "failed in the baseline already. Only a rise from there is an alarm."
            )
            for signal in signals
            if signal and (known := signal.reference).size >= _FEWEST_USES and known.level >= _ALREADY_FAILING
        ]


class ToolLoop(ModeMonitor, tag="tool_loop"):
    """More requests make the same call three times or more.

    This is the live form of the process rules on duplicate steps, blind retries and cycles.
    Calls are the same if their tool and arguments are. Where arguments are not recorded, the results
    are compared instead.

    **Needs** tool spans or the messages of model calls, or events of the kind `tool` with a `trace`.

    **Minimum effect:** 2 points.
    """

    name: ClassVar = "tool_loop"
    checks: ClassVar = (LOOPS,)

    tools: list[str] = field(default_factory=list)

    def observe(self, batch: Batch, panel: Panel) -> None:
        for tool, (traces, calls) in batch.uses.items():
            if traces[0].id and admitted(tool, self.tools, limits.TOOLS):
                panel.feed(LOOPS, tool, traces, _looped(calls))

    def missing(self) -> str | None:
        return None if self.tools else "no tool calls: log events of `kind` tool, with `trace` and `name`"


class EmptyRetrieval(ModeMonitor, tag="empty_retrieval"):
    """A retriever finds no document more often.

    A search that is a tool of the agent is watched by `silent_degradation` instead.

    **Needs** retriever spans with their documents, or events of the kind `retrieval` with a `result`.

    **Minimum effect:** 3 points.
    """

    name: ClassVar = "empty_retrieval"
    checks: ClassVar = (EMPTY,)

    retrievers: list[str] = field(default_factory=list)  # those that have shown a document

    def observe(self, batch: Batch, panel: Panel) -> None:
        for name, (traces, calls) in batch.uses.items():
            if not calls[0][0].marks & RETRIEVAL:
                continue
            sizes = [[call.size for call in own if call.status != "error"] for own in calls]
            if name in self.retrievers or (
                any(map(any, sizes)) and admitted(name, self.retrievers, limits.TOOLS)
            ):
                answered = [trace for trace, own in zip(traces, sizes, strict=True) if own]
                panel.feed(EMPTY, name, answered, [own.count(0) / len(own) for own in sizes if own])

    def missing(self) -> str | None:
        return (
            None
            if self.retrievers
            else "no documents: log events of `kind` retrieval, with `name` and `result`"
        )

    def learned(self) -> Self:
        return type(self)(retrievers=self.retrievers)


class UnusedTool(ModeMonitor, tag="unused_tool"):
    """A tool that at least 3% of requests used to call is no longer called at all.

    It must have gone unused for three times as many requests as ever before, and for at least 75. A tool that
    keeps hours, with long pauses in the baseline or a night off later, must have gone unused for four days.
    A tool that is only called less often raises no alarm.

    **Needs** tool spans or the messages of model calls, or events of the kind `tool` with a `trace`.
    """

    name: ClassVar = "unused_tool"
    checks: ClassVar = (UNUSED,)

    pauses: dict[str, int] = field(default_factory=dict)  # by tool, the longest so far, in traces
    has_calls: bool = False
    latest: dict[str, tuple[int, float]] = field(default_factory=dict)  # the number and time of the last use
    keeps_hours: list[str] = field(default_factory=list)

    def observe(self, batch: Batch, panel: Panel) -> None:
        self.has_calls = self.has_calls or any(traces[0].id for traces, _ in batch.uses.values())
        for tool in self.pauses:
            self._feed(tool, batch.traces, batch.uses.get(tool), panel)

    def missing(self) -> str | None:
        return None if self.has_calls else "no tool calls: log events of `kind` tool, with `trace` and `name`"

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        for tool, use in uses_of(traces).items():
            usual = len(use.traces) >= max(_FEWEST_USES, _USUAL_TOOL * len(traces)) and use.traces[0].id
            if usual and tool not in self.pauses and len(self.pauses) < limits.TOOLS:
                self.pauses[tool] = use.traces[0].number - traces[0].number
                self.latest[tool] = (traces[0].number, traces[0].time or 0)
                self._feed(tool, traces, use, panel)
                pause = max(self.pauses[tool], traces[-1].number - use.traces[-1].number)
                if traces[0].time and pause > max(
                    _SHORTEST_PAUSE, _MISSED_USES * len(traces) / len(use.traces)
                ):
                    self.keeps_hours = [*dict.fromkeys([*self.keeps_hours, tool])]

    def settle_late(self, traces: Sequence[Trace], panel: Panel) -> None:
        if self.has_calls and not self.pauses:
            self.settle(traces, panel)

    def learned(self) -> Self:
        return type(self)(pauses=self.pauses, keeps_hours=self.keeps_hours)

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        pause = max(_SHORTEST_PAUSE, _LONGER_PAUSE * self.pauses[signal.subject])
        if len(since_onset) < pause or signal.subject in uses_of(since_onset[-pause:]):
            return False
        _, used = self.latest.get(signal.subject, (0, since_onset[0].time or 0))
        return signal.subject not in self.keeps_hours or (since_onset[-1].time or 0) - used > _LONG_WEEKEND

    def _feed(self, tool: str, traces: Sequence[Trace], use: Use | None, panel: Panel) -> None:
        users = {trace.number for trace in use.traces} if use else ()
        if use:
            self._note_pauses(tool, use.traces)
        panel.feed(UNUSED, tool, traces, [0.0 if trace.number in users else 1.0 for trace in traces])

    def _note_pauses(self, tool: str, users: Sequence[Trace]) -> None:
        number, time = self.latest.get(tool) or (users[0].number, users[0].time or 0)
        for user in users:
            if (pause := user.number - number) > self.pauses[tool]:
                self.pauses[tool] = pause
            if pause > _SHORTEST_PAUSE and time and (user.time or 0) - time > _NIGHT:
                self.keeps_hours = [*dict.fromkeys([*self.keeps_hours, tool])]
            number, time = user.number, user.time or 0
        self.latest[tool] = (number, time)


def repeats(calls: Sequence[Call]) -> int:
    """How often the most repeated of one tool's calls was made."""
    counts: dict[int, int] = defaultdict(int)
    for call in calls:
        counts[call.arguments or call.digest] += 1
    return max(counts.values())


def _looped(calls: Sequence[list[Call]]) -> list[float]:
    return [1.0 if len(own) >= LOOP_CALLS and repeats(own) >= LOOP_CALLS else 0.0 for own in calls]


def _commonest(names: Iterable[str | None]) -> str | None:
    return next((name for name, _ in Counter(names).most_common(1)), None)


def _failed_share(calls: Sequence[Call]) -> float:
    return sum(call.status == "error" for call in calls) / len(calls)


def _failed_alone(trace: Trace) -> bool:
    explained = trace.ending == "refused" or any(call.status == "error" for call in trace.calls or ())
    return bool(trace.failed) and not explained
