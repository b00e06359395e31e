"""OpenCode's exports, database, storage folders and `run` stream: four stores of the same messages."""

import os
import re

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, Role

_EXPORT = rb'\{\s*"info":\s*\{\s*"id":\s*"(ses_[^"]+)"([^{]*)'
_EXPORT_BYTES = 2048


class _ChosenDatabase(Home, frozen=True):
    """The variable names a file, absolutely or within the data folder."""

    def roots(self) -> list[str]:
        name = os.environ.get(self.variables[0], "")
        folders = Home(self.root).roots() if name not in ("", ":memory:") else []
        return [os.path.join(folder, name) for folder in folders]


def _kin(opening: Opening) -> Kin | None:
    if b'"ses_' not in opening.head or not (found := re.search(_EXPORT, opening.head[:_EXPORT_BYTES])):
        return None
    above = re.search(rb'"parentID":\s*"([^"]+)"', found[2])
    id, folder = found[1].decode(errors="replace"), opening.path.parent
    return Kin(
        id=id,
        parent=above[1].decode(errors="replace") if above else None,
        nearby=lambda: [(folder / "subagents", "")],
    )


def _is_storage(_: str, entries: list[str]) -> bool:
    return "message" in entries and ("part" in entries or ("session" in entries and "project" in entries))


PROFILES = (
    Profile(
        name="opencode",
        title="OpenCode",
        own_formats=("opencode-db", "opencode-export", "opencode-storage"),
        # Databases come first: the storage folder stays behind after its sessions have moved into one.
        homes=(
            _ChosenDatabase("<data>/opencode", variables=("OPENCODE_DB",)),
            Home("<data>/opencode", "opencode*.db"),
            Home("<data>/opencode", "storage"),
        ),
        kin=_kin,
        folders={f"{__name__}.storage": _is_storage},
        tools={
            Role.BACKGROUND_SHELL: "pty_spawn",
            Role.INPUT: "pty_write",
            Role.STOP: "pty_kill bash_background_kill",
            Kind.SEARCH: "lsp",
            Kind.POLL: "pty_read bash_background_output",
            Kind.NETWORK: "codesearch",
            Kind.PLAN: "todowrite todoread",
        },
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
