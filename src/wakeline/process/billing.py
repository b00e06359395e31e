"""What a run was billed for, and what its findings cost.

Workers only count tokens, since the price list is slow to load. `Pricing` turns their counts into dollars.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import astuple

from wakeline.core.prices import PriceList, TokenPrices
from wakeline.core.wording import counted
from wakeline.process.evictions import EvictionWatcher
from wakeline.process.trajectory import Agent, Call, Trajectory, Turn, Usage

CHARACTERS_PER_TOKEN = 4
_FAR_TOO_LOW = 2  # the logged content takes this many times the logged output
_FEWEST_MISSING = 200  # tokens
_UNBILLED = -1
_LACKS = {
    "input": "Only the output is logged for {}. Their input, and so their cost, is unknown.",
    "fast price": "No price is known for the fast mode of {}. Their cost is a lower bound.",
}


class Bill(Struct, array_like=True, gc=False):
    """One request to a model."""

    model: str | None
    time: float | None
    usage: Usage
    cost_usd: float | None = None  # as logged, until it is priced
    wasted_usd: float | None = None
    is_total: bool = False  # of many requests, so its size says nothing of one prompt's
    fast: bool = False
    lacks: Literal["input", "fast price"] | None = None  # what its cost needs, and nothing gives


class Waste(Struct, array_like=True, gc=False):
    """Tokens that bought nothing. Bills are named by their position in the run."""

    carried: list[tuple[int, int, int]] = field(
        default_factory=list
    )  # first bill, the one past the last, tokens
    replies: list[int] = field(default_factory=list)  # bills whose whole input was in vain
    rewritten: list[tuple[int, int]] = field(
        default_factory=list
    )  # a bill, and tokens that it had to cache again


class _Places:
    """Where an agent's calls stand among the bills, by their numbers. 0 is what stands before any call."""

    def __init__(self, first: int) -> None:
        self.replies = array("q", [_UNBILLED])  # the bill of the reply that made the call
        self.following = array("q", [first])  # the first bill that holds its result
        self.ends: list[int] = []  # the first bill after each compaction, and after the last reply
        self._compaction_counts = array("q", [0])

    def add_call(self, reply: int, following: int) -> None:
        self.replies.append(reply)
        self.following.append(following)
        self._compaction_counts.append(len(self.ends))

    def carried(self, number: int) -> tuple[int, int]:
        """The first bill that holds a call's result, and the one past the last."""
        return self.following[number], self.ends[self._compaction_counts[number]]

    def calls_of(self, reply: int) -> list[int]:
        near = range(bisect_right(self.following, reply), bisect_right(self.following, reply + 1))
        return [number for number in near if self.replies[number] == reply]


