"""The response items of one Codex thread, turned into events."""

import re
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from wakeline.formats.json_values import parse
from wakeline.process.readers.base.builder import AgentBuilder, bill, is_random_id, is_real_id
from wakeline.process.readers.base.values import text_of
from wakeline.process.readers.codex.records import Item, Tokens
from wakeline.process.trajectory import Call, Snapshot, Status, Turn

_HEADER_STARTS = ("Chunk ID:", "Command:", "Exit code:", "Wall time", "Script ", "Process ")
_HEADER_END = re.compile(r"^Output:\n?", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process|Script) running with (session|cell) ID (\S+)$", re.MULTILINE)
_SCRIPTED_EXIT_CODE = re.compile(r'"wall_time_seconds":\s*[\d.e-]+,\s*"exit_code":\s*(-?\d{1,10})')
_VOLATILE = re.compile(r'"(?:chunk_id|wall_time_seconds)":\s*(?:"\w+"|[\d.e-]+),\s*')
_FAILED = re.compile(
    r"(?P<malformed>failed to parse function arguments|unsupported (?:custom tool )?call|invalid arguments)"
    r"|(?P<cancelled>aborted(?: by user|$)|Wall time: [\d.]+ seconds\naborted by user)"
    r"|(?P<denied>(?:exec command|patch) rejected|(?:user )?(?:rejected|cancelled) (?:by user|MCP)"
    r"|approval policy is |failed in sandbox|(?:Command|Tool call) blocked by PreToolUse hook)"
    r"|(?P<error>(?:apply_patch verification|collab \w+|[\w/]+) failed(?::| for )|execution error"
    r"|tool call error|Full-history forked agents|unable to locate image)"
)
_REFUSED = re.compile(
    r"Rejected\(|Sandbox\(Denied|SandboxDenied|rejected by (?:the )?user|approval policy is "
)
_RULES = ("# AGENTS.md instructions", "<user_instructions>", "<INSTRUCTIONS>")
_INJECTED = re.compile(
    r"\s*<(?:environment_context|subagent_notification|turn_aborted|recommended_plugins|user_action|skill"
    r"|user_shell_command|goal_context|hook_prompt|codex_internal_context|image|/image)\b"
)
_CWD = re.compile(r"<cwd>([^<]+)</cwd>")
_SPAWNED = re.compile(r'\{\s*"agent_id":\s*"([^"]+)"')
_HOSTED_TOOLS = ("web_search_call", "image_generation_call", "tool_search_call", "tool_search_output")
_SCRIPTED_POLL = re.compile(r"""tools\.write_stdin\(\s*\{[^}]{0,200}?session_id["']?\s*:\s*(\d+)""")
_SCRIPTED_RUNNING = re.compile(r'"wall_time_seconds":\s*[\d.e-]+,\s*"session_id":\s*(\d+)')


class Output(NamedTuple):
    """A call's result. Codex flags no failure, so its fate is read from the text around the output."""

    text: str
    status: Status = Status.OK
    exit_code: int | None = None
    running: str | None = None  # the handle by which later calls poll it


def read_output(text: str) -> Output:
    """Timings and chunk ids are taken off, so that equal output has equal text."""
    if text.startswith(_HEADER_STARTS) and (end := _HEADER_END.search(text)):
        return _with_header(text[: end.start()], text[end.end() :])
    if text.startswith('{"output"') and (wrapped := _unwrapped(text)):
        return wrapped
    failed = _FAILED.match(text)
    if failed is None:
        return Output(text)
    return Output(text, Status.DENIED if _REFUSED.search(text) else Status(failed.lastgroup or "error"))


def _with_header(header: str, body: str) -> Output:
    if running := _RUNNING.search(header):
        return Output(f"{running[0]}\n{body}", running=f"{running[1]} {running[2]}")
    if header.startswith("Script "):
        return _of_script(header, body.removeprefix("\n"))
    code = _EXIT_CODE.search(header)
    return Output(body, exit_code=int(code[1]) if code else None)


def _of_script(header: str, body: str) -> Output:
    if header.startswith("Script failed"):
        return Output(body, Status.DENIED if _REFUSED.search(body[-2000:]) else Status.ERROR)
    if header.startswith("Script terminated"):
        return Output(body, Status.CANCELLED)
    codes = [int(code) for code in _SCRIPTED_EXIT_CODE.findall(body)]
    running = _SCRIPTED_RUNNING.search(body)
    code = max(codes, key=bool) if codes else None
    return Output(_VOLATILE.sub("", body), exit_code=code, running=running and f"session {running[1]}")


def _unwrapped(text: str) -> Output | None:
    match parse(text):
        case {"output": str(output), "metadata": {"exit_code": int(code)}}:
            return Output(output, exit_code=code)
    return None


