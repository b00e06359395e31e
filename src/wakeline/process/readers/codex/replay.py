"""Telling a thread's own work from the history that a fork copies in, with new timestamps."""

import re

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.codex.records import Item, Line

_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")
_HANDOVER = "You are the newly spawned agent"
# A copy is written in one burst, far sooner than a model could finish a turn.
_BURST_SECONDS = 0.5


def _minted(id: str | None) -> int | None:
    """The millisecond at which a version 7 UUID was made."""
    found = _UUID_7.match(id or "")
    return int(found[1] + found[2], 16) if found else None


class Replay:
    """Follows the lines of a rollout, and says which are copies."""

    def __init__(self, header: Item, written: float | None) -> None:
        self.active = False  # the current line is a copy
        self.found = False  # some history was inherited
        self._is_fork = bool(header.forked_from_id or header.parent) and header.source != {
            "subagent": "review"
        }
        self._born = _minted(header.id)
        self._written = written
        self._first_own_line = header.subagent_history_start_ordinal
        self._turns: set[str | None] = set()
        self._last_copied: float | None = None  # the time of the latest line, while a copy is being written

    @property
    def in_burst(self) -> bool:
        """Only their times say that the current lines are copies."""
        return self._last_copied is not None

    def other_header(self, time: float | None) -> None:
        """The header of another thread opens a copy of its history, in versions that do not say so."""
        self._is_fork, self._last_copied, self._written = True, time, time

    def ends_copy(self, line: Line, item: Item) -> bool:
        """Follow one line. True where it shows that all before it was a copy."""
        if self._last_copied is not None:
            self._follow_burst(self._last_copied, epoch(line.timestamp), item)
        if self._first_own_line is not None and line.ordinal is not None:
            self.active, self._last_copied = line.ordinal < self._first_own_line, None
            self.found |= self.active
            return False
        if item.type in ("task_started", "turn_started"):
            return self._turn_starts(line, item.turn_id)
        if self._is_fork and isinstance(item.output, str) and item.output.startswith(_HANDOVER):
            self.active, self.found, self._last_copied = False, True, None
            return True
        return False

    def _follow_burst(self, before: float, time: float | None, item: Item) -> None:
        self.active = time is not None and 0 <= time - before < _BURST_SECONDS
        self.found |= self.active and item.info is not None
        self._last_copied = time if self.active else None

    def _turn_starts(self, line: Line, id: str | None) -> bool:
        minted, is_first, self._last_copied = _minted(id), not self._turns, None
        self.active = id in self._turns and is_real_id(id)
        self._turns.add(id)
        if not self._is_fork:
            return False
        if minted is not None and self._born is not None:
            self.found |= minted < self._born
            self.active |= minted < self._born
            return False
        ends = not is_first and self._in_opening_burst(line)
        self.found |= ends
        return ends

    def _in_opening_burst(self, line: Line) -> bool:
        time = epoch(line.timestamp)
        return time is not None and self._written is not None and time - self._written < _BURST_SECONDS
