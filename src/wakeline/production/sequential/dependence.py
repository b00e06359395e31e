"""How many visits it takes to learn as much as from one independent one.

Turns of a conversation that names no caller cannot be told apart, but they show in the baseline: neighbours
call the same tools, and have prompts and answers of a similar size.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import log1p, sqrt
from statistics import fmean, median

from wakeline.production.model.trace import Trace

_REACHES = (4, 12, 36)  # in traces: the busier a service, the further apart the turns of one conversation
_PARTS = 5  # all but one must show it, so that an outage or a release in the baseline does not count
_SIGMAS = 1.4  # in each part
_MOST = 4.0  # beyond this, faults would take too long to show
_TELLING_SHARE = 0.1  # a tool that nearly all or hardly any requests call tells nothing


def dependence(traces: Sequence[Trace]) -> float:
    """The longest integrated autocorrelation time of any trait of unnamed callers, if beyond chance."""
    # What a known caller repeats is already counted once, and must not slow every test as well.
    known = {trace.unit for trace in traces if trace.turn}
    unknown = [trace for trace in traces if trace.unit not in known]
    if len(unknown) < len(traces) / 2:
        return 1.0
    distinct = {abs(trace.unit) or trace.number: trace for trace in unknown}
    return min(_MOST, max(map(_correlation_time, _traits(list(distinct.values())))))


def _traits(traces: list[Trace]) -> Iterator[list[float]]:
    """Not latency, which follows the system's load."""
    yield [log1p(trace.facts.input_tokens) for trace in traces if trace.facts]
    yield [log1p(trace.output.length) for trace in traces if trace.output]
    tools = [{call.tool for call in trace.calls or ()} for trace in traces]
    for tool, count in Counter(tool for own in tools for tool in own).items():
        if _TELLING_SHARE <= count / len(traces) <= 1 - _TELLING_SHARE:
            yield [float(tool in own) for own in tools]


def _correlation_time(values: list[float]) -> float:
    size, longest = len(values) // _PARTS, 1.0
    parts = [values[part * size : (part + 1) * size] for part in range(_PARTS)]
    for reach in _REACHES:
        if (pairs := size - 2 * reach) < 2 * reach:
            break
        near = sorted(_near_correlation(part, reach) for part in parts)
        if near[1] > _SIGMAS * sqrt(2 * reach / pairs):
            longest = max(longest, 1 + 2 * median(near))
    return longest


def _near_correlation(values: list[float], reach: int) -> float:
    """Summed over the lags up to `reach`, less as many further ones, which slow drift raises just as much."""
    if min(values) == max(values):
        return 0.0
    mean = fmean(values)
    centred = [value - mean for value in values]
    sums = list(accumulate(centred))
    products = (
        centred[at] * (2 * sums[at + reach] - sums[at] - sums[at + 2 * reach])
        for at in range(len(values) - 2 * reach)
    )
    return fmean(products) / fmean(value * value for value in centred)
