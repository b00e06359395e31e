"""Cursor's agent transcripts."""

from pathlib import Path

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, stem

FOLDER = "agent-transcripts"


def parent_of(log: Path) -> str | None:
    return log.parent.parent.name if log.parent.name == "subagents" else None


def _kin(opening: Opening) -> Kin | None:
    log = opening.path
    if FOLDER not in log.parts[-4:]:
        return None
    return Kin(id=stem(log), parent=parent_of(log), nearby=lambda: [(log.parent / "subagents", "")])


def _is_sidecar(path: Path) -> bool:
    """The text form of a transcript that is there as JSON too."""
    if not path.name.endswith(".txt") or FOLDER not in path.parts[-3:]:
        return False
    name = f"{path.stem}.jsonl"
    return (path.parent / name).exists() or (path.parent / path.stem / name).exists()


PROFILES = (
    Profile(
        name="cursor",
        title="Cursor",
        own_formats=("cursor",),
        homes=(Home("~/.cursor/projects", f"*/{FOLDER}", named="."),),
        kin=_kin,
        is_sidecar=_is_sidecar,
        tools={
            Kind.DELETE: "delete",
            Kind.WRITE: "edit_notebook",
            Kind.POLL: "await await_shell",
            Kind.INSPECT: "read_lints",
            Kind.DELEGATE: "subagent",
            Kind.PLAN: "create_plan switch_mode update_current_step",
            Kind.ASK: "ask_question",
        },
        built_in=FILE_TOOLS,
    ),
)
