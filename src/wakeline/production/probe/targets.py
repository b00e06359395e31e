"""The user's system, as a function or an HTTP endpoint, behind one cap on requests."""

import asyncio
import inspect
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from typing import Any

from wakeline.core.masking import excerpt
from wakeline.production.results.probe import Usage

Send = Callable[[dict[str, Any]], Any]
LONGEST_WAIT = 120.0
_FIRST_WAIT = 0.25
_FAILURES_IN_A_ROW = 5


class RequestError(Exception):
    """One request got no answer. If it may be tried again, `wait` is the least pause in seconds."""

    def __init__(self, why: str, wait: float | None = None) -> None:
        super().__init__(why)
        self.wait = wait


class StopProbingError(Exception):
    """No further request may be sent."""


def function_target(function: Callable[..., Any], timeout: float) -> Send:
    """A call that outlasts `timeout` cannot be stopped. It is left behind, and not tried again."""

    def call(body: dict[str, Any], answer: Future[Any]) -> None:
        try:
            value = function(body)
            answer.set_result(asyncio.run(value) if inspect.iscoroutine(value) else value)
        except (Exception, SystemExit) as error:
            answer.set_exception(RequestError(f"raised {type(error).__name__}: {excerpt(str(error))}"))

    def send(body: dict[str, Any]) -> Any:
        answer: Future[Any] = Future()
        threading.Thread(target=call, args=(deepcopy(body), answer), daemon=True).start()
        try:
            return answer.result(timeout)
        except TimeoutError:
            raise RequestError(f"no answer within {timeout:g} s") from None

    return send


class Caller:
    """Sends one request at a time. Every attempt counts towards the cap."""

    def __init__(self, cap: int, retries: int) -> None:
        self.usage = Usage(cap=cap)
        self.failures = Counter[str]()
        self._retries = retries
        self._in_a_row = Counter[str]()
        self._not_before = 0.0

    def ask(self, name: str, send: Send, body: dict[str, Any]) -> Any:
        try:
            answer = self._with_retries(send, body)
        except RequestError as error:
            self.usage.failed += 1
            self.failures[f"{name}: {error}"] += 1
            self._in_a_row[name] += 1
            if self._in_a_row[name] == _FAILURES_IN_A_ROW:
                raise StopProbingError(f"{name} failed {_FAILURES_IN_A_ROW} times in a row") from error
            raise
        self._in_a_row[name] = 0
        return answer

    def _with_retries(self, send: Send, body: dict[str, Any]) -> Any:
        attempt = 0
        while True:
            if self.usage.sent >= self.usage.cap:
                raise StopProbingError(f"the cap of {self.usage.cap:,} requests was reached")
            time.sleep(max(0.0, self._not_before - time.monotonic()))
            self.usage.sent += 1
            self.usage.retried += attempt > 0
            try:
                return send(body)
            except RequestError as error:
                self._plan_retry(error, attempt)
            attempt += 1

    def _plan_retry(self, error: RequestError, attempt: int) -> None:
        if error.wait is None:
            raise error
        if error.wait > LONGEST_WAIT:
            raise StopProbingError(
                f"the endpoint ({error}) asks for a pause of {error.wait:,.0f} s"
            ) from error
        # Retry-After binds the next request too, when this one is given up.
        given_up = attempt >= self._retries
        backoff = 0.0 if given_up else min(LONGEST_WAIT, _FIRST_WAIT * 2**attempt)
        self._not_before = time.monotonic() + max(error.wait, backoff)
        if given_up:
            raise error
