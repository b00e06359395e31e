"""The event log of Copilot CLI."""

import re
from collections.abc import Callable, Iterator
from operator import sub
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from wakeline.core.wording import counted
from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder, bill, is_real_id, usage_within
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    mapping,
    repository_name,
    string,
    text_of,
    tokens,
)
from wakeline.process.trajectory import MAIN, Call, Compaction, Interrupt, Status, Trajectory, Turn, Usage

_FAMILIES = (
    "session.",
    "assistant.",
    "tool.",
    "user.",
    "system.",
    "subagent.",
    "permission.",
    "hook.",
    "skill.",
)
_ENDING = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>\s*\Z")
_RUNNING = re.compile(r"<command [^>]*?shellId: ([\w-]+)")
_ENDING_LENGTH = 400
FORMATS = (
    Format("copilot-cli", "copilot-cli", lacks="in older versions, input tokens until the session ends"),
)


class _Event(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: str | float | None = None
    agent_id: str | None = None
    data: Record = {}


def recognises(source: Source) -> bool:
    return source.keys >= {"type", "data"} and all(
        event.type.startswith(_FAMILIES) for event in source.peek(_Event, 1)
    )


def read(source: Source) -> Iterator[Trajectory]:
    """Published files join sessions, and may take one up again."""
    session = _Session(source)
    sessions = {"": session}
    for event in source.items(_Event):
        if event.type == "session.start":
            session = sessions.setdefault(string(event.data.get("sessionId")), _Session(source))
        session.feed(event)
    return (session.finish() for session in sessions.values() if session.seen)


def _usage(logged: object) -> Usage:
    return usage_within(*tokens(logged, "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))


class _Session(Parser[_Event]):
    shape = _Event

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.seen: set[str] = set()
        self._run = RunBuilder(source, FORMATS[0])
        self._denied: set[str] = set()
        self._next_usage: dict[str, Turn] = {}  # by agent: a request's record comes before its reply
        self._unbilled: list[Turn] = []
        self._totals: dict[str, Usage] = {}  # by model, at the last shutdown

    def feed(self, event: _Event) -> None:
        if event.id in self.seen and is_real_id(event.id):
            return
        self.seen.add(event.id)
        if handler := self._HANDLERS.get(event.type):
            agent = self._run.agent(event.agent_id or string(event.data.get("parentToolCallId")) or MAIN)
            handler(self, agent, event.data, epoch(event.timestamp))
        elif not event.type.startswith(_FAMILIES):
            self._run.unknown(event.type)

    def finish(self) -> Trajectory:
        run = self._run.finish()
        if self._unbilled and self._totals:
            late = counted(len(self._unbilled), "reply", "replies")
            run.notes.append(f"the log has no input tokens for the last {late}, so its cost is a lower bound")
        return run

    def _start(self, _: AgentBuilder, data: Record, time: float | None) -> None:
        run, context = self._run.trajectory, mapping(data, "context")
        run.id, run.started = string(data.get("sessionId")), time
        run.cwd, run.in_repository = string(context.get("cwd")) or None, bool(context.get("gitRoot")) or None
        run.repository = repository_name(context.get("repository"))

    def _system(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        if agent.last_turn is None:  # it is logged again for each prompt, and replaces the one before
            agent.message("system", text_of(data.get("content")), time)

    def _prompt(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        is_injected = data.get("isAutopilotContinuation") or string(data.get("source")).startswith("skill")
        agent.message("injected" if is_injected else "user", text_of(data.get("content")), time)

    def _notification(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        agent.message("injected", text_of(data.get("content")), time)

    def _usage_record(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        """It is a side turn until a reply claims it."""
        logged = mapping(data, "usage")
        self._next_usage[agent.agent.id] = agent.side_turn(
            _usage(logged), string(logged.get("model")) or None, time
        )
        self._run.trajectory.window = count(logged.get("maxPromptTokens")) or self._run.trajectory.window

    def _reply(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        turn = agent.turn(text_of(data.get("content")), text_of(data.get("reasoningText")), time)
        turn.id, turn.model = string(data.get("messageId")), string(data.get("model")) or None
        turn.hidden_reasoning = not turn.reasoning and bool(data.get("reasoningOpaque"))
        turn.output_tokens = count(data.get("outputTokens"))
        if agent is self._run.main:
            self._run.trajectory.model = turn.model or self._run.trajectory.model
        if self._next_usage.pop(agent.agent.id, None) is not None:
            bill(turn, agent.agent.side_turns.pop().usage)
        else:
            self._unbilled.append(turn)

    def _call(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        if not data.get("isUserRequested"):
            agent.call(
                string(data.get("toolName")), data.get("arguments"), string(data.get("toolCallId")), time
            )

    def _permission(self, _: AgentBuilder, data: Record, __: float | None) -> None:
        if string(dig(data, "result", "kind")).startswith("denied"):
            self._denied.add(string(data.get("toolCallId")))

    def _result(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        if (call := agent.waiting(string(data.get("toolCallId")))) is None:
            return
        text = text_of(dig(data, "result", "content") or dig(data, "error", "message"))
        ending = _ENDING.search(text, max(len(text) - _ENDING_LENGTH, 0))
        code = int(ending[1]) if ending else None
        result = flagged(text[: ending.start()] if ending else text, data.get("success") is False, code)
        if call.id in self._denied or dig(data, "error", "code") in ("denied", "rejected"):
            result = result._replace(status=Status.DENIED)
        settle(agent, call, result, time)
        _follow_process(agent, call, text)

    def _subagent(self, agent: AgentBuilder, data: Record, _: float | None) -> None:
        id = string(data.get("toolCallId"))
        started = agent if agent is not self._run.main else self._run.agent(id or MAIN)
        for parent in [self._run.agent(known.id) for known in self._run.trajectory.agents]:
            if parent is not started and (call := parent.waiting(id)):
                call.delegate, started.agent.parent = started.agent.id, parent.agent.id

    def _compaction(self, agent: AgentBuilder, data: Record, time: float | None) -> None:
        if data.get("success") is not False:
            before = count(data.get("preCompactionTokens"), data.get("preTruncationTokensInMessages"))
            agent.add(Compaction(agent.clip(text_of(data.get("summaryContent"))), before, time=time))

    def _abort(self, agent: AgentBuilder, _: Record, time: float | None) -> None:
        agent.add(Interrupt(time=time))

    def _shutdown(self, _: AgentBuilder, data: Record, __: float | None) -> None:
        """Without usage records only the totals have the input. They run on when a session is resumed."""
        totals = mapping(data, "modelMetrics")
        for model, metrics in totals.items():
            total = _usage(dig(metrics, "usage"))
            grown = list(map(sub, astuple(total), astuple(self._totals.get(model, Usage()))))
            self._totals[model] = total
            turns = [turn for turn in self._unbilled if turn.model == model or len(totals) == 1]
            _share(total if min(grown) < 0 else Usage(*grown), turns, model)
        self._unbilled = []

    _HANDLERS: ClassVar[dict[str, Callable[["_Session", AgentBuilder, Record, float | None], None]]] = {
        "session.start": _start,
        "system.message": _system,
        "user.message": _prompt,
        "system.notification": _notification,
        "session.usage_record": _usage_record,
        "assistant.message": _reply,
        "tool.execution_start": _call,
        "permission.completed": _permission,
        "tool.execution_complete": _result,
        "subagent.started": _subagent,
        "session.compaction_complete": _compaction,
        "session.truncation": _compaction,
        "abort": _abort,
        "session.shutdown": _shutdown,
    }


def _follow_process(agent: AgentBuilder, call: Call, text: str) -> None:
    """A slow command's exit code comes with a later poll, and belongs to the call that started it."""
    if "command" in call.arguments:
        if call.exit_code is None and (running := _RUNNING.search(text[-_ENDING_LENGTH:])):
            agent.processes[running[1]] = call
    elif (starter := agent.poll(call, call.arguments.get("shellId"))) and call.exit_code is not None:
        starter.exit_code, starter.status, call.status = call.exit_code, call.status, Status.OK


def _share(total: Usage, turns: list[Turn], model: str) -> None:
    """Give each reply an equal part of the input. Its context size stays unknown."""
    unlogged = max(total.output - sum(turn.output_tokens or 0 for turn in turns), 0)
    for position, turn in enumerate(turns if total.context else ()):
        share = Usage(
            *((amount + position) // len(turns) for amount in astuple(replace(total, output=unlogged)))
        )
        turn.usage, turn.model = share + Usage(output=turn.output_tokens or 0), model


PARSER = _Session
