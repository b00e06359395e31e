"""What counting a conversation once costs: the delay of an alarm in the support chats of `lifelike.py`.

`python -m benchmarks.monitor_conversations [SEEDS [FIRST]]`. From trace 2,500 on, 40% of one tool's calls
fail.
"""

import random
import sys
from math import inf
from statistics import median

from benchmarks.lifelike import Anonymous, LongChats, PowerUser, Shop
from benchmarks.measure import report
from wakeline import Monitor

ONSET, HORIZON, FAILING = 2500, 3000, 0.4
TOOL = "get_account"


def delay(kind, seed):
    """In requests that call the tool, which about half do."""
    monitor, rng, users = Monitor(), random.Random(seed), set()
    for event in kind(seed).events(ONSET + HORIZON):
        if event.get("name") == TOOL and int(event["trace"][1:]) >= ONSET:
            users.add(event["trace"])
            if rng.random() < FAILING:
                event |= {"status": "error", "result": None}
        alarms = monitor.add(event) + (monitor.end_trace(event["trace"]) if "output" in event else [])
        if users and any(alarm.rule == "error_rate" for alarm in alarms):
            return len(users)
    return inf


def main(seeds=10, first=0):
    for kind in (Shop, Anonymous, PowerUser, LongChats):
        delays = [delay(kind, seed) for seed in range(first, first + seeds)]
        caught = sum(own < inf for own in delays)
        report(kind.__name__, f"caught {caught} of {seeds}, median {median(delays):,.0f}, most {max(delays)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
