"""What every reader does alike: numbering calls, pairing them with results, and clipping long text."""

from collections import Counter
from sys import intern
from typing import Any, Literal

from msgspec.structs import replace

from wakeline.core.masking import excerpt
from wakeline.core.wording import counted
from wakeline.formats.json_values import parse
from wakeline.formats.limits import UNKNOWN_RECORDS, UnreadableError
from wakeline.process.readers.base.clipping import Clipper, digest
from wakeline.process.readers.base.profile import Format, stem
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import (
    MAIN,
    Agent,
    Call,
    Compaction,
    Event,
    Message,
    Status,
    Trajectory,
    Turn,
    Usage,
)

_LONGEST_TYPE = 200
_MOST_TOKENS = 2**53  # no count is larger, and JSON and Parquet could not hold one


class AgentBuilder:
    """The events of one agent, added in order. Set further fields on the events that it returns."""

    def __init__(self, agent: Agent, clipper: Clipper) -> None:
        self.agent = agent
        self.clip = clipper.text
        self.last_turn: Turn | None = None
        self._clip_arguments = clipper.arguments
        self.call_count = 0
        self._waiting: dict[str, list[Call]] = {}
        self.processes: dict[str, Call] = {}  # by its handle, the call that started each one that runs on

    def add(self, event: Event) -> None:
        """A Compaction, Interrupt or Snapshot."""
        self.agent.events.append(event)

    def message(
        self, role: Literal["system", "user", "injected"], text: str, time: float | None = None
    ) -> None:
        if text:
            self.agent.events.append(Message(role, self.clip(text), len(text), time=time))

    def turn(self, text: str = "", reasoning: str = "", time: float | None = None) -> Turn:
        self.last_turn = turn = Turn(time=time)
        self.agent.events.append(turn)
        if text or reasoning:
            self.extend(turn, text, reasoning)
        return turn

    def side_turn(self, usage: Usage, model: str | None, time: float | None = None) -> Turn:
        """A request that was billed and is no part of the conversation."""
        self.agent.side_turns.append(turn := Turn(time=time, model=model))
        bill(turn, usage)
        return turn

    def total(self, usage: Usage | None) -> None:
        """The agent's tokens, from a log that sums them. Call it last: the turns' own figures win."""
        if usage is not None and usage.output:
            self.agent.output_tokens = usage.output
            if not any(turn.usage for turn in self.agent.billed_turns):
                self.agent.usage = usage

    def extend(self, turn: Turn, text: str = "", reasoning: str = "") -> None:
        """Add to a reply that the log gives in pieces."""
        if text:
            turn.text = self.clip(f"{turn.text}\n{text}" if turn.text else text)
        if reasoning:
            turn.reasoning = self.clip(f"{turn.reasoning}\n{reasoning}" if turn.reasoning else reasoning)

    def call(self, tool: str, arguments: Any, id: str = "", time: float | None = None) -> Call:
        """`arguments` is a mapping or its JSON text. Anything else is kept under the key `input`."""
        if self.last_turn is None:
            self.turn(time=time)
        if type(arguments) is not dict:
            arguments = _as_mapping(arguments)
        self.call_count += 1
        call = Call(self.call_count, intern(tool), self._clip_arguments(arguments), id, time=time)
        self.agent.events.append(call)
        self._waiting.setdefault(id, []).append(call)
        return call

    def rewind(self, calls_kept: int, time: float | None = None) -> None:
        """The user went back. The later calls were made, so they still count, but they left the context."""
        if calls_kept < self.call_count:
            self.add(Compaction(evicted=list(range(calls_kept + 1, self.call_count + 1)), time=time))

    def poll(self, call: Call, handle: object) -> Call | None:
        """Link a call to the one that started the process that it asks about, and give that."""
        starter = self.processes.get(str(handle))
        call.continues = starter.number if starter else None
        return starter

    def waiting(self, id: str) -> Call | None:
        """The nearest call with this id that has no result yet."""
        calls = self._waiting.get(id)
        return calls[-1] if calls else None

    def answer(
        self,
        call: Call | str,
        text: str,
        status: Status = Status.OK,
        *,
        exit_code: int | None = None,
        time: float | None = None,
    ) -> Call | None:
        """Give a call, or the nearest unanswered one with this id, its result. None where there is none.

        An exit code other than 0 turns OK into ERROR.
        """
        if type(call) is Call:
            self._stop_waiting(answered := call)
        elif calls := self._waiting.get(call):
            answered = calls.pop()
            if not calls:
                del self._waiting[call]
        else:
            return None
        answered.status = Status.ERROR if exit_code and status is Status.OK else status
        answered.exit_code = exit_code
        answered.ended = time
        answered.result = self.clip(text)
        answered.result_size = len(text)
        answered.result_digest = digest(text)
        return answered

    def _stop_waiting(self, call: Call) -> None:
        calls = self._waiting.get(call.id, [])
        for position in range(len(calls) - 1, -1, -1):
            if calls[position] is call:
                del calls[position]
                break
        if not calls:
            self._waiting.pop(call.id, None)


