"""Passing closed traces from a tracer in one process to an evaluator in another."""

from typing import Literal, get_args

from msgspec import Struct

from wakeline.production.engine.evaluator import Evaluator
from wakeline.production.engine.ratings import Ratings
from wakeline.production.model.trace import Trace

_Method = Literal["add", "join", "add_unjoined"]
_Step = tuple[_Method, Trace]


class Handover(Struct):
    """What a tracer has done since the last one."""

    ratings: Ratings
    steps: list[_Step]


class Relay:
    """A sink that only keeps the calls, and the ids that an evaluator would still hold."""

    def __init__(self, horizon: int) -> None:
        self.closed, self._horizon = 0, horizon
        self._numbers: dict[str | None, int] = {}
        self._steps: list[_Step] = []

    def holds(self, trace: str | None) -> bool:
        return trace in self._numbers and self.closed - self._numbers[trace] < self._horizon

    def add(self, trace: Trace) -> None:
        self.closed += 1
        if trace.id:
            self._numbers[trace.id] = self.closed
        if len(self._numbers) > 2 * self._horizon:
            self._numbers = {name: number for name, number in self._numbers.items() if self.holds(name)}
        self._steps.append(("add", trace))

    def join(self, outcome: Trace) -> None:
        self._steps.append(("join", outcome))

    def add_unjoined(self, outcome: Trace) -> None:
        self._steps.append(("add_unjoined", outcome))

    def take(self) -> list[_Step]:
        steps, self._steps = self._steps, []
        return steps


def replay(handover: Handover, evaluator: Evaluator) -> None:
    cohorts = evaluator.state.panel.cohorts
    methods = {name: getattr(evaluator, name) for name in get_args(_Method)}
    for name, trace in handover.steps:
        if trace.cohort is not None and trace.cohort not in cohorts:
            cohorts.append(trace.cohort)
        methods[name](trace)
