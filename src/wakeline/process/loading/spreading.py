"""Asking the same small question of many files, where each answer may take a request over the network."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from wakeline.core.executor import Executor

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_BATCH = 256
_REQUESTS_AT_ONCE = 32


class Spread:
    """Works here, or on the workers of `executor`. With `waits`, a batch is worked on by many threads."""

    def __init__(self, executor: Executor | None = None, *, waits: bool = False) -> None:
        self._executor = executor
        self._waits = waits

    def map(self, ask: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """The answers, in order. `ask` must be picklable."""
        if self._executor is None and not self._waits:
            return map(ask, items)
        remaining = iter(items)
        batches = iter(lambda: list(islice(remaining, _BATCH)), [])
        if not (first := next(batches, None)):
            return iter(())
        run = map if self._executor is None else self._executor.map
        return chain.from_iterable(run(partial(_at_once, ask), chain([first], batches)))


def _at_once(ask: Callable[[Item], Answer], batch: list[Item]) -> list[Answer]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(ask, batch))
