"""Giving every call of a run its operations."""

import re
from collections import Counter

from msgspec.structs import replace

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.file_tools import first_text
from wakeline.process.operations.names import known_tools, plain_name
from wakeline.process.operations.paths import is_absolute, resolve
from wakeline.process.operations.shell.line import Shell
from wakeline.process.operations.tools import tool_operations
from wakeline.process.readers.base.profile import Role
from wakeline.process.readers.registry import profile_of
from wakeline.process.trajectory import Call, Status, Trajectory

_NEVER_RAN = (Status.DENIED, Status.MALFORMED)
_STOPPED = (Status.ERROR, Status.CANCELLED)
# Editors that report a failure only in their text.
_REFUSALS = (
    *("error:", "error executing", "<tool_use_error>", "no replacement was performed", "invalid `"),
    *("apply_patch verification failed", "your proposed edit has introduced", "file already exists"),
    *("your edit was not applied", "parameter `", "the path ", "failed to edit", "no file open"),
)
# How the tools of many harnesses open a complaint about a call's form.
_WRONG_PARAMETERS = (
    r'(?i)(?:\{\s*"error":\s*")?'
    r"(?:<tool_use_error>|(?:validation ?|type)?error: ){0,2}(?:"
    r"(?:missing(?: required)?|unknown|unexpected|unrecogni[sz]ed)(?: keyword)? (?:parameter|argument|field)"
    r"|invalid (?:tool )?(?:parameters|arguments)|\d+ validation errors? for"
    r"|[\w.]+\(\) (?:got an unexpected keyword|missing \d+ required))"
)
_CHANGES = (Kind.WRITE, Kind.DELETE)
_ON_FILES = (Kind.READ, Kind.WRITE)


def annotate(trajectory: Trajectory) -> None:
    """Fill `operations` of every call that has none. Each gets at least one."""
    fresh = profile_of(trajectory.agent, trajectory.format).fresh_shell
    for agent in trajectory.agents:
        shell = Shell(trajectory.cwd)
        for call in agent.calls:
            if call.cwd or fresh:
                shell.folder = call.cwd or trajectory.cwd
            if not call.operations:
                _fill(call, _intended(call, shell))
        if trajectory.cwd is None:
            _anchor_relative_paths(agent.calls)


def _fill(call: Call, intended: list[Operation]) -> None:
    if call.status is Status.ERROR and _complains_of_form(call, intended):
        call.status = Status.MALFORMED
    call.operations = _as_it_ended(call, intended)[:]  # a copy has no spare room, which long runs feel


def _complains_of_form(call: Call, intended: list[Operation]) -> bool:
    """From a shell or a script, the same words are the program's own, about its flags or its code."""
    ran_a_program = call.exit_code or any(step.via_shell or step.kind is Kind.RUN for step in intended)
    return not ran_a_program and re.match(_WRONG_PARAMETERS, call.result) is not None


def _intended(call: Call, shell: Shell) -> list[Operation]:
    is_script = known_tools().get(plain_name(call.tool)) is Role.SCRIPT
    if not is_script or not call.arguments.keys().isdisjoint(("command", "cmd")):
        return tool_operations(call.tool, call.arguments, shell)
    from wakeline.process.operations.code_mode import embedded_calls

    program = first_text(call.arguments, ("input", "code", "raw")) or ""
    found = [
        operation
        for tool, arguments in embedded_calls(program)
        for operation in tool_operations(tool, arguments, Shell(shell.folder))
    ]
    return found or [Operation(Kind.RUN, subject=program, mutates="tools" in program)]


def _as_it_ended(call: Call, operations: list[Operation]) -> list[Operation]:
    """A change that was refused, or that was all the call did and failed, changed nothing."""
    if not any(operation.mutates for operation in operations):
        return operations
    if call.status in _NEVER_RAN or _failed_alone(call, operations):
        return [_undone(operation) for operation in operations]
    if "apply_patch verification failed" in call.result[:300]:
        return [_undone(step) if step.kind in _CHANGES else step for step in operations]
    return operations


def _failed_alone(call: Call, operations: list[Operation]) -> bool:
    first = operations[0]
    if any(step.kind not in _CHANGES for step in operations):
        return call.status is Status.ERROR and first.kind is Kind.UNKNOWN and not first.via_shell
    if first.via_shell and _may_fail_halfway(operations):
        return False
    return call.status in _STOPPED or call.result[:80].lstrip().lower().startswith(_REFUSALS)


def _may_fail_halfway(operations: list[Operation]) -> bool:
    """A formatter, `rm -r` or a line of several commands can fail after it has changed something."""
    return len(operations) > 1 or operations[0].path is None or operations[0].kind is Kind.DELETE


def _undone(operation: Operation) -> Operation:
    return replace(operation, mutates=False, failed=True, written=None) if operation.mutates else operation


def _anchor_relative_paths(calls: list[Call]) -> None:
    """Where the run uses both `app.py` and `/repo/app.py`, take every relative path to be under `/repo`."""
    paths = {step.path for call in calls for step in call.operations if step.path and step.kind in _ON_FILES}
    if (folder := _folder_of(paths)) is not None:
        for call in calls:
            call.operations = [
                replace(step, path=_under(folder, step.path), source=_under(folder, step.source))
                for step in call.operations
            ]


def _folder_of(paths: set[str]) -> str | None:
    """None where no folder fits, or two fit equally well."""
    votes = Counter(
        path[:at]
        for path in paths
        if is_absolute(path)
        for at, character in enumerate(path)
        if at and character == "/" and path[at + 1 :] in paths
    )
    (best, most), (_, next_most) = [*votes.most_common(2), (None, 0), (None, 0)][:2]
    return best if most > next_most else None


def _under(folder: str, path: str | None) -> str | None:
    return path and resolve(path, folder)
