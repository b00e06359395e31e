"""One agent's `user` and `assistant` lines, turned into events."""

import re
from sys import intern

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import AgentBuilder, bill, is_random_id, is_real_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.base.values import text_of
from wakeline.process.readers.claude.records import Block, Body, Boundary, Line
from wakeline.process.trajectory import Call, Compaction, Interrupt, Status, Turn

_DELEGATING = frozenset({"Task", "Agent", "Skill", "SendMessage"})
_POLLING = {"BashOutput": "bash_id", "TaskOutput": "task_id"}
_IN_BACKGROUND = re.compile(r"Command [^\n]{0,120}background[^\n]{0,40}?ID: ([\w-]+)")
_MOST_EARLY_RESULTS = 32
_AGENT_ID = re.compile(rb'"agentId":\s*"([^"]+)"')
INTERRUPT = "[Request interrupted by user"
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\b")
_FAILURES = re.compile(
    r"(?:<tool_use_error>)?(?:Error: )?(?:"
    r"(?P<cancelled>Sibling tool call errored|Cancelled: |\[Request interrupted|Interrupted by user"
    r"|Tool (?:use|call|execution) (?:was )?(?:interrupted|cancelled|aborted)|Streaming fallback)"
    r"|(?P<malformed>InputValidationError|No such tool available|Invalid tool parameters|MCP error -32602)"
    r"|(?P<denied>The user doesn't want to|This command requires approval"
    r"|Claude requested permissions|This Bash command contains multiple operations"
    r"|Permission (?:to use|for this) |Blocked: "
    r"|Wakeline: |User (?:rejected|denied)|(?:Hook )?PreToolUse:\S+ (?:hook|denied)"
    r"|.{0,300} was blocked\. For security))"
)
_INJECTED = re.compile(
    r"\s*(?:<(?:system-reminder|local-command-|task-notification|teammate-message|bash-(?:input|std)|ide_"
    r"|command-name|user-prompt-submit-hook|user-memory-input|agent-notification|bash-notification)"
    r"|Caveat: The messages below|Stop hook feedback:)"
)
_COMMAND_NAME = re.compile(r"<command-name>([^<]+)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>\s*[^<\s]")
_SETTINGS_COMMAND = re.compile(r"<command-name>/?(?:model|compact|resume|config|effort|rename|mcp|add-dir)<")
_UUID_LENGTH = 36


