"""The steps of an ATIF document as the events of an agent."""

import re
from collections.abc import Callable

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import parse
from wakeline.formats.losses import Losses
from wakeline.process.readers.base.builder import AgentBuilder
from wakeline.process.readers.base.chat import Request, set_usage, written_call
from wakeline.process.readers.base.results import Result, first_unanswered, judged, settle
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    mapping,
    mappings,
    string,
    text_of,
    whole_number,
)
from wakeline.process.trajectory import Call, Compaction, Interrupt, Status

# What converters put where the model said nothing.
_FILLER = re.compile(r"Executed \S+ \S+|\[tool call\]|\(no assistant text\)|\(tool use\)|")
_APPENDED = re.compile(
    r"(?:\A|\n\n)(?:\[std(?:out|err)\]\n|\[(?:metadata|exit_code|interrupted|is_image)\] "
    r"|\[error\] tool reported)"
)
_SUMMARISED = "Performed context summarization"
_UNPARSED = "Previous response had parsing errors"
_STATUSES = {status.value: status for status in Status}


def results_of(step: Record) -> list[Record]:
    return mappings(dig(step, "observation", "results"))


class Steps:
    """`delegate` reads the subagent that a reference names, and gives its id."""

    def __init__(self, agent: AgentBuilder, losses: Losses, delegate: Callable[[Record], str | None]) -> None:
        self.agent = agent
        self._losses = losses
        self._delegate = delegate
        self._reasoning = ""
        self._prompts: set[str] = set()

    def add(self, step: Record) -> None:
        time, text, source = epoch(step.get("timestamp")), text_of(step.get("message")), step.get("source")
        if step.get("is_copied_context"):
            self.agent.message("system" if source == "system" else "injected", text, time)
        elif source in ("agent", "assistant") or step.get("tool_calls"):
            self._add_reply(step, text, time)
        elif source == "system":
            self._add_system(step, text, time)
        elif dig(step, "extra", "interrupt") or text.startswith("[Request interrupted by user"):
            self.agent.add(Interrupt(time=time))
        else:
            self.agent.message("injected" if dig(step, "extra", "injected") else "user", text, time)

    def _add_system(self, step: Record, text: str, time: float | None) -> None:
        management = mapping(step, "extra", "context_management")
        observed = text_of([result.get("content") or "" for result in results_of(step)])
        if management.get("boundary") in ("replace", "truncate") or text.startswith(_SUMMARISED):
            listed = dig(step, "extra", "evicted_calls")
            evicted = list(filter(None, map(count, listed))) if isinstance(listed, list) else None
            self.agent.add(Compaction(self.agent.clip(observed), evicted=evicted, time=time))
        elif text not in self._prompts:
            is_prompt = self.agent.last_turn is None and not self._prompts
            self.agent.message("system" if is_prompt else "injected", f"{text}\n{observed}".strip(), time)
            self._prompts.add(text)

    def _add_reply(self, step: Record, text: str, time: float | None) -> None:
        results = results_of(step)
        rejected = text_of(dig(results, 0, "content")).startswith(_UNPARSED)
        logged = mappings(step.get("tool_calls"), self._losses)
        requests = list(map(_request, logged))
        if results and not requests and not rejected:
            text, requests = _written(text)
        self._add_turn(step, "" if _FILLER.fullmatch(text) else text, time, bool(requests))
        if self.agent.last_turn and (rejected or dig(step, "extra", "rejected")):
            self.agent.last_turn.rejected = True
        calls = [self.agent.call(*request, time) for request in requests]
        for call, record in zip(calls, logged, strict=False):
            _describe(call, {**mapping(step, "extra"), **mapping(record, "extra")})
        self._add_results(step, calls, results)

    def _add_turn(self, step: Record, text: str, time: float | None, has_calls: bool) -> None:
        reasoning, metrics = text_of(step.get("reasoning_content")), mapping(step, "metrics")
        counted = count(
            metrics.get("prompt_tokens"), metrics.get("completion_tokens"), step.get("llm_call_count")
        )
        last = self.agent.last_turn
        # Harbor splits one reply of Claude Code into a step for its text and one for each call.
        continues = last is not None and time is not None and time == last.time
        if continues and reasoning == self._reasoning:
            reasoning = ""
        if text or reasoning or counted or (has_calls and not continues):
            set_usage(turn := self.agent.turn(text, reasoning, time), metrics)
            turn.model = string(step.get("model_name")) or None
            self._reasoning = reasoning

    def _add_results(self, step: Record, calls: list[Call], results: list[Record]) -> None:
        unnamed = []
        for result in results:
            if id := string(result.get("source_call_id")):
                self._answer(first_unanswered(calls, id) or self.agent.waiting(id), step, result)
            else:
                unnamed.append(result)
        if len(unnamed) == 1:
            self._share_screen([call for call in calls if call.status is Status.UNANSWERED])
        for result in unnamed:
            self._answer(first_unanswered(calls), step, result)

    def _share_screen(self, calls: list[Call]) -> None:
        """Terminus types several commands and looks at the terminal once. The last one gets that output."""
        typed = [call for call in calls if "keystrokes" in call.arguments]
        for call in calls if typed else ():
            if call is not typed[-1]:
                self.agent.answer(call, "")
                call.cut_by_log = True

    def _answer(self, call: Call | None, step: Record, result: Record) -> None:
        text, extra = text_of(result.get("content")), {**mapping(step, "extra"), **mapping(result, "extra")}
        children = [
            self._delegate(reference) for reference in mappings(result.get("subagent_trajectory_ref"))
        ]
        if call is None:
            self.agent.message("injected", text)
            return
        call.delegate = next(filter(None, children), None)
        outcome = _result(text, extra)
        settle(self.agent, call, outcome, epoch(extra.get("ended")))
        call.status = outcome.status  # a stated one stands, whatever the exit code


def _describe(call: Call, extra: Record) -> None:
    call.cwd = string(extra.get("cwd")) or None
    call.time = epoch(extra.get("started")) or call.time
    call.cut_by_log = extra.get("cut_by_log") is True


def _result(text: str, extra: Record) -> Result:
    code, flag = (
        whole_number(extra.get("exit_code")),
        extra.get("tool_result_is_error", extra.get("is_error")),
    )
    if stated := _STATUSES.get(string(extra.get("wakeline_status"))):
        return Result(text, stated, code)
    failed = flag if isinstance(flag, bool) else None
    is_flagged = text.endswith("[error] tool reported failure")
    # Harbor appends Claude Code's own record of the result, which the model never saw.
    if (is_flagged or "is_sidechain" in extra or "\n[metadata] {" in text) and (
        added := _APPENDED.search(text)
    ):
        return judged(text[: added.start()], bool(failed or is_flagged), code)
    return judged(text, failed, code)


def _request(call: Record) -> Request:
    tool = string(call.get("function_name"), call.get("tool_name"), "unknown")
    return Request(tool, call.get("arguments"), string(call.get("tool_call_id")))


def _written(text: str) -> tuple[str, list[Request]]:
    """The prose and calls of a reply that was saved raw: Terminus's JSON, or a call written as tags."""
    answer = parse(text[text.find("{") : text.rfind("}") + 1]) if '"commands"' in text else None
    if commands := mappings(dig(answer, "commands")):
        prose = f"{text_of(answer.get('analysis'))}\n{text_of(answer.get('plan'))}" if answer else ""
        return prose, [Request("bash_command", command, "") for command in commands]
    request = written_call(text)
    return text, [request] if request else []
