"""Running one function over many items, here or on other machines, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol, TypeVar

from wakeline.core.errors import WakelineError

Item = TypeVar("Item")
Result = TypeVar("Result", covariant=True)
# Enough queued work to keep a worker busy behind one slow item, and little enough for flat memory.
_AHEAD_PER_WORKER = 16


class Executor(Protocol):
    """Runs work in local processes or on a cluster."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`function` of each item, in the items' order. Both must be picklable."""


class Pending(Protocol[Result]):
    """A result that is on its way."""

    def result(self) -> Result: ...


def in_order(
    submit: Callable[[Item], Pending[Result]], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Submit items a bounded way ahead, and give their results in order."""
    remaining = iter(items)
    pending = deque(map(submit, islice(remaining, workers * _AHEAD_PER_WORKER)))
    while pending:
        result = pending.popleft().result()
        pending.extend(map(submit, islice(remaining, 1)))
        yield result


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalExecutor:
    """A pool of processes on this machine; with one worker, this process itself."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or available_cores()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        if self.workers == 1:
            yield from map(function, items)
            return
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        pool = ProcessPoolExecutor(self.workers, initializer=follow_parent)
        try:
            yield from in_order(lambda item: pool.submit(function, item), items, self.workers)
        except BrokenProcessPool as error:
            raise WakelineError("A worker process died, perhaps out of memory. Try --jobs 1.") from error
        finally:
            pool.shutdown(cancel_futures=True)


def follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends if the parent is killed."""
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
