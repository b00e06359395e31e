"""Qwen Code. Its lines are linked as Claude Code's are, and its messages have parts."""

from msgspec.structs import replace

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, stem
from wakeline.process.readers.claude import has_parts, linked_kin


def _kin(opening: Opening) -> Kin | None:
    if not has_parts(opening.head):
        return None
    subagents = opening.path.parent.parent / "subagents" / stem(opening.path)
    return replace(linked_kin(opening), nearby=lambda: [(subagents, "")])


PROFILES = (
    Profile(
        name="qwen",
        title="Qwen Code",
        own_formats=("qwen",),
        homes=tuple(
            Home("~/.qwen", f"projects/*/{inside}", ("QWEN_RUNTIME_DIR", "QWEN_HOME"), ".jsonl")
            for inside in ("chats", "subagents")
        ),
        kin=_kin,
        is_sidecar=lambda path: path.name in ("extract-cursor.json", "usage_record.jsonl"),
        instructions="QWEN.md",
        tools={Kind.PLAN: "get_goal update_goal"},
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
