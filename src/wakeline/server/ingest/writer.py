"""Group commit: the requests that arrive during one transaction share the next."""

import asyncio
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from wakeline.server.store.database import Database, StoreUnavailable
from wakeline.server.store.records import Delivery, append

_LONGEST_WAIT_SECONDS = 8
_FRESH_SECONDS = 1
_log = logging.getLogger(__name__)
_Request = tuple[Sequence[Delivery], asyncio.Future[int]]


class Writer:
    """Stores deliveries from one thread, many to a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue: list[_Request] = []
        self._committing: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "writer")
        self._outage: str | None = None  # why the latest commit failed
        self._committed_at = 0.0

    async def store(self, deliveries: Sequence[Delivery]) -> int:
        """Return once the records are on disk, with the number of them that were new."""
        return await self._submit(deliveries) if deliveries else 0

    async def check(self) -> None:
        """Raise StoreUnavailable unless a write works, or one did just now."""
        if self._outage or time.monotonic() - self._committed_at > _FRESH_SECONDS:
            await self._submit([])

    async def _submit(self, deliveries: Sequence[Delivery]) -> int:
        done = asyncio.get_running_loop().create_future()
        self._queue.append((deliveries, done))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._drain())
        # The largest bodies take seconds to store on a healthy disk.
        patience = _LONGEST_WAIT_SECONDS + sum(len(delivery.records) for delivery in deliveries) / 5000
        try:
            return int(await asyncio.wait_for(done, patience))
        except TimeoutError as error:
            raise StoreUnavailable("it does not answer") from error
        finally:
            self._queue = [request for request in self._queue if not request[1].done()]

    async def _drain(self) -> None:
        while self._queue:
            group, self._queue = self._queue, []
            try:
                counts = iter(await self._commit([part for deliveries, _ in group for part in deliveries]))
            except Exception as error:
                _fail(group, error)
                continue
            for deliveries, done in group:
                new = sum(islice(counts, len(deliveries)))
                if not done.done():
                    done.set_result(new)

    async def _commit(self, deliveries: list[Delivery]) -> list[int]:
        loop = asyncio.get_running_loop()
        try:
            counts = await loop.run_in_executor(self._thread, append, self._database, deliveries)
        except StoreUnavailable as error:
            if self._outage is None:
                _log.warning("Cannot write to the store (%s). Senders are told to retry.", error)
            self._outage = str(error)
            raise
        if self._outage is not None:
            _log.info("The store takes writes again.")
        self._outage, self._committed_at = None, time.monotonic()
        return counts


def _fail(group: list[_Request], error: Exception) -> None:
    for _, done in group:
        if not done.done():
            done.set_exception(error)
