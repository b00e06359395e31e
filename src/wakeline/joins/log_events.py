"""Agent logs as production events: a run is a trace, and its calls are tools."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from wakeline.core.skipped import Skipped
from wakeline.process.loading import Job, duplicates, identify, load
from wakeline.process.trajectory import Call, Status, Trajectory, Turn
from wakeline.production.model.event import Event

_QUALITY = {"pass": 1.0, "fail": 0.0, None: None}
_ANSWERED = (Status.OK, Status.ERROR, Status.MALFORMED, Status.DENIED)


def events_of(run: Trajectory) -> list[Event]:
    """The run's outcome, task, model and last reply are the quality, request, version and output."""
    calls = [call for agent in run.agents for call in agent.calls if call.status in _ANSWERED]
    replies = [event.text for event in run.main.events if isinstance(event, Turn) and event.text]
    decision = Event(
        time=run.started,
        trace=run.id,
        output=replies[-1] if replies else None,
        quality=_QUALITY[run.outcome],
        request_key=run.task,
        version=run.model,
    )
    return [*(_tool_event(call, run.id) for call in calls), decision]


def _tool_event(call: Call, trace: str) -> Event:
    return Event(
        time=call.time,
        trace=trace,
        kind="tool",
        name=call.tool,
        status="ok" if call.status is Status.OK else "error",
        result=call.result,
    )


def log_events(jobs: Iterable[Job | Skipped], skipped: list[Skipped], names: Counter[str]) -> Iterator[Event]:
    """Each run once, oldest first if all say when they began. `names` counts the run ids, to keep them apart.

    The events wait in a temporary file, so that memory holds only a line of index for each run.
    """
    starts, paths, identities, places = [], [], [], []
    with tempfile.TemporaryFile() as spool:
        for run, named in _runs(jobs, skipped):
            identities.append(identify(run, named=named))
            starts.append(run.started)
            paths.append(run.path)
            names[run.id] += 1
            run.id += f" ({names[run.id]})" if names[run.id] > 1 else ""
            places.append((spool.tell(), spool.write(msgspec.msgpack.encode(events_of(run)))))
        dropped = duplicates(identities)
        skipped += [Skipped(paths[position], reason) for position, reason in dropped.items()]
        order = [position for position in range(len(places)) if position not in dropped]
        if None not in starts:
            order.sort(key=lambda position: starts[position] or 0)
        for offset, size in (places[position] for position in order):
            spool.seek(offset)
            yield from msgspec.msgpack.decode(spool.read(size), type=list[Event])


def _runs(jobs: Iterable[Job | Skipped], skipped: list[Skipped]) -> Iterator[tuple[Trajectory, bool]]:
    for job in jobs:
        if isinstance(job, Skipped):
            skipped.append(job)
            continue
        loaded = load(job, whole_text=True)
        yield from ((run, job.named) for run in loaded.runs)
        skipped += loaded.skipped
