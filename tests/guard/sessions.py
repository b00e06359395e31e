"""A synthetic Claude Code session: it writes a log, and runs the installed hook as Claude Code would."""

import json
import subprocess
from pathlib import Path
from uuid import uuid4


def hook_command(settings, event="Stop"):
    return json.loads(Path(settings).read_text())["hooks"][event][-1]["hooks"][0]["command"]


def fire(command, payload):
    """The hook's answer. It must exit with 0 and keep standard error empty, whatever happens."""
    content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = subprocess.run(command, shell=True, input=content, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b'"allow"' not in done.stdout
    return json.loads(done.stdout or "{}")


class Session:
    """Each method gives what the guard said, if anything. With `hooked=False` it only writes the log."""

    def __init__(self, folder, request="Fix the cart total.", *, hooked=True):
        self.folder, self.id, self.agent = folder, str(uuid4()), None
        self.log = Path.home() / f".claude/projects/shop/{self.id}.jsonl"
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.command = hook_command(Path.home() / ".claude/settings.json") if hooked else None
        self.answer = {}
        self.prompt(request)

    def hook(self, event, **fields):
        known = {"session_id": self.id, "transcript_path": str(self.log), "cwd": str(self.folder)}
        payload = dict(hook_event_name=event, agent_id=self.agent, **known, **fields)
        self.answer = fire(self.command, payload) if self.command else {}
        said = {**self.answer, **self.answer.get("hookSpecificOutput", {})}
        keys = ("reason", "additionalContext", "permissionDecisionReason", "systemMessage")
        return "".join(said.get(key, "") for key in keys)

    def write(self, role, content, **fields):
        message = {"role": role, "content": content, "id": f"msg_{uuid4().hex}", "model": "claude-sonnet-4-5"}
        line = {
            "type": role,
            "sessionId": self.id,
            "uuid": str(uuid4()),
            "cwd": str(self.folder),
            "message": message,
        }
        log = self.log
        if self.agent:
            line |= {"isSidechain": True, "agentId": self.agent}
            log = self.log.with_suffix("") / f"subagents/agent-{self.agent}.jsonl"
            log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a") as stream:
            stream.write(f"{json.dumps(line | fields)}\n")

    def prompt(self, text):
        self.hook("UserPromptSubmit", prompt=text)
        self.write("user", text)

    def call(self, tool, arguments, output="", *, code=0, effect=None, approved=False):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{uuid4().hex}"}
        self.write(
            "assistant", [{"type": "tool_use", "id": call["tool_use_id"], "name": tool, "input": arguments}]
        )
        said = self.hook("PreToolUse", **call)
        if said and not approved:
            self.result(call["tool_use_id"], said, failed=True)
            return said
        if effect:
            effect()
        if code:
            output = f"Exit code {code}\n{output}"
            said += self.hook("PostToolUseFailure", error=output, **call)
        else:
            said += self.hook("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **call)
        self.result(call["tool_use_id"], output, failed=bool(code))
        return said

    def result(self, id, text, *, failed):
        self.write("user", [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}])

    def run(self, command, output="", **options):
        return self.call("Bash", {"command": command}, output, **options)

    def edit(self, name, old, new):
        file = self.folder / name
        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        text = file.read_text() if file.exists() else ""
        assert old in text
        return self.call("Edit", arguments, effect=lambda: file.write_text(text.replace(old, new, 1)))

    def end(self, words="I have made the change.", *, again=False):
        self.write("assistant", [{"type": "text", "text": words}])
        return self.hook("Stop", last_assistant_message=words, stop_hook_active=again)
