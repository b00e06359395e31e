"""Session files of Droid. The model and the tokens are in a file beside each."""

import re
from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import add_reply, said_in
from wakeline.process.readers.base.profile import Format, stem
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import closing_code, judged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import Record, mapping, string, text_of, texts_in, tokens
from wakeline.process.readers.droid import SETTINGS
from wakeline.process.trajectory import Compaction, Interrupt, Trajectory, Usage

_EXIT_CODE = re.compile(r"\[Process exited with code (-?\d{1,9})\]\s*\Z")
_TASK = re.compile(r"(?s)---BEGIN TASK FROM PARENT AGENT---\n(.*)\n---END TASK")
_INTERRUPTS = ("Request cancelled by user", "Request interrupted by user")
FORMATS = (Format("droid", "droid", lacks="tokens per reply"),)


def recognises(source: Source) -> bool:
    return "id" in source.keys and bytes(source.fields.get("type", b"")) == b'"session_start"'


def companions(source: Source) -> list[Path]:
    return [path for path in [source.path.parent / f"{stem(source.path)}{SETTINGS}"] if path.is_file()]


class _Session(Parser[Record]):
    shape = Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._run = RunBuilder(source, FORMATS[0])
        self._main = self._run.main
        self._reply_is_open = False

    def feed(self, line: Record) -> None:
        kind, time = string(line.get("type")), epoch(line.get("timestamp"))
        if kind == "message":
            self._message(mapping(line, "message"), time)
        elif kind == "session_start":
            self._run.trajectory.id = string(line.get("id"))
            self._run.trajectory.subagent_of = string(line.get("callingSessionId")) or None
            self._run.trajectory.cwd = string(line.get("cwd")) or None
        elif kind == "compaction_state":
            self._main.add(Compaction(self._main.clip(text_of(line.get("summaryText"))), time=time))
        elif kind not in ("todo_state", "session_end", "agent_turn_outcome"):
            self._run.unknown(kind)

    def finish(self) -> Trajectory:
        for settings in map(self.source.aside, companions(self.source)):
            self._run.trajectory.model = string(settings.get("model")) or None
            names = ("inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens")
            fresh, read, written, output = tokens(settings.get("tokenUsage"), *names)
            self._main.total(Usage(fresh, read, written, output=output))
        return self._run.finish()

    def _message(self, message: Record, time: float | None) -> None:
        said = said_in(message, self.source.losses)
        goes_on, self._reply_is_open = self._reply_is_open, said.role == "assistant"
        if said.role == "assistant":
            add_reply(self._main, said, time, goes_on=goes_on)
            return
        for answer in said.answers:
            settle(
                self._main,
                answer.id,
                judged(answer.text, answer.failed, closing_code(_EXIT_CODE, answer.text)),
                time,
            )
        # Attached files follow the prompt. Only Droid's own messages say who may see them.
        is_first = "visibility" not in message
        for text in texts_in(message.get("content")):
            if text.startswith(_INTERRUPTS):
                self._main.add(Interrupt(time=time))
            elif is_first and not text.lstrip().startswith("<system-"):
                task = _TASK.search(text) if self._run.trajectory.subagent_of else None
                self._main.message("user", task[1] if task else text, time)
                is_first = False
            else:
                self._main.message("injected", text, time)


PARSER = _Session
read = PARSER.read
