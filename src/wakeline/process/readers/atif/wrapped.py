"""A trajectory like ATIF's, inside a record of its task and reward. Its calls are typed-out keystrokes."""

import re
from collections.abc import Iterator
from typing import Any

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import parse
from wakeline.process.outcomes.parse import of_record
from wakeline.process.readers.atif.document import run_of
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import Record, dig, mapping, mappings, string
from wakeline.process.readers.mini_swe_agent.reader import SUBMITS
from wakeline.process.trajectory import Call, Status, Trajectory

_CUT = re.compile(r"\.\.\.\(\+(\d{1,12}) chars\)\Z")
_TEXT_FIELD = re.compile(r'"(\w+)":\s*"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*)')
FORMATS = (
    Format(
        "atif-wrapped",
        None,
        "published Terminal-Bench runs: `{trial_name, reward, trajectory}`",
        lacks="the system prompt, tokens, interrupts",
    ),
)


def recognises(source: Source) -> bool:
    inner = bytes(source.fields.get("trajectory", b""))
    return inner[:1] == b"{" and b'"steps"' in inner


def read(source: Source) -> Iterator[Trajectory]:
    for record in source.items(Record):
        document = mapping(record, "trajectory")
        is_atif = string(document.get("schema_version")).startswith("ATIF")
        for step in () if is_atif else mappings(document.get("steps")):
            for logged in mappings(step.get("tool_calls")):
                logged["arguments"] = _arguments(logged)
        run = run_of(source, document, FORMATS[0])
        for call in run.main.calls:
            _mend(call)
        run.id = string(record.get("trial_name"), run.id)
        run.task = string(record.get("task_name"), record.get("instance_id"), run.task) or None
        run.outcome = of_record(record) or run.outcome
        run.started = run.started or epoch(record.get("started_at"))
        yield run


def _arguments(call: Record) -> Any:
    typed = dig(call, "arguments", "keystrokes")
    if not isinstance(typed, str):
        return call.get("arguments")
    cut = _CUT.search(typed[-40:])
    text = f"{typed.removesuffix(cut[0])}…" if cut else typed
    label = f"[{call.get('tool_name')}] "
    arguments = _fields(text.removeprefix(label)) if text.startswith(label) else {"command": text}
    return {**arguments, "cut": cut[0]} if cut else arguments


def _fields(text: str) -> Record:
    """The arguments; of JSON that is cut off, its text fields as far as they go."""
    whole = parse(text)
    if isinstance(whole, dict):
        return whole
    return {name: parse(f'"{value}"') or value for name, value in reversed(_TEXT_FIELD.findall(text))}


def _mend(call: Call) -> None:
    cut = _CUT.search(call.result[-40:])
    call.result_size += int(cut[1]) - len(cut[0]) if cut else 0
    call.cut_by_log = call.arguments.pop("cut", None) is not None or cut is not None or call.cut_by_log
    # mini-swe-agent ends the run at this command, and logs it as not executed.
    if call.exit_code == -1 and SUBMITS.search(str(call.arguments)):
        call.status, call.exit_code = Status.OK, None
