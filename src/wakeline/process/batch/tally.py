"""From the results of all jobs to the runs that count: each once, with its outcome."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from msgspec.structs import replace

from wakeline.core.errors import NoRunsError
from wakeline.core.skipped import Skipped, first_reasons
from wakeline.process.batch.scorer import Scored
from wakeline.process.costing import drop_bills
from wakeline.process.loading import Identity, duplicates, graded_captures
from wakeline.process.outcomes.entries import Entry
from wakeline.process.outcomes.table import OutcomeTable
from wakeline.process.projects import project_names
from wakeline.process.readers.registry import profiles
from wakeline.process.scorecard import Scorecard
from wakeline.process.totals import with_outcome


class Tally:
    """Goes through `results` several times and keeps 16 bytes a run, so they can stay on disk."""

    def __init__(self, results: Iterable[Scored], outcomes: OutcomeTable | None) -> None:
        self._results = results
        self._outcomes = outcomes
        suspects = self._suspects()
        positions, runs = list(suspects), list(suspects.values())
        self._dropped = {positions[at]: Skipped(runs[at].path, why) for at, why in duplicates(runs).items()}
        self._graded = {positions[at]: capture for at, capture in graded_captures(runs).items()}
        copies = duplicates([replace(run, named=False) for run in runs])
        self._named_copies = {positions[at]: why for at, why in copies.items()}
        self._projects = project_names((run.place, run.files) for run in self._identities())
        if not any(scored.identities for scored in results):
            raise NoRunsError(_nothing_to_score(self.skipped()))

    def runs(self) -> Iterator[Scorecard]:
        cards = (pair for one in self._results for pair in zip(one.cards(), one.identities, strict=True))
        for position, (card, run) in enumerate(cards):
            if position in self._dropped:
                continue
            card.project = self._projects.get(run.place)
            if reason := self._named_copies.get(position):
                drop_bills(card, reason)
            yield joined(_graded_as(card, self._graded.get(position)), self._outcomes)

    def skipped(self) -> list[Skipped]:
        unread = [skipped for scored in self._results for skipped in scored.skipped]
        return [*unread, *self._dropped.values()]

    def unmatched_outcomes(self) -> list[str]:
        """Known once `runs` has been gone through."""
        return self._outcomes.unmatched() if self._outcomes else []

    def _identities(self) -> Iterator[Identity]:
        return chain.from_iterable(scored.identities for scored in self._results)

    def _suspects(self) -> dict[int, Identity]:
        """By position, the few runs that may be captures or parts of one another."""
        keys = array("Q", (key for run in self._identities() for key in (run.opening, run.session) if key))
        shared = {key for key, following in pairwise(sorted(keys)) if key == following}
        parts = {part for run in self._identities() for part in run.parts}
        return {
            position: run
            for position, run in enumerate(self._identities())
            if run.opening in shared or run.session in shared or run.parts or run.path in parts
        }


def joined(card: Scorecard, outcomes: OutcomeTable | None) -> Scorecard:
    """`card` with the task and the outcome of its row in the table."""
    return _graded_as(card, outcomes.apply(card.id, card.task, card.path) if outcomes else None)


def _graded_as(card: Scorecard, grade: Entry | Identity | None) -> Scorecard:
    if grade is None:
        return card
    card.task = card.task or grade.task or None
    return with_outcome(card, grade.outcome or card.outcome)


def _nothing_to_score(skipped: list[Skipped]) -> str:
    found = f". Found:{first_reasons(skipped)}" if skipped else ": found no logs."
    agents = ", ".join(profile.title for profile in profiles())
    return (
        f"No run to score{found}\n  Expected logs of {agents}, a benchmark's trajectories, a message list or "
        "OpenTelemetry spans, with at least one reply of the model."
    )
