"""The store's tables as they are today. A change here needs a new file in migrations/versions."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# One row. Writers lock it first, so batches become visible in the order of their numbers.
head = Table(
    "wakeline_head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("batch", BigInteger, nullable=False),
)

services = Table(
    "wakeline_services",
    metadata,
    Column("name", Text, primary_key=True),
    Column("spans", BigInteger, nullable=False),
    Column("logs", BigInteger, nullable=False),
    Column("events", BigInteger, nullable=False),
    Column("received", BigInteger, nullable=False),  # records ever stored; retention leaves it alone
    Column("last_batch", BigInteger, nullable=False),
    Column("first_seen", Double, nullable=False),
    Column("last_seen", Double, nullable=False),
)

# Apart from the services, since a sender whose every record is bad is none yet.
rejections = Table(
    "wakeline_rejections",
    metadata,
    Column("service", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("records", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
    Column("last_seen", Double, nullable=False),
)

batches = Table(
    "wakeline_batches",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("service", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("stored", Double, nullable=False),
    Column("size", Integer, nullable=False),
    # Two JSON arrays, compressed with Zstandard, with one item for each record.
    Column("events", LargeBinary, nullable=False),
    Column("payloads", LargeBinary, nullable=False),
    Index("wakeline_batches_service", "service", "number"),
    Index("wakeline_batches_stored", "stored"),
)

# A key starts with its trace, so this one index both refuses duplicates and finds a trace.
keys = Table(
    "wakeline_keys",
    metadata,
    Column("key", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    Column("batch", BigInteger, nullable=False),
    Index("wakeline_keys_batch", "batch"),
    sqlite_with_rowid=False,
)

checkpoints = Table(
    "wakeline_checkpoints",
    metadata,
    Column("service", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("batch", BigInteger, nullable=False),
    Column("evaluated", BigInteger, nullable=False),
    Column("settled", Integer, nullable=False),
    Column("announced", LargeBinary, nullable=False),
    Column("result", LargeBinary, nullable=False),
    Column("due", Double),
)

# A monitor's state is large, so it is saved less often than a checkpoint. The batches between are replayed.
snapshots = Table(
    "wakeline_snapshots",
    metadata,
    Column("service", Text, primary_key=True),
    Column("batch", BigInteger, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

outbox = Table(
    "wakeline_outbox",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False),
    Column("destination", Text, nullable=False),  # a digest: a webhook's URL is a secret
    Column("subject", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("created", Double, nullable=False),
    Column("due", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
)
