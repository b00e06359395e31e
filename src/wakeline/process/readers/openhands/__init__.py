"""OpenHands, before and since its SDK."""

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import Profile, Role


def _is_conversation(name: str, entries: list[str]) -> bool:
    has_state = "base_state.json" in entries and "events" in entries
    return has_state or (name == "events" and any(entry.startswith("event-0") for entry in entries))


PROFILES = (
    Profile(
        name="openhands",
        title="OpenHands",
        folders={f"{__name__}.sdk": _is_conversation},
        tools={
            Role.SHELL: "cmd_run",
            Kind.RUN: "run_ipython execute_ipython_cell",
            Kind.NETWORK: "browse_interactive",
            Kind.PLAN: "task_tracker",
            Kind.INSPECT: "recall",
        },
    ),
)
