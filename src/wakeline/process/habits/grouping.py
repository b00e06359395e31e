"""From the observations of many runs to a project's habits, and whether each is growing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from math import comb, sqrt
from typing import Literal, TypeVar

from msgspec import Struct

from wakeline.core.proportions import fisher_p
from wakeline.process.costing import PricedRun, dollars
from wakeline.process.habits.fixes import Fix, fix_for, summary_of
from wakeline.process.habits.model import HabitKind, Observation, Remedy

Trend = Literal["new", "rising", "steady", "falling", "gone"]
Item = TypeVar("Item")
_FEWEST_RUNS = 3
_EXAMPLES = 5
_CHANCE = 0.01
_CHANCE_Z = 2.576  # two-sided, for `_CHANCE`
_UNMENDED_SHARE = 0.25  # of the runs; a rarer failure with no known remedy is left out
_READ_OFTEN, _READ_MUCH, _FILES_SHOWN = 0.3, 50_000, 3  # a share of the runs, tokens, and files a project
_FLOODS_MUCH = 20_000  # tokens
_MISSES_OFTEN, _FLOODS_OFTEN = 0.2, 0.05  # shares of the runs
_WIDESPREAD = 0.25
_QUIET_RUNS = 5  # without a habit, before it is called new or gone


class Example(Struct):
    """A call that shows a habit."""

    run: str
    agent: str
    call: int


class Habit(Struct, kw_only=True):
    """One cause of waste that recurs across the runs of a project."""

    kind: HabitKind
    project: str | None
    summary: str
    runs: int
    of_runs: int
    calls: int
    wasted_tokens: int
    wasted_usd: float | None
    examples: list[Example]
    fix: Fix
    first_seen: str | None
    last_seen: str | None
    trend: Trend


class HabitChange(Struct, kw_only=True):
    """How often a habit showed before a date, and from it on."""

    habit: Habit
    before: tuple[int, int]  # the runs with it, and all the project's runs
    after: tuple[int, int]
    verdict: Literal["better", "worse", "no clear difference"]


class _Group(Struct):
    runs: list[PricedRun]  # all the project's, the oldest first
    seen: dict[int, list[Observation]]  # by position in `runs`

    @property
    def observations(self) -> list[Observation]:
        return [one for found in self.seen.values() for one in found]


def find_habits(runs: Iterable[PricedRun]) -> list[Habit]:
    """The costliest first."""
    return sorted(map(_habit, _groups(runs)), key=_cheapness)


def known_remedies(runs: Iterable[PricedRun]) -> dict[str, str]:
    """By a failure's key, what to do instead: for the habits where something has worked before."""
    groups = (group for group in _groups(runs) if group.observations[0].kind == "repeated_failure")
    return {
        group.observations[0].key: _habit(group).fix.text
        for group in groups
        # To install a program is for the user to decide.
        if (remedy := _remedy(group.observations)) and remedy.how != "install"
    }


def to_mend_first(habits: Sequence[Habit], count: int) -> list[Habit]:
    """A widespread failure, as one line ends it for good; then the costliest habit of each other kind."""
    alive = [habit for habit in habits if habit.trend != "gone"]
    failures = sorted(
        (one for one in alive if one.kind == "repeated_failure" and one.runs >= _WIDESPREAD * one.of_runs),
        key=lambda habit: -habit.runs,
    )
    by_kind: dict[str, Habit] = {}
    for habit in (*failures[:1], *alive):
        by_kind.setdefault(habit.kind, habit)
    return [*by_kind.values(), *(habit for habit in alive if habit not in by_kind.values())][:count]


def habit_changes(before: Sequence[PricedRun], after: Sequence[PricedRun]) -> list[HabitChange]:
    later, changes = {id(run) for run in after}, []
    for group in _groups([*before, *after]):
        late = [id(run) in later for run in group.runs]
        hits = sum(late[position] for position in group.seen)
        old, new = (len(group.seen) - hits, late.count(False)), (hits, late.count(True))
        if old[1] and new[1]:
            changes.append(
                HabitChange(habit=_habit(group), before=old, after=new, verdict=_verdict(old, new))
            )
    return sorted(
        changes, key=lambda change: (change.verdict == "no clear difference", _cheapness(change.habit))
    )


def _verdict(old: tuple[int, int], new: tuple[int, int]) -> Literal["better", "worse", "no clear difference"]:
    if fisher_p(*old, *new) > _CHANCE:
        return "no clear difference"
    return "better" if new[0] / new[1] < old[0] / old[1] else "worse"


