"""One small support agent in each of several real libraries, against a mock model on loopback.

`python -m tests.server.agents LIBRARY http|grpc HEALTHY FAULTY` serves that many requests, and exports them
to OTEL_EXPORTER_OTLP_ENDPOINT. In the faulty ones, the tool mostly raises. All text is synthetic.
"""

import asyncio
import http.server
import json
import os
import random
import sys
import threading
from contextlib import suppress
from importlib import import_module

from opentelemetry import logs, trace
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

SYSTEM = "You answer questions about orders."
WORDS = ["parcel", "depot", "refund", "label", "courier", "invoice", "locker", "route", "soon", "today"]
PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "string"}}}
chance = random.Random(0)
backend = {"fails": 0.0}


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    if chance.random() < backend["fails"]:
        raise ConnectionError("the orders backend is down")
    return {"order_id": order_id, "state": "shipped", "total": chance.randrange(100, 999)}


class MockModel(http.server.BaseHTTPRequestHandler):
    """Asks for the tool once and then answers, in OpenAI's or Anthropic's protocol."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        answers = any(message["role"] == "assistant" for message in messages)
        text, name = " ".join(chance.choices(WORDS, k=20)), f"{chance.getrandbits(60):x}"
        arguments = {"order_id": f"A{chance.randrange(10**6)}"}
        reply = (_anthropic if "messages" in self.path else _openai)(answers, text, name, arguments)
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _openai(answers, text, name, arguments):
    function = {"name": "lookup_order", "arguments": json.dumps(arguments)}
    call = {"content": None, "tool_calls": [{"id": f"call_{name}", "type": "function", "function": function}]}
    message = {"role": "assistant", **({"content": text} if answers else call)}
    return {
        "id": f"chatcmpl-{name}",
        "object": "chat.completion",
        "created": 1,
        "model": "gpt-4o-2024-08-06",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop" if answers else "tool_calls"}],
        "usage": {"prompt_tokens": 600 if answers else 400, "completion_tokens": 30, "total_tokens": 630},
    }


def _anthropic(answers, text, name, arguments):
    call = {"type": "tool_use", "id": f"toolu_{name}", "name": "lookup_order", "input": arguments}
    return {
        "id": f"msg_{name}",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "text", "text": text} if answers else call],
        "stop_reason": "end_turn" if answers else "tool_use",
        "usage": {"input_tokens": 600 if answers else 400, "output_tokens": 30},
    }


def _outcome(arguments):
    try:
        return json.dumps(lookup_order(**arguments))
    except ConnectionError as error:
        return json.dumps({"error": str(error)})


def openai_client():
    from openai import OpenAI

    create = OpenAI().chat.completions.create
    tools = [{"type": "function", "function": {"name": "lookup_order", "parameters": PARAMETERS}}]

    def ask(question):
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
        reply = create(model="gpt-4o", messages=messages, tools=tools).choices[0].message
        [call] = reply.tool_calls
        result = _outcome(json.loads(call.function.arguments))
        messages += [reply.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": result}]
        create(model="gpt-4o", messages=messages, tools=tools)

    return ask


def anthropic_client():
    from anthropic import Anthropic

    create = Anthropic().messages.create
    tools = [{"name": "lookup_order", "input_schema": PARAMETERS}]
    options = {"model": "claude-test", "max_tokens": 100, "system": SYSTEM, "tools": tools}

    def ask(question):
        messages = [{"role": "user", "content": question}]
        [call] = create(messages=messages, **options).content
        result = {"type": "tool_result", "tool_use_id": call.id, "content": _outcome(call.input)}
        messages += [
            {"role": "assistant", "content": [call.to_dict()]},
            {"role": "user", "content": [result]},
        ]
        create(messages=messages, **options)

    return ask


def pydantic_ai():
    from pydantic_ai import Agent

    Agent.instrument_all()
    return Agent("openai-chat:gpt-4o", instructions=SYSTEM, tools=[lookup_order]).run_sync


def openai_agents():
    import agents

    agents.set_default_openai_api("chat_completions")
    tools = [agents.function_tool(lookup_order)]
    agent = agents.Agent(name="support", instructions=SYSTEM, model="gpt-4o", tools=tools)
    return lambda question: agents.Runner.run_sync(agent, question)


def langgraph():
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent

    graph = create_react_agent(ChatOpenAI(model="gpt-4o"), [lookup_order], prompt=SYSTEM)
    return lambda question: graph.invoke({"messages": [("user", question)]})


def mcp():
    from mcp import Client
    from mcp.server import MCPServer

    server = MCPServer("orders")
    server.tool()(lookup_order)

    async def call(question):
        async with Client(server) as client:
            await client.call_tool("lookup_order", {"order_id": question})

    return lambda question: asyncio.run(call(question))


_OPENINFERENCE, _OPENTELEMETRY = "openinference.instrumentation", "opentelemetry.instrumentation"
# The agent, and the instrumentation that it needs.
LIBRARIES = {
    "pydantic-ai": (pydantic_ai, None),
    "openai-agents": (openai_agents, f"{_OPENINFERENCE}.openai_agents:OpenAIAgentsInstrumentor"),
    "langgraph": (langgraph, f"{_OPENINFERENCE}.langchain:LangChainInstrumentor"),
    "openai-openinference": (openai_client, f"{_OPENINFERENCE}.openai:OpenAIInstrumentor"),
    "openai-opentelemetry": (openai_client, f"{_OPENTELEMETRY}.openai_v2:OpenAIInstrumentor"),
    "anthropic-openinference": (anthropic_client, f"{_OPENINFERENCE}.anthropic:AnthropicInstrumentor"),
    "anthropic-openllmetry": (anthropic_client, f"{_OPENTELEMETRY}.anthropic:AnthropicInstrumentor"),
    "mcp": (mcp, None),
}


def _export_over(protocol):
    exporters = f"opentelemetry.exporter.otlp.proto.{protocol}"
    spans, records = TracerProvider(), LoggerProvider()
    spans.add_span_processor(
        BatchSpanProcessor(import_module(f"{exporters}.trace_exporter").OTLPSpanExporter())
    )
    records.add_log_record_processor(
        BatchLogRecordProcessor(import_module(f"{exporters}.log_exporter").OTLPLogExporter())
    )
    trace.set_tracer_provider(spans)
    logs.set_logger_provider(records)


def main(library, protocol, healthy, faulty):
    model = http.server.ThreadingHTTPServer(("127.0.0.1", 0), MockModel)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{model.server_port}"
    os.environ.update(OPENAI_BASE_URL=f"{address}/v1", ANTHROPIC_BASE_URL=address, NO_PROXY="127.0.0.1")
    os.environ.update(OPENAI_API_KEY="synthetic", ANTHROPIC_API_KEY="synthetic")
    _export_over(protocol)
    make, instrumentor = LIBRARIES[library]
    if instrumentor:
        module, name = instrumentor.split(":")
        getattr(import_module(module), name)().instrument()
    ask = make()
    for number in range(int(healthy) + int(faulty)):
        backend["fails"] = 0.9 * (number >= int(healthy))
        with suppress(ConnectionError):
            ask(f"Where is order {number}?")


if __name__ == "__main__":
    main(*sys.argv[1:])
