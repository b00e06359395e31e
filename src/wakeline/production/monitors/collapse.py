import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import ClassVar

from msgspec import Struct, field

from wakeline.core.proportions import Z_95
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.results.monitor import Effect
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

RULE = "distribution_collapse"
_ADVICE = "Check whether the inputs narrowed too. If not, look for a feedback loop or a new model or prompt."
CATEGORIES = Check(
    rule=RULE,
    name="categories",
    measure="concentration of outputs",
    message="Outputs narrowed: {measure} went from {baseline} to {current}.",
    advice=_ADVICE,
    weight=8,
    share=False,
)
TEXT = Check(
    rule=RULE,
    name="text",
    measure="concentration of near-duplicate outputs",
    message="More outputs are near-duplicates: their concentration rose from {baseline} to {current}, "
    "where 1 is all alike.",
    advice=_ADVICE,
    weight=2,
    share=False,
)
_RECENT_OUTPUTS = 200
_RECENT_REQUESTS = 20
_WARM_UP = 10


class Recent(Struct, array_like=True):
    """The latest outputs, and their counts as a vector."""

    keys: list[int] = field(default_factory=list)
    counts: dict[int, int] = field(default_factory=dict)
    squared_length: int = 0

    def matches(self, keys: Sequence[int]) -> list[float]:
        """For each output in turn, its component of the unit vector of the counts before it.

        By Cauchy and Schwarz the expectation of that is at most the concentration of the outputs' own
        distribution, whatever came before, and it comes close when the recent outputs are typical.
        """
        counts, squared, values = self.counts, self.squared_length, []
        for key in keys:
            count = counts.get(key, 0)
            values.append(count / math.sqrt(squared) if count else 0.0)
            counts[key] = count + 1
            squared += 2 * count + 1
        self.keys += keys
        for key in self.keys[:-_RECENT_OUTPUTS]:
            count = counts.pop(key)
            squared -= 2 * count - 1
            if count > 1:
                counts[key] = count - 1
        del self.keys[:-_RECENT_OUTPUTS]
        self.squared_length = squared
        return values


class DistributionCollapse(ModeMonitor, tag=RULE):
    """Outputs narrow to a few categories, or to near-duplicates of a few texts.

    Each output is scored by how well it matches the 200 before it. The mean of that score is at most the
    concentration of the outputs, the square root of the chance that two of them are equal, and the test is
    whether it exceeds the baseline's. The effect is reported as the effective number of categories,
    exp(entropy). Free text is also compared by a MinHash of its word pairs, without digits.

    Outputs that spread out, or move to other categories that are as diverse, raise no alarm. A request or
    `input` that comes again within 20 requests counts once. Requests with an error are left to `error_rate`.

    **Needs** `output`.

    **Minimum effect:** 12% of the concentration, at least 0.015 and at most 0.05.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "distribution_health"
    checks: ClassVar = (CATEGORIES, TEXT)
    patience: ClassVar = 2000

    recent: dict[str, Recent] = field(default_factory=dict)  # by signal
    requests: list[int] = field(default_factory=list)
    has_output: bool = False
    has_text: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        traces = self._distinct_requests(
            [trace for trace in batch.traces if trace.output and not trace.failed]
        )
        self.has_output |= bool(traces)
        self.has_text = self.has_text or any(trace.output and trace.output.gist for trace in traces)
        for check in self.checks if self.has_text else (CATEGORIES,):
            if traces and (whole := panel.signal(check, "output")):
                self._observe(whole, traces, panel)

    def missing(self) -> str | None:
        return (
            None if self.has_output else "no output field: log `output`, the decision as a category or text"
        )

    def effect(self, signal: Signal, since_onset: Sequence[Trace]) -> Effect | None:
        reference, keys = signal.reference, _keys(since_onset, gist=False)
        # Where most outputs are unique, entropy only measures the size of the sample.
        if signal.check == TEXT.id or not keys or len(reference.categories) > reference.draws / 5:
            return None
        (before, _), (now, error) = _entropy(reference.categories.values()), _entropy(Counter(keys).values())
        return Effect(
            measure="the effective number of categories",
            unit="number",
            baseline=math.exp(before),
            current=math.exp(now),
            interval=(max(1.0, math.exp(now - Z_95 * error)), math.exp(now + Z_95 * error)),
            traces=len(keys),
        )

    def _observe(self, whole: Signal, traces: list[Trace], panel: Panel) -> None:
        if panel.has_visits:
            traces = [traces[at] for at in panel.independent(whole, traces)[0]]
        panel.note_mix(whole, traces)
        for cohort, own in _by_cohort(traces).items():
            if signal := panel.signal(panel.checks[whole.check], "output", cohort):
                self._feed(signal, own, _keys(own, whole.check == TEXT.id), panel)

    def _distinct_requests(self, traces: list[Trace]) -> list[Trace]:
        kept, requests = [], self.requests
        for trace in traces:
            if (asked := trace.asked) is not None:
                repeated = asked in requests
                requests.append(asked)
                del requests[:-_RECENT_REQUESTS]
                if repeated:
                    continue
            kept.append(trace)
        return kept

    def _feed(self, signal: Signal, traces: list[Trace], keys: list[int], panel: Panel) -> None:
        recent = self.recent.get(signal.id) or self.recent.setdefault(signal.id, Recent())
        cold = max(0, _WARM_UP - len(recent.keys))
        values = recent.matches(keys)
        if panel.state.learning or (signal.looks.thin and signal.alarm is None):
            signal.reference.count(keys)
        if len(values) > cold:
            panel.push(signal, traces[cold:], values[cold:])


def _by_cohort(traces: list[Trace]) -> dict[str | None, list[Trace]]:
    """None stands for all of them, and comes first."""
    groups: dict[str | None, list[Trace]] = defaultdict(list, {None: traces} if traces else {})
    for trace in traces:
        if trace.cohort is not None:
            groups[trace.cohort].append(trace)
    return groups


def _keys(traces: Sequence[Trace], gist: bool) -> list[int]:
    if gist:
        return [trace.output.gist or trace.output.key for trace in traces if trace.output]
    return [trace.output.key for trace in traces if trace.output]


def _entropy(counts: Collection[int]) -> tuple[float, float]:
    """The plug-in estimate and its standard error."""
    total = sum(counts)
    shares = [count / total for count in counts]
    entropy = -sum(share * math.log(share) for share in shares)
    variance = sum(share * math.log(share) ** 2 for share in shares) - entropy**2
    return entropy, math.sqrt(max(0.0, variance) / total)
