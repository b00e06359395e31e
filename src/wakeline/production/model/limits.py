"""The caps that keep memory flat. What exceeds one is left out, and the result's notes say so."""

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
