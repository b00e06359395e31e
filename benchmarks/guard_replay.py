"""How often the guard speaks in everyday sessions, and how many labelled loops it catches."""

import json
from collections import Counter

from benchmarks.measure import SHARED, report
from wakeline.guard.replay import replay
from wakeline.process.loading import read_runs
from wakeline.process.trajectory import Call, Turn

_LOOP_RULES = ("tool_call_chain", "busy_polling")


def _everyday():
    runs = replay([SHARED / "corpus/everyday"]).runs
    rules = Counter(message.rule for run in runs for message in run.messages)
    calls = sum(run.tool_calls + run.subagent_calls for run in runs)
    figure = f"{rules.total()} in {calls:,} calls, once in {calls // rules.total()}"
    report("messages in everyday sessions", figure, "at most once in 200")
    report("  by rule", dict(rules))


def _tokens(events):
    turns = [event for event in events if isinstance(event, Turn)]
    return sum((turn.context_tokens or 0) + (turn.output_tokens or 0) for turn in turns)


def _first_loop_message(log):
    messages = replay([log]).runs[0].messages
    return next((one.call for one in messages if one.rule in _LOOP_RULES and one.agent == "main"), None)


def _labelled_loops():
    runs, spoken, tokens = Counter(), Counter(), Counter()
    for line in (SHARED / "labels/defects.jsonl").read_text().splitlines():
        label = json.loads(line)
        log, is_loop = SHARED / label["log"], label["labels"]["tool_call_chain"] == "present"
        call = _first_loop_message(log)
        runs[is_loop] += 1
        spoken[is_loop] += call is not None
        if is_loop and call:
            events = read_runs([log]).runs[0].main.events
            at = next(at for at, one in enumerate(events) if isinstance(one, Call) and one.number == call)
            tokens.update(all=_tokens(events), after=_tokens(events[at:]), counted=bool(_tokens(events)))
    report("runs labelled with a loop, in which it speaks of one", f"{spoken[True]} of {runs[True]}")
    report("other runs in which it does", f"{spoken[False]} of {runs[False]}")
    share = f"{tokens['after']:,} of {tokens['all']:,} ({tokens['after'] / tokens['all']:.0%})"
    report(f"tokens after it spoke, in the {tokens['counted']} that log them", share)


def main():
    if not (SHARED / "corpus").is_dir():
        report("guard_replay", "skipped: needs the corpus in ../shared")
        return
    _everyday()
    _labelled_loops()


if __name__ == "__main__":
    main()
