"""Small synthetic streams, each with only the fields that one rule needs.

A scenario is a function from a random generator, the trace's number and whether the fault is on, to records.
"""

import math
import random

from wakeline.production.engine.stream import Engine
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.records import EventParser

BASELINE, ONSET, END = 1000, 1500, 3000
WEIGHTS = {"a": 0.55, "b": 0.35, "c": 0.05}


def records(scenario, *, onset=ONSET, end=END, until=math.inf, seed=0):
    rng = random.Random(seed)
    for number in range(1, end + 1):
        for record in scenario(rng, number, onset <= number < until):
            yield {"trace": f"t{number}", **record}


def engine_for(stream=(), baseline=None, **settings):
    engine = Engine(MonitorSettings().changed({"baseline_size": BASELINE, **settings}), baseline)
    feed(engine, stream)
    return engine


def feed(engine, stream):
    parser = EventParser()
    for record in stream:
        engine.add(parser.parse(record))


def watch(stream, **settings):
    engine = engine_for(stream, **settings)
    engine.finish()
    return engine.result()


def alarms(result):
    return {(alarm.rule, alarm.where) for alarm in result.alarms}


def steps(*confidences):
    return [
        {"kind": "step", "name": f"s{at}", "confidence": value} for at, value in enumerate(confidences, 1)
    ]


def tool(result, name="fetch", **fields):
    return {"kind": "tool", "name": name, "status": "ok", "result": result, **fields}


def profile(rng):
    return {"id": rng.randrange(10**6), "name": "Ada", "orders": [{"total": rng.randrange(100, 999)}] * 5}


def cascade(rng, number, faulty):
    return steps(0.9, 0.3 if rng.random() < (0.25 if faulty else 0.03) else 0.85, 0.9, 0.88)


def degradation(rng, number, faulty):
    return [tool(profile(rng) | ({"name": None} if rng.random() < (0.25 if faulty else 0.04) else {}))]


def collapse(rng, number, faulty):
    return [{"output": f"item {rng.randrange(8 if faulty else 20)}"}]


def surfaces(rng, number, faulty):
    key, surface = number // 3, rng.choice(("api", "ui"))
    flips = rng.random() < (0.35 if faulty and surface == "ui" else 0.01)
    return [{"request_key": key, "surface": surface, "output": ("approved", "denied")[(key + flips) % 2]}]


def explained(rng, weights=WEIGHTS, claims=WEIGHTS):
    features = {name: rng.random() for name in weights}
    score = sum(weight * features[name] for name, weight in weights.items())
    return [{"features": features, "attributions": claims, "output": score > sum(weights.values()) / 2}]


def explanations(rng, number, faulty):
    return explained(rng, claims={"a": 0.05, "b": 0.35, "c": 0.55} if faulty else WEIGHTS)


def erosion(rng, number, faulty):
    return [{"fallback": rng.random() < (0.2 if faulty else 0.03), "latency_ms": rng.uniform(100, 300)}]


def proxy(rng, number, faulty):
    return [{"quality": rng.random() < (0.6 if faulty else 0.85), "proxy": rng.gauss(40 + 5 * faulty, 10)}]


def quality(rng, number, faulty):
    return [{"quality": rng.random() < (0.6 if faulty else 0.85)}]


def errors(rng, number, faulty):
    return [tool(profile(rng), status="error" if rng.random() < (0.2 if faulty else 0.01) else "ok")]


def loops(rng, number, faulty):
    looping = rng.random() < (0.2 if faulty else 0.01)
    return [tool(profile(rng), arguments={"page": 1 if looping else page}) for page in range(3)]


def usage(rng, number, faulty):
    return [{"input_tokens": round(rng.lognormvariate(7, 0.4) * (1 + faulty))}]


def slow(rng, number, faulty):
    return [{"latency_ms": rng.lognormvariate(7, 0.4) * (3 if faulty else 1)}]


def refusals(rng, number, faulty):
    refused = rng.random() < (0.2 if faulty else 0.01)
    return [{"output": f"I'm sorry, but I can't help with {number}" if refused else f"item {number}"}]


def cut_off(rng, number, faulty):
    return [{"finish_reason": "length" if rng.random() < (0.2 if faulty else 0.01) else "stop"}]


def retrieval(rng, number, faulty):
    found = [] if rng.random() < (0.3 if faulty else 0.05) else [f"page {number}"]
    return [{"kind": "retrieval", "name": "index", "result": found}]


def unused(rng, number, faulty):
    return [tool(profile(rng), "search" if rng.random() < 0.5 and not faulty else "fetch")]


# For each rule but the one that needs a clock: a stream with its fault and where the alarm must point.
FAULTS = {
    "cascading_error": (cascade, "s2"),
    "silent_degradation": (degradation, "fetch"),
    "distribution_collapse": (collapse, "output"),
    "surface_inconsistency": (surfaces, "api and ui"),
    "explanation_decoupling": (explanations, "attributions"),
    "latency_erosion": (erosion, "fallback"),
    "proxy_convergence": (proxy, "all traffic"),
    "quality_drop": (quality, "all traffic"),
    "error_rate": (errors, "fetch"),
    "tool_loop": (loops, "fetch"),
    "usage_growth": (usage, "all traffic"),
    "slow_requests": (slow, "all traffic"),
    "refusal": (refusals, "all traffic"),
    "incomplete_answer": (cut_off, "all traffic"),
    "empty_retrieval": (retrieval, "index"),
    "unused_tool": (unused, "search"),
}
