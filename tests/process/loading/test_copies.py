"""However a history is copied, resumed, forked or split, each reply and call counts once."""

import random
import uuid
from datetime import UTC, datetime

import pytest

from tests.process.cli_logs.lines import codex, write
from wakeline.process.loading import read_runs

OUTPUT = 100


class History:
    """Makes steps that are all different, and counts them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.steps = 0
        self._now = 1_772_000_000

    def id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def time(self):
        self._now += 5
        return datetime.fromtimestamp(self._now, UTC).isoformat()

    def more(self, session):
        return [self.step(session) for _ in range(self.random.randint(1, 4))]

    def grow(self, rounds):
        """The files of a session and of what came from it. Each is its id and its steps."""
        first = self.id()
        files = [(first, self.more(first))]
        for _ in range(rounds):
            (id, steps), new = self.random.choice(files), self.id()
            cut = self.random.randint(1, len(steps))
            match self.random.choice(self.WAYS):
                case "copy":
                    files.append((id, steps))
                case "capture":
                    files.append((id, steps[:cut]))
                case "resume":
                    files.append((new, self.copied(steps, id, new) + self.more(new)))
                case "fork":
                    files.append((new, self.copied(steps[:cut], id, new) + self.more(new)))
                case "fork from the middle":
                    files.append((new, self.copied(steps[cut - 1 :], id, new) + self.more(new)))
                case "split":
                    files.append((new, self.more(new)))
        return files


class Claude(History):
    WAYS = ("copy", "capture", "resume", "fork", "fork from the middle", "split")
    _last = None

    def step(self, session):
        self.steps += 1
        call = f"toolu_{self.id()}"
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": f"echo {self.steps}"}}
        reply = {"id": f"msg_{self.id()}", "model": "m", "content": [use], "usage": {"output_tokens": OUTPUT}}
        result = {"content": [{"type": "tool_result", "tool_use_id": call, "content": "ok"}]}
        lines = []
        for kind, message in (("user", {"content": "Go on."}), ("assistant", reply), ("user", result)):
            line = {"parentUuid": self._last, "type": kind, "message": message, "uuid": self.id()}
            lines.append({**line, "sessionId": session, "timestamp": self.time()})
            self._last = line["uuid"]
        return lines

    def copied(self, steps, _, session):
        renames = self.random.random() < 0.5
        own = lambda: {"sessionId": session, **({"uuid": self.id()} if renames else {})}  # noqa: E731
        return [[{**line, **own()} for line in step] for step in steps]

    def lines(self, _, steps):
        return [line for step in steps for line in step]


class Codex(History):
    WAYS = ("copy", "capture", "resume", "fork", "split")

    def step(self, _):
        self.steps += 1
        call, usage = f"call_{self.id()}", {"input_tokens": self.steps, "output_tokens": OUTPUT}
        items = (
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go on."}]},
            {"type": "function_call", "name": "shell", "call_id": call, "arguments": '{"command": "ls"}'},
            {"type": "function_call_output", "call_id": call, "output": "ok"},
        )
        info = {"total_token_usage": usage, "last_token_usage": usage}
        count = codex("event_msg", self.time(), type="token_count", info=info)
        return [
            *(codex("response_item", self.time(), **item) for item in items),
            {**count, "timestamp": self.time()},
        ]

    def copied(self, steps, source, _):
        """One step, since a copy is written at once."""
        now = self.time()
        lines = [codex("session_meta", now, id=source), *(line for step in steps for line in step)]
        return [[{**line, "timestamp": now} for line in lines]]

    def lines(self, id, steps):
        return [
            codex("session_meta", steps[0][0]["timestamp"], id=id),
            *(line for step in steps for line in step),
        ]


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_the_totals_are_those_of_the_steps_that_were_made(agent, tmp_path):
    wrong = {}
    for seed in range(210):
        history, folder = agent(seed), tmp_path / str(seed)
        files = history.grow(rounds=seed % 6 + 1)
        history.random.shuffle(files)
        for number, (id, steps) in enumerate(files):
            write(folder / f"{number}.jsonl", history.lines(id, steps))
        runs = read_runs([folder]).runs
        totals = sum(len(run.main.calls) for run in runs), sum(run.main.output_tokens or 0 for run in runs)
        if totals != (history.steps, history.steps * OUTPUT):
            wrong[seed] = (history.steps, *totals)
    assert wrong == {}


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("claude-resumed-with-new-uuids", 7),
        ("claude-fork-after-compaction", 8),
        ("codex-fork-without-turn-ids", 6),
    ],
)
def test_reported_cases(shared, case, calls):
    runs = read_runs([shared / "cases/logs" / case]).runs
    assert sum(len(run.main.calls) for run in runs) == calls
    assert sum(run.main.output_tokens for run in runs) == calls * OUTPUT
