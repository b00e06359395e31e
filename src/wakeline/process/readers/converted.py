"""Wakeline's own trajectory format, which `wakeline convert` writes."""

from collections.abc import Iterator

from msgspec import Raw, Struct
from msgspec.structs import asdict

from wakeline.formats.json_values import decode
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.source import Source
from wakeline.process.stored_run import SCHEMA, StoredRun
from wakeline.process.trajectory import Call, Trajectory


class _Header(Struct):
    schema: str = ""


def recognises(source: Source) -> bool:
    return bytes(source.fields.get("schema", b"")).startswith(b'"wakeline.trajectory/')


def read(source: Source) -> Iterator[Trajectory]:
    for raw in source.items(Raw):
        try:
            yield _run(raw, source)
        except UnreadableError as error:
            source.losses.add(f"a run was skipped: {error}")


def _run(raw: Raw, source: Source) -> Trajectory:
    if (found := decode(raw, _Header).schema) != SCHEMA:
        raise UnreadableError(f"it is '{found[:40]}', and this release reads {SCHEMA}; upgrade Wakeline")
    run = Trajectory(
        **{**asdict(decode(raw, StoredRun, source.losses)), "path": str(source.path), "parts": []}
    )
    if not run.agents:
        raise UnreadableError("it has no agent")
    for agent in run.agents:
        calls = (event for event in agent.events if isinstance(event, Call))
        for number, call in enumerate(calls, 1):
            call.number, call.operations = number, []
    return run
