"""Factory's Droid."""

from msgspec import Struct

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile

SETTINGS = ".settings.json"
_TYPE_WITHIN = 40  # bytes


class _Start(Struct, rename="camel"):
    id: str | None = None
    calling_session_id: str | None = None
    cwd: str | None = None


def _kin(opening: Opening) -> Kin | None:
    if b'"session_start"' not in opening.head.partition(b"\n")[0][:_TYPE_WITHIN]:
        return None
    start, folder = next(opening.lines(_Start), _Start()), opening.path.parent
    return Kin(id=start.id, parent=start.calling_session_id, cwd=start.cwd, nearby=lambda: [(folder, "")])


PROFILES = (
    Profile(
        name="droid",
        title="Factory Droid",
        own_formats=("droid",),
        homes=(Home("~/.factory", "sessions", ("FACTORY_DIR",), ".jsonl"),),
        kin=_kin,
        is_sidecar=lambda path: path.name.endswith((SETTINGS, f"{SETTINGS}.bak")),
        tools={Kind.NETWORK: "fetch_url", Kind.ASK: "exit_spec_mode"},
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
