"""The caps that keep memory flat. What exceeds one is left out, and the result's notes say so."""

from itertools import islice
from typing import TypeVar

Value = TypeVar("Value")

SERVICES = 64  # in one run of `monitor`
TOOLS = 64
STEPS = 32
SCORES = 32
COHORTS = 32
SURFACES = 8
GROUPS = 20  # the values of `--by`
CATEGORIES = 10_000  # counted one by one in a baseline or a group
FEATURES = 40
PAYLOAD_FIELDS = 64
PAYLOAD_DEPTH = 3
REQUEST_KEYS = 20_000
LINKS = 20_000  # ids of responses and first tool calls
EARLY_OUTCOMES = 5_000  # responses whose evaluations came before them
VISITS = 10_000  # sessions, users and inputs
TOPICS = 1_000  # for each signal
ROUTES = 64
CALLS_PER_TRACE = 500
STEPS_PER_TRACE = 100
EVENTS_FOR_SCORERS = 1_000
NAME_LENGTH = 80
PAST_ALARMS = 200


# The notes of what the engine counts.
REOPENED_NOTE = (
    "A trace came back after it had closed and counts again; raise --lateness-events if it is one request"
)
UNJOINED_NOTE = (
    "An outcome found no trace within `outcome_horizon`, and counts only towards quality and scores"
)
COHORTS_NOTE = f"A trace is in a cohort beyond the first {COHORTS}, and is watched only with all traffic"
NO_REQUEST_NOTE = "A trace was a health check or did not reach the agent, and was left out"


def trimmed(items: dict[int, Value], most: int) -> dict[int, Value]:
    """Without the oldest fifth, once there are more than `most`."""
    return items if len(items) <= most else dict(islice(items.items(), most // 5, None))
