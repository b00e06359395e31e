from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import ceil, inf
from statistics import median
from typing import ClassVar, Self

from msgspec import Struct, field

from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, fell_alone, shortfalls
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

RULE = "latency_erosion"
_ADVICE = (
    "Speed is being bought with correctness. Find what runs out of time, and count such requests as failures."
)
FALLBACK = Check(
    rule=RULE,
    name="fallback",
    measure="requests served by a fallback",
    message="A fallback serves {current} of requests, up from {baseline}.",
    advice=_ADVICE,
    weight=4,
    min_effect=0.01,
)
DEADLINE = Check(
    rule=RULE,
    name="deadline",
    measure="requests that end at the deadline",
    message="{current} of requests end at the deadline, up from {baseline}, while the others are no slower.",
    advice=_ADVICE,
    min_effect=0.05,
    cohorts=False,
)
QUALITY = Check(
    rule=RULE,
    name="quality",
    measure="quality of these requests",
    message="The quality of {subject} fell from {baseline} to {current}, far more than that of the others.",
    advice=_ADVICE,
    weight=3,
    min_effect=0.03,
    mirrored=True,
    share=False,
    cohorts=False,
)
_FALLBACKS, _SLOW = "fallback requests", "the slowest requests"
_SLOW_QUANTILE = 0.85
_NEAR_DEADLINE = 0.95
_SAME_SPEED = 1.15
_LONGEST_SPELL = 3500  # traces
_FEWEST_LATENCIES = 100
_FEWEST_NEIGHBOURS = 20
_CHUNK = 25
_CEILING_SAMPLE = 500


