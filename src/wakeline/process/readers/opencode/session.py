"""The messages of one OpenCode session, turned into a run."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from wakeline.formats.dates import epoch
from wakeline.process.guard_messages import without_nudge
from wakeline.process.readers.base.builder import RunBuilder, bill
from wakeline.process.readers.base.delegation import adopt
from wakeline.process.readers.base.profile import Format, Kin
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import amount, text_of
from wakeline.process.readers.opencode.records import Entry, Metadata, Part, Session, Tokens
from wakeline.process.trajectory import Compaction, Interrupt, Snapshot, Status, Trajectory, Turn, Usage

_FORK_TITLE = re.compile(r"\(fork #\d+\)$")
_NOTE_LENGTH = 600
_KILLED = re.compile(
    r"<(?:shell|bash)_metadata>[^<]*?(?:(?P<error>exceeding timeout)|(?P<cancelled>User aborted))"
)
_FAILURES = re.compile(
    r"(?:Error: )?(?:(?P<cancelled>Tool execution (?:aborted|was interrupted|interrupted)"
    r"|The operation was aborted)"
    r"|(?P<denied>The user (?:rejected permission|has specified a rule|dismissed)|Permission denied: "
    r"|Wakeline: )"
    r"|(?P<malformed>The \S+ tool was called with invalid arguments|Invalid (?:tool )?input|Unknown tool))"
)
_ROLES: dict[str, Literal["system", "injected"]] = {
    "system": "system",
    "synthetic": "injected",
    "skill": "injected",
    "shell": "injected",
}
_QUIET_PARTS = frozenset({"patch", "file", "agent", "retry", "subtask", "compaction"})
_QUIET_MESSAGES = frozenset({"agent-switched", "model-switched", "location-switched", "idle"})


def read_session(source: Source, format: Format, session: Session, messages: Iterable[Entry]) -> Trajectory:
    """`messages` are in order, each with its parts in `content`."""
    reader = SessionReader(source, format, session)
    is_fork = session.forked_from or _FORK_TITLE.search(session.title)
    forked_at = (session.time.created or 0) if is_fork else 0
    for message in messages:
        if (message.time.created or forked_at) < forked_at:
            reader.run.main.agent.inherits_context = True
        else:
            reader.feed(message)
    return reader.run.finish()


class SessionReader:
    """Takes the messages of one session, or the parts of its replies, one at a time."""

    def __init__(self, source: Source, format: Format, session: Session) -> None:
        self.run = RunBuilder(source, format, id=session.id)
        self.run.trajectory.cwd = session.directory
        self.run.trajectory.subagent_of = session.parent or None
        self._main = self.run.main
        self._open_turn: Turn | None = None
        self._cwd: str | None = None
        self._system = ""

    def feed(self, message: Entry) -> None:
        kind, time = message.role or message.type, epoch(message.time.created)
        if kind == "compaction" or (kind == "assistant" and message.summary is True):
            self._compaction(message, time)
        elif kind == "assistant":
            self._reply(message, time)
        elif kind == "user":
            self._prompt(message, time)
        elif kind in _ROLES:
            self._main.message(_ROLES[kind], message.text or message.command, time)
        elif kind not in _QUIET_MESSAGES:
            self.run.unknown(kind)

    def part(self, part: Part, time: float | None) -> None:
        """One part of a reply. A reply can hold several steps, each one request to the model."""
        if part.type in ("step-start", "snapshot"):
            self._note_snapshot(part.snapshot, time)
            self.turn(time)
        elif part.type == "step-finish":
            _count(self.turn(time), part)
            self._open_turn = None
        elif part.type == "text":
            self._main.extend(self.turn(time), part.text)
        elif part.type == "reasoning":
            turn = self.turn(time)
            self._main.extend(turn, reasoning=part.text.replace("[REDACTED]", ""))
            turn.hidden_reasoning = not turn.reasoning
        elif part.type == "tool":
            self.turn(time)
            self._tool(part)
        elif part.type not in _QUIET_PARTS:
            self.run.unknown(part.type)

    def turn(self, time: float | None) -> Turn:
        if self._open_turn is None:
            self._open_turn = self._main.turn(time=time)
            self._open_turn.model = self.run.trajectory.model
        return self._open_turn

    def _prompt(self, message: Entry, time: float | None) -> None:
        system = text_of(message.system)
        if system and system != self._system:
            self._system = system
            self._main.message("system", system, time)
        self._main.message("user", message.text, time)
        for part in message.content:
            self._main.message("injected" if part.synthetic else "user", part.text or part.prompt, time)

    def _reply(self, message: Entry, time: float | None) -> None:
        run = self.run.trajectory
        run.model = message.model_id or _model_name(message.model) or run.model
        self._cwd, run.cwd = message.path.cwd, run.cwd or message.path.cwd
        self._open_turn = None
        if isinstance(message.snapshot, dict):
            self._note_snapshot(text_of(message.snapshot.get("start")), time)
        first = self.turn(time)
        for part in message.content:
            self.part(part, time)
        if first.output_tokens is None:  # the message repeats the usage of its steps
            _count(first, message)
        match message.error:
            case {"name": "MessageAbortedError"} | {"type": "aborted"}:
                self._main.add(Interrupt(time=epoch(message.time.completed) or time))

    def _compaction(self, message: Entry, time: float | None) -> None:
        if message.error or message.status == "failed":
            return
        summary = text_of([part.text for part in message.content if part.type == "text"])
        if isinstance(message.summary, str):
            summary = message.summary
        self._main.add(Compaction(summary=self._main.clip(summary), time=time))
        if message.tokens is not None:
            model = message.model_id or self.run.trajectory.model
            self._main.side_turn(_usage(message.tokens), model, time).cost_usd = amount(message.cost)

    def _note_snapshot(self, tree: str | None, time: float | None) -> None:
        if tree:
            self.run.trajectory.in_repository = True
            self._main.add(Snapshot(time=time))

    def _tool(self, part: Part) -> None:
        state = part.state
        metadata = state.metadata or state.structured or Metadata()
        started, ended = _times(part)
        call = self._main.call(part.tool or part.name, state.input, part.call_id or part.id, started)
        call.cwd = self._cwd
        call.delegate = metadata.session or metadata.session_v2
        call.pruned = bool(state.time.compacted or part.time.pruned)
        if state.status not in ("pending", "streaming", "running"):
            text, status = _result(part)
            text, nudge = without_nudge(text)
            self._main.message("injected", nudge, ended)
            if (
                status is Status.OK
                and metadata.exit is None
                and (killed := _KILLED.search(text[-_NOTE_LENGTH:]))
            ):
                status = Status(killed.lastgroup or "error")
            self._main.answer(call, text, status, exit_code=metadata.exit, time=ended)


def _times(part: Part) -> tuple[float | None, float | None]:
    old, new = part.state.time, part.time
    return epoch(old.start or new.ran or new.created), epoch(old.end or new.completed)


def _result(part: Part) -> tuple[str, Status]:
    state = part.state
    if state.status != "error":
        # OpenCode hands a call that fits no tool to one named `invalid`.
        return text_of(
            state.output or state.content
        ), Status.MALFORMED if part.tool == "invalid" else Status.OK
    text = text_of(state.error.get("message") if isinstance(state.error, dict) else state.error)
    return text, kind_of_failure(text)


def kind_of_failure(error: str) -> Status:
    known = _FAILURES.match(error)
    return Status(known.lastgroup or "error") if known else Status.ERROR


def _model_name(model: object) -> str | None:
    match model:
        case {"modelID": str(name)} | {"id": str(name)}:
            return name
    return None


def _count(turn: Turn, record: Part | Entry) -> None:
    if record.tokens is not None:
        bill(turn, _usage(record.tokens))
        turn.cost_usd = amount(record.cost)


def _usage(tokens: Tokens) -> Usage:
    """Reasoning is inside `output` for some providers and beside it for others. Only the total tells."""
    usage = Usage(tokens.input, tokens.cache.read, tokens.cache.write, output=tokens.output)
    is_beside = tokens.total == usage.context + tokens.output + tokens.reasoning
    return usage + Usage(output=tokens.reasoning) if is_beside or tokens.reasoning > tokens.output else usage


def top_sessions(sessions: list[Session]) -> list[Session]:
    ids = {session.id for session in sessions}
    return [session for session in sessions if session.parent not in ids or session.parent == session.id]


def kin_of_each(sessions: list[Session]) -> list[Kin]:
    return [
        Kin(id=top.id, cwd=top.directory, started=epoch(top.time.created), ended=epoch(top.time.updated))
        for top in top_sessions(sessions)
    ]


def read_store(
    source: Source, format: Format, sessions: list[Session], messages: Callable[[str], Iterable[Entry]]
) -> Iterator[Trajectory]:
    children: dict[str | None, list[Session]] = {}
    for session in sessions:
        if session.parent != session.id:
            children.setdefault(session.parent, []).append(session)
    by_id = {session.id: session for session in sessions}
    for top in (
        [by_id[id] for id in source.sessions if id in by_id] if source.sessions else top_sessions(sessions)
    ):
        family = [top]
        for member in family:
            family.extend(children.pop(member.id, ()))
        run, *subagents = (read_session(source, format, member, messages(member.id)) for member in family)
        adopt(run, subagents)
        yield run
