"""Showing a trace's records, with the ones that an alarm is about opened and their flawed values marked."""

import re
from typing import Any

import msgspec

from wakeline.formats import genai
from wakeline.formats.genai_calls import bounded
from wakeline.formats.otlp import Span
from wakeline.production.results.monitor import Alarm

_LONGEST_PAYLOAD = 20_000
_MISSING = re.compile(r"without ([^:]+?)(?: and \d+ more)?(?: \(\d+ times\))?$")
_ANSWER_RULES = ("refusal", "incomplete_answer", "distribution_collapse")
_ANSWER_KEYS = ("output", "final_result", "finish_reason", "refusal")
_ERROR_KEYS = ("status", "status_message", "error", "exception.message", "error.type")
_RESULT_KEYS = ("result", "output.value")
# What to look at in a record, by rule.
_KEYS = {
    "error_rate": _ERROR_KEYS,
    "silent_degradation": _RESULT_KEYS,
    "tool_loop": ("arguments", "input.value"),
    "usage_growth": ("_tokens", "token_count.prompt", "token_count.completion", "cost"),
    "quality_drop": ("quality", "score.value", "score.label", "scores"),
    **dict.fromkeys(_ANSWER_RULES, (*_ANSWER_KEYS, "output.messages", "message.content")),
}


class Marks:
    """What one alarm points at. With no alarm, nothing is marked."""

    def __init__(self, alarm: Alarm | None) -> None:
        self._alarm = alarm
        self._subject = alarm.signal.partition(":")[2].partition(" @ ")[0] if alarm else ""
        missing = (_MISSING.search(line) for line in (alarm.bad.lines if alarm and alarm.bad else ()))
        fields = [path.rpartition(".")[2] for found in missing if found for path in found[1].split(", ")]
        self._endings = tuple(f'{key}"' for key in (*fields, *_KEYS.get(alarm.rule if alarm else "", ())))

    def points_at(self, record: Any) -> bool:
        """Whether the alarm is about this span, flat event or log record."""
        if self._alarm is None:
            return False
        if isinstance(record, Span) and self._alarm.rule == "error_rate" and not self._subject:
            return record.failed
        if self._subject and self._alarm.rule not in ("quality_drop", *_ANSWER_RULES):
            name = genai.tool_name(record) if isinstance(record, Span) else _name(record)
            return name == self._subject
        return any(marked for _, marked in self._lines(record))

    def lines(self, record: Any) -> list[tuple[str, bool]]:
        """The record as indented JSON, each line with whether to mark it."""
        pointed = self.points_at(record)
        return [(line, pointed and marked) for line, marked in self._lines(record)]

    def _lines(self, record: Any) -> list[tuple[str, bool]]:
        if isinstance(record, Span):
            record = msgspec.structs.replace(
                record, attributes={k: bounded(v) for k, v in record.attributes.items()}
            )
        text = msgspec.json.format(msgspec.json.encode(record), indent=2).decode()
        text = text if len(text) <= _LONGEST_PAYLOAD else f"{text[:_LONGEST_PAYLOAD]}…"
        return [
            (line, line.partition(": ")[0].endswith(self._endings) and ": " in line)
            for line in text.split("\n")
        ]


def _name(record: Any) -> Any:
    return record.get("name") if isinstance(record, dict) else None
