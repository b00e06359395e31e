"""The history of the user's own runs, which outlives their logs. It holds no text from them."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wakeline.core.errors import WakelineError, describe
from wakeline.process.billing import Bill
from wakeline.process.spending import RunRecord

VERSION = 1
_WAIT_SECONDS = 10
_TABLE = (
    "CREATE TABLE IF NOT EXISTS runs (agent TEXT, id TEXT, record BLOB NOT NULL, PRIMARY KEY (agent, id))"
)
_UPSERT = (
    "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record WHERE record "
    "!= excluded.record"
)


def archive_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("wakeline") / "history.sqlite"


def remember(live: Sequence[RunRecord]) -> list[RunRecord]:
    """Store `live`, and give the other runs that are stored. A damaged file is left as it is."""
    path = archive_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT, 0o600))
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database, database:
            return _without_copies(_exchange(database, live), live)
    except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
        cause = describe(error) if isinstance(error, OSError) else error
        raise WakelineError(
            f"The history in {path} cannot be used ({cause}), so runs whose logs are gone are left out. "
            "`wakeline forget` starts a new one."
        ) from error


def forget() -> Path | None:
    """Delete the history. Gives its place, if there was one."""
    path = archive_path()
    existed = path.exists()
    try:
        for file in (path, path.with_name(f"{path.name}-journal")):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise WakelineError(f"Cannot delete {path}: {describe(error)}.") from error
    return path if existed else None


def _exchange(database: sqlite3.Connection, live: Sequence[RunRecord]) -> list[RunRecord]:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise sqlite3.DatabaseError("a later release of Wakeline wrote it")
    if version < VERSION:
        database.execute(_TABLE)
        database.execute(f"PRAGMA user_version = {VERSION}")
    database.executemany(_UPSERT, ((one.agent, one.id, msgspec.msgpack.encode(one)) for one in live))
    known = {(one.agent, one.id) for one in live}
    rows = database.execute("SELECT agent, id, record FROM runs ORDER BY rowid")
    return [
        msgspec.msgpack.decode(record, type=RunRecord) for *key, record in rows if tuple(key) not in known
    ]


def _without_copies(gone: list[RunRecord], live: Sequence[RunRecord]) -> list[RunRecord]:
    """A resumed session holds a copy of the deleted one's replies, and now counts them as its own."""
    seen = {_identity(bill) for record in live for bill in record.bills} if gone else set()
    kept = []
    for record in reversed(gone):
        own = [bill for bill in record.bills if bill.time is None or _identity(bill) not in seen]
        seen.update(map(_identity, own))
        if own or not record.bills:
            kept.append(replace(record, bills=own))
    return kept[::-1]


def _identity(bill: Bill) -> object:
    return bill.time, bill.model, bill.usage
