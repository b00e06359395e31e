"""Gemini CLI."""

import re
from contextlib import suppress
from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile

_HEADER = rb'\{\s*"sessionId":\s*"([^"]+)",\s*"projectHash"(?::\s*"[^"]*",\s*"startTime":\s*"([^"]+)")?'
_HEADER_BYTES = 1024
_ROOT_NOTE = ".project_root"


def _kin(opening: Opening) -> Kin | None:
    head, folder = opening.head[:_HEADER_BYTES], opening.path.parent
    if b'"projectHash"' not in head or not (found := re.search(_HEADER, head)):
        return None
    id, started = (group.decode(errors="replace") for group in found.groups(b""))
    return Kin(
        id=id,
        parent=folder.name if re.search(rb'"kind":\s*"subagent"', head) else None,
        cwd=noted_root(opening.path),
        started=epoch(started),
        nearby=lambda: [(folder / id, "")] if re.fullmatch(r"[\w-]+", id) else [],
    )


def noted_root(log: Path) -> str | None:
    """The work folder, which is noted beside the folder of chats."""
    with suppress(OSError, UnicodeError):
        return (log.parent.parent / _ROOT_NOTE).read_text(encoding="utf-8").strip()
    return None


PROFILES = (
    Profile(
        name="gemini-cli",
        title="Gemini CLI",
        own_formats=("gemini-cli",),
        homes=(Home("~", ".gemini/tmp/*/chats", ("GEMINI_CLI_HOME",)),),
        kin=_kin,
        instructions="GEMINI.md",
        is_sidecar=lambda path: path.name == _ROOT_NOTE,
        tools={
            Kind.READ: "read_many_files",
            Kind.SEARCH: "search_file_content",
            Kind.POLL: "read_background_output",
            Kind.NETWORK: "google_web_search",
            Kind.DELEGATE: "activate_skill invoke_agent delegate_to_agent codebase_investigator",
            Kind.PLAN: "write_todos update_topic save_memory",
        },
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
