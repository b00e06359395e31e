"""The synthetic run as Copilot, Cursor, Cline, Roo Code, Aider, pi, Amp, Droid, Kimi and Qwen write it."""

import json

from tests.conformance.one_run import (
    END,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    PROMPT,
    SESSION,
    START,
    STEPS,
    document,
    lines,
)

_TURNS = (*STEPS, END)
_TOKENS = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS}


def _text(text):
    return {"type": "text", "text": text}


def _said(step, *tools):
    """The blocks of a reply, as Anthropic's API shapes them."""
    name, arguments = step.with_tools(*tools)
    use = {"type": "tool_use", "id": step.id, "name": name, "input": arguments}
    return [_text(step.say), *[use] * bool(step.command)]


def _with_code(step, wording):
    return step.output + wording.format(step.code) * bool(step.code)


def copilot_cli():
    events = [
        (START, "session.start", {"sessionId": SESSION, "context": {"cwd": "/app"}}),
        (START, "user.message", {"content": PROMPT}),
    ]
    for step in _TURNS:
        events.append((step, "session.usage_record", {"usage": {"model": "demo", **_TOKENS}}))
        events.append((step, "assistant.message", {"content": step.say, "model": "demo"}))
        if step.command:
            tool, arguments = step.with_tools("bash", "view", "path")
            ending = f"\n<shellId: 0 completed with exit code {step.code}>" * (tool == "bash")
            call, result = (
                {"toolCallId": step.id},
                {"success": True, "result": {"content": step.output + ending}},
            )
            events.append((step, "tool.execution_start", {**call, "toolName": tool, "arguments": arguments}))
            events.append((step, "tool.execution_complete", {**call, **result}))
    return lines(
        {"type": kind, "data": data, "id": f"e{number}", "timestamp": step.iso()}
        for number, (step, kind, data) in enumerate(events)
    )


def _vscode_request():
    rounds, results = [], {}
    for step in _TURNS:
        tool, arguments = step.with_tools("run_in_terminal", "read_file", "filePath")
        call = {"id": step.id, "name": tool, "arguments": json.dumps(arguments)}
        rounds.append({"response": step.say, "toolCalls": [call] * bool(step.command)})
        leaf = {"type": 2, "text": _with_code(step, "\nCommand exited with code {}")}
        results[step.id] = {"content": [{"value": {"node": {"type": 1, "children": [leaf]}}}]}
    request = {"message": {"text": PROMPT}, "timestamp": START.time() * 1000, "modelId": "copilot/demo"}
    return request, {"metadata": {"toolCallResults": results, "toolCallRounds": rounds}}


_VSCODE_CHAT = {"version": 3, "responderUsername": "GitHub Copilot", "sessionId": SESSION}


def copilot_vscode():
    request, result = _vscode_request()
    closing = {"response": [{"value": result["metadata"]["toolCallRounds"].pop()["response"]}]}
    return document({**_VSCODE_CHAT, "requests": [{**request, "result": result}, closing]})


def copilot_vscode_changes():
    request, result = _vscode_request()
    rounds, place = result["metadata"].pop("toolCallRounds"), ["requests", 0, "result"]
    return lines(
        [
            {"kind": 0, "v": {**_VSCODE_CHAT, "requests": [{"message": {"text": "Cut off below."}}]}},
            {"kind": 2, "k": ["requests"], "i": 0, "v": [{**request, "isCanceled": True}]},
            {"kind": 3, "k": ["requests", 0, "isCanceled"]},
            {"kind": 1, "k": place, "v": result},
            *({"kind": 2, "k": [*place, "metadata", "toolCallRounds"], "v": [round]} for round in rounds),
        ]
    )


def cursor():
    messages = [("user", [_text(f"<user_query>\n{PROMPT}\n</user_query>")])]
    for step in _TURNS:
        _, *use = _said(step, "Shell", "Read", "path")
        without_ids = [{key: value for key, value in block.items() if key != "id"} for block in use]
        messages.append(("assistant", [_text(f"{step.say}\n\n[REDACTED]"), *without_ids]))
    return lines({"role": role, "message": {"content": content}} for role, content in messages)


