"""One service's monitor, fed from the store."""

import time
from dataclasses import dataclass

import msgspec

from wakeline.production.engine.baseline import Baseline
from wakeline.production.engine.stream import Engine
from wakeline.production.model.observation import Observation
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.server.alerts.announcements import Announcer, messages
from wakeline.server.alerts.webhooks import destination_of
from wakeline.server.settings import ServeSettings
from wakeline.server.store import checkpoints, records
from wakeline.server.store.checkpoints import Checkpoint
from wakeline.server.store.database import Database
from wakeline.server.store.records import Batch

_BATCHES_AT_ONCE = 8
# A restart replays at most this much traffic.
_SNAPSHOT_SECONDS = 30
_decode = msgspec.json.Decoder(list[list[Observation]]).decode


@dataclass(frozen=True)
class Engines:
    """Makes each service's engine from the same settings."""

    settings: MonitorSettings
    baseline: Baseline | None  # from a file; without one, each service learns its own

    def new(self) -> Engine:
        return Engine(self.settings, self.baseline)

    def restore(self, state: bytes) -> Engine:
        return Engine.restore(state, self.settings)


class Watch:
    """After any error, a watch must be dropped: the store has what is needed to make it again."""

    def __init__(self, database: Database, service: str, engines: Engines, settings: ServeSettings) -> None:
        self._database = database
        self._engines = engines
        self._settings = settings
        self._saved = checkpoints.load(database, service) or Checkpoint(service, 0, 0, 0, False, b"", b"")
        snapshot = checkpoints.snapshot(database, service)
        self._engine = engines.restore(snapshot.state) if snapshot else engines.new()
        self.batch = self._snapshot_batch = snapshot.batch if snapshot else 0
        self._snapshot_time = 0.0
        self._evaluated = self._saved.evaluated
        self._announcer = Announcer(self._saved.announced, settings.settle_seconds)
        self._news: list[Alarm] = []
        self.published_at = 0.0

    @property
    def revision(self) -> int:
        return self._saved.revision

    def advance(self) -> bool:
        """Take in the next few batches, and say whether there were any."""
        batches = records.events_after(self._database, self._saved.service, self.batch, _BATCHES_AT_ONCE)
        for batch in batches:
            self._apply(batch)
            self.batch, changes = batch.number, self._engine.take_changes()
            # Up to the checkpoint this is a replay, whose alerts are in the outbox already.
            if batch.number > self._saved.batch:
                self._evaluated += batch.size
                self._news += self._announcer.confirmed(changes)
        return bool(batches)

    def _apply(self, batch: Batch) -> None:
        add = self._engine.add
        for observations in _decode(batch.content):
            for observation in observations:
                add(observation)
        if batch.kind == "accept":
            # The user judged by a view that counted the open traces.
            self._engine.finish()
            self._engine.accept()

    def has_news(self, now: float) -> bool:
        if self.batch != self._saved.batch:
            return self.batch > self._saved.batch
        settles = self._announcer.next_due
        return not self._saved.settled and (
            self._snapshot_due(now) or (settles is not None and settles <= now)
        )

    def _snapshot_due(self, now: float) -> bool:
        return not self._snapshot_time or now - self._snapshot_time >= _SNAPSHOT_SECONDS

    def publish(self) -> None:
        """Store the result as if the stream ended here, and the alerts that are due, in one transaction."""
        now, state = time.monotonic(), self._engine.dump()
        result = self._foresee(state, now)
        if with_state := self._snapshot_due(now):
            self._snapshot_batch, self._snapshot_time = self.batch, now
        checkpoint = self._saved._replace(
            revision=self._saved.revision + 1,
            batch=self.batch,
            evaluated=self._evaluated,
            settled=self._announcer.next_due is None and self._snapshot_batch == self.batch,
            announced=self._announcer.dump(),
            result=msgspec.json.encode(result),
        )
        destinations = [destination_of(url) for url in dict.fromkeys(self._settings.webhooks)]
        outgoing = [
            message
            for alarm in self._news
            for message in messages(checkpoint.service, alarm, destinations, self._settings.public_url)
        ]
        checkpoints.save(self._database, checkpoint, outgoing, state if with_state else None)
        self._saved, self._news, self.published_at = checkpoint, [], now

    def _foresee(self, state: bytes, now: float) -> MonitorResult:
        copy, closed = self._engines.restore(state), self._engine.traces
        copy.finish()
        self._news += self._announcer.foreseen(copy.take_changes(), closed, copy.traces, now)
        return msgspec.structs.replace(copy.result(), open_traces=copy.traces - closed)
