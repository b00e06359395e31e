"""A scorecard on its way from a worker, and with its prices put in."""

from collections.abc import Iterable

from msgspec import Struct

from wakeline.core.prices import PriceList
from wakeline.process.billing import Bill, Pricing, Waste, lower_bounds
from wakeline.process.habits.model import Observation
from wakeline.process.scorecard import Scorecard

_PLACES = 6  # of a dollar
_BILLED_ELSEWHERE = "its tokens and cost are left out: it is "


class UnpricedCard(Scorecard, kw_only=True):
    """A scorecard with the counts that its prices and its project's habits are made of."""

    bills: list[Bill]
    logged_total: float | None
    wastes: list[Waste]  # one for each finding
    subagent_bills: list[tuple[int, int]]  # where each subagent's start and end
    observations: list[Observation]
    instructions: str  # the file that its agent takes standing instructions from
    folder: bytes  # its `folder_marks`


class PricedRun(Struct):
    """A finished scorecard, with its bills and what it shows of habits."""

    card: Scorecard
    bills: list[Bill]
    observations: list[Observation]
    instructions: str
    folder: bytes = b""

    @property
    def lacks_counts(self) -> bool:
        return not self.bills and not any(note.startswith(_BILLED_ELSEWHERE) for note in self.card.notes)


def priced(unpriced: Scorecard, price_list: PriceList) -> PricedRun:
    assert isinstance(unpriced, UnpricedCard)
    card = Scorecard(**{name: getattr(unpriced, name) for name in Scorecard.__struct_fields__})
    bills, observations = unpriced.bills, unpriced.observations
    pricing = Pricing(bills, unpriced.logged_total, price_list)
    card.cost_usd = dollars(bill.cost_usd for bill in bills)
    card.notes = [*card.notes, *lower_bounds(bills)]
    card.unpriced_tokens = sum(
        bill.usage.context + bill.usage.output for bill in bills if bill.cost_usd is None
    )
    for subagent, (start, end) in zip(card.by_subagent, unpriced.subagent_bills, strict=True):
        subagent.cost_usd = dollars(bill.cost_usd for bill in bills[start:end])
    if pricing.knows_waste:
        for finding, cost in zip(card.findings, pricing.charge(unpriced.wastes), strict=True):
            finding.wasted_usd = round(cost, _PLACES)
        card.wasted_usd = dollars(bill.wasted_usd for bill in bills)
        for observation, cost in zip(
            observations, pricing.estimate([one.waste for one in observations]), strict=True
        ):
            observation.usd = cost
    return PricedRun(card, bills, observations, unpriced.instructions, unpriced.folder)


def drop_bills(card: Scorecard, reason: str) -> None:
    """For a run whose replies are billed in another."""
    assert isinstance(card, UnpricedCard)
    card.bills, card.logged_total, card.usage = [], None, None
    card.notes = [*card.notes, f"{_BILLED_ELSEWHERE}{reason}"]


def dollars(amounts: Iterable[float | None]) -> float | None:
    """The sum of those that are known, or None if none is."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), _PLACES) if known else None
