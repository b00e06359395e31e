"""Synthetic healthy services of other trades than the shop in `lifelike.py`. They share no model with it."""

import math
import random

from benchmarks.lifelike import DAY, MONDAY, WORDS, tool


class Trade:
    """Requests that arrive with the working day, each served by `serve`."""

    def __init__(self, seed):
        self.rng = random.Random(f"{type(self).__name__} {seed}")
        self.now, self.per_day = self.rng.uniform(0, 7 * DAY), self.rng.choice((400, 1500, 6000))
        self.number = 0

    def awake(self, zone=0):
        return 0.1 + max(0.0, math.sin(2 * math.pi * ((self.now / DAY + zone / 24) % 1 - 0.25)))

    def events(self, traces):
        for self.number in range(traces):
            self.now += self.rng.expovariate(self.per_day / DAY * (0.6 + self.awake()))
            base = {"trace": f"t{self.number}", "time": MONDAY + round(self.now, 3)}
            yield from (base | event for event in self.serve())

    def prose(self, typical):
        return " ".join(self.rng.choices(WORDS, k=2 + round(self.rng.lognormvariate(math.log(typical), 0.6))))


class Tenants(Trade):
    """Search over each customer's documents. Customers live in other time zones, and one joins midway."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        # Its weight, time zone, share of empty retrievals, prompt size and share of good answers.
        self.tenants = {
            f"tenant{n}": (
                1 / (n + 1),
                rng.randrange(24),
                rng.uniform(0.01, 0.3),
                rng.lognormvariate(8, 0.5),
                rng.uniform(0.7, 0.95),
            )
            for n in range(8)
        }
        self.newcomer, self.joins = f"tenant{rng.randrange(4)}", rng.randrange(3000, 7000)

    def serve(self):
        rng = self.rng
        names = [name for name in self.tenants if name != self.newcomer or self.number > self.joins]
        [name] = rng.choices(names, [self.tenants[n][0] * self.awake(self.tenants[n][1]) for n in names])
        _, _, empty, size, good = self.tenants[name]
        found = [] if rng.random() < empty else [{"id": rng.randrange(10**5)} for _ in range(4)]
        yield {"kind": "retrieval", "name": "documents", "result": found, "cohort": name}
        yield {
            "cohort": name,
            "user": f"{name}-{rng.randrange(200)}",
            "input": f"question {self.number}",
            "output": self.prose(40) if found else "I found nothing on that in your documents.",
            "status": "error" if rng.random() < 0.003 else "ok",
            "input_tokens": round(size * rng.lognormvariate(0, 0.3)) if found else 300,
            "latency_ms": round(rng.lognormvariate(7.3, 0.5) + size / 5),
            "quality": float(rng.random() < good) if found and rng.random() < 0.15 else None,
        }


class Coding(Trade):
    """A coding agent. In a hard session the tests fail again and again, and every prompt grows."""

    def __init__(self, seed):
        super().__init__(seed)
        self.sessions = [self.begin(slot) for slot in range(self.rng.choice((2, 6, 20)))]

    def begin(self, slot):
        rng = self.rng
        turns = min(80, round(3 * rng.paretovariate(1.5)))
        return {
            "id": f"{slot}-{self.number}",
            "user": f"dev{rng.randrange(40)}",
            "left": turns,
            "tokens": 8000,
            "hard": rng.betavariate(1, 4),
        }

    def serve(self):
        rng = self.rng
        session = self.sessions[slot := rng.randrange(len(self.sessions))]
        runs = 0
        if rng.random() < 0.6:
            yield tool("read_file", {"path": rng.random()}, self.prose(15), rng.random() < 0.02)
        while runs < 6 and rng.random() < (0.5 if runs == 0 else session["hard"]):
            runs += 1
            yield tool("run_tests", {}, {"passed": rng.randrange(1, 500)}, rng.random() < session["hard"])
        session["tokens"] = session["tokens"] % 150_000 + round(rng.lognormvariate(7.5, 1))
        yield {
            "session": session["id"],
            "user": session["user"],
            "output": "Done." if rng.random() < 0.1 else self.prose(25),
            "input_tokens": session["tokens"] * (1 + runs),
            "output_tokens": round(rng.lognormvariate(5.5, 1)),
            "latency_ms": round((1 + runs) * rng.lognormvariate(8.5, 0.9)),
        }
        session["left"] -= 1
        if not session["left"]:
            self.sessions[slot] = self.begin(slot)


class Triage(Trade):
    """Sorts mail. Invoices peak on one day a week, a queue redelivers mail, and each day has a release."""

    LABELS = ("invoice", "complaint", "order", "spam", "other")
    again, mail = 0, None

    def serve(self):
        rng, day = self.rng, int(self.now // DAY)
        if self.again:
            self.again -= 1
        else:
            self.again = rng.randrange(30) if rng.random() < 0.005 else 0
            [label] = rng.choices(self.LABELS, (4 if day % 7 == 4 else 2.5, 2, 3, 2 - self.awake(), 1))
            self.mail = (f"mail {self.number}", label, rng.random() < 0.04, round(rng.lognormvariate(6, 0.8)))
        text, label, unknown, tokens = self.mail
        yield tool("find_sender", {"mail": text}, None if unknown else {"id": text, "since": 2020}, unknown)
        yield {
            "input": text,
            "output": label,
            "version": f"1.{day}",
            "model": "large" if tokens > 1000 else "small",
            "input_tokens": tokens,
            "latency_ms": round(rng.lognormvariate(6, 0.3) * (1 + 0.4 * self.awake())),
            "quality": float(rng.random() < 0.93) if rng.random() < 0.1 else None,
        }


class Hotline(Trade):
    """A voice agent that logs no caller. On a bad line, the booking number is misheard again and again."""

    def __init__(self, seed):
        super().__init__(seed)
        self.calls = [self.ring() for _ in range(self.rng.choice((1, 3, 10)))]

    def ring(self):
        rng = self.rng
        return {
            "left": 1 + round(rng.lognormvariate(1.3, 0.7)),
            "said": 0,
            "misheard": 0.6 if rng.random() < 0.05 else 0.02,
            "books": rng.random() < 0.6,
            "has_seat": rng.random() < 0.7,
        }

    def serve(self):
        rng = self.rng
        call = self.calls[line := rng.randrange(len(self.calls))]
        if call["books"] and rng.random() < 0.7:
            failed = rng.random() < call["misheard"]
            booking = {"flight": rng.randrange(9999), "seat": rng.choice(WORDS) if call["has_seat"] else None}
            yield tool("find_booking", {"number": rng.random()}, None if failed else booking, failed)
        call["said"] += rng.randrange(30, 120)
        yield {
            "output": "Could you say that again?" if rng.random() < call["misheard"] else self.prose(14),
            "input_tokens": 900 + call["said"],
            "latency_ms": round(rng.lognormvariate(6.4, 0.35)),
        }
        call["left"] -= 1
        if not call["left"]:
            self.calls[line] = self.ring()


class Partners(Trade):
    """An API that reads invoices for 40 accounts, which upload them in batches of up to 500."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        # Its size of documents, and share of suppliers that are not on file.
        self.accounts = [(rng.lognormvariate(7.5, 0.5), rng.betavariate(1, 15)) for _ in range(40)]
        self.batches = [self.upload() for _ in range(rng.choice((1, 2, 4)))]

    def upload(self):
        return [int(40 * self.rng.random() ** 2), min(500, int(2 * self.rng.paretovariate(1.1)))]

    def serve(self):
        rng = self.rng
        batch = self.batches[worker := rng.randrange(len(self.batches))]
        size, unknown = self.accounts[batch[0]]
        supplier = {} if rng.random() < unknown else {"id": rng.randrange(10**6), "name": rng.choice(WORDS)}
        yield tool("find_supplier", {"invoice": self.number}, supplier, rng.random() < 0.005)
        yield {
            "user": f"account{batch[0]}",
            "output": self.prose(12),
            "input_tokens": round(size * rng.lognormvariate(0, 0.4)),
            "latency_ms": round(rng.lognormvariate(7, 0.3) + size / 4),
            "quality": float(rng.random() < 0.95 - unknown) if rng.random() < 0.1 else None,
        }
        batch[1] -= 1
        if not batch[1]:
            self.batches[worker] = self.upload()


