"""From paths to runs: `plan` makes jobs, `load` reads one, and `duplicates` says which runs repeat."""

from wakeline.process.loading.discovery import discover
from wakeline.process.loading.identity import Identity, duplicates, graded_captures, identify
from wakeline.process.loading.job import Job
from wakeline.process.loading.planning import plan
from wakeline.process.loading.reading import Loaded, load, read_runs
from wakeline.process.loading.selection import Selection, moment, select, time_zone

__all__ = [
    "Identity",
    "Job",
    "Loaded",
    "Selection",
    "discover",
    "duplicates",
    "graded_captures",
    "identify",
    "load",
    "moment",
    "plan",
    "read_runs",
    "select",
    "time_zone",
]
