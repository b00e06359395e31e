"""The history of the user's own runs, which outlives their logs. It holds no text from them."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from math import inf
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wakeline.core.errors import WakelineError, describe
from wakeline.process.billing import Bill
from wakeline.process.spending import RunRecord

VERSION = 1
_WAIT_SECONDS = 10
_LONGEST_REPLY_SECONDS = 600
_TABLE = (
    "CREATE TABLE IF NOT EXISTS runs (agent TEXT, id TEXT, record BLOB NOT NULL, PRIMARY KEY (agent, id))"
)
_UPSERT = "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"


def archive_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("wakeline") / "history.sqlite"


def remember(live: Sequence[RunRecord], *, are_all: bool) -> tuple[list[RunRecord], list[RunRecord]]:
    """Store `live`. Gives them with the replies that their logs have lost, and the other stored runs.

    Only where they `are_all` the runs are their projects named for good. A damaged file is left as it is.
    """
    path = archive_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT, 0o600))
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database, database:
            stored = _exchange(database, live, are_all=are_all)
    except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
        cause = describe(error) if isinstance(error, OSError) else error
        raise WakelineError(
            f"The history in {path} cannot be used ({cause}), so runs whose logs are gone are left out. "
            "`wakeline forget` starts a new one."
        ) from error
    rests = {(one.agent, one.id): one for one in _without_copies(stored, live)}
    whole = [_joined(one, rests.pop((one.agent, one.id), None)) for one in live]
    names = {one.folder: one.project for one in live if one.folder}
    return whole, [replace(one, project=names.get(one.folder, one.project)) for one in rests.values()]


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


def _exchange(database: sqlite3.Connection, live: Sequence[RunRecord], *, are_all: bool) -> list[RunRecord]:
    """Adds `live` to what is stored. Gives the stored runs, without the replies that `live` still has."""
    database.execute("BEGIN IMMEDIATE")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise sqlite3.DatabaseError("a later release of Wakeline wrote it")
    if version < VERSION:
        database.execute(_TABLE)
        database.execute(f"PRAGMA user_version = {VERSION}")
    rows = database.execute("SELECT record FROM runs ORDER BY rowid")
    records = (msgspec.msgpack.decode(record, type=RunRecord) for (record,) in rows)
    stored = {(one.agent, one.id): one for one in records}
    namesakes: defaultdict[tuple[str, str], list[RunRecord]] = defaultdict(list)
    for one in live:
        namesakes[one.agent, one.id].append(one)
    for key, runs in namesakes.items():
        new = replace(runs[0], bills=[bill for one in runs for bill in one.bills])
        old = stored.pop(key, None)
        if old and old != new:
            if lost := _lost(old, new):
                stored[key] = replace(old, bills=lost)
            new = replace(_joined(new, stored.get(key)), project=new.project if are_all else old.project)
        if old != new:
            database.execute(_UPSERT, (*key, msgspec.msgpack.encode(new)))
    return list(stored.values())


def _lost(old: RunRecord, new: RunRecord) -> list[Bill]:
    """The bills that only `old` has."""
    lost, found = old.bills, new.bills
    if old.started == new.started and _tokens(new) >= _tokens(old):
        lost = [
            bill for bill in lost if not bill.is_total and bill.lacks != "input"
        ]  # a later total covers it
    # Another log of a reply may give its end for its start, and an unfinished one has other counts.
    for key in (_identity, lambda bill: (bill.model, replace(bill.usage, output=0)), lambda bill: bill.time):
        lost, found = _unpaired(lost, found, key)
    return lost


def _tokens(record: RunRecord) -> int:
    return sum(bill.usage.context + bill.usage.output for bill in record.bills)


def _unpaired(
    old: list[Bill], new: list[Bill], key: Callable[[Bill], object]
) -> tuple[list[Bill], list[Bill]]:
    """What is left of each after pairing those with the same key and about the same time."""
    if not (old and new):
        return old, new
    spare, left = defaultdict(list), []
    for bill in new:
        spare[key(bill)].append(bill)
    for bill in old:
        alike = spare[key(bill)]
        near = (one for one in alike if abs((one.time or 0) - (bill.time or 0)) <= _LONGEST_REPLY_SECONDS)
        if twin := next(near, None):
            alike.remove(twin)
        else:
            left.append(bill)
    return left, [bill for alike in spare.values() for bill in alike]


def _joined(run: RunRecord, rest: RunRecord | None) -> RunRecord:
    """With the bills that its logs have lost. Calls cannot be matched, so the fuller count of them stays."""
    if rest is None:
        return run
    fuller = max(run, rest, key=lambda one: one.tool_calls)
    return replace(
        run,
        started=min(run.started, rest.started, key=lambda when: when or inf),
        ended=max(run.ended, rest.ended, key=lambda when: when or 0),
        tool_calls=fuller.tool_calls,
        findings=fuller.findings,
        bills=[*rest.bills, *run.bills],
    )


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
