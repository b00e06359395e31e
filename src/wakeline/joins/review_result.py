"""The result of a review, which holds parts of two lenses."""

from msgspec import Struct

from wakeline.code.review.result import ChangedFinding, Signature, Verdict, WrittenBy
from wakeline.code.review.revisions import Revision
from wakeline.core.skipped import Skipped
from wakeline.process.scorecard import Scorecard


class ReviewCoverage(Struct, frozen=True):
    """What was compared, and what was not."""

    files: int  # the source files of the head that were read
    edited: int  # those whose text is new or differs, tests aside; `modules_touched` says how many matter
    skipped: list[Skipped]  # changed files that were not compared
    rules: list[str]
    notes: list[str]


class LogCoverage(Struct, frozen=True):
    """How many runs were searched."""

    runs: int
    skipped: list[Skipped]


class Review(Struct, tag="wakeline.review/1", tag_field="schema", kw_only=True):
    """The result of `wakeline review`."""

    verdict: Verdict
    reasons: list[str]
    base: Revision
    head: Revision
    root: str = "."  # the folder that paths start from, itself from the top of the repository
    signature: Signature
    past_changes: int | None  # how many the limits rest on, where they come from history
    findings: list[ChangedFinding]
    runs: list[Scorecard]  # those that `written_by` names
    logs: LogCoverage | None
    coverage: ReviewCoverage
    failed_gates: list[str]

    def scorecard(self, writer: WrittenBy) -> Scorecard | None:
        """The scorecard of the run that `writer` names."""
        return next((run for run in self.runs if (run.id, run.path) == (writer.run, writer.log)), None)
