import math
from collections.abc import Sequence
from typing import ClassVar

from msgspec import field

from wakeline.production.model.observation import shown
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

RULE = "explanation_decoupling"
_ADVICE = (
    "Logs show only association. Confirm it with `wakeline probe`; until then, distrust the explanations."
)
DRIFT = Check(
    rule=RULE,
    name="drift",
    measure="agreement of attributions with the drivers",
    message="Attributions agree less with what drives the decisions: {current}, from {baseline}.",
    advice=_ADVICE,
    weight=2,
    min_effect=0.04,
    mirrored=True,
    share=False,
)
CHANCE = Check(
    rule=RULE,
    name="chance",
    measure="agreement of attributions with the drivers (0.5 is chance)",
    message="Attributions miss what drives the decisions: agreement is {current}, where 0.5 is chance.",
    advice=_ADVICE,
    min_effect=0.0,
    standing=True,
    mirrored=True,
    share=False,
    cohorts=False,
)
_BLOCK = 250
_LARGEST_BLOCK = 2000
_SMALLEST_BLOCK = 40
_STABLE = 0.9
_NEAR_CHANCE = 0.45
_CHUNK = 50


class ExplanationDecoupling(ModeMonitor, tag=RULE):
    """The weights that explanations claim no longer agree with what drives the decisions.

    The drivers are estimated from each block of 250 decisions, by an additive regression of `output` on
    `features`. A block's attributions are compared with the drivers of the blocks before and after it, and
    only if those two agree; so a model and its explanations may change together. Signs are ignored, and
    attributions may be global or per decision. The alarm is raised when agreement (the cosine) falls from the
    baseline's, or from the first trace on when it is hardly better than chance, or a feature that barely
    matters is claimed first.

    Logged features show association only. `wakeline probe` tests the cause.

    **Needs** `output`, and `features` and `attributions` with the same names.

    **Minimum effect:** 0.04 of agreement.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "explanation_validity"
    checks: ClassVar = (DRIFT, CHANCE)

    block: list[Trace] = field(default_factory=list)
    block_size: int = _BLOCK
    held: list[Trace] = field(default_factory=list)  # the block before
    drivers: dict[str, float] | None = None  # of `held`
    drivers_before: dict[str, float] | None = None  # of the block before that
    has_fields: bool = False
    fits: int = 0
    scored: int = 0

    def observe(self, batch: Batch, panel: Panel) -> None:
        self.block += [
            Trace(
                t.id,
                t.number,
                cohort=t.cohort,
                output=t.output,
                features=t.features,
                attributions=t.attributions,
                unit=t.unit,
            )
            for t in batch.traces
            if t.attributions and t.features and t.output
        ]
        self.has_fields |= bool(self.block)
        if len(self.block) >= self.block_size:
            self._advance(panel)

    def missing(self) -> str | None:
        if not self.has_fields:
            return "no features and attributions fields: log `features`, `attributions` and `output` together"
        if self.fits > 2 and not self.scored:
            return "the logged `features` do not predict `output` steadily: use `wakeline probe`"
        return None

    def finish(self, panel: Panel) -> None:
        from_both = self.held + self.block
        if len(from_both) >= _SMALLEST_BLOCK:
            from wakeline.production.monitors.drivers import importances

            self.drivers = importances(from_both)
            self._score(from_both, self.drivers_before or self.drivers, self.drivers, panel)
            self.held, self.block = [], []

    def remark(self, signal: Signal, since_onset: Sequence[Trace]) -> str:
        firsts = [max(own, key=lambda name: abs(own[name])) for t in since_onset if (own := t.attributions)]
        if not firsts or not (drivers := self.drivers):
            return ""
        claimed, actual = max(dict.fromkeys(firsts), key=firsts.count), max(drivers, key=drivers.__getitem__)
        if claimed == actual:
            return ""
        return f"They most often put {shown(claimed)} first, but {shown(actual)} matters most."

    def _advance(self, panel: Panel) -> None:
        from wakeline.production.monitors.drivers import importances

        after = importances(self.block)
        self.fits += 1
        steady = not self.held or self._score(self.held, self.drivers_before or self.drivers, after, panel)
        # A weak relation takes more decisions to estimate.
        if not steady and not self.scored:
            self.block_size = min(_LARGEST_BLOCK, 2 * self.block_size)
        self.drivers_before, self.drivers = self.drivers, after
        self.held, self.block = self.block, []

    def _score(
        self,
        traces: list[Trace],
        before: dict[str, float] | None,
        after: dict[str, float] | None,
        panel: Panel,
    ) -> bool:
        from wakeline.production.monitors.drivers import agreement, similarity

        if before is None or after is None or similarity(before, after) < _STABLE:
            return False
        drivers = {name: math.hypot(before.get(name, 0), after.get(name, 0)) for name in {**before, **after}}
        if (found := agreement(traces, drivers)) is None:
            return False
        self.scored += 1
        panel.hold_to(CHANCE, "attributions", None, _NEAR_CHANCE)
        for start in range(0, len(traces), _CHUNK):
            part = slice(start, start + _CHUNK)
            panel.feed(DRIFT, "attributions", traces[part], found.distance[part])
            panel.feed(CHANCE, "attributions", traces[part], found.contradiction[part])
        return True
