"""OpenHands before its SDK: actions and observations, in `output.jsonl` or as an exported list."""

from collections.abc import Iterator
from typing import Any

from wakeline.formats.dates import epoch
from wakeline.process.outcomes.parse import of_record, of_reward
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder
from wakeline.process.readers.base.chat import Request, reply_in, set_tools, set_usage, usage_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import judged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
    text_of,
    whole_number,
)
from wakeline.process.trajectory import Call, Compaction, Interrupt, Status, Trajectory, Usage

_BOOKKEEPING = ("null", "recall", "condensation_request", "agent_state_changed", "start", "initialize")
_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell"}
_NOT_ARGUMENTS = frozenset(
    ("action", "thought", "keep_prompt", "is_confirmed", "confirmation_state", "kernel_init_code", "hidden")
)
FORMATS = (
    Format(
        "openhands",
        "openhands",
        "an evaluation's `output.jsonl`, or an exported list of events",
        lacks="the system prompt and tokens, in files of 2024",
    ),
)


def recognises(source: Source) -> bool:
    if "history" in source.keys:
        history = bytes(source.fields["history"])
        return b'"action"' in history and (b'"wait_for_response"' in history or b'"args"' in history)
    return (
        "source" in source.keys
        and bool(source.keys & {"action", "observation"})
        and "kind" not in source.keys
    )


def read(source: Source) -> Iterator[Trajectory]:
    for record in runs_in(source):
        builder = RunBuilder(source, FORMATS[0])
        events = _Events(builder)
        history = record.get("history")
        for entry in history if isinstance(history, list) else ():
            for event in mappings(entry, source.losses):  # in 2024, an action and its observation
                events.add(event)
        yield evaluated(builder, record)


def runs_in(source: Source) -> Iterator[Record]:
    """Each line of an evaluation's output, or a bare list of events as one such line."""
    if "history" in source.keys:
        return source.items(Record)
    return iter([{"history": list(source.items(Record))}])


def evaluated(builder: RunBuilder, record: Record) -> Trajectory:
    """The run, with what an evaluation's output says about it."""
    if len(builder.trajectory.agents) == 1:
        builder.main.total(sum(map(usage_in, mappings(dig(record, "metrics", "token_usages"))), Usage()))
    run, metadata = builder.finish(), mapping(record, "metadata")
    models = (dig(metadata, "llm_config", "model"), dig(metadata, "llm", "model"), metadata.get("model_name"))
    run.model = string(*models, run.model) or None
    run.task = string(record.get("instance_id"), record.get("id")) or None
    run.outcome = of_record(record) or of_reward(dig(record, "test_result", "result"))
    run.cost_usd = amount(dig(record, "metrics", "accumulated_cost"))
    return named_by_content(run, run.task or "")


