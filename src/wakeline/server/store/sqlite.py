"""The store as one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine, text

from wakeline.core.errors import WakelineError, describe
from wakeline.server.store.database import LOCK_WAIT_SECONDS, VERSION_TABLE, Database, StoreUnavailable

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    # Keys are random, so each commit touches pages all over their index: fold them in seldom.
    "wal_autocheckpoint = 8000",
    "cache_size = -16384",  # KiB, so that those pages need not be read again
    "journal_size_limit = 67108864",
)


class SQLite(Database):
    """A SQLite file in WAL mode, with a locked file as the lease."""

    insert_keys = text("INSERT OR IGNORE INTO wakeline_keys SELECT value, :batch FROM json_each(:keys)")

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._create_or_check()
        self._inode = self._path.stat().st_ino
        # SQLite's own waiting polls, and would starve the evaluator behind a busy receiver.
        self._turn = threading.Lock()
        self._lease: sqlite3.Connection | None = None
        engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        super().__init__(engine, str(self._path))

    def _create_or_check(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._path.is_dir():
                raise WakelineError(f"{self._path} is a folder. Name a file in it, such as wakeline.db.")
            if not self._path.exists():
                self._path.touch(mode=0o600)
            with closing(sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS)) as connection:
                names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        except OSError as error:
            raise WakelineError(f"Cannot open the store {self._path}: {describe(error)}.") from error
        except sqlite3.Error as error:
            raise WakelineError(f"Cannot open the store {self._path}: {error}.") from error
        if names and VERSION_TABLE not in names:
            raise WakelineError(
                f"{self._path} is another program's database. Choose a new file with --store."
            )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            uri=True,
            timeout=LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _check_file(self) -> None:
        """SQLite would go on writing to a file that was deleted or replaced."""
        try:
            inode = self._path.stat().st_ino
        except OSError as error:
            self._engine.dispose()
            raise StoreUnavailable("its file is gone; put it back, or restart to begin anew") from error
        if inode != self._inode:
            self._engine.dispose()
            self._inode = inode
            raise StoreUnavailable("its file was replaced")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        self._check_file()
        with super().reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if not self._turn.acquire(timeout=LOCK_WAIT_SECONDS):
            raise StoreUnavailable("it is busy")
        try:
            with self.reading() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            self._check_file()
        finally:
            self._turn.release()

    def holds_lease(self) -> bool:
        """The lease is an exclusive lock on an empty file, which the system frees when a process dies."""
        if self._lease is None:
            with suppress(sqlite3.Error):
                lease = sqlite3.connect(f"{self._path.resolve()}-lease", timeout=0, check_same_thread=False)
                lease.execute("PRAGMA journal_mode = OFF")
                lease.execute("BEGIN EXCLUSIVE")
                self._lease = lease
        return self._lease is not None

    def close(self) -> None:
        if self._lease is not None:
            self._lease.close()
        super().close()
