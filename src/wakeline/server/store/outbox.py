"""Alerts that are yet to be delivered."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from wakeline.server.store.database import Database
from wakeline.server.store.tables import outbox


class Message(NamedTuple):
    """One alert for one webhook."""

    id: str  # the same on every attempt
    destination: str
    subject: str  # messages on one subject reach a destination in order
    body: bytes
    attempts: int = 0


def enqueue(connection: Connection, messages: Sequence[Message]) -> None:
    now = time.time()
    for message in messages:
        connection.execute(insert(outbox), {**message._asdict(), "created": now, "due": now})


def next_due(database: Database, destination: str) -> Message | None:
    """The oldest message whose time has come and that waits for no earlier one."""
    firsts = select(func.min(outbox.c.number)).where(outbox.c.destination == destination)
    query = (
        select(*(outbox.c[name] for name in Message._fields))
        .where(outbox.c.number.in_(firsts.group_by(outbox.c.subject)), outbox.c.due <= time.time())
        .order_by(outbox.c.number)
        .limit(1)
    )
    with database.reading() as connection:
        row = connection.execute(query).first()
    return None if row is None else Message(*row)


def record_attempt(database: Database, message: Message, retry_in: float | None) -> None:
    """Put the message off by `retry_in` seconds, or remove it if that is None."""
    own = (outbox.c.id == message.id) & (outbox.c.destination == message.destination)
    with database.writing() as connection:
        if retry_in is None:
            connection.execute(delete(outbox).where(own))
        else:
            later = {"due": time.time() + retry_in, "attempts": message.attempts + 1}
            connection.execute(update(outbox).where(own).values(later))


def waiting(database: Database) -> int:
    with database.reading() as connection:
        return connection.execute(select(func.count()).select_from(outbox)).scalar_one()


def drop_orphans(database: Database, destinations: Collection[str], before: float) -> int:
    """Remove old messages for webhooks that are no longer in the settings."""
    orphans = delete(outbox).where(outbox.c.destination.not_in(destinations), outbox.c.created < before)
    with database.writing() as connection:
        return connection.execute(orphans).rowcount
