"""Lines that a file holds twice, as after a resume or a concatenation."""

from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.claude.records import Line

_UUID_LENGTH = 36


class Repeats:
    def __init__(self) -> None:
        self._seen: set[object] = set()

    def is_new(self, line: Line) -> bool:
        """A true UUID names one line. Made-up ones such as `u1` recur, so the message must match too."""
        if not is_real_id(line.uuid):
            return True
        key = line.uuid if len(line.uuid) == _UUID_LENGTH else (line.uuid, digest(repr(line.message)))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new
