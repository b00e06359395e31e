"""Synthetic services that never get worse. Only who asks, when, and what about changes.

Each seed draws its own rates, sizes and load. Users come back, and have lasting traits: some have a broken
account, some write at length, some ask for what the model refuses. Conversations overlap, and their prompts
grow with each turn.
"""

import heapq
import math
import random
from itertools import count

HOUR, DAY = 3600, 86_400
MONDAY = 1_780_272_000
WORDS = [f"{start}{end}" for start in "bcdfgklmnprstvz" for end in ("an", "el", "ix", "or", "um", "ay", "ed")]
TOPICS = ("account", "search", "chat")


class Shop:
    """A support chat with daily and weekly load. Each subclass adds one habit of real traffic."""

    turns = 3.0  # beyond the first, on average
    names_callers = True

    def __init__(self, seed):
        self.rng = rng = random.Random(f"{type(self).__name__} {seed}")
        self.per_day = self.requests_a_day()
        self.errors, self.empty, self.refusals = (rng.uniform(0, top) for top in (0.03, 0.3, 0.04))
        self.users, self.seed = rng.choice((300, 5000, 10**6)), seed
        self.now, self.congestion = rng.uniform(0, 7 * DAY), 0.0
        self.start, self.waiting, self.numbers = self.now, [], count()

    def requests_a_day(self):
        return self.rng.choice((500, 2000, 8000))

    @property
    def hour(self):
        return self.now % DAY / HOUR

    @property
    def weekend(self):
        return self.now // DAY % 7 >= 5

    @property
    def load(self):
        return (1 - 0.85 * math.cos(2 * math.pi * (self.hour - 3) / 24)) * (0.5 if self.weekend else 1.2)

    def events(self, traces):
        arrival = self.now
        for number in range(traces):
            while not self.waiting or arrival < self.waiting[0][0]:
                self.now = arrival
                self.arrive()
                arrival += self.rng.expovariate(self.per_day / (1 + self.turns) / DAY * self.load)
            self.now, _, request = heapq.heappop(self.waiting)
            yield from self.serve(f"t{number}", request)

    def arrive(self):
        rng = self.rng
        user = int(self.users * rng.random() ** 2)
        self.converse(f"u{user}", 1 + int(rng.expovariate(1) * self.turns), 40)

    def converse(self, user, turns, pause, **fixed):
        moment, session, topic = self.now, f"s{next(self.numbers)}", self.topic()
        for turn in range(turns):
            request = {"user": user, "session": session, "turn": turn, "topic": topic, **fixed}
            heapq.heappush(self.waiting, (moment, next(self.numbers), request))
            moment += self.rng.expovariate(1 / pause)

    def topic(self):
        return self.rng.choices(TOPICS, (5, 3, 2))[0]

    def serve(self, trace, request):
        rng, trait = self.rng, random.Random(f"{self.seed} {request['user']}")
        broken, cheeky, wordy = trait.random() < 0.01, trait.random() < 0.02, trait.lognormvariate(0, 0.3)
        self.congestion = 0.99 * self.congestion + rng.gauss(0, 0.025)
        base = {"trace": trace, "time": MONDAY + round(self.now, 3)}
        calls = list(self.calls(request, broken))
        yield from (base | call for call in calls)
        question = request.get("question") or f"question {next(self.numbers)}"
        own = random.Random(question) if "question" in request else rng
        length = max(3, round(30 * wordy * own.lognormvariate(0, 0.5)))
        refused = rng.random() < (0.6 if cheeky else self.refusals)
        answer = " ".join(own.choices(WORDS, k=length))
        size = request.get("size", 1) * wordy * (1 + len(calls))
        callers = {"user": request["user"], "session": request["session"]} if self.names_callers else {}
        yield (
            base
            | callers
            | {
                "input": question,
                "output": "I'm sorry, but I can't help with that." if refused else answer,
                "status": "error" if rng.random() < self.provider_errors() else "ok",
                "finish_reason": "length" if length > 110 else "stop",
                "input_tokens": round(size * (600 + 180 * min(request["turn"], 30))),
                "output_tokens": round(1.4 * length),
                "latency_ms": round((400 + 25 * length) * size**0.5 * self.slowness()),
                "quality": float(rng.random() < (0.4 if broken else 0.88)) if rng.random() < 0.2 else None,
            }
        )

    def calls(self, request, broken):
        rng = self.rng
        if request["topic"] == "account":
            own, user = random.Random(request["user"]), request["user"]
            profile = {
                "id": user,
                "orders": own.randrange(40),
                "phone": (own.random() < 0.8 and own.random()) or None,
            }
            for _ in range(3 if broken else 1):
                failed = broken or rng.random() < self.errors
                yield tool("get_account", {"id": user}, None if failed else profile, failed)
        elif request["topic"] == "search":
            hits = [
                {"id": rng.randrange(10**6), "title": rng.choice(WORDS)} for _ in range(rng.randint(1, 5))
            ]
            yield tool("search", {"q": rng.random()}, {"hits": [] if rng.random() < self.empty else hits})

    def provider_errors(self):
        return 0.004

    def slowness(self):
        return math.exp(self.congestion + 0.15 * self.load + self.rng.gauss(0, 0.3))


def tool(name, arguments, result, failed=False):
    status = "error" if failed else "ok"
    return {"kind": "tool", "name": name, "arguments": arguments, "result": result, "status": status}


class LongChats(Shop):
    turns = 14.0


class Quiet(Shop):
    def requests_a_day(self):
        return 100


class Anonymous(Shop):
    """Conversations whose spans name no session and no user."""

    names_callers = False


class NightlyJob(Shop):
    """One technical user sends 300 large requests each night."""

    done = None

    def arrive(self):
        super().arrive()
        if self.hour >= 2 and self.done != (today := self.now // DAY):
            self.done = today
            for _ in range(300):
                self.converse("cron", 1, 1, size=6, topic="search")


class Promotion(Shop):
    """On one day in three, 40% ask one of three questions, which always get the same answers."""

    def arrive(self):
        if (self.now - self.start) // DAY % 3 == 2 and self.rng.random() < 0.4:
            question = f"offer {self.rng.randrange(3)}"
            self.converse(f"new{next(self.numbers)}", 1, 1, question=question, topic="chat")
        else:
            super().arrive()


class OfficeHours(Shop):
    """A tool is offered only while the office is staffed, and weekends bring other topics."""

    def topic(self):
        return self.rng.choices(TOPICS, (3, 5, 2) if self.weekend else (5, 3, 2))[0]

    def calls(self, request, broken):
        yield from super().calls(request, broken)
        if not self.weekend and 8 <= self.hour < 18 and self.rng.random() < 0.12:
            yield tool("hand_over", {}, {"ticket": self.rng.randrange(10**6)})


class Hiccups(Shop):
    """About once in 3,000 requests, the provider fails five in a row, and is slow for sixty."""

    since = math.inf

    def provider_errors(self):
        self.since = 0 if self.rng.random() < 1 / 3000 else self.since + 1
        return 1 if self.since < 5 else 0.004

    def slowness(self):
        return super().slowness() * (3 if self.since < 60 else 1)


class PowerUser(Shop):
    """Now and then, one person keeps a single session going for hundreds of turns."""

    def arrive(self):
        super().arrive()
        if self.rng.random() < 0.001:
            self.converse(f"fan{next(self.numbers)}", 400, 15, size=3)


SERVICES = (Shop, LongChats, Quiet, Anonymous, NightlyJob, Promotion, OfficeHours, Hiccups, PowerUser)