def _task(details, exchange):
    opening = [f"<task>\n{PROMPT}\n</task>", f"<environment_details>\n{details}\n</environment_details>"]
    messages = [("user", list(map(_text, opening)))]
    for step in STEPS:
        messages += zip(("assistant", "user"), exchange(step), strict=True)
    messages.append(("assistant", [_text(END.say)]))
    return document([{"role": role, "content": content} for role, content in messages])


def _task_result(step):
    return (
        f"Command executed in terminal. Exit code: {step.code}\n{step.output}" if step.code else step.output
    )


def cline():
    def exchange(step):
        tool, arguments = step.with_tools("execute_command", "read_file", "path")
        inner = "".join(f"<{name}>{value}</{name}>\n" for name, value in arguments.items())
        answer = [
            f"[{tool} for 'it'] Result:",
            _task_result(step),
            "<environment_details>x</environment_details>",
        ]
        return [_text(f"{step.say}\n\n<{tool}>\n{inner}</{tool}>")], list(map(_text, answer))

    return _task("# Current Working Directory (/app) Files", exchange)


def roo():
    def exchange(step):
        answer = {"type": "tool_result", "tool_use_id": step.id, "content": _task_result(step)}
        return _said(step, "execute_command", "read_file", "path"), [answer]

    return _task("<slug>code</slug>\n# Current Workspace Directory (/app) Files", exchange)


def cline_cli():
    messages = [{"role": "user", "content": [_text(f'<user_input mode="act">{PROMPT}</user_input>')]}]
    for step in _TURNS:
        reads = step.number == 1
        use = {"type": "tool_use", "id": step.id, "name": "read_files" if reads else "run_commands"}
        use["input"] = {"files": [{"path": "/app/price.py"}]} if reads else {"commands": [step.command]}
        content = [_text(step.say), *[use] * bool(step.command)]
        messages.append(
            {"role": "assistant", "content": content, "ts": step.time() * 1000, "metrics": _TOKENS}
        )
        failure = {"error": f"Command exited with code {step.code}"} if step.code else {}
        answers = [{"result": step.output, "success": not step.code, **failure}]
        result = {"type": "tool_result", "tool_use_id": step.id, "content": answers}
        messages += [{"role": "user", "content": [result]}] * bool(step.command)
    return document({"version": 1, "updated_at": END.iso(), "sessionId": SESSION, "messages": messages})


def aider():
    text = f"\n# aider chat started at 2026-05-28 20:26:40\n\n> Model: demo  \n\n#### {PROMPT}  \n"
    for step in _TURNS:
        notices = [f"Tokens: 3.0k sent, {OUTPUT_TOKENS} received."]
        if step.number == 1:
            notices += ["/app/price.py", "Add file to the chat? (Y)es/(N)o [Yes]: y"]
        elif step.command:
            notices += [step.command, "Run shell command? (Y)es/(N)o [Yes]: y", f"Running {step.command}"]
        text += f"\n{step.say}\n\n" + "".join(f"> {notice}  \n" for notice in notices)
    return text


def pi():
    messages = [(START, {"role": "user", "content": [_text(PROMPT)]})]
    for step in _TURNS:
        tool, arguments = step.with_tools("bash", "read", "path")
        call = {"type": "toolCall", "id": step.id, "name": tool, "arguments": arguments}
        usage = {"input": INPUT_TOKENS, "output": OUTPUT_TOKENS}
        content = [_text(step.say), *[call] * bool(step.command)]
        messages.append((step, {"role": "assistant", "content": content, "model": "demo", "usage": usage}))
        output = [_text(_with_code(step, "\n\nCommand exited with code {}"))]
        result = {"role": "toolResult", "toolCallId": step.id, "content": output, "isError": bool(step.code)}
        messages += [(step, result)] * bool(step.command)
    entries = [
        {
            "type": "message",
            "id": f"e{n}",
            "parentId": f"e{n - 1}",
            "timestamp": step.iso(),
            "message": message,
        }
        for n, (step, message) in enumerate(messages)
    ]
    return lines([{"type": "session", "version": 3, "id": SESSION, "cwd": "/app"}, *entries])


