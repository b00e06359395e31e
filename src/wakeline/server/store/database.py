"""What SQLite and PostgreSQL have in common: transactions, migrations and one error for an outage."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import ClassVar

from sqlalchemy import Connection, Engine, TextClause
from sqlalchemy.exc import SQLAlchemyError

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt

VERSION_TABLE = "wakeline_version"
# Exporters give up on a request after 10 s, and must hear of an outage before that.
LOCK_WAIT_SECONDS = 3


class StoreUnavailable(WakelineError):
    """The store is full, locked or gone. Trying again may work."""


class Database(ABC):
    """A store's connections and transactions."""

    # Inserts a JSON array of keys in one statement, leaving out those that are there.
    insert_keys: ClassVar[TextClause]

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self.name = name  # safe to show

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that is on disk when the block has ended."""

    @abstractmethod
    def holds_lease(self) -> bool:
        """Whether this process is the store's one evaluator. It takes the part if nobody has it."""

    def _migrating(self) -> AbstractContextManager[Connection]:
        """A transaction beside which no other process changes the tables."""
        return self.writing()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._reporting_outages(), self._engine.connect() as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            # The driver's own error has no statement and no values in it.
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            raise StoreUnavailable(excerpt(cause, 240).rstrip(".")) from error

    def migrate(self) -> None:
        """Create the tables or bring them up to date, in one transaction."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option(
            "script_location", str(Path(__file__).parent / "migrations").replace("%", "%%")
        )
        with self._migrating() as connection:
            config.attributes.update(connection=connection, version_table=VERSION_TABLE)
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise WakelineError(
                    f"{self.name} was written by a newer release ({error}). Upgrade Wakeline."
                ) from error