class Companion(Trade):
    """A writing partner with sessions of up to 1,000 turns. Some stories keep running into refusals."""

    def __init__(self, seed):
        super().__init__(seed)
        self.stories = [self.begin(slot) for slot in range(self.rng.choice((2, 5, 25)))]

    def begin(self, slot):
        rng = self.rng
        return {
            "id": f"{slot}-{self.number}",
            "left": min(1000, 1 + int(rng.lognormvariate(1.5, 1.4))),
            "tokens": 500,
            "refused": 0.4 if rng.random() < 0.06 else 0.005,
            "length": rng.lognormvariate(3.2, 0.5),
        }

    def serve(self):
        rng = self.rng
        story = self.stories[slot := rng.randrange(len(self.stories))]
        if rng.random() < 0.3:
            notes = [self.prose(6)] if story["tokens"] > 1500 else []
            yield {"kind": "retrieval", "name": "memory", "result": notes}
        text = "I can't continue this." if rng.random() < story["refused"] else self.prose(story["length"])
        story["tokens"] = min(16_000, story["tokens"] + 60 + len(text) // 3)
        yield {
            "session": story["id"],
            "output": text,
            "input_tokens": story["tokens"],
            "output_tokens": len(text) // 3,
            "latency_ms": round((300 + 6 * len(text)) * rng.lognormvariate(0, 0.3)),
        }
        story["left"] -= 1
        if not story["left"]:
            self.stories[slot] = self.begin(slot)


class Tickets(Trade):
    """Answers a help desk's mail. Threads go on for days and quote all before; a few never get resolved."""

    def __init__(self, seed):
        super().__init__(seed)
        self.open = []

    def serve(self):
        rng = self.rng
        if rng.random() < len(self.open) / (len(self.open) + 30):
            ticket = self.open.pop(rng.randrange(len(self.open)))
        else:
            customer = int(2000 * rng.random() ** 3)
            ticket = {"id": self.number, "customer": customer, "quoted": 0, "stuck": rng.random() < 0.04}
        ticket["quoted"] += round(rng.lognormvariate(5.5, 0.8))
        order = {"id": ticket["id"], "shipped": None if ticket["stuck"] or ticket["id"] % 7 == 0 else "yes"}
        for _ in range(3 if ticket["stuck"] and rng.random() < 0.5 else 1):
            yield tool("get_order", {"ticket": ticket["id"]}, order, rng.random() < 0.01)
        yield {
            "session": f"ticket{ticket['id']}",
            "user": f"customer{ticket['customer']}",
            "output": self.prose(50),
            "input_tokens": 700 + ticket["quoted"],
            "latency_ms": round((2000 + ticket["quoted"] / 2) * rng.lognormvariate(0, 0.4)),
            "quality": float(rng.random() < (0.2 if ticket["stuck"] else 0.9))
            if rng.random() < 0.3
            else None,
        }
        if rng.random() < (0.95 if ticket["stuck"] else 0.6):
            self.open.append(ticket)


TRADES = (Tenants, Coding, Triage, Hotline, Partners, Companion, Tickets)
