"""Continuous evaluation, by the one process that holds the store's lease."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.server.alerts.incidents import Action
from wakeline.server.evaluation.watch import Engines, Watch
from wakeline.server.settings import ServeSettings
from wakeline.server.store import checkpoints, records
from wakeline.server.store.checkpoints import Progress
from wakeline.server.store.database import Database, StoreUnavailable
from wakeline.server.store.records import Delivery

# However many services have news, publishing takes at most this long at a time, and half of all time.
_PUBLISHING_SECONDS = 0.2
# After a start, exporters need time to find the server again.
_RECONNECT_SECONDS = 120
_IDLE_WATCHES = 16
_RETRY_SECONDS = 30
_log = logging.getLogger(__name__)


class Evaluator:
    """Keeps a watch for each service with work to do, and takes turns among them."""

    def __init__(self, database: Database, engines: Engines, settings: ServeSettings) -> None:
        self._database = database
        self._engines = engines
        self._settings = settings
        self._watches: dict[str, Watch] = {}
        self._publish_after = 0.0
        self._retry_after: dict[str, float] = {}
        self.failures: dict[str, str] = {}  # why a service cannot be evaluated
        self.leading = False
        wait = min(_RECONNECT_SECONDS, engines.settings.max_silence_seconds or _RECONNECT_SECONDS)
        self._traffic_expected_from = time.time() + wait

    def step(self) -> bool:
        """Do a little of what is waiting, and say whether anything was."""
        try:
            self.leading = self._database.holds_lease()
            return self.leading and self._work(checkpoints.progress(self._database))
        except StoreUnavailable:
            self.leading = False
            raise
        finally:
            if not self.leading:
                self._watches.clear()

    def _work(self, services: list[Progress]) -> bool:
        busy, idle = False, []
        for service in sorted(services, key=lambda service: service.last_seen, reverse=True):
            if service.batch == service.last_batch and service.due and service.due <= time.time():
                self._wake(service.name)
            elif service.settled and service.batch == service.last_batch:
                idle.append(service.name)
            elif time.monotonic() >= self._retry_after.get(service.name, 0):
                with self._isolating(service.name):
                    busy |= self._follow(service)
        for name in idle[_IDLE_WATCHES:]:
            self._watches.pop(name, None)
        return self._publish() or busy

    def _follow(self, service: Progress) -> bool:
        watch = self._watches.get(service.name)
        if watch is None or watch.revision != service.revision:
            watch = Watch(self._database, service.name, self._engines, self._settings)
            self._watches[service.name] = watch
        return watch.batch < service.last_batch and watch.advance()

    def _wake(self, name: str) -> None:
        """The clock enters a service's stream as a stored action, so that a replay sees the same."""
        action = Action(do="check_traffic" if time.time() >= self._traffic_expected_from else "wake")
        records.append(self._database, [Delivery(name, "action", action=msgspec.json.encode(action))])

    def _publish(self) -> bool:
        """In turns: the service with the most records to show, and the one that has waited longest."""
        now, started = time.monotonic(), time.thread_time()
        ready = {name: watch for name, watch in self._watches.items() if watch.has_news(now)}
        if now < self._publish_after or not ready:
            return False
        largest = max(ready, key=lambda name: ready[name].unpublished)
        for turn, name in enumerate(
            dict.fromkeys([largest, *sorted(ready, key=lambda n: ready[n].published_at)])
        ):
            if turn > 1 and time.monotonic() - now > _PUBLISHING_SECONDS:
                break
            with self._isolating(name):
                ready[name].publish(self._traffic_expected_from)
                self.failures.pop(name, None)
        self._publish_after = time.monotonic() + time.thread_time() - started
        return True

    @contextmanager
    def _isolating(self, name: str) -> Iterator[None]:
        """One service's failure leaves its records waiting in the store, and the others unharmed."""
        try:
            yield
        except StoreUnavailable:
            raise
        except Exception as error:
            self._watches.pop(name, None)
            self._retry_after[name] = time.monotonic() + _RETRY_SECONDS
            why = excerpt(str(error) if isinstance(error, WakelineError) else repr(error), 400)
            if self.failures.get(name) != why:
                _log.warning("Cannot evaluate %s, whose records wait in the store: %s", name, why)
            self.failures[name] = why
