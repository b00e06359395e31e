"""Which spans of a trace are model and tool calls, and which agent made each."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from wakeline.formats import genai
from wakeline.formats.otlp import Span
from wakeline.process.trajectory import MAIN

_SUMMARY_OF_CALLS = "(merged tools)"  # Google's ADK adds this span to parallel calls
_MOST_AT_ONCE = 50
_WRAPPING_SECONDS = 0.05


class Work(Struct):
    """A span that is a model or tool call, with the agent that made it."""

    span: Span
    type: genai.SpanType
    agent: str = MAIN
    delegate: str | None = None


class _Place(Struct, frozen=True):
    """What lies above a span."""

    agent: str = MAIN
    agent_span: Span | None = None
    outer: Work | None = None  # the nearest model or tool call within that agent


class Tree:
    """The spans of one trace. `work` has its model and tool calls in order."""

    def __init__(self, spans: Iterable[Span]) -> None:
        by_id = {span.span_id: span for span in spans}
        self._types = {id: genai.span_type(span) for id, span in by_id.items()}
        self._children: dict[str, list[Span]] = defaultdict(list)
        running: list[Span] = []  # tool spans that have begun and may not have ended
        for span in sorted(by_id.values(), key=_order):
            self._children[self._parent_of(span, by_id, running)].append(span)
            if self._types[span.span_id] == "tool":
                running = [
                    *(tool for tool in running[-_MOST_AT_ONCE:] if _order(tool)[1] >= _order(span)[0]),
                    span,
                ]
        self.root: Span | None = None  # the outermost agent span
        self._steps: dict[str, Work] = {}
        self._subagents: dict[str, tuple[str, Span]] = {}
        self._walk(by_id)
        self.work = _each_once(sorted(self._steps.values(), key=lambda step: _order(step.span)))
        self.has_tool_spans = any(step.type == "tool" for step in self.work)

    def _parent_of(self, span: Span, by_id: dict[str, Span], running: list[Span]) -> str:
        """Some tracers hang an agent that a tool runs beside the calling agent. Its times give it away."""
        if self._types[span.span_id] == "agent":
            for tool in reversed(running):
                caller = by_id.get(tool.parent_id)
                is_beside = caller is not None and caller.parent_id == span.parent_id
                if is_beside and _order(span)[0] < _order(span)[1] <= _order(tool)[1]:
                    return tool.span_id
        return span.parent_id if span.parent_id in by_id else ""

    def parent_agent(self, agent: str) -> str | None:
        return self._subagents[agent][0] if agent in self._subagents else None

    def prompt_of(self, agent: str) -> Span | None:
        return self._subagents[agent][1] if agent in self._subagents else self.root

    def _walk(self, by_id: dict[str, Span]) -> None:
        unvisited = dict(by_id)
        pending = [(span, _Place()) for span in reversed(self._children[""])]
        while unvisited:
            # Spans whose parents form a loop hang from no root.
            span, place = pending.pop() if pending else (next(iter(unvisited.values())), _Place())
            if unvisited.pop(span.span_id, None) is not None:
                below = self._visit(span, place)
                pending += [(child, below) for child in reversed(self._children[span.span_id])]

    def _visit(self, span: Span, place: _Place) -> _Place:
        kind = self._types[span.span_id]
        if kind == "agent":
            return self._enter_agent(span, place)
        if kind == "other" or (kind == "tool" and genai.tool_name(span) == _SUMMARY_OF_CALLS):
            return place
        outer = place.outer
        if outer is not None and outer.type == "tool" and not _is_same_call(outer.span, span, kind):
            place = self._subagent(outer.span, place)
        elif outer is not None and outer.type == kind:
            # Framework, SDK and HTTP client each wrap one call in a span. The innermost stands for it.
            self._steps.pop(outer.span.span_id, None)
            span = _with_attributes_of(span, outer.span)
        self._steps[span.span_id] = step = Work(span, kind, place.agent)
        return replace(place, outer=step)

    def _enter_agent(self, span: Span, place: _Place) -> _Place:
        self.root = self.root or span
        above = place.agent_span
        if place.outer is not None and place.outer.type == "tool":
            return self._subagent(span, place)
        if above is not None and self._works_itself(above) and _name(above) != _name(span):
            return self._subagent(span, place)
        return _Place(place.agent, span)

    def _works_itself(self, agent: Span) -> bool:
        """An agent span with no call of its own is only a workflow around others."""
        pending, seen = list(self._children[agent.span_id]), {agent.span_id}
        while pending:
            span = pending.pop()
            if self._types[span.span_id] == "model":
                return True
            if self._types[span.span_id] == "other" and span.span_id not in seen:
                seen.add(span.span_id)
                pending += self._children[span.span_id]
        return False

    def _subagent(self, span: Span, place: _Place) -> _Place:
        id = f"{_name(span)}-{span.span_id[-6:]}"
        self._subagents[id] = (place.agent, span)
        if place.outer is not None and place.outer.type == "tool":
            place.outer.delegate = id
        return _Place(id, span)


def _order(span: Span) -> tuple[float, float]:
    return span.start or 0, span.end or 0


def _each_once(steps: list[Work]) -> list[Work]:
    """Two instrumentations may each record one model call, and neither span is under the other."""
    kept = steps[:1]
    for step in steps[1:]:
        if _is_same_reply(kept[-1], step):
            kept[-1].span = _with_attributes_of(step.span, kept[-1].span)
        else:
            kept.append(step)
    return kept


def _is_same_reply(first: Work, second: Work) -> bool:
    if (first.type, second.type, first.agent) != ("model", "model", second.agent):
        return False
    (start, end), (inner_start, inner_end) = _order(first.span), _order(second.span)
    is_within = inner_start < inner_end <= end
    return is_within and (inner_start - start) + (end - inner_end) < _WRAPPING_SECONDS


def _name(span: Span) -> str:
    return genai.agent_name(span) or span.name


def _is_same_call(tool: Span, inner: Span, kind: genai.SpanType) -> bool:
    return kind == "tool" and genai.tool_name(tool) == genai.tool_name(inner)


def _with_attributes_of(span: Span, outer: Span) -> Span:
    return replace(
        span,
        attributes={**outer.attributes, **span.attributes},
        events=span.events or outer.events,
        status=outer.status if span.status == "unset" else span.status,
    )
