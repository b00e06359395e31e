"""The result of a review, which holds parts of two lenses."""

from collections.abc import Sequence

from msgspec import Struct

from wakeline.code.review.result import ChangedFinding, Signature, Verdict, WrittenBy
from wakeline.code.review.revisions import Revision
from wakeline.code.review.verdict import failed_gates, unjudged_gates, verdict_of
from wakeline.core.skipped import Skipped
from wakeline.process.scorecard import Scorecard


class ReviewCoverage(Struct, frozen=True):
    """What was compared, and what was not."""

    files: int  # the source files of the head that were read
    edited: int  # those whose text is new or differs, tests aside; `modules_touched` says how many matter
    skipped: list[Skipped]  # changed files that were not compared
    unread: list[Skipped]  # those of them that are the project's own code, and so rule out a pass
    others: int  # the tests, manifests and CI files that differ
    is_cosmetic: bool  # whether the edited files have the suppressions and inline tests that they had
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
    unjudged_gates: list[str]  # why a gate that did not fail has not passed either

    def judge(self, fail_on: Sequence[str]) -> None:
        """Set the verdict and the gates from the findings as they now stand."""
        self.verdict, self.reasons = verdict_of(self.signature, self.findings, self.coverage.unread)
        self.failed_gates = failed_gates(self.verdict, self.signature, self.findings, fail_on)
        self.unjudged_gates = unjudged_gates(self.coverage.unread, fail_on)

    def scorecard(self, writer: WrittenBy) -> Scorecard | None:
        """The scorecard of the run that `writer` names."""
        return next((run for run in self.runs if (run.id, run.path) == (writer.run, writer.log)), None)
