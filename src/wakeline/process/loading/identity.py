"""Finding the runs that are captures of one and the same run."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from wakeline.process.loading.history import marks, settled_marks
from wakeline.process.projects import Place, files_of, place_of
from wakeline.process.readers.base.builder import is_random_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.registry import profile_of
from wakeline.process.trajectory import Outcome, Trajectory, Turn

_GLOBAL_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|ses_[0-9a-f]{12}\w{14}")


class Identity(Struct, frozen=True, array_like=True, gc=False):
    """The little that is kept of a run to tell whether another is the same."""

    path: str
    format: str
    named: bool
    first_hand: bool  # the agent's own record, which shows more than its printed stream or a conversion
    session: int  # equal for captures of one run in any format; 0 where the log cannot tell
    opening: int  # equal for captures of one run in one format
    steps: bytes  # two for each step: a shorter capture's are the start of a longer one's
    richness: tuple[int, int, int]
    task: str | None
    outcome: Outcome | None
    parts: tuple[str, ...]
    place: Place
    files: bytes


def identify(run: Trajectory, *, named: bool = False) -> Identity:
    steps = marks(run.main)
    calls, first_hand = run.main.calls, run.format in profile_of(run.agent).own_formats
    has_random_ids = any(is_random_id(call.id) for call in calls[:1])
    if has_random_ids or any(type(event) is Turn and event.time for event in run.main.events):
        opening: object = list(steps[:2])
    else:
        # Trials of one task can begin alike. With no times or ids to go by, only a whole copy is a copy.
        opening = (list(steps), [call.result_digest for call in calls], run.model, run.main.output_tokens)
    return Identity(
        path=run.path,
        format=run.format,
        named=named,
        first_hand=first_hand,
        session=_session(run, first_hand),
        opening=digest(f"{run.format} {run.id} {opening}"),
        steps=_packed(steps if has_random_ids else settled_marks(run.main)),
        richness=(len(calls), len(run.agents), sum(call.result_size for call in calls)),
        task=run.task,
        outcome=run.outcome,
        parts=tuple(run.parts),
        place=place_of(run),
        files=files_of(run),
    )


def _packed(steps: Sequence[int]) -> bytes:
    return array("H", (step & 0xFFFF for step in steps)).tobytes()


def _session(run: Trajectory, first_hand: bool) -> int:
    if _GLOBAL_ID.fullmatch(run.id):
        return digest(run.id)
    return digest(f"{run.agent} {run.id} {run.started}") if run.started and first_hand else 0


def duplicates(identities: Sequence[Identity]) -> dict[int, str]:
    """The positions of the runs to drop, each with the reason. A named file is never dropped."""
    return {
        position: _reason(identities[position], identities[kept])
        for position, kept in sorted(_replacements(identities).items())
    }


def graded_captures(identities: Sequence[Identity]) -> dict[int, Identity]:
    """For each run that counts and has no outcome, a dropped capture of it that has one."""
    replacements, graded = _replacements(identities), {}
    for position, kept in sorted(replacements.items(), reverse=True):
        while kept in replacements:
            kept = replacements[kept]
        if identities[position].outcome is not None and identities[kept].outcome is None:
            graded[kept] = identities[position]
    return graded


def _replacements(runs: Sequence[Identity]) -> dict[int, int]:
    """The position of each run to drop, and of the one that counts in its place."""
    dropped = _parts_of_others(runs)
    for group in _groups([run.opening for run in runs], dropped):
        _drop_shorter_captures(runs, group, dropped)
    for group in _groups([run.session for run in runs], dropped):
        _drop_poorer_formats(runs, group, dropped)
    return dropped


def _reason(run: Identity, kept: Identity) -> str:
    return f"a part of {kept.path}, and counted there" if run.path in kept.parts else counted_in(kept.path)


def _parts_of_others(runs: Sequence[Identity]) -> dict[int, int]:
    wholes: dict[str, int] = {}
    holders = (position for position, run in enumerate(runs) if run.parts)
    for position in sorted(holders, key=lambda position: -len(runs[position].parts)):
        run = runs[position]
        if run.path not in wholes:
            wholes.update((part, position) for part in run.parts if part != run.path)
    return {
        position: wholes[run.path]
        for position, run in enumerate(runs)
        if run.path in wholes and not run.named
    }


def _groups(keys: list[int], dropped: dict[int, int]) -> Iterator[list[int]]:
    order = sorted(
        (position for position in range(len(keys)) if position not in dropped), key=keys.__getitem__
    )
    for key, members in groupby(order, keys.__getitem__):
        group = list(members)
        if key and len(group) > 1:
            yield group


def _drop_shorter_captures(runs: Sequence[Identity], group: list[int], dropped: dict[int, int]) -> None:
    # In this order a capture comes straight after one that it is the start of.
    def order(position: int) -> tuple[object, ...]:
        run = runs[position]
        return run.steps, run.named, run.richness, run.outcome is not None, -position

    kept, *others = sorted(group, key=order, reverse=True)
    for position in others:
        if runs[kept].steps.startswith(runs[position].steps) and _may_drop(runs[position], runs[kept]):
            dropped[position] = kept
        else:
            kept = position


def _drop_poorer_formats(runs: Sequence[Identity], group: list[int], dropped: dict[int, int]) -> None:
    def order(position: int) -> tuple[object, ...]:
        run = runs[position]
        return run.richness[0], run.first_hand, run.named, run.richness, -position

    best = max(group, key=order)
    for position in group:
        if runs[position].format != runs[best].format and _may_drop(runs[position], runs[best]):
            dropped[position] = best


def _may_drop(run: Identity, kept: Identity) -> bool:
    pairs = ((run.task, kept.task), (run.outcome, kept.outcome))
    agree = all(ours is None or theirs is None or ours == theirs for ours, theirs in pairs)
    return agree and not run.named and run.path != kept.path


def counted_in(path: str) -> str:
    return f"the same run as {path}, which counts in its place"
