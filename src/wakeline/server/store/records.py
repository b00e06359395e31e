"""The log of what was received: numbered batches of records, each stored once, and counts of rejects."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import starmap
from typing import Literal, NamedTuple

import msgspec
import zstandard
from sqlalchemy import Column, ColumnElement, Connection, delete, func, insert, select, update

from wakeline.server.store.database import Database
from wakeline.server.store.tables import batches, head, keys, rejections, services, snapshots

# An `action` has no records, and marks a place in the stream. Version 1 wrote `accept` for a whole new
# baseline.
Kind = Literal["spans", "logs", "events", "action", "accept"]

# Bounds on a stored batch, which is read back whole.
_MOST_RECORDS, _MOST_BYTES = 1000, 4 << 20
_MOST_BATCHES_OF_A_TRACE = 2000
_is_otel_trace = re.compile("[0-9a-f]{32}").fullmatch


class Record(NamedTuple):
    """One span, log record or flat event, ready to store."""

    key: str  # from `record_key`
    events: bytes  # JSON: what the monitor reads
    payload: bytes  # JSON: what people read


class Delivery(NamedTuple):
    """The records that one request holds for one service."""

    service: str
    kind: Kind
    records: Sequence[Record] = ()
    rejected: int = 0
    reason: str = ""  # of the first that was rejected
    action: bytes = b""  # JSON


class Batch(NamedTuple):
    """Records that were stored together."""

    number: int
    kind: Kind
    size: int
    content: bytes  # a JSON array of the records' events, or of their payloads
    stored: float
    service: str


def record_key(trace: str, identity: str) -> str:
    """A key of fixed width, whatever the user calls a trace. `identity` is in hex."""
    prefix = trace if _is_otel_trace(trace) else blake2b(trace.encode(), digest_size=16).hexdigest()
    return prefix + identity


def append(database: Database, deliveries: Sequence[Delivery]) -> list[int]:
    """Store the deliveries in one durable transaction, and say how many records of each were new."""
    parts = [list(_parts(delivery)) for delivery in deliveries]
    # With nothing to store it still uses up a number, which shows whether the store takes writes.
    count = sum(map(len, parts)) or 1
    with database.writing() as connection:
        last = connection.execute(update(head).values(batch=head.c.batch + count).returning(head.c.batch))
        numbers = iter(range((end := last.scalar_one()) - count + 1, end + 1))
        added = [sum(_insert(database, connection, next(numbers), part) for part in own) for own in parts]
        for delivery, new in zip(deliveries, added, strict=True):
            is_retry = delivery.records and not new
            if delivery.rejected and not is_retry:
                note_rejections(
                    connection, delivery.service, delivery.kind, delivery.rejected, delivery.reason
                )
        return added


def _parts(delivery: Delivery) -> Iterator[Delivery]:
    distinct: dict[str, Record] = {}
    weight = 0
    for record in delivery.records:
        if len(distinct) == _MOST_RECORDS or weight > _MOST_BYTES:
            yield delivery._replace(records=list(distinct.values()))
            distinct, weight = {}, 0
        distinct.setdefault(record.key, record)
        weight += len(record.payload)
    yield delivery._replace(records=list(distinct.values()))


def _insert(database: Database, connection: Connection, number: int, part: Delivery) -> int:
    records = part.records
    wanted = msgspec.json.encode([record.key for record in records]).decode()
    added = connection.execute(database.insert_keys, {"batch": number, "keys": wanted}).rowcount
    if not added and not part.action:
        return 0
    if added < len(records):
        joined = select(func.aggregate_strings(keys.c.key, " ")).where(keys.c.batch == number)
        new = set(connection.execute(joined).scalar_one().split())
        records = [record for record in records if record.key in new]
    row = {"number": number, "service": part.service, "kind": part.kind, "stored": time.time(), "size": added}
    row["events"] = _pack([part.action] if part.action else (record.events for record in records))
    row["payloads"] = _pack(record.payload for record in records)
    connection.execute(insert(batches), row)
    _count(connection, part, number, added)
    return added


def _count(connection: Connection, part: Delivery, number: int, added: int) -> None:
    now = time.time()
    latest = {"last_batch": number, **({} if part.action else {"last_seen": now})}
    counts = {kind: added if kind == part.kind else 0 for kind in ("spans", "logs", "events")}
    counts["received"] = added
    sums = {name: services.c[name] + count for name, count in counts.items()}
    known = update(services).where(services.c.name == part.service).values(**latest, **sums)
    if not connection.execute(known).rowcount:
        connection.execute(insert(services), {"name": part.service, "first_seen": now, **latest, **counts})


def _pack(items: Iterable[bytes]) -> bytes:
    return zstandard.compress(b"[%b]" % b",".join(items), 1)


def events_after(database: Database, service: str, number: int, limit: int) -> list[Batch]:
    """The next batches of a service. No batch with a lower number can appear later."""
    later = (batches.c.service == service) & (batches.c.number > number)
    return _batches(database, batches.c.events, later, batches.c.number, limit)


def events_before(
    database: Database, service: str, number: int | None, oldest: float, limit: int
) -> list[Batch]:
    """The batches of records before `number`, the newest first, back to those stored at the time `oldest`."""
    earlier = (batches.c.service == service) & (batches.c.size > 0) & (batches.c.stored >= oldest)
    if number is not None:
        earlier &= batches.c.number < number
    return _batches(database, batches.c.events, earlier, batches.c.number.desc(), limit)


def _batches(
    database: Database,
    content: Column[bytes],
    where: ColumnElement[bool],
    order: ColumnElement[int],
    limit: int,
) -> list[Batch]:
    columns = (batches.c.number, batches.c.kind, batches.c.size, content, batches.c.stored, batches.c.service)
    with database.reading() as connection:
        rows = connection.execute(select(*columns).where(where).order_by(order).limit(limit)).all()
    return [batch._replace(content=zstandard.decompress(batch.content)) for batch in starmap(Batch, rows)]


def payloads_near(database: Database, trace: str) -> Iterator[Batch]:
    """The batches that hold a part of `trace`, from any service, with whatever else is in them."""
    prefix = record_key(trace, "")
    holders = select(keys.c.batch).where(keys.c.key >= prefix, keys.c.key < prefix + "g").distinct()
    with database.reading() as connection:
        numbers = connection.scalars(holders.order_by(keys.c.batch).limit(_MOST_BATCHES_OF_A_TRACE)).all()
    for number in numbers:
        yield from _batches(database, batches.c.payloads, batches.c.number == number, batches.c.number, 1)


def expire(database: Database, before: float, limit: int) -> int:
    """Delete at most `limit` batches that were stored before a time and that no restart will replay."""
    old = (
        select(batches.c.number, batches.c.service, batches.c.kind, batches.c.size)
        .join(snapshots, snapshots.c.service == batches.c.service)
        .where(batches.c.stored < before, batches.c.number <= snapshots.c.batch)
        .order_by(batches.c.stored)
        .limit(limit)
    )
    with database.writing() as connection:
        connection.execute(select(head).with_for_update())
        rows = connection.execute(old).all()
        numbers = [row.number for row in rows]
        connection.execute(delete(keys).where(keys.c.batch.in_(numbers)))
        connection.execute(delete(batches).where(batches.c.number.in_(numbers)))
        connection.execute(delete(rejections).where(rejections.c.last_seen < before))
        for row in rows:
            if row.size:
                fewer = {row.kind: services.c[row.kind] - row.size}
                connection.execute(update(services).where(services.c.name == row.service).values(fewer))
    return len(rows)


class Rejections(NamedTuple):
    """How many records of one service and kind were unusable, and why the latest was."""

    service: str
    kind: str
    records: int
    reason: str
    last_seen: float


def note_rejections(connection: Connection, service: str, kind: str, records: int, reason: str) -> None:
    """The caller holds the writers' lock."""
    latest = {"reason": reason, "last_seen": time.time()}
    known = update(rejections).where(rejections.c.service == service, rejections.c.kind == kind)
    if not connection.execute(known.values(records=rejections.c.records + records, **latest)).rowcount:
        connection.execute(
            insert(rejections), {"service": service, "kind": kind, "records": records, **latest}
        )


def rejections_of(database: Database, service: str | None) -> list[Rejections]:
    """Those of one service, or of all."""
    query = select(rejections)
    if service is not None:
        query = query.where(rejections.c.service == service)
    with database.reading() as connection:
        return sorted(Rejections(*row) for row in connection.execute(query))