class _Events:
    def __init__(self, builder: RunBuilder) -> None:
        self._builder = builder
        self._agents = [builder.main]  # the one at work last
        self._calls: dict[int, tuple[AgentBuilder, Call]] = {}  # by the id of their event
        self._latest: Call | None = None
        self._response_id = ""

    def add(self, event: Record) -> None:
        action, time = string(event.get("action")), epoch(event.get("timestamp"))
        arguments, agent = mapping(event, "args") or event, self._agents[-1]
        if action in _BOOKKEEPING:
            return
        if not action:
            self._observe(event, time)
        elif action == "change_agent_state":
            if event.get("source") == "user" and arguments.get("agent_state") in ("stopped", "paused"):
                agent.add(Interrupt(time=time))
        elif action == "condensation":
            self._condense(arguments, time)
        elif action in ("system", "message"):
            self._say(event, arguments, time)
        elif event.get("source") not in ("user", "environment"):
            self._act(event, arguments, time)

    def _say(self, event: Record, arguments: Record, time: float | None) -> None:
        agent, text = self._agents[-1], text_of(arguments.get("content"))
        # The resolver's events have no source; its first message is the task.
        by_user = event.get("source", "agent" if agent.last_turn else "user") == "user"
        if event["action"] == "system":
            agent.message("system", text, time)
            set_tools(self._builder.trajectory, arguments.get("tools"))
        elif by_user:
            agent.message("user", text, time)
        else:
            self._turn(event, text, time)

    def _turn(self, event: Record, text: str, time: float | None) -> None:
        """One reply can hold several calls, and each repeats the reply and its usage."""
        response = mapping(event, "tool_call_metadata", "model_response")
        id = string(response.get("id"))
        if not id or id != self._response_id:
            said = reply_in(response)
            set_usage(self._agents[-1].turn(said.text or text, said.reasoning, time), response.get("usage"))
        self._response_id = id
        self._builder.trajectory.model = (
            self._builder.trajectory.model or string(response.get("model")) or None
        )

    def _act(self, event: Record, arguments: Record, time: float | None) -> None:
        agent = self._agents[-1]
        self._turn(event, text_of(arguments.get("thought")), time)
        self._latest = call = agent.call(*_request(event, arguments), time)
        if (id := whole_number(event.get("id"))) is not None:
            self._calls[id] = (agent, call)
        if event["action"] == "delegate":
            call.delegate = (
                f"{string(arguments.get('agent'), 'delegate')}-{len(self._builder.trajectory.agents)}"
            )
            self._agents.append(self._builder.agent(call.delegate, agent.agent.id))
        elif event["action"] == "finish":
            agent.answer(call, "")

    def _observe(self, event: Record, time: float | None) -> None:
        kind, text = string(event.get("observation"), "null"), text_of(event.get("content"))
        if kind in _BOOKKEEPING:
            return
        if kind == "delegate" and len(self._agents) > 1:
            self._end_delegation()
        cause = whole_number(event.get("cause"))
        agent, call = (
            (self._agents[-1], self._latest) if cause is None else self._calls.get(cause, (None, None))
        )
        if agent and call and call.status is Status.UNANSWERED:
            _answer(agent, call, event, time)
        elif kind == "error":  # the reply could not be turned into an action
            self._agents[-1].turn(time=time).rejected = True
            self._agents[-1].message("injected", text, time)

    def _end_delegation(self) -> None:
        self._agents.pop()
        self._latest = next(call for call in reversed(self._agents[-1].agent.calls) if call.delegate)

    def _condense(self, arguments: Record, time: float | None) -> None:
        agent, listed = self._agents[-1], arguments.get("forgotten_event_ids")
        first = whole_number(arguments.get("forgotten_events_start_id")) or 0
        last = whole_number(arguments.get("forgotten_events_end_id")) or -1
        forgotten: Any = (
            set(map(whole_number, listed)) if isinstance(listed, list) else range(first, last + 1)
        )
        evicted = [
            call.number for id, (owner, call) in self._calls.items() if owner is agent and id in forgotten
        ]
        agent.add(Compaction(agent.clip(text_of(arguments.get("summary"))), evicted=evicted, time=time))


def _request(event: Record, arguments: Record) -> Request:
    """The call as the model made it, where that was kept; else the action that it became."""
    metadata = mapping(event, "tool_call_metadata")
    for request in reply_in(mapping(metadata, "model_response")).requests:
        if request.id == metadata.get("tool_call_id"):
            return request
    action = string(event["action"])
    kept = {
        name: value for name, value in arguments.items() if name not in _NOT_ARGUMENTS and value is not None
    }
    return Request(_TOOLS.get(action, action), kept, "")


def _answer(agent: AgentBuilder, call: Call, event: Record, time: float | None) -> None:
    extras, text = mapping(event, "extras") or event, text_of(event.get("content"))
    if event["observation"] == "user_rejected":
        agent.answer(call, text, Status.DENIED, time=time)
        return
    code = whole_number(dig(extras, "metadata", "exit_code"), extras.get("exit_code"))
    failed = True if event["observation"] == "error" or extras.get("error") is True else None
    # -1 is a command that is still running.
    settle(agent, call, judged(text, failed, None if code == -1 else code), time)
