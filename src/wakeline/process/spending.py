"""Usage and money over many runs: by period, project, model, agent or run, and the trend of defects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from functools import cache
from typing import Literal, get_args

from msgspec import Struct, field

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.skipped import Skipped
from wakeline.core.wording import compact, counted, first_few
from wakeline.process.billing import Bill, lower_bounds
from wakeline.process.costing import PricedRun, dollars
from wakeline.process.scorecard import COMMON_DEFECTS, Tokens

Period = Literal["day", "week", "month"]
Grouping = Literal["day", "week", "month", "project", "model", "agent", "run"]
UNKNOWN = "unknown"
LIST_PRICES = "Costs are at list prices. A subscriber pays otherwise."
_QUARTER_HOUR = 900  # every time zone is a whole number of these from UTC
_DAY = 24 * 3600
_MOST_DAYS, _MOST_WEEKS = 31, 52


class RunRecord(Struct, kw_only=True):
    """A run's numbers, ids and project name: all that the history keeps."""

    id: str
    agent: str
    project: str | None
    started: float | None
    ended: float | None
    tool_calls: int
    findings: dict[str, int]  # by rule
    bills: list[Bill]
    folder: bytes = b""  # its `folder_marks`

    @classmethod
    def of(cls, run: PricedRun) -> "RunRecord":
        card = run.card
        started, ended = (
            when and datetime.fromisoformat(when).timestamp() for when in (card.started, card.ended)
        )
        return cls(
            id=card.id,
            agent=card.agent or card.format,
            project=card.project,
            started=started or None,
            ended=ended or None,
            tool_calls=card.tool_calls + sum(one.tool_calls for one in card.by_subagent),
            findings=dict(Counter(finding.rule for finding in card.findings)),
            bills=run.bills,
            folder=run.folder,
        )


class CostRow(Struct, kw_only=True):
    """What some runs used and cost. A figure that no log or price gives is None."""

    key: str
    runs: int
    usage: Tokens | None
    cost_usd: float | None
    wasted_usd: float | None
    unpriced_tokens: int
    title: str | None = None  # of a run
    is_lower_bound: bool = False

    @property
    def wasted_share(self) -> float | None:
        return self.wasted_usd / self.cost_usd if self.cost_usd and self.wasted_usd is not None else None


class TrendRow(CostRow, kw_only=True):
    """A period's cost, and the findings of the runs that began in it."""

    tool_calls: int
    per_100_calls: dict[str, float]  # by rule; empty where no run began


class Cost(Struct, kw_only=True, tag_field="schema", tag="wakeline.cost/1"):
    """The result of `cost`."""

    by: Grouping
    rows: list[CostRow]
    total: CostRow
    unpriced: dict[str, int]  # tokens by model
    notes: list[str]
    skipped: list[Skipped] = field(default_factory=list)


def cost_rows(records: Sequence[RunRecord], by: Grouping, zone: tzinfo | None) -> list[CostRow]:
    """Periods in order, and anything else the costliest first."""
    key_of = _keys(by, zone)
    bills: defaultdict[str, list[Bill]] = defaultdict(list)
    runs: Counter[str] = Counter()
    for record in records:
        keys = [key_of(record, bill) for bill in record.bills]
        runs.update(set(keys) or [key_of(record, None)])
        for key, bill in zip(keys, record.bills, strict=True):
            bills[key].append(bill)
    rows = [cost_row(key, count, bills[key]) for key, count in sorted(runs.items())]
    return rows if by in get_args(Period) else sorted(rows, key=lambda row: -(row.cost_usd or 0))


def cost_row(key: str, runs: int, bills: Sequence[Bill]) -> CostRow:
    usage = Tokens.of(bill.usage for bill in bills)
    return CostRow(
        key=key,
        runs=runs,
        usage=usage if usage.total else None,
        cost_usd=dollars(bill.cost_usd for bill in bills),
        wasted_usd=dollars(bill.wasted_usd for bill in bills),
        unpriced_tokens=sum(unpriced(bills).values()),
        is_lower_bound=any(bill.cost_usd is None or bill.lacks for bill in bills),
    )


