"""A stand-in for a model provider on loopback. It plays back moves, in the API that it is asked in."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Move:
    """One reply: words, a shell command, or another tool's name and arguments."""

    words: str = ""
    command: str = ""
    call: tuple[str, dict] | None = None


# What each agent calls its shell tool, and that tool's arguments for a command.
_SHELL_TOOLS = {
    "Bash": lambda line: {"command": line},
    "bash": lambda line: {"command": line, "description": "A step of the test"},
    "exec_command": lambda line: {"cmd": line},
    "run_shell_command": lambda line: {"command": line},
}


class Model(ThreadingHTTPServer):
    """`heard` holds the conversation that each working request carried, as JSON text."""

    daemon_threads = True

    def __init__(self, moves):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.moves, self.heard = list(moves), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        """The reply's number, words, tool and arguments. A request with no shell is for a title."""
        tools = [one for tool in request.get("tools", []) for one in tool.get("functionDeclarations", [tool])]
        shell = next((tool["name"] for tool in tools if tool.get("name") in _SHELL_TOOLS), None)
        if shell is None:
            return 0, "A title", None, None
        self.heard.append(json.dumps(request.get("messages") or request.get("input") or request["contents"]))
        move = self.moves.pop(0) if self.moves else Move("I have no more to say.")
        call = move.call or (move.command and shell, _SHELL_TOOLS[shell](move.command))
        return len(self.heard), move.words, *call


class _Handler(BaseHTTPRequestHandler):
    """It is the agents' proxy too, and as it knows no CONNECT, nothing leaves the machine."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if route.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, fields in api(*self.server.reply_to(request)):
            header, data = (f"event: {name}\n", {"type": name, **fields}) if name else ("", fields)
            self.wfile.write(f"{header}data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *arguments):
        """Keeps the test's output clean."""


def _messages_api(number, words, tool, arguments):
    if tool:
        opening = {"type": "tool_use", "id": f"toolu_test{number}", "name": tool, "input": {}}
        content = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        opening, content = {"type": "text", "text": ""}, {"type": "text_delta", "text": words}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {
        "id": f"msg_test{number}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
    }
    return [
        ("message_start", {"message": message | {"usage": usage}}),
        ("content_block_start", {"index": 0, "content_block": opening}),
        ("content_block_delta", {"index": 0, "delta": content}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ]


def _responses_api(number, words, tool, arguments):
    if tool:
        item = {
            "type": "function_call",
            "call_id": f"test{number}",
            "name": tool,
            "arguments": json.dumps(arguments),
        }
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}
    return [
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {"id": f"response{number}"}}),
    ]


def _generate_api(_, words, tool, arguments):
    part = {"functionCall": {"name": tool, "args": arguments}} if tool else {"text": words}
    return [("", {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]


_APIS = {"/messages": _messages_api, "/responses": _responses_api, ":streamGenerateContent": _generate_api}
