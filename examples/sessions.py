"""Writes three weeks of synthetic Claude Code sessions: python examples/sessions.py FOLDER

They are work on a made-up shop. `python` is missing on its machine, and its test run is noisy. On
2026-03-16 someone adds two lines to CLAUDE.md, and both habits end. Two others go on.
"""

import json
import random
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIRST_DAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
MENDED = datetime(2026, 3, 16, tzinfo=UTC)
PARTS = ("cart", "coupons", "invoices", "refunds", "search", "shipping", "stock", "tax")
JOBS = ("Round the totals in {}", "Add logging to {}", "Fix the flaky test of {}", "Speed up {}")


class Session:
    """A log that is written reply by reply, with the token counts that a warm cache would give."""

    def __init__(self, request, start, *, cwd="/srv/shop", model="claude-sonnet-4-5"):
        self.id = str(uuid.UUID(int=random.Random(f"{request}{start}").getrandbits(128), version=4))
        self.time, self.cwd, self.model = start, cwd, model
        self.lines, self.cached, self.fresh = [], 0, 14_000
        self.user(request)

    def user(self, content):
        self.fresh += len(json.dumps(content)) // 4
        return self._line("user", {"role": "user", "content": content})

    def say(self, text):
        return self._reply([{"type": "text", "text": text}])

    def call(self, tool, arguments, result, *, failed=False):
        name = f"toolu_{self.id[:8]}_{len(self.lines)}"
        self._reply([{"type": "tool_use", "id": name, "name": tool, "input": arguments}])
        return self.user(
            [{"type": "tool_result", "tool_use_id": name, "content": result, "is_error": failed}]
        )

    def shell(self, command, result, **options):
        return self.call("Bash", {"command": command}, result, **options)

    def read(self, name, lines=40):
        word = Path(name).stem
        text = "\n".join(f"{line}\t{word}_{line} = price_of(item_{line})" for line in range(1, lines + 1))
        return self.call("Read", {"file_path": f"{self.cwd}/{name}"}, text)

    def edit(self, name, result="The file has been updated.", **options):
        change = {"old_string": f"price_of(item_{len(self.lines)})", "new_string": "rounded(price)"}
        return self.call("Edit", {"file_path": f"{self.cwd}/{name}", **change}, result, **options)

    def pause(self, minutes):
        """Long enough for the cache to expire."""
        self.time += timedelta(minutes=minutes)
        self.cached, self.fresh = 0, self.cached + self.fresh
        return self

    def write(self, folder):
        path = Path(folder, f"{self.id}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        return path

    def _reply(self, content):
        usage = {
            "input_tokens": 3,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.fresh,
            "output_tokens": 120,
        }
        self.cached, self.fresh = self.cached + self.fresh, 120
        name = f"msg_{self.id[:8]}_{len(self.lines)}"
        message = {"id": name, "role": "assistant", "model": self.model, "content": content, "usage": usage}
        return self._line("assistant", message)

    def _line(self, kind, message):
        self.time += timedelta(seconds=4)
        self.lines.append(
            {
                "type": kind,
                "uuid": f"{self.id[:8]}-{len(self.lines)}",
                "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
                "sessionId": self.id,
                "cwd": self.cwd,
                "timestamp": self.time.isoformat(),
                "message": message,
            }
        )
        return self


def session(start, draw):
    first, *others = draw.sample(PARTS, draw.randint(5, 8))
    work = Session(draw.choice(JOBS).format(first), start).read(f"shop/{first}.py")
    if start < MENDED:
        work.shell("python -m pytest -v", "Exit code 127\nbash: python: command not found", failed=True)
        cases = (f"tests/test_{part}.py::test_case_{n} PASSED [ 50%]" for part in PARTS for n in range(60))
        work.shell("python3 -m pytest -v", "\n".join([*cases, "480 passed in 9.12s"]))
    work.edit(f"shop/{first}.py")
    for part in others:
        work.read(f"shop/{part}.py").edit(f"shop/{part}.py")
        work.shell(f"python3 -m pytest -q tests/test_{part}.py", f"{part}: 60 passed in 1.1s")
    if start.day % 3:
        work.shell("make format", "make: *** No rule to make target 'format'.  Stop.", failed=True)
        work.shell("ruff format shop", "2 files reformatted")
    if draw.random() < 0.25:
        work.say("That is done. Shall I commit it?").pause(20).user("Yes, commit it.")
        work.shell(f"git commit -am 'Mend {first}'", "[main 1a2b3c4] 6 files changed")
    return work.say("The change is in, and its tests pass.")


def main(folder):
    draw = random.Random(0)
    days = (FIRST_DAY + timedelta(days=day) for day in range(19) if day % 7 < 5)
    for start in (day + timedelta(hours=hour) for day in days for hour in (0, 5)):
        session(start, draw).write(folder)


if __name__ == "__main__":
    main(sys.argv[1])
