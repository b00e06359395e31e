"""OpenTelemetry spans under the GenAI or OpenInference conventions. One trace is one run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from wakeline.formats import genai, otlp
from wakeline.formats.genai_messages import tool_definitions
from wakeline.formats.json_values import decode
from wakeline.formats.otlp import Span, SpanEvent
from wakeline.process.outcomes.parse import of_record
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import set_tools
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import NoRunError
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import string
from wakeline.process.readers.otel.events import SpanEvents, usage_of
from wakeline.process.readers.otel.tree import Tree
from wakeline.process.trajectory import MAIN, Trajectory

FORMATS = (
    Format(
        "otel",
        None,
        "GenAI or OpenInference spans as OTLP, Jaeger or SDK JSON; a trace is a run",
        lacks="text, unless content is recorded",
    ),
)


def recognises(source: Source) -> bool:
    if source.keys.isdisjoint(otlp.TELLING_KEYS):
        return False
    return otlp.is_telemetry({name: decode(raw, object) for name, raw in source.fields.items()})


def read(source: Source) -> Iterator[Trajectory]:
    telemetry = otlp.Telemetry()
    for document in source.items(object):
        otlp.decode(document, telemetry)
    for reason in telemetry.rejected[:20]:
        source.losses.add(f"{reason}; skipped")
    if more := len(telemetry.rejected[20:]):
        source.losses.add(f"{more:,} more records were skipped")
    attach_logs(telemetry)
    traces = defaultdict(list)
    for span in telemetry.spans:
        traces[span.trace_id].append(span)
    runs = [run for spans in traces.values() if (run := _run(source, spans))]
    if not runs:
        raise NoRunError("OpenTelemetry data with no GenAI or OpenInference span of a model or tool call")
    yield from runs


def trajectory_of(spans: Iterable[Span], path: str = "") -> Trajectory | None:
    """The run that one trace's spans show, without operations. None where they show no model or tool call."""
    return _run(Source(Path(path)), spans)


def attach_logs(telemetry: otlp.Telemetry) -> None:
    """Some instrumentations send a span's messages apart, as log records."""
    spans = {(span.trace_id, span.span_id): span for span in telemetry.spans}
    for record in telemetry.logs:
        if span := spans.get((record.trace_id, record.span_id)):
            body = record.body if isinstance(record.body, dict) else {}
            span.events.append(SpanEvent(record.name, record.time, {**record.attributes, **body}))


def _run(source: Source, spans: Iterable[Span]) -> Trajectory | None:
    tree = Tree(spans)
    if not tree.work:
        return None
    builder = RunBuilder(source, FORMATS[0], id=tree.work[0].span.trace_id)
    agents: dict[str, SpanEvents] = {}
    for step in tree.work:
        if step.agent not in agents:
            agent = builder.agent(step.agent, tree.parent_agent(step.agent))
            agents[step.agent] = SpanEvents(agent, tree.has_tool_spans, tree.prompt_of(step.agent))
        agents[step.agent].add(step)
    if MAIN in agents:
        agents[MAIN].conclude(tree.root)
    _describe(builder, tree)
    return builder.finish()


def _describe(builder: RunBuilder, tree: Tree) -> None:
    run = builder.trajectory
    models = [step.span for step in tree.work if step.type == "model" and step.agent == MAIN]
    root = tree.root or tree.work[0].span
    service = "" if root.service.startswith("unknown_service") else root.service
    run.agent = string(genai.agent_name(root), service) or None
    run.model = string(*map(genai.model_name, [*models, root])) or None
    run.task = string(root.attributes.get("wakeline.task")) or None
    run.outcome = of_record({"outcome": root.attributes.get("wakeline.outcome")})
    set_tools(run, next(filter(None, map(tool_definitions, [*models, root])), None))
    if not models:
        builder.main.total(usage_of(root))
