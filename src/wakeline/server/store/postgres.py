"""The store in PostgreSQL, which several receivers can share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, text

from wakeline.server.store.database import LOCK_WAIT_SECONDS, Database

# Defaults for libpq, so that a silent network is an outage and not a hang. The URL overrides them.
_CONNECTION = {
    "application_name": "wakeline",
    "connect_timeout": str(LOCK_WAIT_SECONDS),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
# A receiver that freezes or drops off the network must not keep its locks from the others.
_SESSION = f"""
SET lock_timeout = '{LOCK_WAIT_SECONDS}s';
SET idle_in_transaction_session_timeout = '30s';
SET tcp_keepalives_idle = 10;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 3;
SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_TAKE_LEASE = text("SELECT pg_try_advisory_lock(hashtext('wakeline evaluator'), hashtext(current_schema()))")
_LOCK_SCHEMA = text("SELECT pg_advisory_xact_lock(hashtext('wakeline schema'), hashtext(current_schema()))")


def _configure(connection: Any, _record: object) -> None:
    connection.execute(_SESSION)
    connection.commit()


class Postgres(Database):
    """A PostgreSQL database, with an advisory lock as the lease."""

    insert_keys = text(
        "INSERT INTO wakeline_keys SELECT json_array_elements_text(CAST(:keys AS json)), :batch "
        "ON CONFLICT DO NOTHING"
    )

    def __init__(self, url: URL) -> None:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query}),
            pool_pre_ping=True,
            pool_timeout=LOCK_WAIT_SECONDS,
        )
        event.listen(engine, "connect", _configure)
        self._lease: Connection | None = None
        super().__init__(engine, url.set(query={}).render_as_string(hide_password=True))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection, connection.begin():
            yield connection

    @contextmanager
    def _migrating(self) -> Iterator[Connection]:
        with self.writing() as connection:
            connection.execute(text("SET LOCAL lock_timeout = 0"))
            connection.execute(_LOCK_SCHEMA)
            yield connection

    def holds_lease(self) -> bool:
        """The lease is an advisory lock, which lasts as long as the connection that took it."""
        with self._reporting_outages():
            lease, self._lease = self._lease, None
            held = lease is not None
            lease = lease or self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            try:
                if lease.scalar(text("SELECT true") if held else _TAKE_LEASE):
                    self._lease = lease
            finally:
                if self._lease is None:
                    lease.close()
        return self._lease is not None

    def close(self) -> None:
        if self._lease is not None:
            self._lease.invalidate()
            self._lease.close()
        super().close()
