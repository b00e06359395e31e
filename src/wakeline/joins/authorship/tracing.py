"""Searching the logs for the lines of each finding. Of a run, only its claims stay in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from wakeline.code.finding import Location
from wakeline.code.review.matching.change import Change
from wakeline.code.review.result import ChangedFinding, WrittenBy
from wakeline.code.rules import RULES
from wakeline.joins.authorship.claims import Claim, Sheet, believed, claim, identity_of, written_by
from wakeline.joins.authorship.drafts import Author, authors_of, drafts_of
from wakeline.joins.authorship.logs import Logs
from wakeline.joins.authorship.passages import Passage, Passages
from wakeline.joins.authorship.weakenings import weakening
from wakeline.joins.review_result import Review
from wakeline.process.loading import Job
from wakeline.process.trajectory import Trajectory


def trace(review: Review, change: Change, logs: Logs) -> None:
    """Fill in `written_by`, and the scorecards of the runs that it names."""
    findings = [finding for finding in review.findings if finding.change != "fixed"]
    smells = [one for one in findings if not RULES[one.rule].check_change and one.path in change.new.at]
    code = CodeSearch(
        [Location(one.path, one.line, one.end_line, one.symbol) for one in smells], change, logs.folder
    )
    edits = _EditSearch([one for one in findings if RULES[one.rule].check_change])
    for job, run in logs.runs():
        authors = authors_of(run)
        code.search(job, run, authors)
        edits.search(job, run, authors)
    traced = [
        (one, found.writer, found.job) for one, found in zip(smells, code.claims(), strict=True) if found
    ]
    cards = {}
    for finding, writer, job in (*traced, *edits.conclude()):
        finding.written_by = writer
        if (writer.run, writer.log) not in cards:
            cards[writer.run, writer.log] = logs.scorecard(job, writer)
    review.runs, review.logs = list(filter(None, cards.values())), logs.coverage
    review.coverage.notes.extend(logs.notes)


class CodeSearch:
    """Looks for the runs that wrote the code at some places of the head."""

    def __init__(self, places: Sequence[Location], change: Change, folder: Path) -> None:
        self._source = Passages(change)
        known = {place: self._source.at(place) for place in dict.fromkeys(places)}
        self._passages = [known[place] for place in places]
        self._homes = _Homes(folder, list(change.new.at), list(filter(None, known.values())))
        self._claims: dict[Passage, list[Claim]] = defaultdict(list)

    def search(self, job: Job, run: Trajectory, authors: list[Author]) -> None:
        for path, draft in drafts_of(authors).items():
            sheet = Sheet(draft, self._source.alphabet)
            for passage, closeness in self._homes.candidates(path):
                if found := claim(passage, sheet, closeness, run, job):
                    self._claims[passage].append(found)

    def claims(self) -> list[Claim | None]:
        """For each place, the claim to believe."""
        return [believed(self._claims[one], one) if one else None for one in self._passages]


class _EditSearch:
    """Looks for the calls behind the findings of change rules."""

    def __init__(self, findings: list[ChangedFinding]) -> None:
        self._findings = findings
        # For each finding, by the identity of the call.
        self._found: list[dict[str, tuple[WrittenBy, Job, int | None]]] = [{} for _ in findings]

    def search(self, job: Job, run: Trajectory, authors: list[Author]) -> None:
        for finding, found in zip(self._findings, self._found, strict=True):
            if edit := weakening(finding, authors):
                writer = written_by(run, edit.author, edit.share)
                found.setdefault(identity_of(run, edit.author), (writer, job, edit.failed_before))

    def conclude(self) -> Iterator[tuple[ChangedFinding, WrittenBy, Job]]:
        """Those that one call explains best. A weakening after a failure becomes an error."""
        for finding, found in zip(self._findings, self._found, strict=True):
            best = max((writer.share for writer, _, _ in found.values()), default=0)
            leaders = [entry for entry in found.values() if entry[0].share == best]
            if len(leaders) == 1:
                writer, job, finding.failed_before = leaders[0]
                if finding.failed_before is not None:
                    finding.severity = "error"
                    finding.message += f" It was failing just before, in call {finding.failed_before}."
                yield finding, writer, job


class _Homes:
    """Which files of the project a path in a log can mean. The agent may have worked in another folder."""

    def __init__(self, folder: Path, paths: list[str], passages: list[Passage]) -> None:
        self._top = list(folder.parts)
        self._passages = passages
        self._named: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._named[path.rpartition("/")[2]].append(path)

    def candidates(self, logged: str) -> Iterator[tuple[Passage, int]]:
        """A file that the project does not have may have been renamed to any of its files."""
        parts = logged.replace("\\", "/").split("/")
        closeness = {
            path: _shared_ending(parts, self._top + path.split("/"))
            for path in self._named.get(parts[-1], ())
        }
        best = max(closeness.values(), default=0)
        is_known = any(count > path.count("/") for path, count in closeness.items())
        for passage in self._passages:
            if closeness.get(passage.path) == best:
                yield passage, best
            elif not is_known and passage.heading:
                yield passage, 0


def _shared_ending(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one[::-1], other[::-1], strict=False))))
