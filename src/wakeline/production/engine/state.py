"""All that an engine knows, as data. An engine restored from it goes on as if it had never stopped."""

import msgspec
from msgspec import Struct, field

from wakeline.core.errors import WakelineError
from wakeline.production.engine.aggregates import Ledger
from wakeline.production.engine.alarms import AlarmLog
from wakeline.production.engine.assembler import AssemblerState
from wakeline.production.engine.window import WindowState
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.registry import AnyMonitor
from wakeline.production.results.monitor import Alarm, Summary
from wakeline.production.sequential.panel import PanelState

SCHEMA = "wakeline.monitor-state/1"


class EngineState(Struct, tag_field="schema", tag=SCHEMA, kw_only=True):
    """Everything that an engine needs to go on."""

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


class _Header(Struct):
    schema: str = ""


def encode(state: EngineState) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=str)


def decode(content: bytes) -> EngineState:
    try:
        schema = msgspec.msgpack.decode(content, type=_Header).schema
        if schema == SCHEMA:
            return msgspec.msgpack.decode(content, type=EngineState)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise WakelineError(f"The monitor's saved state is damaged: {error}.") from error
    raise WakelineError(
        f"The saved state is {schema or 'of no known format'}, and this release reads {SCHEMA}."
    )
