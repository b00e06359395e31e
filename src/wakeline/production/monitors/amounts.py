"""Rules on amounts with no upper bound: tokens, cost and latency. Only a large and lasting change counts."""

from collections.abc import Callable, Sequence
from math import exp, log, log2, sqrt
from statistics import fmean, median, pvariance
from typing import ClassVar, NamedTuple, Self

from msgspec import Struct, field

from wakeline.core.proportions import Z_95
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.results.monitor import Effect
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

_FEWEST_VALUES = 20
_BLOCKS = 3  # that must all show the change
_WANDER_SIGMAS = 4.2
_CHUNK = 25
_FEWEST_YOUNG = 3


class Amount(NamedTuple):
    """A positive number of each trace, and what change of it matters."""

    check: Check
    noun: str
    read: Callable[[Trace], float | None]
    ratio: float  # the smallest factor that is worth an alarm
    block: int = 25  # traces
    sign: int = 1  # -1 where a fall is the fault
    smallest: float = 0  # a typical value below this is not watched


class Usual(Struct):
    """An amount in the baseline."""

    median: float
    log_mean: float
    ratio: float  # the factor from which a change exceeds the baseline's own wandering
    young_log_mean: float | None = None  # in the first visit of each session


def amount_check(rule: str, name: str, measure: str, message: str, advice: str) -> Check:
    """Its value is how far a trace is from the baseline's median: 0 up to that, and 1 at a factor of two."""
    return Check(
        rule=rule,
        name=name,
        measure=f"{measure} (0 is usual, 1 a factor of two)",
        message=message,
        advice=advice,
        min_effect=0.06,
        share=False,
    )


