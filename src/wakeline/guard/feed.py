"""One running agent's events, put together from its log and from what its hooks are sent."""

import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from wakeline.guard.protocols import Payload, Phase, Protocol
from wakeline.process.loading.live import LiveLog
from wakeline.process.operations import annotate
from wakeline.process.operations.paths import resolve
from wakeline.process.readers.base.builder import AgentBuilder
from wakeline.process.readers.base.clipping import Clipper
from wakeline.process.readers.base.results import settle
from wakeline.process.trajectory import Agent, Call, Event, Message, Status, Trajectory, Turn

_TURNS_KEPT = 50


class Feed:
    """Gives each event once, and each call when it has ended, numbered in that order."""

    def __init__(self, protocol: Protocol, run: Trajectory) -> None:
        self.missing_log: Path | None = None
        self.is_new = True  # so the first events may be the history of a session that began earlier
        self._protocol, self._run = protocol, run
        self._log: LiveLog | None = None
        self._turns: deque[Turn] = deque(maxlen=_TURNS_KEPT)  # the latest in the log; none if there is no log
        self._unanswered: list[Call] = []
        self._ended: set[str] = set()  # the ids of the calls that a hook told of
        self._prompt = ""  # the last one, which both a hook and the log tell of
        self._reply: str | None = None
        self._count = 0

    def events(self, payload: Payload, phase: Phase) -> Iterator[Event]:
        """What has happened since the last hook, up to and with this one."""
        logged = [*self._unanswered, *self._read(payload)]
        yield from self._from_log(logged)
        if phase is Phase.PROMPT and payload.prompt and self._protocol.is_from_user(payload.prompt):
            yield from self._once(Message("user", payload.prompt))
        elif phase is Phase.AFTER:
            own = (one for one in reversed(logged) if isinstance(one, Call) and one.id == payload.tool_use_id)
            yield from self._from_hook(payload, next(own, None))
        elif phase is Phase.END:
            self._prompt = ""
            yield Turn(text=self.closing_words(payload))
        self.is_new = False

    def pending(self, payload: Payload) -> Call:
        """The call that a hook asks about, with the operations that it would have if it succeeded."""
        builder = AgentBuilder(Agent(), Clipper(whole_text=True))
        call = self._call(builder, payload)
        # Codex tells a hook the command, but not the folder that it is to run in.
        for logged in self._unanswered:
            if logged.id in (call.id, payload.parent_tool_use_id) and "workdir" in logged.arguments:
                call.cwd = resolve(str(logged.arguments["workdir"] or "."), call.cwd)
        return self._annotated(call, self._count + 1)

    def closing_words(self, payload: Payload) -> str:
        """Gemini CLI sends all that the agent has said since the prompt, of which the log shows the start."""
        if payload.last_assistant_message or not (words := (payload.prompt_response or "").strip()):
            return payload.last_assistant_message or ""
        last = next((turn.text.strip() for turn in reversed(self._turns) if turn.text.strip()), words)
        return words.rpartition(last)[2].strip() or last

    def _read(self, payload: Payload) -> list[Event]:
        path, parser = self._protocol.log(payload), self._protocol.parser
        if path is None or parser is None:
            return self._protocol.stored_events(payload) if self.is_new else []
        if self._log is None or self._log.path != path:
            self._log = LiveLog(path, parser)
        try:
            events = self._log.new_events()
        except OSError:
            events, self.missing_log = [], path
        else:
            self.missing_log = None
        self._turns.extend(event for event in events if isinstance(event, Turn))
        return events

    def _from_log(self, logged: list[Event]) -> Iterator[Event]:
        self._unanswered = []
        for event in logged:
            if not isinstance(event, Call):
                yield from self._once(event)
            elif event.id in self._ended or not (self._protocol.calls_from_log or self.is_new):
                self._ended.discard(event.id)
            elif event.status is Status.UNANSWERED:
                self._unanswered.append(event)
            else:
                self._count += 1
                yield self._annotated(event, self._count)

    def _once(self, event: Event) -> Iterator[Event]:
        if isinstance(event, Message) and event.role == "user":
            if event.text.strip() == self._prompt:
                return
            self._prompt = event.text.strip()
        yield event

    def _from_hook(self, payload: Payload, logged: Call | None) -> Iterator[Event]:
        """The call that has just ended. `logged` is what the log has of it so far."""
        result = self._protocol.result(payload)
        if result.exit_code is None and logged is not None:
            result = result._replace(exit_code=logged.exit_code)
        is_left_to_log = self._protocol.needs_exit_code and (logged is None or result.exit_code is None)
        if (self._turns and is_left_to_log) or (logged and logged.status is not Status.UNANSWERED):
            return
        if not self._turns and (payload.reply_id is None or payload.reply_id != self._reply):
            self._reply = payload.reply_id
            yield Turn()
        builder = AgentBuilder(Agent(), Clipper(whole_text=False))
        settle(builder, call := replace(logged) if logged else self._call(builder, payload), result)
        if call.id and self._log is not None:
            self._ended.add(call.id)
        self._count += 1
        yield self._annotated(call, self._count)

    def _call(self, builder: AgentBuilder, payload: Payload) -> Call:
        call = builder.call(payload.tool_name, payload.tool_input, payload.tool_use_id or "", time.time())
        call.cwd = payload.cwd or None
        return call

    def _annotated(self, call: Call, number: int) -> Call:
        """A copy, since the log's reader goes on counting in its own way."""
        own = replace(call, number=number, continues=None)
        annotate(replace(self._run, agents=[Agent(events=[own])]))
        return own
