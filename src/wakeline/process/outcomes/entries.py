"""Outcomes as rows, from a table's cells or from any of the JSON shapes that graders write."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.formats.tables import find_column
from wakeline.process.outcomes.parse import of_record, verdict
from wakeline.process.readers.base.values import mapping
from wakeline.process.trajectory import Outcome

RUN_FIELDS = ("path", "log", "file", "trajectory", "trial_name", "run_id", "session_id", "run", "id")
TASK_FIELDS = ("task_name", "task", "task_id", "instance_id", "instance", "problem_id", "problem", "name")
OUTCOME_FIELDS = (
    *("outcome", "resolved", "is_resolved", "passed", "pass", "pass/fail", "success", "solved", "correct"),
    *("verdict", "status", "result", "reward", "score"),
)
_VAGUE_FIELDS = ("status", "result")  # often hold something else, such as "completed"
_RAN_TO_ITS_END = ("success", "successful", "succeeded", "ok")  # as a status, which says nothing of the grade
_GRADES = ("reward", "score")
# Later lists win: a submitted task has failed unless the report says more.
_ID_LISTS: tuple[tuple[tuple[str, ...], Outcome | None], ...] = (
    (("submitted_ids", "completed_ids", "generated"), "fail"),
    (("error_ids", "no_logs", "pending_ids"), None),
    (("unresolved_ids", "ids_unresolved", "unresolved", "empty_patch_ids", "no_generation"), "fail"),
    (("resolved_ids", "ids_resolved", "resolved"), "pass"),
)
_RECORD_LISTS = ("results", "instances", "trial_results", "runs", "outcomes", "tasks", "scores", "data")


class Entry(Struct, frozen=True):
    """One row of outcomes."""

    where: str  # such as "line 7", for messages
    run: str
    task: str
    outcome: Outcome | None


class NoVerdict(ValueError):
    """A row that gives no outcome. The text says where and why."""


def entry_of(record: dict[str, Any], where: str, name: str = "") -> Entry:
    """One row. `name` is the key that it was stored under."""
    run, task = _field(record, RUN_FIELDS), _field(record, TASK_FIELDS)
    return Entry(where, run, task or name, _outcome(record, where))


def _field(record: dict[str, Any], names: tuple[str, ...]) -> str:
    plain = {key: value for key, value in record.items() if isinstance(value, str | int) and value != ""}
    position = find_column(plain, *names)
    return "" if position is None else str(list(plain.values())[position]).strip()


def _outcome(record: dict[str, Any], where: str) -> Outcome | None:
    values = list(record.values())
    stated = [(name, values[at]) for name in OUTCOME_FIELDS if (at := find_column(record, name)) is not None]
    if "verifier_result" in record or (not stated and of_record(record)):
        return of_record(record)
    if not stated:
        raise NoVerdict(f"{where}: there is no field such as outcome, resolved or reward")
    name, value = next(filter(_decides, stated), stated[0])
    try:
        outcome = verdict(value)
    except ValueError:
        raise NoVerdict(f"{where}: '{excerpt(str(value), 40)}' is not an outcome") from None
    grades = {other: grade for other, held in stated if other in _GRADES and (grade := _grade(held))}
    if grades and name in _VAGUE_FIELDS and str(value).strip().casefold() in _RAN_TO_ITS_END:
        return next(iter(grades.values()))
    if (
        outcome
        and grades.get("reward", outcome) != outcome
        and (outcome == "fail" or _is_zero(dict(stated)["reward"]))
    ):
        raise NoVerdict(f"{where}: {name} says {outcome} and reward says the opposite; keep one of the two")
    return outcome


def _grade(value: Any) -> Outcome | None:
    with suppress(ValueError):
        return verdict(value)
    return None


def _is_zero(value: Any) -> bool:
    return not str(value).strip(" 0.,%")


def _decides(field: tuple[str, Any]) -> bool:
    name, value = field
    try:
        verdict(value)
    except ValueError:
        return name not in _VAGUE_FIELDS
    return name not in _VAGUE_FIELDS or value not in (None, "")


def entries_of(document: Any, name: str = "") -> Iterator[Entry]:
    """The rows of parsed JSON. `name` is the task, for a report on one task that does not name it."""
    if isinstance(document, list):
        for number, record in enumerate(document, 1):
            if not isinstance(record, dict):
                raise NoVerdict(f"record {number}: it is not a JSON object")
            yield from _of_record(record, f"record {number}", "")
    elif not isinstance(document, dict):
        raise NoVerdict("line 1: it holds neither an object nor a list")
    elif evaluations := mapping(document, "stats", "evals"):
        yield from _of_harbor_job(evaluations)
    elif (records := _records(document)) is not None:
        yield from entries_of(records)
    elif any(isinstance(document.get(key), list) for key in _ID_LISTS[-1][0]):
        yield from _of_id_lists(document)
    else:
        yield from _of_record(document, "record 1", name)


def _records(document: dict[str, Any]) -> Any:
    held = (document.get(key) for key in _RECORD_LISTS)
    return next((records for records in held if records and isinstance(records, list | dict)), None)


def _of_harbor_job(evaluations: dict[str, Any]) -> Iterator[Entry]:
    """A job's result lists the names of its trials under each reward."""
    for evaluation in evaluations.values():
        for reward, trials in mapping(evaluation, "reward_stats", "reward").items():
            for trial in trials if isinstance(trials, list) else ():
                yield entry_of({"trial_name": trial, "reward": reward}, f"reward {excerpt(reward)}")


def _of_id_lists(report: dict[str, Any]) -> Iterator[Entry]:
    found = {
        str(task): Entry(key, "", str(task), outcome)
        for keys, outcome in _ID_LISTS
        for key in keys
        if isinstance(report.get(key), list)
        for task in report[key]
    }
    return iter(found.values())


def _of_record(record: dict[str, Any], where: str, name: str) -> Iterator[Entry]:
    """A row by itself, or a mapping from names to rows or to verdicts."""
    if find_column(record, *OUTCOME_FIELDS, "verifier_result", *TASK_FIELDS[:4]) is not None:
        yield entry_of(record, where, name)
        return
    for key, value in record.items():
        row = value if isinstance(value, dict) else {"outcome": value}
        yield entry_of(row, f"entry '{excerpt(key)}'", key)
