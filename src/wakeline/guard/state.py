"""What the guard keeps on disk, in a folder that only the user can open."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeline.core.cache import content_key
from wakeline.core.errors import WakelineError
from wakeline.core.files import write_atomically
from wakeline.formats.jsonl import read_lines
from wakeline.formats.losses import Losses
from wakeline.guard.hook import JOURNAL, record, state_folder
from wakeline.guard.settings import Policy

_DAY = 24 * 3600
_SESSION_DAYS, _JOURNAL_DAYS = 7, 30
_MOST_ENTRIES = 500


class Entry(Struct, kw_only=True, omit_defaults=True):
    """A line of the journal: something that the guard said, or an error of its own."""

    time: str
    agent: str
    session: str = ""
    folder: str = ""
    rule: str = ""
    action: str = ""
    text: str = ""
    error: str = ""


def journal() -> list[Entry]:
    """The oldest first."""
    try:
        return list(read_lines([Path(state_folder(), JOURNAL).read_bytes()], Entry, Losses()))
    except (OSError, WakelineError):
        return []


def note_firing(agent: str) -> None:
    with suppress(OSError):
        Path(state_folder(), f"{agent}.fired").touch()


def last_firing(agent: str) -> float | None:
    try:
        return Path(state_folder(), f"{agent}.fired").stat().st_mtime
    except OSError:
        return None


def pinned_policy(agent: str, session: str, folder: str) -> Policy:
    """The settings as they were when the session began, even if the guard's process has ended since."""
    pin = Path(state_folder(), f"{content_key(agent, session)}.session")
    with suppress(OSError, msgspec.DecodeError, WakelineError):
        policy = msgspec.json.decode(pin.read_bytes(), type=Policy)
        pin.touch()
        return policy
    try:
        policy = Policy.load(start=Path(folder))
    except WakelineError as error:
        record(agent, session=session, folder=folder, error=f"{error} Until then, the guard only nudges.")
        policy = Policy.nudging_only()
    with suppress(WakelineError):
        write_atomically(pin, msgspec.json.encode(policy))
    return policy


def clean_up() -> None:
    """Drop the pins of old sessions, the sockets of earlier releases, and old lines of the journal."""
    folder, now = Path(state_folder()), time.time()
    with suppress(OSError, WakelineError):
        os.chmod(folder, 0o700)
        for file in [*folder.glob("*.session"), *folder.glob("*.socket")]:
            if now - file.stat().st_mtime > _SESSION_DAYS * _DAY:
                file.unlink()
        entries, oldest = journal(), time.strftime("%Y-%m-%d", time.gmtime(now - _JOURNAL_DAYS * _DAY))
        kept = [entry for entry in entries if entry.time >= oldest]
        # A flood of errors must not push out what was said.
        errors = [entry for entry in kept if entry.error][-_MOST_ENTRIES:]
        said = [entry for entry in kept if not entry.error][-_MOST_ENTRIES:]
        if len(errors) + len(said) < len(entries):
            lines = msgspec.json.Encoder().encode_lines(sorted([*said, *errors], key=lambda one: one.time))
            write_atomically(folder / JOURNAL, lines)
