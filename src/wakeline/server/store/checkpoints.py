"""How far each service has been evaluated, with the monitor's state and result at that point."""

from collections.abc import Sequence
from typing import NamedTuple

import zstandard
from sqlalchemy import delete, func, insert, select, update

from wakeline.server.store import outbox
from wakeline.server.store.database import Database, StoreUnavailable
from wakeline.server.store.tables import batches, checkpoints, services, snapshots


class Checkpoint(NamedTuple):
    """A service's result, as of one batch."""

    service: str
    revision: int  # from 1
    batch: int  # the last that went in
    evaluated: int  # records
    settled: bool  # whether nothing is left to do until more arrives
    announced: bytes
    result: bytes
    due: float | None = None  # when the service needs attention, even if nothing arrives


class Snapshot(NamedTuple):
    """An engine's state, as of one batch."""

    batch: int
    state: bytes


class Progress(NamedTuple):
    """What is stored for a service, and how much of it has been evaluated."""

    name: str
    spans: int
    logs: int
    events: int
    received: int
    last_batch: int
    first_seen: float
    last_seen: float
    revision: int
    batch: int
    evaluated: int
    settled: bool
    waiting_since: float | None  # when the oldest batch that is not evaluated was stored
    due: float | None


def progress(database: Database) -> list[Progress]:
    reached = [
        func.coalesce(checkpoints.c[name], 0) for name in ("revision", "batch", "evaluated", "settled")
    ]
    oldest = (
        select(batches.c.stored)
        .where(batches.c.service == services.c.name, batches.c.number > reached[1])
        .order_by(batches.c.number)
        .limit(1)
    )
    query = select(services, *reached, oldest.scalar_subquery(), checkpoints.c.due).outerjoin(
        checkpoints, checkpoints.c.service == services.c.name
    )
    with database.reading() as connection:
        return sorted(Progress(*row) for row in connection.execute(query))


def save(
    database: Database, checkpoint: Checkpoint, messages: Sequence[outbox.Message], state: bytes | None = None
) -> None:
    """Store the checkpoint, the alerts that it raised and the monitor's state: all or none.

    It must follow the stored revision, which shuts out an evaluator that lost its lease unawares.
    """
    service = checkpoint.service
    row = checkpoint._asdict() | {"settled": int(checkpoint.settled)}
    row["result"] = zstandard.compress(checkpoint.result, 1)
    packed = state and zstandard.compress(state, 1)
    previous = (checkpoints.c.service == service) & (checkpoints.c.revision == checkpoint.revision - 1)
    with database.writing() as connection:
        if checkpoint.revision == 1:
            connection.execute(insert(checkpoints), row)
        elif not connection.execute(update(checkpoints).where(previous).values(row)).rowcount:
            raise StoreUnavailable("another evaluator has moved on")
        outbox.enqueue(connection, messages)
        if packed:
            connection.execute(delete(snapshots).where(snapshots.c.service == service))
            connection.execute(
                insert(snapshots), {"service": service, "batch": row["batch"], "state": packed}
            )


def load(database: Database, service: str) -> Checkpoint | None:
    with database.reading() as connection:
        row = connection.execute(select(checkpoints).where(checkpoints.c.service == service)).first()
    if row is None:
        return None
    return Checkpoint(*row)._replace(settled=bool(row.settled), result=zstandard.decompress(row.result))


def snapshot(database: Database, service: str) -> Snapshot | None:
    with database.reading() as connection:
        row = connection.execute(select(snapshots).where(snapshots.c.service == service)).first()
    return None if row is None else Snapshot(row.batch, zstandard.decompress(row.state))
