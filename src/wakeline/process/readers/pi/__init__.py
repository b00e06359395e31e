"""The pi coding agent."""

import re

from wakeline.formats.dates import epoch
from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import Home, Kin, Opening, Profile
from wakeline.process.readers.base.values import Record, dig, string


def _kin(opening: Opening) -> Kin | None:
    """A fork copies the entries of its parent, with their times."""
    if not re.match(rb'\{\s*"type":\s*"session",', opening.head):
        return None
    entries = opening.lines(Record)
    header = next(entries, {})
    first = next((entry for entry in entries if entry.get("type") == "message"), header)
    reply = next((entry for entry in entries if dig(entry, "message", "role") == "assistant"), {})
    return Kin(
        id=string(header.get("id")) or None,
        first_reply=string(reply.get("timestamp")) or None,
        is_fork=bool(header.get("parentSession") or header.get("branchedFrom")),
        cwd=string(header.get("cwd")) or None,
        started=epoch(first.get("timestamp")),
    )


PROFILES = (
    Profile(
        name="pi",
        title="pi",
        own_formats=("pi",),
        homes=(
            Home("~/.pi/agent", "sessions", ("PI_CODING_AGENT_DIR",), ".jsonl"),
            Home("~/.pi/agent/sessions", "", ("PI_CODING_AGENT_SESSION_DIR",), ".jsonl"),
        ),
        kin=_kin,
        built_in=frozenset({Kind.READ, Kind.WRITE}),
        fresh_shell=True,
    ),
)
