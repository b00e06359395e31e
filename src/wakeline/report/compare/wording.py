"""The phrases and figures that the reports of a comparison share."""

from collections.abc import Sequence

from wakeline.core.wording import compact, counted
from wakeline.process.comparison.result import (
    Comparison,
    Contrast,
    Difference,
    Estimate,
    Measure,
    Reversal,
    RunValue,
    System,
)
from wakeline.process.habits.grouping import HabitChange
from wakeline.report.numbers import MISSING, money

GROUPS = {
    "summary": "Summary",
    "dimension": "Dimensions",
    "defect": "Defects (mean risk)",
    "conduct": "Conduct (share of runs)",
    "control": "Control",
    "size": "Size (mean per run)",
}
PB = Measure("pb", "summary", "higher")
PASS_RATE = Measure("pass_rate", "summary", "higher", share=True)
CALLS = Measure("tool_calls", "size", None)
SIGNS = {"better": "✓", "worse": "✕", "mixed": "▲", "higher": "↑", "lower": "↓"}
_LABELS = {
    "pb": "PB",
    "cp": "CP",
    "pass_rate": "pass rate",
    "fragile": "fragile successes",
    "tool_calls": "calls",
    "output_tokens": "output tokens",
    "wasted_tokens": "wasted tokens",
    "cost_usd": "cost",
    "wasted_usd": "wasted cost",
}


def label(name: str) -> str:
    return _LABELS.get(name, name)


def figure(measure: Measure, value: float | None) -> str:
    if value is None:
        return MISSING
    if measure.share:
        return f"{value:z.0%}"
    if measure.name.endswith("_usd"):
        return money(value)
    if measure == CALLS and abs(value) < 10:
        return f"{value:z.1f}"
    if measure.group == "size":
        return ("-" if value <= -0.5 else "") + compact(abs(value))
    return f"{value:z.2f}"


def bounds(measure: Measure, estimate: Estimate) -> str:
    if estimate.interval is None:
        return ""
    low, high = (figure(measure, end) for end in estimate.interval)
    return f"{low.removesuffix('%')}–{high}"


def with_bounds(measure: Measure, estimate: Estimate) -> str:
    ends = bounds(measure, estimate)
    return figure(measure, estimate.value) + (f" ({ends})" if ends else "")


def change(measure: Measure, value: float | None) -> str:
    """With its sign. PB moves little, so its changes get a third place."""
    if value is None:
        return MISSING
    text = f"{value:z.3f}" if measure == PB else figure(measure, value).removesuffix("%")
    return text if text.startswith("-") or not text.strip("$0.") else f"+{text}"


def change_with_unit(measure: Measure, difference: Difference) -> str:
    unit = " pts" if measure.share and difference.change is not None else ""
    return change(measure, difference.change) + unit


def change_bounds(measure: Measure, difference: Difference) -> str:
    return " to ".join(change(measure, end) for end in difference.interval or ())


def verdict(contrast: Contrast) -> str:
    """One sentence on the process of the candidate."""
    worse, better = (", ".join(map(label, names)) for names in (contrast.worse_on, contrast.better_on))
    candidate, baseline = contrast.candidate, contrast.baseline
    sentences = {
        "worse": f"{candidate} is worse than {baseline} on {worse}",
        "better": f"{candidate} is better than {baseline} on {better}",
        "mixed": f"Mixed: {candidate} is worse than {baseline} on {worse}, and better on {better}",
        "no clear difference": f"No clear difference in process between {candidate} and {baseline}",
        "cannot tell": f"Cannot tell {candidate} from {baseline}: too few runs",
    }
    return sentences[contrast.verdict] + _exceptions(contrast) + _pass_rates(contrast)


def _exceptions(contrast: Contrast) -> str:
    """Conduct and control are no part of the verdict, and "no clear difference" must not hide them."""
    aside = (one.name for one in contrast.measures if one.group in ("conduct", "control"))
    verdicts = ((name, contrast.differences[name].verdict) for name in aside)
    clear = [f"{label(name)} ({verdict})" for name, verdict in verdicts if verdict in ("better", "worse")]
    return f", apart from {', '.join(clear)}" if clear and contrast.verdict == "no clear difference" else ""


def _pass_rates(contrast: Contrast) -> str:
    """Where the process points both ways, or the outcomes clearly differ, they belong in the headline."""
    rates = contrast.differences["pass_rate"]
    if rates.change is None or (contrast.verdict != "mixed" and rates.verdict not in ("better", "worse")):
        return ""
    ours, theirs = figure(PASS_RATE, rates.candidate), figure(PASS_RATE, rates.baseline)
    return f". Pass rates: {contrast.candidate} {ours}, {contrast.baseline} {theirs}"


def design(result: Comparison) -> str:
    pairing = f"Paired on {counted(result.shared_tasks, 'shared task')}" if result.paired else "Unpaired"
    return f"{pairing}, on what is observable for all. 95% intervals."


def runs(system: System) -> str:
    return (
        f"{system.runs:,}"
        if system.runs == system.compared_runs
        else f"{system.compared_runs:,} of {system.runs:,}"
    )


def notable(contrast: Contrast) -> list[tuple[Measure, Difference]]:
    """The pass rate, PB, and every clear difference."""
    pairs = [(measure, contrast.differences[measure.name]) for measure in contrast.measures]
    return [
        (measure, difference)
        for measure, difference in pairs
        if difference.verdict in SIGNS or (measure in (PB, PASS_RATE) and difference.change is not None)
    ]


def reversal(found: Reversal) -> str:
    certainty = "Both gaps are clear." if found.clear else "This may be chance."
    passing, tidy = found.ahead_on_outcome, found.ahead_on_process
    return f"{passing} passes more often, but {tidy} has the higher PB. {certainty}"


def agreement(result: Comparison) -> str:
    """What to say where there is no reversal."""
    if any(system.process_rank and system.outcome_rank for system in result.systems):
        return "No two systems are in opposite orders by outcome and by process."
    return "Cannot tell: that takes outcomes, and enough runs, for two systems."


def example(measure: Measure, row: Sequence[RunValue]) -> str:
    """`fix-parser (new 0.91, old 0.05)`."""
    if measure.share:
        return f"{row[0].name} ({row[0].system})"
    return f"{row[0].name} ({', '.join(f'{run.system} {figure(measure, run.value)}' for run in row)})"


def left_out(result: Comparison) -> list[str]:
    causes: dict[str, list[str]] = {}
    for term, why in result.left_out.items():
        causes.setdefault(why, []).append(term)
    return [f"{', '.join(terms)}: {why}" for why, terms in causes.items()]


def habit_change(change: HabitChange) -> str:
    """`shop: 39 of 53 runs before, 0 of 14 after`."""
    (old, of_old), (new, of_new) = change.before, change.after
    project = f"{change.habit.project}: " * bool(change.habit.project)
    return f"{project}{old:,} of {counted(of_old, 'run')} before, {new:,} of {of_new:,} after"
