"""Where the guard is installed, whether it has fired, and what it said last."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from wakeline.core.errors import WakelineError
from wakeline.guard.install import Installation, installations
from wakeline.guard.state import Entry, journal, last_firing
from wakeline.process.scoring import iso_time

_LAST = 10


class AgentStatus(Struct, kw_only=True):
    """The guard in one agent."""

    agent: str
    title: str
    installed: bool
    files: list[str]  # the settings that hold it: the user's, the project's or both
    last_fired: str | None
    problems: list[str]


class Status(Struct, kw_only=True, tag_field="schema", tag="wakeline.guard-status/1"):
    """The result of `guard status`."""

    agents: list[AgentStatus]
    messages: list[Entry]  # the latest, oldest first
    errors: list[Entry]  # likewise, and each only once


def status(agents: list[str], project: Path) -> Status:
    pairs = zip(installations(agents, None), installations(agents, project), strict=True)
    entries = journal()
    errors = {entry.error: entry for entry in entries if entry.error}
    return Status(
        agents=[_status_of(*({one.path: one for one in reversed(pair)}.values())) for pair in pairs],
        messages=[entry for entry in entries if entry.text][-_LAST:],
        errors=sorted(errors.values(), key=lambda entry: entry.time)[-_LAST:],
    )


def _status_of(*places: Installation) -> AgentStatus:
    own, holding = places[0], [one for one in places if one.mentions_guard]
    fired = iso_time(last_firing(own.agent))
    problems = [problem for one in holding for problem in _problems(one)]
    return AgentStatus(
        agent=own.agent,
        title=own.title,
        installed=bool(holding),
        files=[str(one.path) for one in holding],
        last_fired=fired,
        problems=problems if fired else [*problems, *{one.note for one in holding if one.note}],
    )


def _problems(installation: Installation) -> Iterator[str]:
    try:
        command = installation.installed_command() or []
    except (WakelineError, ValueError) as error:
        yield str(error)
        return
    for path in command[0:3:2]:
        if not os.path.exists(path):
            yield f"Its hook runs {path}, which is gone. Run `wakeline guard install` again."