def amp():
    messages = [{"role": "user", "content": [_text(PROMPT)]}]
    for step in _TURNS:
        usage = {"model": "demo", **_TOKENS, "timestamp": step.iso()}
        messages.append({"role": "assistant", "content": _said(step, "Bash", "Read", "path"), "usage": usage})
        value = (
            {"content": step.output} if step.number == 1 else {"output": step.output, "exitCode": step.code}
        )
        result = {"type": "tool_result", "toolUseID": step.id, "run": {"status": "done", "result": value}}
        messages += [{"role": "user", "content": [result]}] * bool(step.command)
    return document({"v": 9, "id": f"T-{SESSION}", "created": START.time() * 1000, "messages": messages})


def droid():
    messages = [(START, "user", [_text(PROMPT)])]
    for step in _TURNS:
        messages += [(step, "assistant", [block]) for block in _said(step, "Execute", "Read", "file_path")]
        output = _with_code(step, "\n[Process exited with code {}]")
        result = {"type": "tool_result", "tool_use_id": step.id, "content": output}
        messages += [(step, "user", [result])] * bool(step.command)
    records = [
        {"type": "message", "timestamp": step.iso(), "message": {"role": role, "content": content}}
        for step, role, content in messages
    ]
    return lines([{"type": "session_start", "id": SESSION, "cwd": "/app"}, *records])


def kimi_code():
    prompt = {"role": "user", "content": [_text(PROMPT)], "origin": {"kind": "user"}}
    records = [
        {"type": "metadata", "protocol_version": "1.5"},
        {"type": "context.append_message", "message": prompt},
    ]
    for step in _TURNS:
        tool, arguments = step.with_tools("Bash", "Read", "path")
        result = {
            "output": _with_code(step, "Command failed with exit code: {}."),
            "isError": bool(step.code),
        }
        call = [
            {"type": "tool.call", "toolCallId": step.id, "name": tool, "args": arguments},
            {"type": "tool.result", "toolCallId": step.id, "result": result},
        ]
        said = {"type": "content.part", "stepUuid": f"{SESSION[:-1]}{step.number}", "part": _text(step.say)}
        end = {"type": "step.end", "usage": {"inputOther": INPUT_TOKENS, "output": OUTPUT_TOKENS}}
        events = [{"type": "step.begin"}, said, *call * bool(step.command), end]
        records += [
            {"type": "context.append_loop_event", "event": event, "time": step.time() * 1000}
            for event in events
        ]
    return lines(records)


def kimi_cli():
    events = [(START, "TurnBegin", {"user_input": PROMPT})]
    for step in _TURNS:
        tool, arguments = step.with_tools("Shell", "ReadFile", "path")
        events += [(step, "StepBegin", {}), (step, "ContentPart", _text(step.say))]
        call = {"id": step.id, "function": {"name": tool, "arguments": json.dumps(arguments)}}
        usage = {"input_other": INPUT_TOKENS, "output": OUTPUT_TOKENS}
        note = f"Command failed with exit code: {step.code}." if step.code else "It went well."
        value = {"is_error": bool(step.code), "output": step.output, "message": note}
        events += [(step, "ToolCall", call)] * bool(step.command)
        events += [(step, "StatusUpdate", {"token_usage": usage})]
        events += [(step, "ToolResult", {"tool_call_id": step.id, "return_value": value})] * bool(
            step.command
        )
    records = [
        {"timestamp": step.time(), "message": {"type": kind, "payload": held}} for step, kind, held in events
    ]
    return lines([{"type": "metadata", "protocol_version": "1.3"}, *records])


def qwen():
    records = [(START, "user", [{"text": PROMPT}], {})]
    for step in _TURNS:
        tool, arguments = step.with_tools("run_shell_command", "read_file", "file_path")
        call = {"functionCall": {"id": step.id, "name": tool, "args": arguments}}
        usage = {"usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}}
        records.append((step, "assistant", [{"text": step.say}, *[call] * bool(step.command)], usage))
        response = {"error" if step.code else "output": _with_code(step, "\nExit Code: {}\nSignal: (none)")}
        answer = {"functionResponse": {"id": step.id, "name": tool, "response": response}}
        records += [(step, "tool_result", [answer], {})] * bool(step.command)
    return lines(
        {"uuid": f"{SESSION[:-3]}{number:03}", "parentUuid": None, "sessionId": SESSION, "type": kind}
        | {"timestamp": step.iso(), "cwd": "/app", "message": {"role": "user", "parts": parts}, **more}
        for number, (step, kind, parts, more) in enumerate(records)
    )
