"""What `claude -p --output-format stream-json` prints, and Qoder's stream."""

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import NoRunError, Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.claude.records import Body, StreamLine
from wakeline.process.readers.claude.thread import Repeats, Thread
from wakeline.process.trajectory import MAIN, Call, Trajectory, Turn, Usage

_PASSING = frozenset(
    {"stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "keep_alive"}
    | {"control_request", "control_response", "prompt_suggestion"}
)
_TYPES = _PASSING | {"system", "assistant", "user", "result"}
FORMATS = (
    Format(
        "claude-stream-json",
        "claude-code",
        "output of `claude -p --output-format stream-json --verbose`",
        lacks="times, tokens per reply",
    ),
)


def recognises(source: Source) -> bool:
    if "type" not in source.keys or not (b'"session_id"' in source.head or b'"init"' in source.head):
        return False
    lines = source.peek(StreamLine, 5)
    return any(line.type in _TYPES and (line.stream_session_id or line.subtype == "init") for line in lines)


class _Stream(Parser[StreamLine]):
    shape = StreamLine

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.id = ""
        self._types: set[str] = set()
        self._run = RunBuilder(source, FORMATS[0])
        self._threads = {MAIN: Thread(self._run.main)}
        self._repeats = Repeats()

    def is_of_another_run(self, line: StreamLine) -> bool:
        return line.subtype == "init" and self.id not in ("", line.stream_session_id)

    def feed(self, line: StreamLine) -> None:
        self._types.add(line.type)
        if not self._repeats.is_new(line):
            return
        self.id = self.id or line.stream_session_id
        if line.type in ("user", "assistant") and isinstance(line.message, Body):
            line.is_meta, line.cwd = line.is_synthetic, self._run.trajectory.cwd
            thread = self._thread(line)
            (thread.user if line.type == "user" else thread.assistant)(line, line.message)
        elif line.type == "system":
            self._system(line)
        elif line.type == "result":
            self._result(line)
        elif line.type not in _PASSING:
            self._run.unknown(line.type)

    def finish(self) -> Trajectory:
        if self._types == {"result"}:
            raise NoRunError(
                "only the final result of Claude Code; record with --output-format stream-json --verbose"
            )
        run = self._run.trajectory
        run.id, run.model = self.id, self._threads[MAIN].model or run.model
        for event in (event for agent in run.agents for event in agent.events):
            if type(event) is Turn:
                event.output_tokens = None  # a placeholder here: only `result` has the count
            elif type(event) is Call and event.id in self._threads:
                event.delegate = event.id
        for turn in run.main.billed_turns if run.main.usage else ():
            turn.usage = None
        return self._run.finish()

    def _thread(self, line: StreamLine) -> Thread:
        id = line.stream_parent_call or MAIN
        if id not in self._threads:
            callers = (name for name, thread in self._threads.items() if thread.builder.waiting(id))
            self._threads[id] = Thread(self._run.agent(id, next(callers, MAIN)))
        return self._threads[id]

    def _system(self, line: StreamLine) -> None:
        run = self._run.trajectory
        if line.subtype == "compact_boundary":
            self._thread(line).compaction(line.stream_boundary, epoch(line.timestamp))
        elif line.subtype == "init":
            run.cwd, run.model, run.tools = line.cwd, line.model, line.tools
            if line.qodercli_version:
                run.format = run.agent = "qoder"
                self._threads[MAIN].input_includes_cache = True

    def _result(self, line: StreamLine) -> None:
        run = self._run.trajectory
        if line.usage and line.usage.output_tokens:
            spent = line.usage.usage(input_includes_cache=self._threads[MAIN].input_includes_cache)
            run.main.usage = spent + (run.main.usage or Usage())
            run.main.output_tokens = run.main.usage.output
        if line.total_cost:
            # Cost and `modelUsage` count from the start of the process, which a resumed session restarts.
            counted = sum(model.output_tokens for model in line.model_usage.values())
            is_whole = counted >= (run.main.output_tokens or 0)
            run.cost_usd = line.total_cost + (0 if is_whole else run.cost_usd or 0)
        if usage := line.model_usage.get(run.model or ""):
            run.window = usage.context_window


PARSER = _Stream
read = PARSER.read
