"""Input that a result leaves out."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import force_setattr

from wakeline.core.masking import encodable, harmless, one_line
from wakeline.core.wording import abridged

_REASONS_SHOWN = 8

NOT_THERE = "no such file or folder"
UNREAD = "could not be read"  # opens the reason for a log that is lost whole


class Skipped(Struct, frozen=True):
    """Input that was left out, whole or in part, and why."""

    path: str
    reason: str

    def __post_init__(self) -> None:
        # Reasons quote the input, and reach every kind of output.
        force_setattr(self, "path", encodable(self.path))
        force_setattr(self, "reason", harmless(self.reason))


def first_reasons(skipped: Sequence[Skipped]) -> str:
    """Lines to end a message with, when nothing could be read."""
    lines = abridged([one_line(f"{entry.path}: {entry.reason}") for entry in skipped], _REASONS_SHOWN)
    return "".join(f"\n  {line}" for line in lines)


def missing_inputs(skipped: Iterable[Skipped]) -> list[str]:
    """Why a gate cannot pass: one sentence for each named path that is not there, and each lost log."""
    return [f"{one.path}: {one.reason}." for one in skipped if one.reason.startswith((NOT_THERE, UNREAD))]