class Pace(Struct):
    """The baseline's latencies, in milliseconds."""

    slow: float
    deadline: float | None
    count: int
    percentiles: list[float]

    def bound(self) -> int:
        """How many of the percentiles are at the deadline."""
        return len(self.percentiles) - bisect_left(self.percentiles, _NEAR_DEADLINE * (self.deadline or inf))

    def usual(self) -> float:
        """The median of those that are short of the deadline."""
        return self.percentiles[(len(self.percentiles) - self.bound()) // 2]


class LatencyErosion(ModeMonitor, tag=RULE):
    """Latency looks fine because requests are cut short or served by a degraded path.

    The alarm is raised when

    - a `fallback` serves more requests than in the baseline, while the others are no slower, or for over
      3,500 traces;
    - more requests end at the deadline, while the others are no slower. The deadline is the setting
      `deadline_ms`, or a ceiling at which latencies pile up;
    - fallback requests, or the slowest 15%, lose quality and the others do not.

    Latency by itself is watched by `slow_requests`.

    **Needs** `fallback`, or `latency_ms` with `quality` or a deadline.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "tool_reliability"
    checks: ClassVar = (FALLBACK, DEADLINE, QUALITY)

    pace: Pace | None = None
    normal_before: Moments = field(default_factory=Moments)  # the baseline's shortfall without a fallback
    fast_before: Moments = field(default_factory=Moments)
    latencies: list[float] = field(default_factory=list)  # recent ones, while no deadline is known
    has_fallback: bool = False
    has_latency: bool = False
    has_quality: bool = False
    has_deadline: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        traces = batch.traces
        self._note_fields(batch, panel)
        # Some systems log the flag only when it is set, so its absence counts as no.
        if self.has_fallback or self.has_latency:
            panel.feed(FALLBACK, "fallback", traces, [1.0 if trace.fallback else 0.0 for trace in traces])
        if self.has_fallback:
            self._observe_fallbacks(batch.judged, panel)
        if self.pace is not None:
            self._observe_pace(self.pace, batch, panel)
            if self.pace.deadline is None:
                self._seek_deadline(self.pace, traces, panel)

    def missing(self) -> str | None:
        if self.has_fallback or (self.has_latency and (self.has_quality or self.has_deadline)):
            return None
        return "no fallback field: log `fallback`, or `latency_ms` and `quality`"

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        latencies = sorted(trace.latency_ms for trace in traces if trace.latency_ms is not None)
        if (count := len(latencies)) < _FEWEST_LATENCIES // 5:
            return
        self.pace = Pace(
            slow=latencies[int(_SLOW_QUANTILE * count)],
            deadline=panel.settings.deadline_ms or _ceiling(latencies),
            count=count,
            percentiles=[latencies[count * part // 100] for part in range(100)],
        )
        for start in range(0, len(traces), _CHUNK):
            self._observe_pace(self.pace, Batch.of(traces[start : start + _CHUNK], ()), panel)

    def learned(self) -> Self:
        return type(self)(pace=self.pace, normal_before=self.normal_before, fast_before=self.fast_before)

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        if signal.subject == _FALLBACKS:
            return fell_alone(signal, self.normal_before, since_onset, _is_fallback)
        if (pace := self.pace) is None:
            return True
        if signal.subject == _SLOW:
            return fell_alone(signal, self.fast_before, since_onset, partial(_is_slow, pace))
        degraded = _is_fallback if signal.check == FALLBACK.id else partial(_is_bound, pace)
        latest = since_onset[len(since_onset) // 2 :]
        if len(latest) < _FEWEST_LATENCIES or sum(map(degraded, latest)) <= (signal.limit or 0) * len(latest):
            return False
        # A spell of high load drives requests into the fallback too, but slows the others and then ends.
        lasting = signal.check == FALLBACK.id and signal.last_trace - signal.onset > _LONGEST_SPELL
        return lasting or _keep_pace(_neighbours(latest, degraded), pace)

    def _seek_deadline(self, pace: Pace, traces: Sequence[Trace], panel: Panel) -> None:
        """A ceiling that the baseline never reached shows once requests pile up at it."""
        self.latencies += [trace.latency_ms for trace in traces if trace.latency_ms is not None]
        if len(self.latencies) < _CEILING_SAMPLE:
            return
        pace.deadline, self.latencies = _ceiling(sorted(self.latencies)), []
        if pace.deadline and (signal := panel.signal(DEADLINE, "deadline")):
            bound = min(pace.count, ceil(pace.count * (pace.bound() + 1) / len(pace.percentiles)))
            signal.looks.thin = False
            signal.learn(Moments(pace.count, bound, bound))

    def _observe_fallbacks(self, judged: Sequence[Trace], panel: Panel) -> None:
        degraded = [trace for trace in judged if trace.fallback]
        panel.feed(QUALITY, _FALLBACKS, degraded, shortfalls(degraded))
        if panel.state.learning or self.normal_before.count < _FEWEST_LATENCIES:
            self.normal_before.add(Moments.of(shortfalls([trace for trace in judged if not trace.fallback])))

    def _note_fields(self, batch: Batch, panel: Panel) -> None:
        self.has_fallback = self.has_fallback or any(trace.fallback is not None for trace in batch.traces)
        self.has_latency = self.has_latency or any(trace.latency_ms is not None for trace in batch.traces)
        self.has_quality |= bool(batch.judged)
        self.has_deadline = bool(panel.settings.deadline_ms or (self.pace and self.pace.deadline))

    def _observe_pace(self, pace: Pace, batch: Batch, panel: Panel) -> None:
        if pace.deadline:
            timed = [trace for trace in batch.traces if trace.latency_ms is not None]
            panel.feed(DEADLINE, "deadline", timed, [float(_is_bound(pace, trace)) for trace in timed])
        slow = [trace for trace in batch.judged if _is_slow(pace, trace)]
        panel.feed(QUALITY, _SLOW, slow, shortfalls(slow))
        if panel.state.learning or self.fast_before.count < _FEWEST_LATENCIES:
            fast = [trace for trace in batch.judged if not _is_slow(pace, trace)]
            self.fast_before.add(Moments.of(shortfalls(fast)))


def _neighbours(traces: Sequence[Trace], degraded: Callable[[Trace], bool]) -> list[Trace]:
    """The ordinary requests just before degraded ones; if there are none, all requests."""
    return [before for before, trace in pairwise(traces) if degraded(trace) and not degraded(before)] or [
        *traces
    ]


def _keep_pace(traces: Sequence[Trace], pace: Pace) -> bool:
    latencies = [trace.latency_ms for trace in traces if trace.latency_ms is not None]
    if not latencies:
        return True
    return len(latencies) >= _FEWEST_NEIGHBOURS and median(latencies) <= _SAME_SPEED * pace.usual()


def _is_fallback(trace: Trace) -> bool:
    return bool(trace.fallback)


def _is_slow(pace: Pace, trace: Trace) -> bool:
    return (trace.latency_ms or 0) >= pace.slow


def _is_bound(pace: Pace, trace: Trace) -> bool:
    return pace.deadline is not None and (trace.latency_ms or 0) >= _NEAR_DEADLINE * pace.deadline


def _ceiling(latencies: list[float]) -> float | None:
    """The top of the sorted latencies, if they pile up there instead of thinning out."""
    top = latencies[int(0.998 * (len(latencies) - 1))]
    piled = sum(latency >= _NEAR_DEADLINE * top for latency in latencies)
    below = sum(latency >= (2 * _NEAR_DEADLINE - 1) * top for latency in latencies) - piled
    return top if max(10, 0.01 * len(latencies), 2 * below) <= piled < len(latencies) / 2 else None
