"""A task of Cline or Roo Code in VS Code: a list of messages, with its tokens in a file beside it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import parse
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.builder import RunBuilder, bill, usage_within
from wakeline.process.readers.base.chat import Answer, Request, reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    between,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
    texts_in,
    tokens,
)
from wakeline.process.readers.cline import ROO_EXTENSION, beside, task_id, task_prefix
from wakeline.process.readers.cline.calls import result_of, unwrapped, written_calls
from wakeline.process.trajectory import Compaction, Interrupt, Trajectory, Turn, Usage

_DISPLAY, _METADATA, _ITEM = "ui_messages.json", "task_metadata.json", "history_item.json"
_RESULT = re.compile(r"\[[\w.-]+(?: .{0,2000}?)?\] Result:\s*", re.DOTALL)
_NEVER_RAN = re.compile(r"Tool \[[\w.-]+\] was not executed")
_WORK_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \(([^\n]+)\) Files")
_FEEDBACK = re.compile(
    r"(?:\A|Result:\s*)(?:Done\n)?(?:The user (?:has provided|denied|provided)|<answer>|<user_message>)"
)
_FEEDBACK_WITHIN = 20_000
_APART = ("<environment_details>", "[TASK RESUMPTION]", "[ERROR]", "Tool [", "# TODO LIST", "# task_progress")
_HANDING_BACK = ("attempt_completion", "ask_followup_question", "plan_mode_respond")
_USER_TAGS = ("task", "user_message", "feedback", "answer")
_CLINE_TASKS = "`<editor>/globalStorage/saoudrizwan.claude-dev/tasks`, `~/.cline/data/tasks` (`CLINE_DIR`)"
FORMATS = (
    Format("cline", "cline", _CLINE_TASKS, lacks="the system prompt, rewound steps"),
    Format("roo", "roo", lacks="the system prompt, rewound steps"),
)


def recognises(source: Source) -> bool:
    """Under another name, only what the extension adds to a prompt tells it from other lists of messages."""
    if not (source.keys >= {"role", "content"} and source.is_array):
        return False
    first = b"" if task_prefix(source.path) is not None else bytes(source.fields["content"])
    return not first or (
        b"<environment_details>" in first and (b"<task>" in first or b"<user_message>" in first)
    )


def companions(source: Source) -> list[Path]:
    names = (_DISPLAY, _METADATA, _ITEM) if task_prefix(source.path) is not None else ()
    return [path for path in (beside(source.path, name) for name in names) if path.is_file()]


def read(source: Source) -> Iterator[Trajectory]:
    task = _Task(source)
    for message in source.items(Record):
        task.add(message)
    run = task.finish()
    yield run if task_id(source.path) else named_by_content(run)


class _Task:
    def __init__(self, source: Source) -> None:
        files = {
            name: path
            for path in companions(source)
            for name in (_DISPLAY, _METADATA, _ITEM)
            if path.name.endswith(name)
        }
        self._is_roo = _ITEM in files or ROO_EXTENSION in source.path.parts or b"<slug>" in source.head
        self._source, self._display = source, files.get(_DISPLAY)
        self._run = RunBuilder(source, FORMATS[self._is_roo], id=task_id(source.path))
        self._main = self._run.main
        self._requests: list[Request] = []  # of the latest reply: what follows it says which of them ran
        self._was_working = False  # a task that waited for the user is also resumed as if interrupted
        self._tags_words = False  # the user's words come in tags, so all else is the extension's
        item, metadata = (source.aside(files[name]) if name in files else {} for name in (_ITEM, _METADATA))
        run = self._run.trajectory
        run.cwd, run.subagent_of = (
            string(item.get("workspace")) or None,
            string(item.get("parentTaskId")) or None,
        )
        run.model = (
            string(*(use.get("model_id") for use in reversed(mappings(metadata.get("model_usage"))))) or None
        )

    def add(self, message: Record) -> None:
        said, time = said_in(message, self._source.losses), epoch(message.get("ts"))
        if message.get("isSummary") or message.get("isTruncationMarker"):
            self._main.add(Compaction(self._main.clip(said.text), time=time))
        elif message.get("role") == "assistant":
            self._answer([], None)
            said.text, written = (said.text, iter(())) if said.requests else written_calls(said.text)
            if thought := between(said.text, "<thinking>", "</thinking>"):
                said.reasoning, said.text = (
                    thought.strip(),
                    said.text.replace(f"<thinking>{thought}</thinking>", "").strip(),
                )
            self._requests = [*said.requests, *written]
            self._was_working = not any(request.tool in _HANDING_BACK for request in self._requests)
            self._bill_reply(reply(self._main, said, time), message)
        elif "role" in message:
            self._input(said.answers, texts_in(message.get("content")), time)

    def finish(self) -> Trajectory:
        self._answer([], None)
        try:
            shown = list(self._source.open(self._display).items(Record)) if self._display else []
        except (OSError, UnreadableError):
            shown = []
            self._source.losses.add(f"{_DISPLAY} could not be read, so tokens may be missing")
        self._bill_requests(shown)
        self._run.trajectory.started = epoch(dig(shown, 0, "ts"))
        return self._run.finish()

    def _bill_reply(self, turn: Turn, message: Record) -> None:
        run = self._run.trajectory
        turn.model = run.model = (
            string(dig(message, "modelInfo", "modelId"), message.get("model")) or run.model
        )
        fresh, cached, output = tokens(dig(message, "metrics", "tokens"), "prompt", "cached", "completion")
        bill(turn, Usage(fresh, cached, output=output))
        turn.cost_usd = amount(dig(message, "metrics", "cost"))

    def _input(self, answers: list[Answer], texts: list[str], time: float | None) -> None:
        """A result in the text has a heading, and may go on in the next block."""
        others, is_open = [], False
        for text in texts:
            if _RESULT.match(text):
                answers.append(Answer("", text, None))
                is_open = True
            elif is_open and not text.lstrip().startswith(_APART):
                answers[-1] = answers[-1]._replace(text=f"{answers[-1].text}\n{text}")
            else:
                others.append(text)
                is_open = False
        self._answer(answers, time)
        for answer in filter(_FEEDBACK.search, (answer.text[:_FEEDBACK_WITHIN] for answer in answers)):
            self._main.message("user", _users_words(answer, _USER_TAGS[1:]), time)
        self._tags_words |= any("<task>" in text or "<user_message>" in text for text in others)
        for text in others:
            self._text(text, time)

    def _answer(self, answers: list[Answer], time: float | None) -> None:
        """Make the latest reply's calls. Of those in its text, only the first runs unanswered."""
        by_id = {answer.id: answer for answer in answers}
        asked = self._main.last_turn.time if self._main.last_turn else None
        unnamed = iter([answer for answer in answers if not answer.id])
        for position, request in enumerate(self._requests):
            answer = (by_id.get(request.id) if request.id else None) or next(unnamed, None)
            if _NEVER_RAN.match(answer.text) if answer else position and not request.id:
                continue
            call = self._main.call(*unwrapped(request), asked)
            if answer is not None:
                text = _without_heading(answer.text)
                settle(self._main, call, result_of(text, failed=bool(answer.failed)), time)
        self._requests = []

    def _text(self, text: str, time: float | None) -> None:
        run = self._run.trajectory
        if self._was_working and text.startswith("[TASK RESUMPTION] This task was interrupted"):
            self._main.add(Interrupt(time=time))
            self._was_working = False
        if details := between(text, "<environment_details>", "</environment_details>"):
            run.cwd = run.cwd or next(iter(_WORK_FOLDER.findall(details)), None)
            run.model = between(details, "<model>", "</model>") or run.model
        words = _users_words(text, _USER_TAGS)
        self._main.message(
            "injected" if not words and (self._tags_words or text.lstrip().startswith(_APART)) else "user",
            words or text,
            time,
        )

    def _bill_requests(self, shown: list[Record]) -> None:
        """A request goes to its reply where order or time tells which that is, else beside them."""
        turns = [event for event in self._main.agent.events if isinstance(event, Turn)]
        requests = [(entry, self._usage(logged), logged) for entry in shown if (logged := _tokens_in(entry))]
        made = [entry for entry, *_ in requests if entry.get("say") == "api_req_started"]
        owners = (
            dict(zip(map(id, made), turns, strict=False))
            if len(made) == len(turns)
            else _by_time(made, turns)
        )
        for turn in turns if requests else ():
            turn.usage = turn.output_tokens = turn.cost_usd = None
        for entry, usage, logged in requests:
            time = epoch(entry.get("ts"))
            turn = owners.get(id(entry)) or self._main.side_turn(usage, self._run.trajectory.model, time)
            bill(turn, usage)
            turn.time, turn.cost_usd = turn.time or time, amount(logged.get("cost"))

    def _usage(self, logged: Record) -> Usage:
        given, output, read, written = tokens(logged, "tokensIn", "tokensOut", "cacheReads", "cacheWrites")
        if self._is_roo and given >= read + written:  # its later versions count cached tokens in
            return usage_within(given, output, read, written)
        return Usage(given, read, written, output=output)


def _tokens_in(entry: Record) -> Record:
    is_request = entry.get("say") in ("api_req_started", "deleted_api_reqs", "subagent_usage")
    logged = mapping(parse(string(entry.get("text")))) if is_request else mapping(entry, "contextCondense")
    return logged if any(tokens(logged, "tokensIn", "tokensOut")) or amount(logged.get("cost")) else {}


def _by_time(requests: list[Record], turns: list[Turn]) -> dict[int, Turn]:
    starts = [epoch(request.get("ts")) or 0 for request in requests]
    latest = ((bisect_right(starts, turn.time or -1), turn) for turn in turns)
    return {id(requests[position - 1]): turn for position, turn in latest if position}


def _users_words(text: str, tags: tuple[str, ...]) -> str:
    return next(filter(None, (between(text, f"<{tag}>", f"</{tag}>") for tag in tags)), "").strip()


def _without_heading(result: str) -> str:
    return result[heading.end() :] if (heading := _RESULT.match(result)) else result
