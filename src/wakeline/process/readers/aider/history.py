"""Aider's chat history, in Markdown. It has no tool calls: edits, commands and added files stand for them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from wakeline.process.readers.aider import HISTORY
from wakeline.process.readers.base.builder import RunBuilder, bill, usage_within
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Gap, Interrupt, Snapshot, Status, Trajectory, Turn

_START = "# aider chat started at "
_OPENING_BYTES = 4096
_LINE_BREAK = "  "  # Aider ends its own lines and the user's so, which tells them from the model's Markdown
_MODEL = re.compile(r"(?:Main model|Model): (\S+)")
_COUNT = re.compile(r"(\d{1,9}(?:\.\d+)?)([kM]?) (sent|received|cache write|cache hit)")
_UNITS = {"": 1, "k": 1000, "M": 1_000_000}
_SESSION_COST = re.compile(r"Cost: \S+ message, \$(\d{1,9}(?:\.\d+)?) session")
_QUESTION = re.compile(r"(.{1,100}?)\? \(Y\)es/\(N\)o.*\]: ?(\w*)")
_THINKING = re.compile(r"\s*<(thinking-content-\w+)>(.*?)</\1>", re.DOTALL)
_FAILED_FILE = re.compile(r"match lines in (.+)")
_REQUESTS = ("/ask ", "/code ", "/architect ", "/context ")
FORMATS = (
    Format(
        "aider",
        "aider",
        "`.aider.chat.history.md` in the current folder, those above it, and other agents' projects",
        gaps=(Gap.EXIT_CODES, Gap.READS, Gap.COMPACTION),
        lacks="commands' output, the times of steps; counts from 1,000 up are rounded",
    ),
)


def recognises(source: Source) -> bool:
    return f"\n{_START}".encode() in b"\n" + source.head[:_OPENING_BYTES]


def read(source: Source) -> Iterator[Trajectory]:
    chat = None
    for line in source.lines():
        if line.startswith(_START):
            if chat is not None:
                yield chat.finish()
            chat = _Chat(source, line.removeprefix(_START).strip())
        elif chat is not None:
            chat.feed(line)
    if chat is not None:
        yield chat.finish()


class _Chat:
    def __init__(self, source: Source, started: str) -> None:
        self._run = RunBuilder(source, FORMATS[0], id=f"aider-{re.sub(r'[^0-9]', '', started)}")
        self._main = self._run.main
        with suppress(ValueError, OverflowError, OSError):
            self._run.trajectory.started = datetime.fromisoformat(started).timestamp()  # local time
        if source.path.name == HISTORY:
            self._run.trajectory.cwd = os.path.dirname(os.path.abspath(str(source.path)))
        self._marks_lines: bool | None = None  # false where an editor has stripped the ends of the lines
        self._speaker = ""
        self._lines: list[str] = []
        self._reply: list[str] = []  # the latest, while no prompt has followed it
        self._subjects: list[str] = []  # what Aider printed since its last question

    def feed(self, line: str) -> None:
        if self._marks_lines is None and line.startswith("> "):
            self._marks_lines = line.endswith(_LINE_BREAK)
        is_marked = line.endswith(_LINE_BREAK) or not self._marks_lines
        is_quote = line.startswith("> ") or line == ">"
        if self._speaker == "long notice":
            self._lines.append(line)
            self._switch("notice" if is_marked else self._speaker)
        elif is_quote and is_marked:
            self._switch("notice")
            self._notice(line[1:].strip())
        elif is_quote and self._speaker == "notice":
            self._switch("long notice")
            self._lines.append(line[2:])
        elif line.startswith("####") and line[4:5] in ("", " ") and is_marked:
            self._switch("user")
            self._lines.append(line[5:].rstrip())
        else:
            self._switch("model")
            self._lines.append(line)

    def finish(self) -> Trajectory:
        self._switch("")
        return self._run.finish()

    def _switch(self, speaker: str) -> None:
        if speaker == self._speaker:
            return
        before, lines, self._speaker, self._lines = self._speaker, self._lines, speaker, []
        if not (text := "\n".join(lines).strip()):
            return
        if before == "user":
            self._prompt(text)
        elif before == "long notice":
            self._notice(text)
        else:
            thought = _THINKING.match(text)
            self._reply, self._subjects = lines, []
            self._turn(
                text[thought.end() :].strip() if thought else text, thought[2].strip() if thought else ""
            )

    def _turn(self, text: str = "", reasoning: str = "") -> Turn:
        turn = self._main.turn(text, reasoning)
        turn.model = self._run.trajectory.model
        return turn

    def _prompt(self, text: str) -> None:
        if not _QUESTION.match(text):  # the answer to a group of questions is echoed as a prompt
            is_local = re.match(r"!|/[a-z-]+(?:\s|\Z)", text) and not text.startswith(_REQUESTS)
            self._main.message("injected" if is_local else "user", text)
            self._reply = []

    def _notice(self, text: str) -> None:
        if model := _MODEL.match(text):
            self._run.trajectory.model = model[1]
        elif text.startswith(("Tokens: ", "Cost: ")):
            self._bill(text)
        elif text.startswith("Git repo: "):
            self._run.trajectory.in_repository = text != "Git repo: none"
        elif (
            text.startswith("^C") and self._main.last_turn and self._reply and not self._main.last_turn.usage
        ):
            self._main.add(Interrupt())  # at the prompt, it only leaves the program
            self._reply = []
        elif self._reply:
            self._action(text)

    def _bill(self, text: str) -> None:
        counts = {name: round(float(number) * _UNITS[unit]) for number, unit, name in _COUNT.findall(text)}
        if counts:
            turn = self._main.last_turn
            names = ("sent", "received", "cache hit", "cache write")
            bill(
                turn if turn and not turn.usage else self._turn(),
                usage_within(*(counts.get(name, 0) for name in names)),
            )
        if cost := _SESSION_COST.search(text):  # the cost of one message is rounded too coarsely to add up
            self._run.trajectory.cost_usd = float(cost[1]) or None

    def _action(self, text: str) -> None:
        if question := _QUESTION.match(text):
            self._answered(question[1], agreed=question[2].lower().startswith(("y", "a")))
            self._subjects = []
        elif text.startswith("Applied edit to "):
            self._edit(text.removeprefix("Applied edit to "), text, Status.OK)
        elif text.startswith("Running "):
            self._unseen("run", {"command": text.removeprefix("Running ")}, Status.OK)
        elif text.startswith("Commit "):
            self._main.add(Snapshot())
        elif "failed to match" in text or text.startswith("UnifiedDiff"):
            failed = _FAILED_FILE.search(text)
            self._edit(failed[1].strip() if failed else "", text, Status.ERROR)
        else:
            self._subjects.append(text)

    def _answered(self, question: str, *, agreed: bool) -> None:
        subject = "".join(self._subjects[-1:])
        if question == "Add file to the chat" and agreed:
            self._unseen("read", {"path": subject}, Status.OK)
        elif question.startswith("Run shell command") and not agreed:
            self._unseen("run", {"command": subject}, Status.DENIED)
        elif question.startswith(("Create new file", "Allow edits to file")) and not agreed:
            self._edit(subject, "", Status.DENIED)

    def _unseen(self, tool: str, arguments: dict[str, str], status: Status) -> None:
        """A step whose output the history does not hold."""
        call = self._main.call(tool, arguments)
        self._main.answer(call, "", status)
        call.cut_by_log = True

    def _edit(self, path: str, result: str, status: Status) -> None:
        listed = "\n".join(
            line for name, line in _listings(self._reply, path) if path and f"/{path}".endswith(f"/{name}")
        )
        is_diff = "<<<<<<< SEARCH" in listed or listed.startswith(("--- ", "@@"))
        call = self._main.call("edit", {"path": path, "diff" if is_diff or not listed else "content": listed})
        self._main.answer(call, result, status)


def _listings(reply: list[str], path: str) -> Iterator[tuple[str, str]]:
    """The lines of the fenced blocks, each with the name above its block, or `path` if that opens it."""
    fence, name, in_edit = "", "", False
    for before, line in zip(["", *reply], reply, strict=False):
        if line.startswith("```") and not fence:
            fence, name = line[: len(line) - len(line.lstrip("`"))], before.strip("`*#: ") or name
        elif line.rstrip() == fence and not in_edit:
            fence = ""
        elif fence and line.strip() == path and before.startswith("```"):
            name = path
        elif fence:
            in_edit = line.startswith("<<<<<<< ") or (in_edit and not line.startswith(">>>>>>> "))
            yield name, line