class Thread:
    """The main agent or one subagent of a session."""

    def __init__(self, builder: AgentBuilder) -> None:
        self.builder = builder
        self.model: str | None = None
        self.input_includes_cache = False
        self.unanswered_prompt = False  # the harness replied in the model's place
        self.calls_before_turn: list[int] = []
        self._turns: dict[str, Turn] = {}
        self._call_ids: set[tuple[str, str]] = set()
        self._turn_is_open = False
        self._just_denied = False
        # A quick tool's result can be written before its call.
        self._early_results: dict[str, tuple[Block, Line, float | None]] = {}

    def assistant(self, line: Line, body: Body) -> None:
        if body.model == "<synthetic>":
            self.unanswered_prompt = True
            return
        turn = self._turns.get(body.id) or self._next_turn(body, epoch(line.timestamp))
        self._just_denied = False
        if body.usage is not None:
            usage = body.usage.usage(input_includes_cache=self.input_includes_cache)
            # The early lines of a reply hold a placeholder for its output.
            if usage.output >= (turn.output_tokens or 0):
                bill(turn, usage)
                turn.cost_usd, turn.fast = line.cost, turn.fast or body.usage.speed == "fast"
        if isinstance(body.content, str):
            self.builder.extend(turn, body.content)
            return
        for block in body.content:
            if block.type == "tool_use":
                self._call(block, body.id, line)
            else:
                self._say(turn, block)

    def user(self, line: Line, body: Body) -> None:
        time = epoch(line.timestamp)
        self._turn_is_open = False
        if isinstance(body.content, str):
            self._text(body.content, line, time)
            return
        for block in body.content:
            if block.type == "tool_result":
                self._result(block, line, time)
            else:
                self._text(block.text or ("[image]" if block.type == "image" else ""), line, time)

    def compaction(self, boundary: Boundary | None, time: float | None) -> None:
        sizes = boundary or Boundary()
        before = sizes.before or sizes.streamed_before
        self.builder.add(Compaction(tokens_before=before, tokens_after=sizes.after, time=time))

    def _next_turn(self, body: Body, time: float | None) -> Turn:
        """A reply takes a line for each block. Only where it has no id does a user line end it."""
        has_id = is_real_id(body.id)
        if has_id or not self._turn_is_open or self.builder.last_turn is None:
            self.calls_before_turn.append(self.builder.call_count)
            turn = self.builder.turn(time=time)
            turn.model = self.model = intern(body.model) or self.model
        else:
            turn = self.builder.last_turn
        if has_id:
            self._turns[body.id], turn.id = turn, body.id
        self._turn_is_open = True
        return turn

    def _say(self, turn: Turn, block: Block) -> None:
        if block.text or block.thinking:
            self.builder.extend(turn, block.text, block.thinking)
        elif block.type.endswith("thinking"):
            turn.hidden_reasoning = True

    def _call(self, block: Block, message_id: str, line: Line) -> None:
        key = (message_id, block.id)
        if key in self._call_ids and (is_real_id(block.id) if message_id else is_random_id(block.id)):
            return
        self._call_ids.add(key)
        self.builder.call(block.name, block.input, block.id, epoch(line.timestamp)).cwd = line.cwd and intern(
            line.cwd
        )
        if self._early_results and (early := self._early_results.pop(block.id, None)):
            self._result(*early)

    def _result(self, block: Block, line: Line, time: float | None) -> None:
        text = text_of(block.content)
        status, code = failure(text) if block.is_error else (Status.OK, None)
        call = self.builder.answer(block.tool_use_id, text, status, exit_code=code, time=time)
        self._just_denied = self._just_denied or status is Status.DENIED
        if call is None:
            self._keep_for_its_call(block, line, time)
            return
        call.cut_by_log = text.startswith("<persisted-output>")
        if call.tool in _DELEGATING:
            _link(call, line)
        elif call.tool in _POLLING:
            self.builder.poll(call, call.arguments.get(_POLLING[call.tool]))
        elif text.startswith("Command ") and (started := _IN_BACKGROUND.match(text)):
            self.builder.processes[started[1]] = call

    def _keep_for_its_call(self, block: Block, line: Line, time: float | None) -> None:
        self._early_results[block.tool_use_id] = (block, line, time)
        if len(self._early_results) > _MOST_EARLY_RESULTS:
            del self._early_results[next(iter(self._early_results))]

    def _text(self, text: str, line: Line, time: float | None) -> None:
        if line.is_compact_summary:
            self._summary(text, time)
        elif text.startswith(INTERRUPT):
            if not self._just_denied:
                self.builder.add(Interrupt(time=time))
            self._just_denied = False
        elif line.is_meta or is_injected(text):
            self.builder.message("injected", text, time)
        else:
            self.builder.message("user", as_typed(text), time)

    def _summary(self, text: str, time: float | None) -> None:
        for event in reversed(self.builder.agent.events):
            if type(event) is Compaction:
                event.summary = self.builder.clip(text)
                return
            if type(event) is Turn:
                break
        self.builder.add(Compaction(summary=self.builder.clip(text), time=time))


def _link(call: Call, line: Line) -> None:
    if found := _AGENT_ID.search(line.tool_use_result):
        call.delegate = found[1].decode(errors="replace")


def failure(text: str) -> tuple[Status, int | None]:
    """The status and exit code of a result that is flagged as an error."""
    if code := _EXIT_CODE.match(text):
        return Status.CANCELLED if INTERRUPT in text[:80] else Status.ERROR, int(code[1])
    known = _FAILURES.match(text)
    return Status(known.lastgroup or "error") if known else Status.ERROR, None


def as_typed(text: str) -> str:
    """A slash command without the markup that it is stored in."""
    name = _COMMAND_NAME.search(text, 0, 1000) if text.startswith("<command-") else None
    if name is None:
        return text
    arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
    return f"{name[1]} {arguments}".strip()


def is_injected(text: str) -> bool:
    if text.startswith("<command-name>") and _COMMAND_ARGUMENTS.search(text):
        # `/goal tidy the tests` is a request; `/model opus` is not.
        return _SETTINGS_COMMAND.match(text) is not None
    return _INJECTED.match(text) is not None


class Repeats:
    """Spots lines that a file holds twice, as after a resume or a concatenation."""

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def is_new(self, line: Line) -> bool:
        """A true UUID names one line. Made-up ones such as `u1` recur, so the message must match too."""
        if not is_real_id(line.uuid):
            return True
        key = line.uuid if len(line.uuid) == _UUID_LENGTH else (line.uuid, digest(repr(line.message)))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new
