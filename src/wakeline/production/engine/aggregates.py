"""Sums over traces: dimension scores and ordinary metrics, over time and by group. They raise no alarm."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from wakeline.core.proportions import Z_95
from wakeline.production.engine.window import Window
from wakeline.production.model import limits
from wakeline.production.model.observation import shown
from wakeline.production.model.payloads import RETRIEVAL, UNRECORDED
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.tool_profile import Profile
from wakeline.production.results import paef
from wakeline.production.results.monitor import Difference, Group, Metrics, Point, Scores, Summary
from wakeline.production.sequential.moments import Moments

SCORE = "scores."
_USAGE = ("input_tokens", "output_tokens", "cost")
_LATENCY_DRIFT = 1.5
_EXPLANATIONS_SAMPLED = 20
_UNKNOWN_TOOL = Profile()


class Knowledge(NamedTuple):
    """What the monitors have learned, and the scores use."""

    profiles: Mapping[str, Profile] = {}
    drivers: Mapping[str, float] | None = None


class Tally(Struct):
    """The sums behind the scores and metrics of a set of traces."""

    traces: int = 0
    sums: dict[str, Moments] = {}
    outputs: dict[int, int] = {}
    output_count: int = 0
    calls: int = 0
    partial_calls: int = 0
    failed_calls: int = 0
    pairs: int = 0
    agreeing_pairs: int = 0
    unrecorded_calls: int = 0

    @classmethod
    def of(cls, traces: Sequence[Trace], knowledge: Knowledge) -> "Tally":
        tally = cls()
        tally.add(traces, knowledge)
        return tally

    def add(self, traces: Sequence[Trace], knowledge: Knowledge) -> None:
        self.traces += len(traces)
        self.add_outcomes(traces)
        self._add_service(traces)
        self._add_cascades(traces)
        self._add_calls(traces, knowledge.profiles)
        self._add_outputs(trace.output.key for trace in traces if trace.output)
        if knowledge.drivers:
            claims = [trace.attributions for trace in traces if trace.attributions]
            sample = claims[:: len(claims) // _EXPLANATIONS_SAMPLED + 1]
            self._sum(
                "explanation_validity", [paef.explanation_score(own, knowledge.drivers) for own in sample]
            )

    def add_outcomes(self, traces: Sequence[Trace]) -> None:
        self._sum("quality", [trace.quality for trace in traces])
        self._sum("proxy", [trace.proxy for trace in traces])
        scores = defaultdict(list)
        for trace in traces:
            for name, score in (trace.scores or {}).items():
                scores[name].append(score)
        for name, own in scores.items():
            key = SCORE + shown(name)
            if key in self.sums or sum(known.startswith(SCORE) for known in self.sums) < limits.SCORES:
                self._sum(key, own)

    def summary(self, baseline_latency_ms: float | None = None) -> Summary:
        spread = paef.distribution_scores(self.outputs.values(), self.output_count) if self.outputs else {}
        dimensions: Scores = {
            "cascade_uncertainty": self._mean("cascade_uncertainty"),
            "tool_reliability": self._tool_score(baseline_latency_ms),
            "distribution_health": rounded(spread.pop("normalised_entropy", None)),
            "cross_surface_consistency": rounded(self.agreeing_pairs / self.pairs) if self.pairs else None,
            "explanation_validity": self._mean("explanation_validity"),
        }
        details = {name: self._mean(name) for name in ("coherence_illusion", "proxy", "fallback_share")}
        details |= {name: rounded(value) for name, value in spread.items()}
        details |= {name: round(self.sums[name].mean, 6) for name in _USAGE if name in self.sums}
        details["partial_share"] = rounded(self.partial_calls / self.calls) if self._shows_results else None
        return Summary(
            traces=self.traces,
            dimensions=dimensions,
            details={name: value for name, value in details.items() if value is not None},
            metrics=self.metrics(),
            scores={
                key.removeprefix(SCORE): self._mean(key) or 0.0 for key in self.sums if key.startswith(SCORE)
            },
        )

    def metrics(self) -> Metrics:
        return Metrics(
            accuracy=self._mean("quality"),
            latency_ms=self._mean("latency_ms"),
            error_rate=self._mean("error_rate"),
        )

    @property
    def _shows_results(self) -> bool:
        return self.calls > 0 and not 0 < self.unrecorded_calls == self.calls - self.failed_calls

    def _mean(self, name: str) -> float | None:
        return rounded(self.sums[name].mean) if name in self.sums else None

    def _sum(self, name: str, values: Sequence[float | None]) -> None:
        if known := [value for value in values if value is not None]:
            self.sums.setdefault(name, Moments()).add(Moments.of(known))

    def _add_service(self, traces: Sequence[Trace]) -> None:
        self._sum("latency_ms", [trace.latency_ms for trace in traces])
        self._sum("error_rate", [trace.failed for trace in traces])
        if "fallback_share" in self.sums or any(trace.fallback is not None for trace in traces):
            self._sum("fallback_share", [bool(trace.fallback) for trace in traces])
        if facts := [trace.facts for trace in traces if trace.facts]:
            for name in _USAGE:
                self._sum(name, [getattr(own, name) or None for own in facts])
        self.pairs += sum(trace.pairs for trace in traces)
        self.agreeing_pairs += sum(trace.agreeing_pairs for trace in traces)

    def _add_cascades(self, traces: Sequence[Trace]) -> None:
        found = [scores for trace in traces if trace.steps and (scores := paef.cascade_score(trace.steps))]
        self._sum("cascade_uncertainty", [score for score, _ in found])
        self._sum("coherence_illusion", [illusion for _, illusion in found])

    def _add_calls(self, traces: Sequence[Trace], profiles: Mapping[str, Profile]) -> None:
        for trace in traces:
            for call in trace.calls or ():
                if call.marks & RETRIEVAL:
                    continue
                self.calls += 1
                if call.status == "error":
                    self.failed_calls += 1
                else:
                    self.unrecorded_calls += bool(call.marks & UNRECORDED) and call.status == "ok"
                    self.partial_calls += profiles.get(call.tool, _UNKNOWN_TOOL).is_partial(call)

    def _add_outputs(self, keys: Iterable[int]) -> None:
        for key in keys:
            self.output_count += 1
            if key in self.outputs or len(self.outputs) < limits.CATEGORIES:
                self.outputs[key] = self.outputs.get(key, 0) + 1

    def _tool_score(self, baseline_latency_ms: float | None) -> float | None:
        if not self._shows_results:
            return None
        latency = self._mean("latency_ms")
        drifts = bool(latency and baseline_latency_ms and latency > _LATENCY_DRIFT * baseline_latency_ms)
        return rounded(
            paef.tool_score(self.calls, self.partial_calls, self.failed_calls, latency_drifts=drifts)
        )


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


_MOST_POINTS = 80
_TRACES_PER_POINT = 200
_OTHERS = "(others)"


class Ledger(Struct):
    """Scores over time, and by the groups of `--by`."""

    points: list[Point] = []
    interval: int = 100  # traces between points; doubles when they are too many
    groups: dict[str, Tally] = {}
    until: int = 0

    def catch_up(
        self, window: Window, now: int, knowledge: Knowledge, by: str | None, latency: float | None
    ) -> None:
        """Take in the traces up to `now`. `latency` is the baseline's."""
        if by is not None:
            for tally, own in self._grouped(window.between(self.until + 1, now), by):
                tally.add(own, knowledge)
        while (due := (self.until // self.interval + 1) * self.interval) <= now:
            traces = window.between(due - min(self.interval, _TRACES_PER_POINT) + 1, due)
            summary = Tally.of(traces, knowledge).summary(latency)
            self.points.append(Point(**asdict(summary), trace=due, time=time_of(traces[-1:])))
            self.until = due
            if len(self.points) == _MOST_POINTS:
                self.points, self.interval = self.points[1::2], 2 * self.interval
        self.until = now

    def add_late(self, outcomes: Sequence[Trace], by: str | None) -> None:
        if by is not None:
            for tally, own in self._grouped([trace for trace in outcomes if trace.number <= self.until], by):
                tally.add_outcomes(own)

    def _grouped(self, traces: Sequence[Trace], by: str) -> list[tuple[Tally, list[Trace]]]:
        members = defaultdict(list)
        for trace in traces:
            if name := getattr(trace, by):
                if name not in self.groups:
                    name = name if len(self.groups) < limits.GROUPS else _OTHERS
                    self.groups.setdefault(name, Tally())
                members[name].append(trace)
        return [(self.groups[name], own) for name, own in members.items()]

    def compared(self) -> list[Group]:
        """Each group, with its differences from the one that was seen first."""
        first = next(iter(self.groups.values()), Tally())
        return [
            Group(
                **asdict(tally.summary(first.metrics().latency_ms)),
                name=name,
                differences={
                    key: _difference(first.sums[key], own)
                    for key, own in tally.sums.items()
                    if tally is not first and key in first.sums and min(own.count, first.sums[key].count) > 1
                },
            )
            for name, tally in self.groups.items()
        ]


def time_of(traces: Sequence[Trace]) -> str | None:
    """The first time that these traces give."""
    return time_text(next((trace.time for trace in traces if trace.time is not None), None))


def time_text(seconds: float | None) -> str | None:
    try:
        return (
            None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        )
    except (OverflowError, ValueError, OSError):
        return None


def _difference(first: Moments, other: Moments) -> Difference:
    change, margin = other.mean - first.mean, Z_95 * math.hypot(first.standard_error, other.standard_error)
    return Difference(
        change=round(change, 4), interval=(round(change - margin, 4), round(change + margin, 4))
    )
