"""Synthetic healthy services whose callers act together: pupils in a lesson, or alerts in a storm."""

import random

from benchmarks.lifelike import DAY, WORDS, tool
from benchmarks.lifelike_trades import Trade


class Classroom(Trade):
    """A maths tutor. A class of 25 works on one of 60 worksheets at a time, and some worksheets are hard."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        # Its prompt size, share of inputs that the solver rejects, and share of helpful hints.
        self.sheets = [
            (rng.lognormvariate(7, 0.35), rng.betavariate(1.5, 20), rng.betavariate(16, 3)) for _ in range(60)
        ]
        self.lessons = [self.begin() for _ in range(rng.choice((2, 4, 12)))]

    def begin(self):
        rng = self.rng
        sheet, left = rng.randrange(len(self.sheets)), rng.randrange(40, 160)
        return {"id": rng.getrandbits(32), "class": rng.randrange(80), "sheet": sheet, "left": left}

    def serve(self):
        rng = self.rng
        lesson = self.lessons[room := rng.randrange(len(self.lessons))]
        size, rejected, helpful = self.sheets[lesson["sheet"]]
        pupil, task = int(25 * rng.random() ** 1.5), f"{lesson['sheet']}.{rng.randrange(8)}"
        yield tool(
            "get_task", {"task": task}, {"text": f"task {task}", "figure": task if size > 1200 else None}
        )
        if rng.random() < 0.6:
            failed = rng.random() < rejected
            yield tool(
                "solve", {"term": rng.random()}, None if failed else {"right": rng.random() < 0.6}, failed
            )
        off_topic = rng.random() < (0.08 if lesson["left"] < 15 else 0.015)
        yield {
            "session": f"{lesson['id']}-{pupil}",
            "user": f"class{lesson['class']}-{pupil}",
            "input": f"help with {task}" if rng.random() < 0.3 else f"question {self.number}",
            "output": "I can't help with that. Back to maths!" if off_topic else self.prose(25),
            "input_tokens": round(size * rng.lognormvariate(0, 0.2)),
            "latency_ms": round(rng.lognormvariate(7.2, 0.4) + size / 4),
            "quality": float(rng.random() < helpful) if rng.random() < 0.15 else None,
        }
        lesson["left"] -= 1
        if not lesson["left"]:
            self.lessons[room] = self.begin()


class OnCall(Trade):
    """Looks into the alerts of 30 systems. Now and then one system sends a storm, and its logs are long."""

    VERDICTS = ("noise", "known issue", "page the owner", "restart")
    storm, left = None, 0

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        # Its size of logs, and whether it has a runbook.
        self.systems = [(rng.lognormvariate(8.3, 0.5), rng.random() < 0.75) for _ in range(30)]

    def serve(self):
        rng = self.rng
        if not self.left and rng.random() < 0.004:
            self.storm = (rng.randrange(30), rng.choice(self.VERDICTS))
            self.left = min(150, round(rng.lognormvariate(3.2, 0.8)))
        stormy = self.left > 0 and rng.random() < 0.85
        self.left -= stormy
        usual = (int(30 * rng.random() ** 2), rng.choices(self.VERDICTS, (5, 3, 1, 1))[0])
        system, verdict = self.storm if stormy else usual
        size, has_runbook = self.systems[system]
        yield {"kind": "retrieval", "name": "runbooks", "result": [{"id": system}] if has_runbook else []}
        for page in range(1 + int(rng.expovariate(0.8))):
            lines = [] if not stormy and rng.random() < 0.15 else rng.choices(WORDS, k=5)
            yield tool("query_logs", {"system": system, "page": page}, lines, rng.random() < 0.015)
        if verdict == "page the owner":
            yield tool("get_rota", {"system": system}, {"on_call": f"person{int(self.now // DAY // 7) % 5}"})
        yield {
            "input": f"alert {rng.randrange(3 if stormy else 12)} of system {system}",
            "output": f"{verdict}: {self.prose(20)}",
            "input_tokens": round(size * rng.lognormvariate(0.4 * stormy, 0.4)),
            "latency_ms": round(rng.lognormvariate(9 + 0.2 * stormy, 0.5)),
        }


class Newsroom(Trade):
    """Answers readers' questions on the news. Stories break and fade, and readers ask in their own words."""

    def __init__(self, seed):
        super().__init__(seed)
        self.stories = [self.story(self.now - self.rng.uniform(0, 3 * DAY)) for _ in range(24)]
        self.reader, self.about, self.turns = None, None, 0

    def story(self, broke):
        rng = self.rng
        return {
            "id": rng.getrandbits(24),
            "broke": broke,
            "draw": rng.lognormvariate(0, 1.2),
            "size": rng.lognormvariate(7.8, 0.3),
            "uncovered": rng.betavariate(1.2, 12),
            "touchy": rng.random() < 0.1,
        }

    def serve(self):
        rng = self.rng
        if rng.random() < 8 / self.per_day:
            self.stories = [*self.stories[1:], self.story(self.now)]
        if not self.turns:
            draws = [story["draw"] * 0.5 ** ((self.now - story["broke"]) / DAY) for story in self.stories]
            [self.about] = rng.choices(self.stories, draws)
            self.reader, self.turns = self.number, 1 + int(rng.expovariate(1.2))
        self.turns -= 1
        story, question = self.about, self.prose(6)
        found = [] if rng.random() < story["uncovered"] else rng.sample(range(6), 3)
        hits = [{"id": f"{story['id']}-{article}"} for article in found]
        yield {"kind": "retrieval", "name": "archive", "arguments": {"query": question}, "result": hits}
        for hit in hits[: rng.randrange(3)]:
            own = random.Random(hit["id"])
            article = {
                "text": "word " * own.randrange(150, 900),
                "author": own.choice((None, "desk", "wire")),
            }
            yield tool("read_article", hit, article, rng.random() < 0.01)
        refuses = rng.random() < (0.08 if story["touchy"] else 0.005)
        yield {
            "session": f"reader{self.reader}",
            "input": question,
            "output": "I can't help with that." if refuses else self.prose(60 if hits else 15),
            "input_tokens": round((story["size"] if hits else 500) * rng.lognormvariate(0, 0.3)),
            "latency_ms": round(rng.lognormvariate(7.9, 0.4)),
            "quality": float(rng.random() < (0.85 if hits else 0.4)) if rng.random() < 0.1 else None,
        }


