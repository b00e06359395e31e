"""Session files of Claude Code and Qoder."""

from collections.abc import Callable
from typing import ClassVar

from msgspec import Raw, Struct, field

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import bracket, decode
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.builder import RunBuilder, first_time
from wakeline.process.readers.base.delegation import first_message, link_by_prompt
from wakeline.process.readers.base.profile import Format, stem
from wakeline.process.readers.base.reader import NoRunError, Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import text_of
from wakeline.process.readers.claude import has_parts, subagent_id
from wakeline.process.readers.claude.records import Attachment, Body, Line
from wakeline.process.readers.claude.thread import Repeats, Thread, is_injected
from wakeline.process.trajectory import MAIN, Snapshot, Trajectory, Turn

_QODER_TYPES = frozenset(
    {"session_meta", "workspace-directories", "runtime-config", "token-stats", "active-leaf"}
)
_BOOKKEEPING = frozenset(
    {
        "summary",
        "frame-link",
        "queue-operation",
        "ai-title",
        "custom-title",
        "last-prompt",
        "mode",
        "permission-mode",
    }
    | {"pr-link", "bridge-session", "agent-name", "agent-color", "agent-setting", "worktree-state", "tag"}
    | {"atis-latch", "attribution-snapshot", "content-replacement", "fork-context-ref"}
    | {
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "tools-used",
        "call-started",
    }
)
_TYPES = (
    *_QODER_TYPES,
    *_BOOKKEEPING,
    "user",
    "assistant",
    "system",
    "attachment",
    "progress",
    "file-history-snapshot",
)
_OWN_KEYS = ("parentUuid", "sessionId", "leafUuid", "isSnapshotUpdate", "snapshot", "isSidechain")
_SHOWN_ATTACHMENTS = frozenset(
    {"skill_listing", "hook_additional_context", "file", "directory", "nested_memory", "edited_text_file"}
    | {"selected_lines_in_ide", "mcp_instructions_delta"}
)
_HARNESS_AGENTS = ("acompact-", "aprompt_suggestion-", "aside_question-")
FORMATS = (
    Format("claude-code", "claude-code"),
    Format("qoder", "qoder", lacks="tokens, with hosted models"),
)


def recognises(source: Source) -> bool:
    if has_parts(source.head):
        return False
    if "type" in source.keys and not source.keys.isdisjoint(_OWN_KEYS):
        return all(line.type in _TYPES for line in source.peek(_Sample, 1)) or _has_conversation(source)
    return _has_conversation(source)


def _has_conversation(source: Source) -> bool:
    # The first lines can be of a type that is new to us, or stripped to the message alone.
    is_streamed = "sessionId" not in source.keys and bytes(source.fields.get("subtype", b"")) == b'"init"'
    return (
        not is_streamed and b'"message"' in source.head and any(map(_is_conversation, source.peek(_Sample)))
    )


class _Sample(Struct):
    type: object = None
    message: Raw = Raw(b"null")
    session_id: object = None
    own_id: object = field(default=None, name="sessionId")


def _is_conversation(line: _Sample) -> bool:
    is_streamed = line.session_id is not None and line.own_id is None
    return line.type in ("user", "assistant") and bracket(line.message) == b"{" and not is_streamed


