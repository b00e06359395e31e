"""One service's monitor, fed from the store."""

import time
from dataclasses import dataclass

import msgspec

from wakeline.production.engine.baseline import Baseline
from wakeline.production.engine.stream import Engine
from wakeline.production.model.observation import Observation
from wakeline.production.results.monitor import MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.server.alerts.incidents import Action, IncidentBook
from wakeline.server.alerts.webhooks import destination_of, messages
from wakeline.server.settings import ServeSettings
from wakeline.server.store import checkpoints, records
from wakeline.server.store.checkpoints import Checkpoint
from wakeline.server.store.database import Database
from wakeline.server.store.records import Batch

_BATCHES_AT_ONCE = 8
# A restart replays at most this much traffic.
_SNAPSHOT_SECONDS = 30
# Publishing copies a monitor's whole state, so it is rationed to about a twentieth of the time.
_REST_PER_PUBLISHING_SECOND = 19
_LONGEST_REST_SECONDS = 5

_decode = msgspec.json.Decoder(list[list[Observation]]).decode


@dataclass(frozen=True)
class Engines:
    """Makes each service's engine from the same settings."""

    settings: MonitorSettings
    baseline: Baseline | None  # from a file; without one, each service learns its own

    def new(self, service: str) -> Engine:
        return Engine(self.settings, self.baseline and self.baseline.of_service(service))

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
        self._engine = engines.restore(snapshot.state) if snapshot else engines.new(service)
        self.batch = self._snapshot_batch = snapshot.batch if snapshot else 0
        self._snapshot_time = 0.0
        self._evaluated = self._saved.evaluated
        self._book = IncidentBook(self._saved.announced, self._saved.result, settings.settle_seconds)
        self._rests_until = 0.0
        self.published_at = 0.0

    @property
    def revision(self) -> int:
        return self._saved.revision

    @property
    def unpublished(self) -> int:
        """How many records it has taken in since its last result."""
        return self._evaluated - self._saved.evaluated

    def advance(self) -> bool:
        """Take in the next few batches, and say whether there were any."""
        batches = records.events_after(self._database, self._saved.service, self.batch, _BATCHES_AT_ONCE)
        for batch in batches:
            # Up to the checkpoint this is a replay, which the book has seen already.
            is_new = batch.number > self._saved.batch
            if batch.kind == "action":
                self._act(batch, is_new=is_new)
            else:
                self._apply(batch)
            self._engine.take_changes()
            self.batch, self._evaluated = batch.number, self._evaluated + is_new * batch.size
        return bool(batches)

    def _apply(self, batch: Batch) -> None:
        observations = [seen for own in _decode(batch.content) for seen in own]
        self._engine.received(observations, batch.stored)
        for seen in observations:
            self._engine.tracer.take(seen)
        if batch.kind == "accept":
            self._engine.finish()
            self._engine.start_over()

    def _act(self, batch: Batch, *, is_new: bool) -> None:
        [action], engine, refusal = msgspec.json.decode(batch.content, type=list[Action]), self._engine, ""
        if action.do == "check_traffic":
            engine.check_silence(batch.stored)
        elif action.do == "accept":
            # The person judged by a view that counted the open traces, so an alarm may stand only there.
            if len(accepted := engine.accept(action.signals)) < len(action.signals):
                engine.finish()
                accepted += engine.accept(action.signals)
            refusal = "" if accepted else "The incident has ended, or was accepted by someone else."
        elif action.do == "undo" and not engine.undo(action.signals):
            refusal = "It cannot be undone: it is too long ago, or its signal is in alarm again."
        if is_new:
            self._book.record(action, batch.stored, refusal)
        self._rests_until = 0.0

    def has_news(self, now: float) -> bool:
        if now < self._rests_until or self.batch != self._saved.batch:
            return now >= self._rests_until and self.batch > self._saved.batch
        settles = self._book.settles_at
        return not self._saved.settled and (
            self._snapshot_due(now) or (settles is not None and settles <= now)
        )

    def _snapshot_due(self, now: float) -> bool:
        return not self._snapshot_time or now - self._snapshot_time >= _SNAPSHOT_SECONDS

    def publish(self, traffic_expected_from: float) -> None:
        """Store the result as if the stream ended here, and the alerts that are due, in one transaction."""
        now, started, state = time.monotonic(), time.thread_time(), self._engine.dump()
        result = self._preview(state)
        news, silent_at = self._book.update(result), self._engine.silent_at
        if with_state := self._snapshot_due(now):
            self._snapshot_batch, self._snapshot_time = self.batch, now
        dues = (self._book.silence_ends_at, silent_at and max(silent_at, traffic_expected_from))
        checkpoint = self._saved._replace(
            revision=self._saved.revision + 1,
            batch=self.batch,
            evaluated=self._evaluated,
            settled=self._book.settles_at is None and self._snapshot_batch == self.batch,
            announced=self._book.dump(),
            result=msgspec.json.encode(result),
            due=min(filter(None, dues), default=None),
        )
        destinations = [destination_of(url) for url in dict.fromkeys(self._settings.webhooks)]
        outgoing = [
            message
            for notice in news
            for message in messages(checkpoint.service, notice, destinations, self._settings.public_url)
        ]
        checkpoints.save(self._database, checkpoint, outgoing, state if with_state else None)
        rest = min((time.thread_time() - started) * _REST_PER_PUBLISHING_SECOND, _LONGEST_REST_SECONDS)
        self._saved, self.published_at, self._rests_until = checkpoint, now, time.monotonic() + rest

    def _preview(self, state: bytes) -> MonitorResult:
        copy, closed = self._engines.restore(state), self._engine.traces
        copy.finish()
        return msgspec.structs.replace(copy.result(), open_traces=copy.traces - closed)