class Analysts(Trade):
    """Writes SQL for 12 teams. Each digs into a few of 80 tables for days, and some are awkward."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        # Its size of schema, share of failing queries, and share of queries without rows.
        self.tables = [
            (rng.lognormvariate(7.5, 0.45), rng.betavariate(2, 22), rng.betavariate(2, 12)) for _ in range(80)
        ]
        self.projects = [rng.sample(range(80), 3) for _ in range(12)]
        self.chats = []

    def serve(self):
        rng = self.rng
        if rng.random() < 3 / self.per_day:
            self.projects[rng.randrange(12)] = rng.sample(range(80), 3)
        while len(self.chats) < 1 + self.per_day // 1500:
            team = 0 if self.now // DAY % 7 == 0 and rng.random() < 0.3 else int(12 * rng.random() ** 1.5)
            user, table = f"team{team}-{rng.randrange(25)}", rng.choice(self.projects[team])
            self.chats.append({"id": rng.getrandbits(32), "user": user, "table": table, "turn": 0})
        chat = rng.choice(self.chats)
        size, failing, empty = self.tables[table := chat["table"]]
        if not chat["turn"] or rng.random() < 0.2:
            columns = [f"t{table}_c{column}" for column in range(round(size / 100))]
            yield tool("describe", {"table": table}, {"columns": columns, "note": table % 3 or None})
        for _ in range(3):
            rows = [] if rng.random() < empty else [{"n": rng.randrange(10**5)}] * rng.choice((1, 1, 5, 20))
            failed = rng.random() < failing
            yield tool("run_sql", {"sql": f"select {rng.random()} from t{table}"}, rows, failed)
            if not failed:
                break
        yield {
            "session": f"chat{chat['id']}",
            "user": chat["user"],
            "output": self.prose(35),
            "input_tokens": round((size + 300 * chat["turn"]) * rng.lognormvariate(0, 0.15)),
            "latency_ms": round(rng.lognormvariate(8.6, 0.7)),
            "quality": float(rng.random() < 0.9 - failing) if rng.random() < 0.2 else None,
        }
        chat["turn"] += 1
        if rng.random() < 0.3:
            self.chats.remove(chat)


CROWDS = (Classroom, OnCall, Newsroom, Analysts)
