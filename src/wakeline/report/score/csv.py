"""One row per run."""

from collections.abc import Iterable

from wakeline.process.scorecard import Scorecard, Tokens
from wakeline.process.summary import Scores
from wakeline.report.spreadsheet import csv_lines

Cell = str | int | float | bool | None
_FIELDS: dict[str, type] = {
    **dict.fromkeys(("id", "path", "format", "agent", "model", "task", "title", "started", "outcome"), str),
    **dict.fromkeys(("tool_calls", "output_tokens", "subagents", "wasted_tokens"), int),
    "pb": float,
    "cp": float,
    "fragile": bool,
}
_LATER_FIELDS: dict[str, type] = {"project": str, "ended": str, "cost_usd": float, "wasted_usd": float}


def render(result: Scores) -> str:
    return header(result.runs[0]) + lines(result.runs) if result.runs else csv_lines([_FIELDS])


def header(run: Scorecard) -> str:
    return csv_lines([flat_row(run)])


def lines(runs: Iterable[Scorecard]) -> str:
    return csv_lines(flat_row(run).values() for run in runs)


def flat_row(run: Scorecard) -> dict[str, Cell]:
    """The same columns for every run. A defect's column holds its risk, or None where unobservable."""
    return {
        **{name: getattr(run, name) for name in _FIELDS},
        "findings": len(run.findings),
        "rules_found": " ".join(dict.fromkeys(finding.rule for finding in run.findings)),
        **run.dimensions,
        **run.control,
        **{name: defect.risk for name, defect in run.defects.items()},
        **{name: getattr(run, name) for name in _LATER_FIELDS},
        **{f"usage_{kind}": run.usage and getattr(run.usage, kind) for kind in Tokens.__struct_fields__},
    }


def column_type(name: str) -> type:
    """Of a column of `flat_row`. Any of its cells may be None."""
    types = {**_FIELDS, **_LATER_FIELDS, "findings": int, "rules_found": str}
    return types.get(name, int if name.startswith("usage_") else float)