class AmountMonitor(ModeMonitor):
    """Watches amounts on a logarithmic scale around their baseline's median."""

    amounts: ClassVar[tuple[Amount, ...]]

    usual: dict[str, Usual] = field(default_factory=dict)  # by check
    former: dict[str, Usual] = field(default_factory=dict)  # before a change was accepted
    has_values: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        seen = any(any(map(amount.read, batch.traces)) for amount in self.amounts)
        self.has_values |= seen
        self.note_sight(len(batch.traces), seen=seen)
        for amount in self.amounts:
            if amount.check.id in self.usual:
                self._feed(amount, batch.traces, panel)

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        for amount in self.amounts if self.has_values else ():
            if amount.check.id not in self.usual and (usual := _usual(amount, traces)):
                self.usual[amount.check.id] = usual
                for start in range(0, len(traces), _CHUNK):
                    self._feed(amount, traces[start : start + _CHUNK], panel)

    def settle_late(self, traces: Sequence[Trace], panel: Panel) -> None:
        self.settle(traces, panel)

    def learned(self) -> Self:
        return type(self)(usual=self.usual)

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        if (amount := self._amount(signal)) is None:
            return True
        usual, logs = self.usual[signal.check], _logs(amount, since_onset)[-_BLOCKS * amount.block :]
        changes = [amount.sign * (mean - usual.log_mean) for mean in _block_means(logs, amount.block)]
        lasts = len(changes) == _BLOCKS and min(changes) >= log(usual.ratio)
        return lasts and not _is_only_in_old_sessions(amount, usual, since_onset)

    def effect(self, signal: Signal, since_onset: Sequence[Trace]) -> Effect | None:
        if (amount := self._amount(signal)) is None or not (logs := _logs(amount, since_onset)):
            return None
        mean, margin = fmean(logs), Z_95 * sqrt(pvariance(logs) / len(logs))
        return Effect(
            measure=amount.noun,
            unit="number",
            baseline=exp(self.usual[signal.check].log_mean),
            current=exp(mean),
            interval=(exp(mean - margin), exp(mean + margin)),
            traces=len(logs),
        )

    def accept(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        amount = self._amount(signal)
        if (
            amount is None
            or signal.cohort
            or (usual := _usual(amount._replace(smallest=0), since_onset)) is None
        ):
            return False
        self.former[signal.check], self.usual[signal.check] = self.usual[signal.check], usual
        return True

    def undo(self, signal: Signal) -> None:
        if signal.check in self.former and signal.cohort is None:
            self.usual[signal.check] = self.former.pop(signal.check)

    def _amount(self, signal: Signal) -> Amount | None:
        return next((amount for amount in self.amounts if amount.check.id == signal.check), None)

    def _feed(self, amount: Amount, traces: Sequence[Trace], panel: Panel) -> None:
        usual, sign, values = self.usual[amount.check.id], amount.sign, list(map(amount.read, traces))
        # The scale starts further out where the amount wanders by itself.
        start = usual.median * (usual.ratio / amount.ratio) ** sign
        steps = [sign * log2(value / start) for value in values if value]
        if len(steps) < len(traces):
            traces = [trace for trace, value in zip(traces, values, strict=True) if value]
        panel.feed(amount.check, "", traces, [0.0 if x < 0 else 1.0 if x > 1 else x for x in steps])


def _logs(amount: Amount, traces: Sequence[Trace]) -> list[float]:
    return [log(value) for value in map(amount.read, traces) if value]


def _young_logs(amount: Amount, traces: Sequence[Trace]) -> list[float]:
    return _logs(amount, [trace for trace in traces if not trace.resumed])


def _is_only_in_old_sessions(amount: Amount, usual: Usual, traces: Sequence[Trace]) -> bool:
    """A conversation's prompt grows as it goes on. So new ones, if any, must show half of the change."""
    if usual.young_log_mean is None or not any(trace.resumed for trace in traces):
        return False
    young = _young_logs(amount, traces)[-_BLOCKS * amount.block :]
    if len(young) < _FEWEST_YOUNG:
        return False
    return amount.sign * (fmean(young) - usual.young_log_mean) < log(amount.ratio) / 2


def _block_means(logs: list[float], size: int) -> list[float]:
    return [fmean(logs[start : start + size]) for start in range(0, len(logs) - size + 1, size)]


def _usual(amount: Amount, traces: Sequence[Trace]) -> Usual | None:
    logs = _logs(amount, traces)
    if len(logs) < _FEWEST_VALUES or exp(middle := median(logs)) < amount.smallest:
        return None
    mean, means = fmean(logs), _block_means(logs, amount.block)
    by_chance = fmean((value - mean) ** 2 for value in logs) / amount.block
    wander = sqrt(max(0.0, pvariance(means) - by_chance)) if means else 0.0
    ratio, young = max(amount.ratio, exp(_WANDER_SIGMAS * wander)), _young_logs(amount, traces)
    return Usual(exp(middle), mean, ratio, fmean(young) if young else None)


def _usage(name: str, noun: str, read: Callable[[Trace], float | None]) -> Amount:
    message = f"A typical request takes {{current}} {noun}, up from {{baseline}}."
    advice = "Compare the two traces for a longer prompt, more turns or another model."
    return Amount(amount_check("usage_growth", name, f"{noun} a request", message, advice), noun, read, 1.5)


class UsageGrowth(AmountMonitor, tag="usage_growth"):
    """Requests take more input tokens, more output tokens or more money.

    The typical amount, its geometric mean, must be at least 1.5 times the baseline's in each of three runs of
    25 requests, and more than that if it wandered within the baseline. Sessions that only grow older do not
    count: new ones must take more too. Cost is what a span states, or else its tokens at the model's list
    price.

    **Needs** model spans with token counts, or `input_tokens`, `output_tokens` or `cost`.
    """

    name: ClassVar = "usage_growth"
    amounts: ClassVar = (
        _usage("input", "input tokens", lambda trace: trace.facts.input_tokens if trace.facts else None),
        _usage("output", "output tokens", lambda trace: trace.facts.output_tokens if trace.facts else None),
        _usage("cost", "US dollars", lambda trace: trace.facts.cost if trace.facts else None),
    )
    checks: ClassVar = tuple(amount.check for amount in amounts)

    def missing(self) -> str | None:
        return None if self.has_values else "no token counts: log `input_tokens`, `output_tokens` or `cost`"


SLOW = amount_check(
    "slow_requests",
    "latency",
    "latency",
    "A typical request takes {current} ms, up from {baseline}.",
    "Compare the two traces to see which span takes the time.",
)


class SlowRequests(AmountMonitor, tag="slow_requests"):
    """Requests take at least twice as long, and go on doing so.

    Latency drifts and comes in bursts. So its geometric mean must be at least twice the baseline's in each of
    three runs of 50 requests, and more than that if it wandered within the baseline. Of spans, the time is
    that of the agent's own span, or else of the root span.

    **Needs** spans, or `latency_ms`.
    """

    name: ClassVar = "slow_requests"
    amounts: ClassVar = (Amount(SLOW, "milliseconds", lambda trace: trace.latency_ms, 2.0, block=50),)
    checks: ClassVar = (SLOW,)

    def missing(self) -> str | None:
        return None if self.has_values else "no latency field: log `latency_ms`"
