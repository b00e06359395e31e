"""All that an engine knows, as data. An engine restored from it goes on as if it had never stopped."""

import msgspec
from msgspec import Struct, field

from wakeline.core.errors import WakelineError
from wakeline.production.engine.acceptance import Acceptance
from wakeline.production.engine.aggregates import Ledger
from wakeline.production.engine.alarms import AlarmLog
from wakeline.production.engine.assembler import AssemblerState
from wakeline.production.engine.linking import Links, Visits
from wakeline.production.engine.ratings import Ratings
from wakeline.production.engine.window import WindowState
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.registry import MONITORS, AnyMonitor
from wakeline.production.results.monitor import Alarm, Summary
from wakeline.production.sequential.panel import PanelState

SCHEMA = "wakeline.monitor-state/2"
# Version 2 only adds fields and monitors, so version 1 is read as it is. The new rules learn from then on.
_READABLE = (SCHEMA, "wakeline.monitor-state/1")
# The fields that the tracer writes.
OF_TRACING = ("assembler", "links", "ratings", "routes", "library", "served", "counts")


class EngineState(Struct, kw_only=True):
    """Everything that an engine needs to go on."""

    schema: str = SCHEMA
    panel: PanelState
    monitors: list[AnyMonitor]
    assembler: AssemblerState = field(default_factory=AssemblerState)
    window: WindowState = field(default_factory=WindowState)
    late: list[Trace] = []  # outcomes that wait for the next batch
    ledger: Ledger = field(default_factory=Ledger)
    log: AlarmLog = field(default_factory=AlarmLog)
    baseline_start: int = 1
    baseline_summary: Summary = field(default_factory=Summary)
    baseline_source: str | None = None
    baseline_faults: list[Alarm] = []
    served: bool = False  # whether any trace had more than outcomes
    counts: dict[str, int] = {}  # of things that the notes report
    baseline_began: float | None = None  # the time of its first trace
    began_early: bool = False  # testing began before the baseline was full
    links: Links = field(default_factory=Links)
    visits: Visits = field(default_factory=Visits)
    ratings: Ratings = field(default_factory=Ratings)
    acceptances: list[Acceptance] = []  # the latest, to be undone
    routes: list[str] = []  # the root spans under which the agent has run
    library: str | None = None  # the instrumentation of the agent's spans; None without spans

    def __post_init__(self) -> None:
        known = {monitor.name: monitor for monitor in self.monitors}
        self.schema, self.monitors = SCHEMA, [known.get(name) or kind() for name, kind in MONITORS.items()]


class _Header(Struct):
    schema: str = ""


def encode(state: EngineState) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=str)


def decode(content: bytes) -> EngineState:
    try:
        schema = msgspec.msgpack.decode(content, type=_Header).schema
        if schema in _READABLE:
            return msgspec.msgpack.decode(content, type=EngineState)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise WakelineError(f"The monitor's saved state is damaged: {error}.") from error
    raise WakelineError(
        f"The saved state is {schema or 'of no known format'}, and this release reads {SCHEMA}."
    )
