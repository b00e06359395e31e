"""Searching the logs for the lines of each finding. Of a run, only its claims stay in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from wakeline.code.finding import Location
from wakeline.code.review.matching.change import Change
from wakeline.joins.authorship.claims import Claim, Sheet, believed, claim
from wakeline.joins.authorship.drafts import drafts_of
from wakeline.joins.authorship.logs import Logs
from wakeline.joins.authorship.passages import Passage, Passages
from wakeline.joins.review_result import Review


def trace(review: Review, change: Change, logs: Logs) -> None:
    """Fill in `written_by`, and the scorecards of the runs that it names."""
    findings = [finding for finding in review.findings if finding.change != "fixed"]
    places = [Location(one.path, one.line, one.end_line, one.symbol) for one in findings]
    cards = {}
    for finding, found in zip(findings, writers(places, change, logs), strict=True):
        if found:
            finding.written_by = writer = found.writer
            if (writer.run, writer.log) not in cards:
                cards[writer.run, writer.log] = logs.scorecard(found.job, writer)
    review.runs, review.logs = list(filter(None, cards.values())), logs.coverage
    review.coverage.notes.extend(logs.notes)


def writers(places: Sequence[Location], change: Change, logs: Logs) -> list[Claim | None]:
    """For each place in the head, the claim to believe."""
    source = Passages(change)
    passages = {place: source.at(place) for place in dict.fromkeys(places)}
    homes = _Homes(logs.folder, list(change.new.at), list(filter(None, passages.values())))
    claims: dict[Passage, list[Claim]] = defaultdict(list)
    for job, run in logs.runs():
        for path, draft in drafts_of(run).items():
            sheet = Sheet(draft, source.alphabet)
            for passage, closeness in homes.candidates(path):
                if found := claim(passage, sheet, closeness, run, job):
                    claims[passage].append(found)
    return [believed(claims[one], one) if one else None for one in map(passages.get, places)]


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
