"""Habits in the terminal, and as lines to paste."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from wakeline.core.wording import and_more, compact, counted
from wakeline.report.numbers import money

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.api.habits import Habits
    from wakeline.process.habits.grouping import Habit

_MOST_SHOWN, _MOST_SKIPPED = 10, 3
_NONE = "No habits in {runs}. A habit is one cause of waste in three or more runs of a project."


def render(result: "Habits", format: str, *, all: bool, where: str = "") -> "RenderableType":
    return _to_paste(result) if format == "markdown" else _text(result, all, where)


def facts(habit: "Habit") -> list[str]:
    """`shop`, `50 of 82 runs`, `$1.54`, `new since 2026-02-17`."""
    first, last = ((when or "")[:10] for when in (habit.first_seen, habit.last_seen))
    trend = {"new": f"new since {first}", "gone": f"gone since {last}", "steady": ""}.get(
        habit.trend, habit.trend
    )
    size = f"{compact(habit.wasted_tokens)} tokens" if habit.wasted_usd is None else money(habit.wasted_usd)
    return [
        fact
        for fact in (habit.project, f"{habit.runs:,} of {counted(habit.of_runs, 'run')}", size, trend)
        if fact
    ]


def habit_lines(
    habits: Sequence["Habit"], *, examples: bool = False, where: str = ""
) -> Iterator["RenderableType"]:
    from rich.text import Text

    from wakeline.report.terminal_parts import indented, numbered

    for number, habit in enumerate(habits, 1):
        yield from [Text()] * examples
        yield numbered(number, Text.assemble((habit.summary, "bold"), " ", (" · ".join(facts(habit)), "dim")))
        yield indented(f"{habit.fix.target}: {habit.fix.text}", "→", "cyan")
        if examples:
            first = habit.examples[0]
            agent = f" --agent {first.agent}" * (first.agent != "main")
            yield indented(
                f"wakeline show {first.run}{where}{agent} --calls {max(first.call, 1)}", " ", "dim"
            )


def _text(result: "Habits", all: bool, where: str) -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    from wakeline.report.terminal_parts import listed, skipped_lines

    found, runs = result.habits, counted(result.runs, "run")
    shown = found if all else found[:_MOST_SHOWN]
    rest = f"… {and_more(len(found) - len(shown))}: add --all. " * (len(shown) < len(found))
    return Group(
        Text(
            f"{counted(len(found), 'habit')} in {runs}, the costliest first"
            if found
            else _NONE.format(runs=runs),
            "bold",
        ),
        *habit_lines(shown, examples=True, where=where),
        *[Text(f"\n{rest}--format markdown prints the lines to paste. Costs are at list prices.", "dim")]
        * bool(found),
        *listed("Notes", result.notes),
        *skipped_lines(result.skipped, None if all else _MOST_SKIPPED),
    )


def _to_paste(result: "Habits") -> str:
    """An agent will read this, so it holds the fixes alone: they come from templates."""
    from wakeline.report import markdown as md

    sections: dict[tuple[str, str], dict[str, None]] = {}
    for habit in result.habits:
        if habit.trend != "gone":
            sections.setdefault((habit.project or "", habit.fix.target), {})[f"- {habit.fix.text}"] = None
    blocks = [
        "\n".join([f"## {md.text(f'{project}: {target}' if project else target)}\n", *lines])
        for (project, target), lines in sorted(
            sections.items(), key=lambda item: (item[0][0], "." not in item[0][1])
        )
    ]
    return "\n\n".join(blocks or [_NONE.format(runs=counted(result.runs, "run"))]) + "\n"
