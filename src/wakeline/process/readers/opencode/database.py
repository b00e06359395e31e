"""OpenCode's SQLite database, read while OpenCode may be writing to it.

It also holds credentials. Only the tables of sessions, messages and parts are ever queried.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from wakeline.formats.json_values import decode
from wakeline.formats.limits import UnreadableError
from wakeline.formats.sqlite import read_only
from wakeline.process.readers.base.profile import Format, Kin
from wakeline.process.readers.base.reader import NoRunError
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.opencode.records import Entry, Part, Session, Times
from wakeline.process.readers.opencode.session import kin_of_each, read_store
from wakeline.process.trajectory import Trajectory

Row = TypeVar("Row", Entry, Part)
FORMATS = (Format("opencode-db", "opencode", "`<data>/opencode/opencode*.db` (`OPENCODE_DB`)"),)


def recognises(source: Source) -> bool:
    return source.head.startswith(b"SQLite format 3\0")


def companions(source: Source) -> list[Path]:
    log = source.path.with_name(f"{source.path.name}-wal")
    return [log] if log.is_file() else []


def read(source: Source) -> Iterator[Trajectory]:
    with _opened(source) as database:
        yield from read_store(source, FORMATS[0], database.sessions(), database.messages)


def sessions(source: Source) -> list[Kin]:
    with _opened(source) as database:
        return kin_of_each(database.sessions())


@contextmanager
def _opened(source: Source) -> Iterator["_Database"]:
    try:
        with read_only(source.content) as connection:
            yield _Database(connection, source)
    except sqlite3.Error as error:
        raise UnreadableError(f"SQLite cannot read it: {error}") from error


class _Database:
    def __init__(self, connection: sqlite3.Connection, source: Source) -> None:
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        self._query = connection.execute
        self._losses = source.losses
        self._tables = {row[0] for row in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if "session_v2" not in self._tables and not self._tables >= {"session", "message", "part"}:
            raise NoRunError("an SQLite database, but without OpenCode's tables of sessions")

    def sessions(self) -> list[Session]:
        """After an upgrade the old tables stay, frozen. A session that is in both counts as the new one."""
        found: dict[str, Session] = {}
        for table in ("session", "session_v2"):
            if table in self._tables:
                found.update(
                    (str(row["id"]), _session(dict(row))) for row in self._query(f"SELECT * FROM {table}")
                )
        return sorted(found.values(), key=lambda session: (session.time.created or 0, session.id))

    def messages(self, session: str) -> Iterator[Entry]:
        if "session_v2" in self._tables and self._has_new_messages(session):
            query = "SELECT id, data, type FROM session_message WHERE session_id = ? ORDER BY seq"
            for row, message in self._decoded(query, session, Entry):
                message.type = str(row["type"])
                yield message
        elif self._tables >= {"message", "part"}:
            columns = {row["name"] for row in self._query("PRAGMA table_info(message)")}
            order = "time_created, id" if "time_created" in columns else "rowid"
            query = f"SELECT id, data FROM message WHERE session_id = ? ORDER BY {order}"
            for row, message in self._decoded(query, session, Entry):
                parts = self._decoded(
                    "SELECT data FROM part WHERE message_id = ? ORDER BY id", row["id"], Part
                )
                message.content = [part for _, part in parts]
                yield message

    def _has_new_messages(self, session: str) -> bool:
        query = "SELECT 1 FROM session_message WHERE session_id = ? LIMIT 1"
        return self._query(query, (session,)).fetchone() is not None

    def _decoded(self, query: str, key: str, shape: type[Row]) -> Iterator[tuple[sqlite3.Row, Row]]:
        for row in self._query(query, (key,)):
            data = row["data"]
            try:
                yield (
                    row,
                    decode(data if isinstance(data, bytes) else str(data).encode(), shape, self._losses),
                )
            except UnreadableError as error:
                self._losses.add(f"a row was skipped: {error}")


def _session(row: dict[str, object]) -> Session:
    texts = {name: value for name, value in row.items() if isinstance(value, str)}
    numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
    return Session(
        id=str(row["id"]),
        parent=texts.get("parent_id"),
        directory=texts.get("directory"),
        title=texts.get("title", ""),
        time=Times(created=numbers.get("time_created"), updated=numbers.get("time_updated")),
        forked_from=texts.get("fork_session_id"),
    )