class Bills:
    """A run's bills in order, agent by agent, and where each call stands among them."""

    def __init__(self, trajectory: Trajectory) -> None:
        self.all: list[Bill] = []
        self.by_agent: dict[str, range] = {}
        self.conversation: dict[str, range] = {}  # without the requests made on the side
        self._model, self._started = trajectory.model, trajectory.started
        self._places: dict[str, _Places] = {}
        for agent in trajectory.agents:
            self._add(agent)
        if trajectory.cost_usd and not self.all:
            self.all.append(Bill(self._model, self._started, Usage(), is_total=True))

    def waste(self, agent: str, tokens: Mapping[int, int], pointless: Collection[int] = ()) -> Waste:
        """`tokens` by call stay until the next compaction. A reply of only `pointless` calls counts whole."""
        if (places := self._places.get(agent)) is None:
            return Waste()
        known, idle = range(len(places.replies)), set(pointless)
        replies = {places.replies[number] for number in idle if number in known} - {_UNBILLED}
        return Waste(
            [
                (*places.carried(number), count)
                for number, count in tokens.items()
                if count and number in known
            ],
            sorted(one for one in replies if idle.issuperset(places.calls_of(one))),
        )

    def call_before(self, agent: str, bill: int) -> int:
        """The number of the last call before this bill's reply, or 0."""
        places = self._places[agent]
        earlier = reversed(range(bisect_right(places.following, bill)))
        return next((number for number in earlier if places.replies[number] != _UNBILLED), 0)

    def compacted_before(self, agent: str, bill: int) -> bool:
        return bill in self._places[agent].ends

    def _add(self, agent: Agent) -> None:
        first, reply = len(self.all), _UNBILLED
        places = self._places[agent.id] = _Places(first)
        evictions, unbilled = EvictionWatcher(), []
        for event in agent.events:
            if type(event) is Call:
                places.add_call(reply, len(self.all))
            elif evictions.update(event):
                places.ends.append(len(self.all))
            if type(event) is Turn:
                reply = self._bill(event)
                if reply == _UNBILLED and event.output_tokens:
                    unbilled.append(event)
        places.ends.append(len(self.all))
        self.conversation[agent.id] = range(first, len(self.all))
        for turn in agent.side_turns:
            self._bill(turn)
        if agent.usage is not None:
            self.all.append(Bill(self._model, self._started, agent.usage, is_total=True))
        else:
            self.all += map(self._output_bill, unbilled)
        self.by_agent[agent.id] = range(first, len(self.all))

    def _bill(self, turn: Turn) -> int:
        usage = turn.usage or Usage()
        if not (usage.context or usage.output or turn.cost_usd):
            return _UNBILLED
        when = turn.time or (self.all[-1].time if self.all else self._started)
        # Agents log 0 where they know no price.
        self.all.append(Bill(turn.model or self._model, when, usage, turn.cost_usd or None, fast=turn.fast))
        return len(self.all) - 1

    def _output_bill(self, turn: Turn) -> Bill:
        usage = Usage(output=turn.output_tokens or 0)
        return Bill(turn.model or self._model, turn.time or self._started, usage, lacks="input")


def lower_bounds(bills: Iterable[Bill]) -> list[str]:
    """A sentence for each thing that priced bills lack."""
    lacking = Counter(bill.lacks for bill in bills if bill.lacks)
    return [_LACKS[what].format(counted(count, "reply", "replies")) for what, count in lacking.items()]


def argument_tokens(call: Call) -> int:
    return sum(map(len, map(str, call.arguments.values()))) // CHARACTERS_PER_TOKEN


