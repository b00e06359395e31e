"""A run as `wakeline convert` stores it. Operations are left out: they are derived again on reading."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from wakeline.process.trajectory import Agent, Call, Trajectory

SCHEMA = "wakeline.trajectory/1"


class StoredRun(Trajectory, tag_field="schema", tag=SCHEMA):
    """One run of an agent. Times are seconds since the epoch; what the log did not say is absent."""


def stored(run: Trajectory) -> StoredRun:
    return StoredRun(**{**asdict(run), "parts": [], "agents": list(map(_without_operations, run.agents))})


def _without_operations(agent: Agent) -> Agent:
    events = [replace(event, operations=[]) if type(event) is Call else event for event in agent.events]
    return replace(agent, events=events)


def json_schema() -> dict[str, Any]:
    """What docs/schemas/trajectory.json holds."""
    schema = msgspec.json.schema(StoredRun)
    types = schema["$defs"]
    del types["Call"]["properties"]["operations"], types["Operation"], types["Kind"]
    del types["StoredRun"]["properties"]["parts"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": SCHEMA, **schema}