class RunBuilder:
    """One run in the making. Set what the log says about the whole run on `trajectory`."""

    def __init__(
        self, source: Source, format: Format | str, *, id: str = "", agent: str | None = None
    ) -> None:
        format = Format(format, agent) if isinstance(format, str) else format
        self.trajectory = Trajectory(
            id=id, path=str(source.path), format=format.name, agents=[], agent=agent or format.agent
        )
        self.trajectory.gaps = list(format.gaps)
        self._fallback_id = stem(source.path)
        self._clipper = Clipper(whole_text=source.whole_text)
        self._agents: dict[str, AgentBuilder] = {}
        self._unknown: Counter[str] = Counter()
        self._unknown_count = 0
        self.main = self.agent(MAIN, parent=None)

    def agent(self, id: str, parent: str | None = MAIN) -> AgentBuilder:
        """The subagent with this id, made on first use."""
        if id not in self._agents:
            self._agents[id] = AgentBuilder(Agent(id, parent), self._clipper)
            self.trajectory.agents.append(self._agents[id].agent)
        return self._agents[id]

    def unknown(self, record_type: str) -> None:
        """Note a type of record that the reader does not know, and so leaves out."""
        self._unknown[record_type[:_LONGEST_TYPE] or "(none)"] += 1
        self._unknown_count += 1
        if self._unknown_count > UNKNOWN_RECORDS:
            raise UnreadableError(f"more than the limit of {UNKNOWN_RECORDS:,} records are of unknown types")

    def finish(self) -> Trajectory:
        """The run so far. The file and events give the id, start and output tokens that are not set."""
        draft = self.trajectory
        run = replace(draft, agents=list(map(replace, draft.agents)), notes=list(draft.notes))
        run.id = run.id or self._fallback_id
        for agent in run.agents:
            if agent.output_tokens is None:
                agent.output_tokens = output_tokens(agent)
            if not 0 <= (agent.output_tokens or 0) < _MOST_TOKENS:
                agent.output_tokens = None
        if run.started is None:
            run.started = first_time(run.main)
        if self._unknown:
            types = ", ".join(excerpt(name, 40) for name, _ in self._unknown.most_common(5))
            run.notes.append(f"skipped {counted(self._unknown_count, 'record')} of unknown type: {types}")
        return run


def bill(turn: Turn, usage: Usage | None) -> None:
    """Give a reply its tokens. Logs write zeros where they did not count."""
    if usage is not None and 0 < usage.context + usage.output < _MOST_TOKENS:
        turn.usage, turn.context_tokens, turn.output_tokens = usage, usage.context or None, usage.output


def usage_within(context: int, output: int, cache_read: int = 0, cache_write: int = 0) -> Usage:
    """Usage from a count of the input that includes the cached tokens, as OpenAI's and Google's do."""
    return Usage(max(context - cache_read - cache_write, 0), cache_read, cache_write, 0, output)


def is_real_id(id: str | None) -> bool:
    """Publishers blank out ids, so equal ids of that kind say nothing."""
    return id is not None and id != "" and "REDACTED" not in id


def is_random_id(id: str | None) -> bool:
    """Whether the id was drawn at random, and is no counter such as `call_1` or `toolu_00000000000000001`."""
    return id is not None and len(id) > 20 and len(set(id)) > 11 and is_real_id(id)


def first_time(agent: Agent) -> float | None:
    return next((event.time for event in agent.events if event.time is not None), None)


def output_tokens(agent: Agent) -> int | None:
    counts = [turn.output_tokens for turn in agent.billed_turns if turn.output_tokens is not None]
    return sum(counts) if counts else None


def _as_mapping(arguments: Any) -> dict[str, Any]:
    if arguments is None or arguments == "":
        return {}
    parsed = (
        parse(arguments) if isinstance(arguments, str) and arguments.lstrip().startswith("{") else arguments
    )
    return parsed if isinstance(parsed, dict) else {"input": arguments}