def output_estimate(trajectory: Trajectory) -> int | None:
    """The output that the logged content takes, where the logged count is far below that."""
    logged = estimate = 0
    for agent in trajectory.agents:
        written: list[list[int]] = []  # for each reply: the logged count, and what its content takes
        for event in agent.events:
            if type(event) is Turn and event.usage:
                written.append(
                    [event.usage.output, (len(event.text) + len(event.reasoning)) // CHARACTERS_PER_TOKEN]
                )
            elif type(event) is Call and written:
                written[-1][1] += argument_tokens(event)
        logged += sum(count for count, _ in written)
        estimate += sum(content if content > _FAR_TOO_LOW * count else count for count, content in written)
    return estimate if estimate - logged > max(_FEWEST_MISSING, logged / 10) else None


class Pricing:
    """Prices a run's bills in place, and then its waste."""

    def __init__(self, bills: list[Bill], logged_total: float | None, price_list: PriceList) -> None:
        self._bills = bills
        self.knows_waste = False
        listed = []
        for at, bill in enumerate(bills):
            usage = bill.usage
            if prices := _prices_of(bill, price_list):
                cost = (of_input := _input_price(usage, prices)) + usage.output * prices.output
                listed.append((at, prices, of_input, cost))
                bill.cost_usd = bill.cost_usd or cost
                self.knows_waste |= not bill.is_total
        if logged_total:
            _share_out(logged_total, bills)
        # By bill: what its whole input costs, a token as it enters the context, and one that is sent again.
        self._inputs, self._fresh, self._cached = ([0.0] * len(bills) for _ in range(3))
        self._listed = [entry[0] for entry in listed]
        for at, prices, of_input, cost in listed:
            # Where the agent logged another cost than the list's, waste is at that rate too.
            factor = (bills[at].cost_usd or 0) / cost if cost else 0.0
            self._inputs[at] = factor * of_input
            self._fresh[at] = factor * _entry_price(bills[at].usage, prices)
            self._cached[at] = factor * prices.cache_read

    def charge(self, wastes: list[Waste]) -> list[float]:
        """The cost of each, with no token charged twice. Each bill is told its part."""
        idle = {position for waste in wastes for position in waste.replies}
        fresh, cached = self._rates(idle, wastes)
        totals = [0.0, *accumulate(cached)]
        return [self._cost(waste, fresh, cached, totals) for waste in wastes]

    def estimate(self, wastes: list[Waste]) -> list[float]:
        """The cost of each by itself, whatever else is charged for the same tokens."""
        totals = [0.0, *accumulate(self._cached)]
        return [
            self._cost(
                Waste([] if waste.replies else waste.carried, waste.replies, waste.rewritten),
                self._fresh,
                self._cached,
                totals,
            )
            for waste in wastes
        ]

    def _rates(self, idle: set[int], wastes: list[Waste]) -> tuple[list[float], list[float]]:
        """The plain rates, lowered where a bill's input cannot cover them: sizes in tokens are estimates."""
        fresh, cached = list(self._fresh), list(self._cached)
        entering, changes = [0] * (len(fresh) + 1), [0] * (len(fresh) + 1)
        for first, end, tokens in (span for waste in wastes for span in waste.carried if span[0] < span[1]):
            entering[first] += tokens
            changes[first + 1] += tokens
            changes[end] -= tokens
        held = list(accumulate(changes))
        for at in self._listed:
            whole, asked = self._inputs[at], entering[at] * fresh[at] + held[at] * cached[at]
            share = 0.0 if at in idle or not asked else min(1.0, whole / asked)
            fresh[at], cached[at] = fresh[at] * share, cached[at] * share
            self._bills[at].wasted_usd = whole if at in idle else asked * share
        return fresh, cached

    def _cost(self, waste: Waste, fresh: list[float], cached: list[float], totals: list[float]) -> float:
        cost = sum(self._inputs[at] for at in waste.replies)
        cost += sum(tokens * max(0.0, fresh[at] - cached[at]) for at, tokens in waste.rewritten)
        spans = (span for span in waste.carried if span[0] < span[1])
        return cost + sum(
            tokens * (fresh[first] + totals[end] - totals[first + 1]) for first, end, tokens in spans
        )


def _prices_of(bill: Bill, price_list: PriceList) -> TokenPrices | None:
    if bill.lacks == "input":
        return None
    prices = price_list.prices(bill.model, 0 if bill.is_total else bill.usage.context, bill.time)
    if prices and bill.fast:
        if factor := price_list.fast_factor(bill.model or ""):
            return TokenPrices(*(factor * price for price in astuple(prices)))
        bill.lacks = None if bill.cost_usd else "fast price"
    return prices


def _input_price(usage: Usage, prices: TokenPrices) -> float:
    brief = usage.cache_write - usage.cache_write_1h
    cached = usage.cache_read * prices.cache_read + brief * prices.cache_write
    return usage.input * prices.input + cached + usage.cache_write_1h * prices.cache_write_1h


def _entry_price(usage: Usage, prices: TokenPrices) -> float:
    if usage.cache_write <= usage.input:
        return prices.input
    return prices.cache_write_1h if usage.cache_write_1h else prices.cache_write


def _share_out(total: float, bills: list[Bill]) -> None:
    """A total that the agent logged wins. Bills share it by list price, or else by size."""
    weights = [bill.cost_usd or 0.0 for bill in bills]
    if not all(weights):
        weights = [float(1 + bill.usage.context + bill.usage.output) for bill in bills]
    whole = sum(weights)
    for bill, weight in zip(bills, weights, strict=True):
        bill.cost_usd, bill.lacks = total * weight / whole, None
