"""Saying what a file is, when no reader takes it."""

from wakeline.core.masking import excerpt
from wakeline.formats.json_document import OPENING
from wakeline.process.outcomes.beside import is_sidecar
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.kinship import is_companion

_KEYS_SHOWN = 5
_SIDECAR_NAMES = ("-session.json", "state.json", "grade.json")


def why_unread(source: Source, *, named: bool) -> str | None:
    """None for a file of outcomes or settings that was only met in a folder."""
    if is_companion(source.path) or source.path.name.endswith(_SIDECAR_NAMES) or is_sidecar(source):
        return "holds outcomes, settings or notes, not a run; give the log or its folder" if named else None
    if source.keys:
        keys = [excerpt(key, 30) for key in source.fields]
        shown = ", ".join(keys[:_KEYS_SHOWN]) + (", …" if len(keys) > _KEYS_SHOWN else "")
        return f"JSON, but not an agent log of a known format (its keys: {shown})"
    if OPENING.search(source.head):
        next(source.records(object), None)  # for the losses, which say what is wrong with it
    return _by_first_bytes(source.head)


def _by_first_bytes(head: bytes) -> str:
    if not head.strip():
        return "empty"
    if head.startswith((b"PK\x03\x04", b"BZh", b"\xfd7zXZ")) or head[257:262] == b"ustar":
        return "an archive; unpack it first (of compressed files, only gzip and zstd are read)"
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer; fetch the file with `git lfs pull`"
    if b"\0" in head:
        return "binary data, not an agent log"
    return "no agent log in its JSON" if OPENING.search(head) else "plain text, not an agent log in JSON"