class Thread:
    """Takes the items of one thread in order."""

    def __init__(self, builder: AgentBuilder, cwd: str | None) -> None:
        self.builder = builder
        self.cwd = cwd
        self.model: str | None = None
        self._open_turn: Turn | None = None
        self._calls: dict[str | None, Call] = {}
        self._early_exit_codes: dict[str | None, int | None] = {}
        self.is_fast = False
        self._early_failures: set[str | None] = set()

    def count(self, tokens: Tokens, time: float | None) -> None:
        """One request to the model has ended."""
        self._open_turn = None
        turn = self.builder.last_turn
        if turn is None or turn.usage is not None:  # a summary, or a reply with nothing in it
            turn = self.builder.side_turn(tokens.usage(), self.model, time)
        else:
            bill(turn, tokens.usage())
        turn.fast = self.is_fast

    def link(self, event: Item) -> None:
        agent = event.agent_thread_id or event.new_thread_id or event.receiver_thread_id
        call = self._calls.get(event.call_id or event.event_id)
        if call is not None and agent and call.tool != "close_agent":
            call.delegate = agent

    def command_ended(self, event: Item) -> None:
        call = self._calls.get(event.call_id)
        if call is None or call.status is Status.UNANSWERED:
            self._early_exit_codes[event.call_id] = event.exit_code
        if call is not None and call.exit_code is None:
            _settle(call, Output("", exit_code=event.exit_code))

    def failed(self, id: str | None) -> None:
        """An event says so, before or after the call's output."""
        call = self._calls.get(id)
        if call is None or call.status is Status.UNANSWERED:
            self._early_failures.add(id)
        elif call.status is Status.OK:
            call.status = Status.ERROR

    def _turn(self, time: float | None) -> Turn:
        if self._open_turn is None:
            self._open_turn = self.builder.turn(time=time)
            self._open_turn.model = self.model
        return self._open_turn

    def _message(self, item: Item, time: float | None) -> None:
        if item.role == "assistant":
            self.builder.extend(self._turn(time), text_of(item.content))
            return
        self._open_turn = None
        for text in map(text_of, item.content if isinstance(item.content, list) else [item.content]):
            if item.role != "user" or text.startswith(_RULES):
                self.builder.message("injected" if text.startswith("<turn_aborted") else "system", text, time)
            elif _INJECTED.match(text):
                self.builder.message("injected", text, time)
                self.cwd = self.cwd or next(iter(_CWD.findall(text)), None)
            else:
                self.builder.message("user", text, time)

    def _from_other_agent(self, item: Item, time: float | None) -> None:
        self._open_turn = None
        parts = item.content if isinstance(item.content, list) else []
        text = text_of([part for part in parts if isinstance(part, dict) and "text" in part])
        self.builder.message("user" if text.startswith("Message Type: NEW_TASK") else "injected", text, time)

    def _reasoning(self, item: Item, time: float | None) -> None:
        turn = self._turn(time)
        self.builder.extend(turn, reasoning=text_of(item.content) or text_of(item.summary))
        turn.hidden_reasoning = not turn.reasoning

    def _call(self, item: Item, time: float | None) -> None:
        if self._is_repeated_line(item.call_id, time):
            return
        self._turn(time)
        name = item.name or item.type.removesuffix("_call")
        if item.namespace and item.namespace.startswith("mcp__"):
            name = f"{item.namespace.rstrip('_')}__{name}"
        call = self.builder.call(name, item.arguments or item.input or item.action, item.call_id or "", time)
        call.cwd = self.cwd
        if handle := _polled(call):
            self.builder.poll(call, handle)
        self._calls[item.call_id] = call

    def _is_repeated_line(self, id: str | None, time: float | None) -> bool:
        """Some providers number the calls of each reply afresh, so only a random id names one call."""
        earlier = self._calls.get(id) if is_real_id(id) else None
        return earlier is not None and (is_random_id(id) or (time is not None and time == earlier.time))

    def _hosted(self, item: Item, time: float | None) -> None:
        """The provider runs these within one reply, so they are not among the agent's executed calls."""
        if item.type == "web_search_call":
            asked = item.action if isinstance(item.action, dict) else {}
            self._turn(time).searches.append(text_of(asked.get("query") or asked.get("url")))
        self.builder.message("injected", f"[{item.type}] {text_of(item.action or item.tools)}", time)

    def _output(self, item: Item, time: float | None) -> None:
        self._open_turn = None
        content = item.output.get("content", item.output) if isinstance(item.output, dict) else item.output
        output = read_output(text_of(content))
        early_code = self._early_exit_codes.pop(item.call_id, None)
        code = early_code if output.exit_code is None else output.exit_code
        call = self.builder.answer(item.call_id or "", output.text, output.status, exit_code=code, time=time)
        if call is None:
            return
        if item.call_id in self._early_failures:
            self._early_failures.remove(item.call_id)
            self.failed(item.call_id)
        if spawned := _SPAWNED.match(output.text):
            call.delegate = spawned[1]
        self._follow_process(call, output)

    def _follow_process(self, call: Call, output: Output) -> None:
        """A slow command's fate comes with a later poll, and belongs to the call that started it."""
        processes = self.builder.processes
        starter = processes.get(_polled(call)) if call.continues else None
        if output.running:
            processes[output.running] = starter or call
        elif starter is not None and (output.exit_code is not None or call.tool == "wait"):
            _settle(starter, output)
            call.status = Status.OK

    def _snapshot(self, _: Item, time: float | None) -> None:
        self.builder.add(Snapshot(time=time))

    HANDLERS: ClassVar[dict[str, Callable[["Thread", Item, float | None], None]]] = {
        "message": _message,
        "agent_message": _from_other_agent,
        "reasoning": _reasoning,
        "ghost_snapshot": _snapshot,
        **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call"), _call),
        **dict.fromkeys(("function_call_output", "custom_tool_call_output"), _output),
        **dict.fromkeys(_HOSTED_TOOLS, _hosted),
    }


def _polled(call: Call) -> str:
    """The handle of the process or script that the call asks about, as `Output.running` spells it."""
    if call.tool == "write_stdin":
        return f"session {call.arguments.get('session_id')}"
    if call.tool == "wait":
        return f"cell {call.arguments.get('cell_id')}"
    script = str(call.arguments.get("input")) if call.tool == "exec" else ""
    found = _SCRIPTED_POLL.search(script) if script.count("tools.") == 1 else None
    return f"session {found[1]}" if found else ""


def _settle(call: Call, output: Output) -> None:
    call.exit_code = output.exit_code
    if call.status is Status.OK:
        call.status = Status.ERROR if output.exit_code else output.status