def total_of(records: Sequence[RunRecord]) -> CostRow:
    return cost_row("total", len(records), [bill for record in records for bill in record.bills])


def unpriced(bills: Iterable[Bill]) -> dict[str, int]:
    tokens: Counter[str] = Counter()
    for bill in bills:
        if bill.cost_usd is None and not bill.lacks:
            tokens[bill.model or UNKNOWN] += bill.usage.context + bill.usage.output
    return dict(tokens.most_common())


def trend(records: Sequence[RunRecord], by: Period, zone: tzinfo | None) -> list[TrendRow]:
    key_of = _keys(by, zone)
    calls: Counter[str] = Counter()
    findings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        calls[key := key_of(record, None)] += record.tool_calls
        findings[key].update(record.findings)
    return [
        TrendRow(
            **{name: getattr(row, name) for name in CostRow.__struct_fields__},
            tool_calls=(count := calls[row.key]),
            per_100_calls={
                rule: round(100 * findings[row.key][rule] / count, 2) for rule in COMMON_DEFECTS if count
            },
        )
        for row in cost_rows(records, by, zone)
    ]


def fitting_period(records: Sequence[RunRecord]) -> Period:
    times = [record.started for record in records if record.started]
    days = (max(times) - min(times)) / _DAY if times else 0
    return "day" if days <= _MOST_DAYS else "week" if days <= 7 * _MOST_WEEKS else "month"


def cost_notes(runs: Sequence[PricedRun]) -> list[str]:
    """What the figures leave out."""
    notes = []
    if missing := unpriced(bill for run in runs for bill in run.bills):
        notes.append(
            f"{compact(sum(missing.values()))} tokens have no price, and are left out of the cost: "
            f"{first_few(missing, 3)}. Add prices under [cost.prices] in wakeline.toml."
        )
    notes += lower_bounds(bill for run in runs for bill in run.bills)
    if blind := sum(run.lacks_counts for run in runs):
        notes.append(f"The logs of {counted(blind, 'run')} hold no token counts, so their cost is unknown.")
    if low := [run.card for run in runs if run.card.estimated_output and run.card.usage]:
        logged = sum(card.usage.output for card in low if card.usage)
        estimate = sum(card.estimated_output or 0 for card in low)
        notes.append(
            f"The output of {counted(len(low), 'run')} is a lower bound: the logs count "
            f"{compact(logged)} tokens, "
            f"and their content takes about {compact(estimate)}."
        )
    return notes


def _keys(by: Grouping, zone: tzinfo | None) -> Callable[[RunRecord, Bill | None], str]:
    """Gives the key of a run's bill, or without a bill that of the run's start."""

    @cache
    def period(quarter: float) -> str:
        try:
            day = datetime.fromtimestamp(quarter * _QUARTER_HOUR, zone).date()
        except (OverflowError, ValueError, OSError):
            return UNKNOWN
        return f"{day:%Y-%m}" if by == "month" else str(day - timedelta(day.weekday() * (by == "week")))

    def period_of(record: RunRecord, bill: Bill | None) -> str:
        when = (bill and bill.time) or record.started
        return period(when // _QUARTER_HOUR) if when else UNKNOWN

    if by not in get_args(Grouping):
        raise WakelineError(f"Cannot group by '{by}'. {suggest(by, get_args(Grouping))}")
    others: dict[str, Callable[[RunRecord, Bill | None], str]] = {
        "project": lambda record, _: record.project or UNKNOWN,
        "model": lambda _, bill: (bill and bill.model) or UNKNOWN,
        "agent": lambda record, _: record.agent,
        "run": lambda record, _: record.id,
    }
    return others.get(by, period_of)