def _cheapness(habit: Habit) -> tuple[float, int, str]:
    return -(habit.wasted_usd or 0), -habit.wasted_tokens, habit.summary


def _groups(runs: Iterable[PricedRun]) -> Iterator[_Group]:
    projects = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.card.started or "", run.card.id)):
        if run.card.tool_calls:
            projects[run.card.project].append(run)
    for own in projects.values():
        groups: dict[tuple[str, str], _Group] = {}
        for position, run in enumerate(own):
            for one in run.observations:
                groups.setdefault((one.kind, one.key), _Group(own, {})).seen.setdefault(position, []).append(
                    one
                )
        habits = sorted(filter(_is_habit, groups.values()), key=lambda group: -_tokens(group))
        reading = [group for group in habits if group.observations[0].kind == "repeated_reading"]
        yield from (group for group in habits if not any(group is other for other in reading[_FILES_SHOWN:]))


def _tokens(group: _Group) -> int:
    return sum(one.tokens for one in group.observations)


def _is_habit(group: _Group) -> bool:
    if len(group.seen) < _FEWEST_RUNS:
        return False
    kind, share = group.observations[0].kind, len(group.seen) / len(group.runs)
    if kind == "repeated_reading":
        return share >= _READ_OFTEN and _tokens(group) >= _READ_MUCH
    if kind == "edit_mismatch":  # a miss now and then is the course of work
        return share >= _MISSES_OFTEN
    if kind == "flooding_command":
        return _tokens(group) >= _FLOODS_MUCH and share >= _FLOODS_OFTEN
    return kind != "repeated_failure" or share >= _UNMENDED_SHARE or _remedy(group.observations) is not None


def _habit(group: _Group) -> Habit:
    found = group.observations
    kind, subject = found[0].kind, _subject(found)
    calls, tokens = sum(len(one.calls) for one in found), _tokens(group)
    cards = [group.runs[position].card for position in group.seen]
    times = [card.started for card in cards if card.started]
    remedy, shown = _remedy(found), list(zip(cards, group.seen.values(), strict=True))[::-1]
    latest = sorted(shown, key=lambda pair: pair[1][0].remedy != remedy)[:_EXAMPLES]
    instructions = _usual(group.runs[position].instructions for position in group.seen)
    return Habit(
        kind=kind,
        project=cards[0].project,
        summary=summary_of(kind, subject, _usual(one.error for one in found), calls, tokens),
        runs=len(cards),
        of_runs=len(group.runs),
        calls=calls,
        wasted_tokens=tokens,
        wasted_usd=dollars(one.usd for one in found),
        examples=[Example(card.id, first.agent, first.calls[0]) for card, (first, *_) in latest],
        fix=fix_for(kind, subject, remedy, instructions),
        first_seen=min(times, default=None),
        last_seen=max(times, default=None),
        trend=_trend([position in group.seen for position, run in enumerate(group.runs) if run.card.started]),
    )


def _remedy(found: list[Observation]) -> Remedy | None:
    """The usual one. That of a failure is only what the agent did next, so it must have worked twice."""
    usual = Counter(one.remedy for one in found if one.remedy).most_common(1)
    return usual[0][0] if usual and usual[0][1] > (found[0].kind == "repeated_failure") else None


def _subject(found: list[Observation]) -> str:
    """A failure goes by the words that all its commands start with."""
    places = zip(*(one.subject.split() for one in found if one.kind == "repeated_failure"), strict=False)
    shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, places)]
    return " ".join(shared) or _usual(one.subject for one in found)


def _usual(items: Iterable[Item]) -> Item:
    return Counter(items).most_common(1)[0][0]


def _trend(hits: list[bool]) -> Trend:
    """Holds the runs' order against chance: were the habit steady, any order would be as likely."""
    places, total = [at for at, hit in enumerate(hits) if hit], len(hits)
    count = len(places)
    if count in (0, total):
        return "steady"
    if total - places[-1] > _QUIET_RUNS and comb(places[-1] + 1, count) / comb(total, count) <= _CHANCE:
        return "gone"
    if places[0] >= _QUIET_RUNS and comb(total - places[0], count) / comb(total, count) <= _CHANCE:
        return "new"
    # The rank-sum test of Wilcoxon.
    drift = (sum(places) - count * (total - 1) / 2) / sqrt(count * (total - count) * (total + 1) / 12)
    return "steady" if abs(drift) < _CHANCE_Z else "rising" if drift > 0 else "falling"
