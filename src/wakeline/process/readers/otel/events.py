"""The model and tool spans of one agent as its events."""

from typing import Any

from wakeline.formats import genai
from wakeline.formats.genai_messages import input_messages, output_messages, output_text
from wakeline.formats.otlp import Span
from wakeline.process.readers.base.builder import AgentBuilder, bill, usage_within
from wakeline.process.readers.base.chat import Request, Said, said_in
from wakeline.process.readers.base.results import judged, settle
from wakeline.process.readers.base.values import count, mapping, string, text_of
from wakeline.process.readers.otel.tree import Work
from wakeline.process.trajectory import Call, Compaction, Status, Usage

_CACHE_READS = ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read")
_CACHE_WRITES = ("gen_ai.usage.cache_creation.input_tokens", "llm.token_count.prompt_details.cache_write")


class SpanEvents:
    """Tool spans say what ran. Messages fill in what they leave out, or stand in where a trace has none."""

    def __init__(self, agent: AgentBuilder, has_tool_spans: bool, agent_span: Span | None) -> None:
        self._agent = agent
        self._has_tool_spans = has_tool_spans
        self._agent_span = agent_span
        self._told: set[tuple[str, str]] = set()
        self._requested: list[Request] = []
        self._without_result: dict[str, Call] = {}
        self._has_turns = False
        self._is_compacted = False

    def add(self, step: Work) -> None:
        if step.type == "model":
            self._add_model_call(step.span)
            return
        if not self._has_turns:
            self._tell_prompt(step.span.start)
            self._agent.turn(time=step.span.start)
        self._add_tool_call(step.span).delegate = step.delegate

    def conclude(self, root: Span | None) -> None:
        """Where model calls have no spans, the final answer is on the agent's."""
        if root is not None and not self._has_turns and (text := output_text(root)):
            self._agent.turn(text, time=root.end)

    def _tell_prompt(self, time: float | None) -> None:
        if self._agent_span is not None and not self._told:
            given = [said_in(message) for message in input_messages(self._agent_span)]
            self._tell(given or [Said("user", text_of(self._agent_span.attributes.get("input.value")))], time)

    def _tell(self, given: list[Said], time: float | None) -> None:
        for said in given:
            if said.role in ("system", "user") and (said.role, said.text) not in self._told:
                self._told.add((said.role, said.text))
                self._agent.message("system" if said.role == "system" else "user", said.text, time)
        # The newest first, since a model may use one id again.
        for answer in reversed([answer for said in given for answer in said.answers]):
            if call := self._without_result.pop(answer.id, None):
                failed = True if call.status is Status.ERROR else answer.failed
                settle(self._agent, call, judged(answer.text, failed), call.ended)
                call.cut_by_log = False

    def _add_model_call(self, span: Span) -> None:
        # The flag stays on for all later calls, so only the first compaction shows.
        if span.attributes.get("gen_ai.conversation.compacted") is True and not self._is_compacted:
            self._is_compacted = True
            self._agent.add(Compaction(time=span.start))
        self._tell([said_in(message) for message in input_messages(span)], span.start)
        self._tell_prompt(span.start)
        self._has_turns = True
        turn = self._agent.turn(time=span.end or span.start)
        bill(turn, usage_of(span))
        turn.model = genai.model_name(span) or None
        self._requested = []
        for message in output_messages(span):
            said = said_in({**message, "role": "assistant"})
            self._agent.extend(turn, said.text, said.reasoning)
            self._requested += said.requests
        for request in () if self._has_tool_spans else self._requested:
            self._without_result[request.id] = self._agent.call(*request, span.end)

    def _add_tool_call(self, span: Span) -> Call:
        request = self._take_request(genai.tool_name(span), genai.tool_call_id(span))
        arguments = _arguments(span, request)
        call = self._agent.call(request.tool, arguments, request.id, span.start)
        result = genai.tool_result(span)
        text = text_of(result) or (span.status_message or string(span.attributes.get("error.type")))
        settle(self._agent, call, judged(text, span.failed or None), span.end)
        # Content is opt-in. Calls that were recorded without it must not look like repeats of each other.
        call.cut_by_log = arguments is None or (result is None and not span.failed)
        if result is None and call.id:
            self._without_result[call.id] = call
        return call

    def _take_request(self, tool: str, id: str) -> Request:
        named = [request for request in self._requested if request.tool == tool]
        request = next((request for request in named if request.id == id), named[0] if named else None)
        if request is None:
            return Request(tool, None, id)
        self._requested.remove(request)
        return Request(tool, request.arguments, id or request.id)


def _arguments(span: Span, request: Request) -> Any:
    """What the model asked for is closer to the call than a span's plain text, or its Python `kwargs`."""
    recorded = genai.tool_arguments(span)
    if isinstance(recorded, dict) and recorded and "kwargs" not in recorded:
        return recorded
    return request.arguments or mapping(recorded, "kwargs") or recorded


def usage_of(span: Span) -> Usage:
    read, written = (count(*map(span.attributes.get, names)) or 0 for names in (_CACHE_READS, _CACHE_WRITES))
    return usage_within(genai.input_tokens(span) or 0, genai.output_tokens(span) or 0, read, written)