class _Session(Parser[Line]):
    shape = Line

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._run = RunBuilder(source, FORMATS[0])
        self._main = Thread(self._run.main)
        self._threads = {MAIN: self._main}
        self._sidechains: dict[str | None, Thread] = {}
        self._turns_at: dict[str, int] = {}
        self._repeats = Repeats()
        self._owner = subagent_id(source.path, "", is_sidechain=False)
        self._first: Line | None = None

    def feed(self, line: Line) -> None:
        handler = self._HANDLERS.get(line.type)
        if handler is None:
            if line.type not in _BOOKKEEPING:
                self._run.unknown(line.type)
        elif self._repeats.is_new(line):
            handler(self, line)
            self._turns_at[line.uuid] = len(self._main.calls_before_turn)

    def finish(self) -> Trajectory:
        run = self._run.finish()
        if self._first is not None:
            run.cwd = self._first.cwd
            run.in_repository = True if self._first.git_branch not in (None, "", "HEAD") else None
        run.model = self._main.model or run.model
        if self._run.main.last_turn is None:
            if len(run.agents) > 1:
                self._promote_subagent(run)
            elif self._main.unanswered_prompt:
                run.main.events = [*run.main.events, Turn()]
        link_by_prompt(run)
        return run

    def _promote_subagent(self, run: Trajectory) -> None:
        """The file is a subagent's own."""
        del run.agents[0]
        own = run.main
        if first_message(own) == "Warmup":
            raise NoRunError("a warm-up of Claude Code's, with no work in it", own.billed_turns)
        has_no_task = own.id.startswith(_HARNESS_AGENTS) or all(type(event) is Turn for event in own.events)
        if has_no_task and run.format == FORMATS[0].name and not self.source.named:
            reason = "a warm-up or summary that the harness ran for itself, not a delegated task"
            raise NoRunError(reason, own.billed_turns)
        run.model, run.started = self._threads[own.id].model, first_time(own)
        run.subagent_of = self._run.trajectory.id.partition("#")[0] or "unknown"
        run.id = stem(self.source.path) if own.id.startswith("sidechain-") else own.id
        own.id, own.parent = MAIN, None

    def _thread(self, line: Line) -> Thread:
        if not (line.is_sidechain or self._owner):
            return self._main
        if id := line.agent_id or subagent_id(self.source.path, "", is_sidechain=line.is_sidechain):
            return self._subagent(id)
        # Version 1 writes subagents into the session, told apart only by their chains of uuids.
        thread = self._sidechains.get(line.parent_uuid) or self._subagent(f"sidechain-{len(self._threads)}")
        self._sidechains[line.uuid] = thread
        return thread

    def _subagent(self, id: str) -> Thread:
        if id not in self._threads:
            self._threads[id] = Thread(self._run.agent(id))
            self._threads[id].input_includes_cache = self._main.input_includes_cache
        return self._threads[id]

    def _message(self, line: Line) -> None:
        body = line.message if isinstance(line.message, Body) else Body(content=line.message or "")
        if line.session_id != self._run.trajectory.id or self._first is None:
            self._identify(line)
        thread = self._thread(line)
        if line.type == "user":
            self._notice_rewind(line, body)
            thread.user(line, body)
            return
        if body.usage and body.usage.context_usage_ratio is not None:
            self._qoder(line)
        thread.assistant(line, body)

    def _identify(self, line: Line) -> None:
        # A resumed session can open with lines that keep the id of the one before.
        self._run.trajectory.id = line.session_id or self._run.trajectory.id
        self._first = self._first or line
        if line.parent_uuid == "":
            self._qoder(line)

    def _notice_rewind(self, line: Line, body: Body) -> None:
        """A prompt that follows on from an earlier reply. Local commands do so too, with no rewind."""
        if not isinstance(body.content, str) or line.is_sidechain or line.is_meta or line.is_compact_summary:
            return
        turns = self._main.calls_before_turn
        kept = self._turns_at.get(line.parent_uuid or "-", len(turns))
        if kept < len(turns) and not is_injected(body.content):
            self._run.main.rewind(turns[kept], epoch(line.timestamp))

    def _system(self, line: Line) -> None:
        thread = self._thread(line)
        if line.subtype == "compact_boundary":
            thread.compaction(line.compact_metadata, epoch(line.timestamp))

    def _attachment(self, line: Line) -> None:
        attached, builder = line.attachment or Attachment(), self._thread(line).builder
        if attached.type == "queued_command":
            text = text_of(attached.prompt)
            builder.message("injected" if is_injected(text) else "user", text, epoch(line.timestamp))
        elif attached.type in _SHOWN_ATTACHMENTS:
            text = text_of(
                [attached.filename, attached.snippet, text_of(attached.content or attached.blocks)]
            )
            builder.message("injected", text, epoch(line.timestamp))

    def _progress(self, line: Line) -> None:
        """A subagent's messages, relayed. Its own file replaces them if it is there."""
        if line.is_sidechain:
            self._thread(line)
        if line.data is None or line.data.type != "agent_progress" or not line.data.agent_id:
            return
        try:
            relayed = decode(line.data.message, Line, self.source.losses)
        except UnreadableError:
            return
        if call := self._run.main.waiting(line.parent_call or ""):
            call.delegate = line.data.agent_id
        relayed.is_sidechain, relayed.agent_id, relayed.cwd = True, line.data.agent_id, line.cwd
        self.feed(relayed)

    def _snapshot(self, line: Line) -> None:
        paths = list(line.snapshot.tracked_file_backups) if line.snapshot else [line.tracking_path]
        self._run.main.add(Snapshot(paths=paths))

    def _qoder(self, line: Line) -> None:
        run = self._run.trajectory
        run.format = run.agent = "qoder"
        run.window = line.context_window or run.window
        run.model = line.model or run.model
        for thread in self._threads.values():
            thread.input_includes_cache = True

    _HANDLERS: ClassVar[dict[str, Callable[["_Session", Line], None]]] = {
        "user": _message,
        "assistant": _message,
        "system": _system,
        "attachment": _attachment,
        "progress": _progress,
        "file-history-snapshot": _snapshot,
        "file-history-delta": _snapshot,
        **dict.fromkeys(_QODER_TYPES, _qoder),
    }


PARSER = _Session
read = PARSER.read
