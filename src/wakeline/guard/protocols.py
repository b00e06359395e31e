"""Each agent's hooks: what they are sent, and how they answer."""

import json
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from wakeline.guard.watcher import Remark
from wakeline.process.loading import Job, load
from wakeline.process.loading.discovery import logs_in
from wakeline.process.readers import opencode
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import Result
from wakeline.process.readers.base.values import dig, string, text_of, whole_number
from wakeline.process.readers.claude import session as claude_session
from wakeline.process.readers.claude import thread as claude_thread
from wakeline.process.readers.codex import rollout
from wakeline.process.readers.codex.thread import read_output
from wakeline.process.readers.gemini import chats
from wakeline.process.readers.opencode.session import kind_of_failure
from wakeline.process.trajectory import Event, Status


class Phase(Enum):
    """When a hook fires."""

    PROMPT = "prompt"
    BEFORE = "before"
    AFTER = "after"
    END = "end"


class Payload(Struct, kw_only=True):
    """What a hook is sent. The agents agree on most names, and our plug-in for OpenCode uses them too."""

    hook_event_name: str = ""
    session_id: str = ""
    agent_id: str | None = None  # of a subagent
    transcript_path: str | None = None
    cwd: str = ""
    prompt: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None
    parent_tool_use_id: str | None = None  # of the script or command that made this call
    reply_id: str | None = None
    tool_response: Any = None
    error: Any = None
    is_interrupt: bool | None = None
    last_assistant_message: str | None = None
    prompt_response: str | None = None
    stop_hook_active: bool | None = None


class Protocol:
    """Claude Code's hooks, which the other agents have taken up with changes."""

    name = "claude"
    product = "claude-code"  # as its reader's profile is named
    phases: ClassVar[Mapping[str, Phase]] = {
        "UserPromptSubmit": Phase.PROMPT,
        "PreToolUse": Phase.BEFORE,
        "PostToolUse": Phase.AFTER,
        "PostToolUseFailure": Phase.AFTER,
        "Stop": Phase.END,
    }
    parser: type[Parser[Any]] | None = claude_session.PARSER
    # Claude Code logs a result after its hook has run, and an edit that does not match fires no hook at all.
    calls_from_log = True
    needs_exit_code = False  # from the log, to know whether a call failed
    _stop = "ask"

    def log(self, payload: Payload) -> Path | None:
        if not payload.transcript_path:
            return None
        path = Path(payload.transcript_path)
        is_parents = self.name == "claude" and payload.agent_id and not path.name.startswith("agent-")
        return path.with_suffix("") / f"subagents/agent-{payload.agent_id}.jsonl" if is_parents else path

    def stored_events(self, payload: Payload) -> list[Event]:
        """The session so far, for an agent whose log cannot be followed."""
        del payload
        return []

    def is_from_user(self, prompt: str) -> bool:
        return not claude_thread.is_injected(prompt)

    def result(self, payload: Payload) -> Result:
        if payload.error is not None:
            text = text_of(payload.error)
            status, code = claude_thread.failure(text)
            return Result(text, Status.CANCELLED if payload.is_interrupt else status, code)
        match response := payload.tool_response:
            case {"stdout": str(output), "stderr": str(errors)}:
                text = f"{output}\n{errors}".strip()
            case {"file": {"content": str(text)}} | str(text):
                pass
            case {"type": "update"} | {"oldString": _}:
                text = "The file has been updated."
            case {"filenames": list(names)}:
                text = string(response.get("content"), "\n".join(map(str, names)), "No matches found")
            case _:
                text = json.dumps(response)
        return Result(text, Status.OK, None)

    def answer(self, payload: Payload, remarks: list[Remark]) -> dict[str, Any]:
        """Never `allow`, which would skip the user's own permission prompts."""
        text, phase = "\n".join(one.text for one in remarks), self.phases[payload.hook_event_name]
        if phase is Phase.BEFORE:
            return self._stopping(payload, text)
        if phase is Phase.AFTER:
            return self._nudging(payload, text)
        is_blocked = any(one.action == "block" for one in remarks)
        return self._blocking(text) if is_blocked else {"systemMessage": text}

    def _nudging(self, payload: Payload, text: str) -> dict[str, Any]:
        return _specific(payload, additionalContext=text)

    def _stopping(self, payload: Payload, text: str) -> dict[str, Any]:
        return _specific(payload, permissionDecision=self._stop, permissionDecisionReason=text)

    def _blocking(self, text: str) -> dict[str, Any]:
        return {"decision": "block", "reason": text}


def _specific(payload: Payload, **fields: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": payload.hook_event_name, **fields}}


class _Codex(Protocol):
    name = product = "codex"
    phases: ClassVar[Mapping[str, Phase]] = {
        event: phase for event, phase in Protocol.phases.items() if event != "PostToolUseFailure"
    }
    parser = rollout.PARSER
    needs_exit_code = True
    _stop = "deny"  # it takes `ask` for a yes

    def is_from_user(self, prompt: str) -> bool:
        return not prompt.startswith("<hook_prompt")

    def result(self, payload: Payload) -> Result:
        output = read_output(text_of(payload.tool_response))
        return Result(output.text, output.status, output.exit_code)


class _Gemini(Protocol):
    name, product = "gemini", "gemini-cli"
    phases: ClassVar[Mapping[str, Phase]] = {
        "BeforeAgent": Phase.PROMPT,
        "BeforeTool": Phase.BEFORE,
        "AfterTool": Phase.AFTER,
        "AfterAgent": Phase.END,
    }
    parser = chats.PARSER
    calls_from_log = False  # it lags, and a hook is sent no id to tell its calls by

    def is_from_user(self, prompt: str) -> bool:
        return not chats.is_injected(prompt)

    def result(self, payload: Payload) -> Result:
        error = dig(payload.tool_response, "error", "message")
        text = text_of(error or dig(payload.tool_response, "llmContent"))
        return chats.result_of(payload.tool_name, text, "error" if error else "success")

    def _nudging(self, payload: Payload, text: str) -> dict[str, Any]:
        """Of a tool that failed, the model gets only the error. A denial's reason takes its place."""
        error = dig(payload.tool_response, "error", "message")
        return super()._nudging(payload, text) | (self._blocking(f"{error}\n\n{text}") if error else {})

    def _stopping(self, payload: Payload, text: str) -> dict[str, Any]:
        return self._blocking(text)

    def _blocking(self, text: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": text}


class _OpenCode(Protocol):
    name = product = "opencode"
    parser = None
    _stop = "deny"

    def stored_events(self, payload: Payload) -> list[Event]:
        stores = (entry.path for home in opencode.PROFILES[0].homes for entry in logs_in(home))
        wanted = (payload.agent_id or payload.session_id,)
        jobs = (Job(path, named=True, sessions=wanted) for path in stores if path.suffix == ".db")
        return next((run.main.events for job in jobs for run in load(job).runs), [])

    def result(self, payload: Payload) -> Result:
        if payload.error is not None:
            return Result(text := text_of(payload.error), kind_of_failure(text), None)
        response = payload.tool_response
        return Result(text_of(dig(response, "output")), Status.OK, whole_number(dig(response, "exit")))


PROTOCOLS = {one.name: one for one in (Protocol(), _Codex(), _Gemini(), _OpenCode())}
