"""How much of a passage one run wrote, and which claim to believe."""

from collections import Counter
from functools import cached_property

from msgspec import Struct

from wakeline.code.review.result import WrittenBy
from wakeline.core.masking import excerpt
from wakeline.joins.authorship.drafts import Author, Draft
from wakeline.joins.authorship.passages import Passage
from wakeline.joins.authorship.words import Alphabet, longest_match
from wakeline.process.loading import Job
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.trajectory import MAIN, Trajectory

_SHORTEST_MATCH = 4  # words
_SURE = 0.8  # of the new lines
_SURE_OF_STRAY = 0.95
_FEWEST_WORDS_OF_STRAY = 30
_FEWEST_WORDS = 12
_UNIQUE_ID = 20  # characters
_CLEAR_LEAD = 0.02
_LONGEST_QUOTE = 280


class Sheet:
    """A draft in the alphabet of the passages."""

    def __init__(self, draft: Draft, alphabet: Alphabet) -> None:
        self._draft = draft
        self._alphabet = alphabet

    @cached_property
    def lines(self) -> list[str]:
        return [self._alphabet.spell(line.text) for line in self._draft]

    @cached_property
    def text(self) -> str:
        return "".join(self.lines)

    @cached_property
    def _authors(self) -> list[Author | None]:
        return [line.author for line, spelt in zip(self._draft, self.lines, strict=True) for _ in spelt]

    def authors(self, text: str) -> list[Author | None]:
        """For each word of `text`, who wrote the longest stretch of the sheet that it is part of."""
        found: list[Author | None] = []
        while len(found) < len(text):
            length, place = longest_match(text, len(found), self.text)
            is_telling = length >= min(_SHORTEST_MATCH, len(text))
            found += self._authors[place : place + length] if is_telling else [None]
        return found

    def share_of(self, lines: list[str]) -> float:
        return sum(line in self.text for line in lines if line) / max(1, sum(map(bool, lines)))


class Claim(Struct, frozen=True):
    """What one run wrote of a passage."""

    writer: WrittenBy
    job: Job
    identity: str  # of the call: the same in a copy of the log
    lines: frozenset[int]  # which of the new lines the run wrote
    share: float
    closeness: int  # how many parts of the path agree; 0 if the run wrote to a file of another name
    file_share: float  # how much of the whole file it wrote


def claim(passage: Passage, sheet: Sheet, closeness: int, run: Trajectory, job: Job) -> Claim | None:
    if passage.text[passage.heading.start : passage.heading.stop] not in sheet.text:
        return None  # at best it wrote what this is a copy of
    by_word = sheet.authors(passage.text)
    by_line = {
        at: author
        for at, line in enumerate(passage.new_lines)
        if (author := _of_line(by_word[line.start : line.stop]))
    }
    share = len(by_line) / len(passage.new_lines)
    if not by_line or not _is_plausible(passage, share, closeness):
        return None
    author, count = Counter(by_line.values()).most_common(1)[0]
    writer = written_by(run, author, count / len(passage.new_lines))
    return Claim(
        writer,
        job,
        identity_of(run, author),
        frozenset(by_line),
        share,
        closeness,
        sheet.share_of(passage.file),
    )


def written_by(run: Trajectory, author: Author, share: float) -> WrittenBy:
    call = author.call
    texts = (one.written for one in call.operations if one.written and not one.via_shell)
    return WrittenBy(
        run=run.id,
        call=call.number,
        agent=None if author.agent == MAIN else author.agent,
        log=run.path,
        tool=excerpt(call.tool, 40),
        said=excerpt(author.said, _LONGEST_QUOTE),
        share=round(share, 2),
        wrote=excerpt(next(texts, " ".join(map(str, call.arguments.values()))), _LONGEST_QUOTE),
    )


def identity_of(run: Trajectory, author: Author) -> str:
    """Many runs have a `call_1`, but a long id is the same only in a copy or a fork."""
    call = author.call
    is_unique = is_real_id(call.id) and len(call.id) >= _UNIQUE_ID
    return call.id if is_unique else f"{run.id} {author.agent} {call.number}"


def _of_line(authors: list[Author | None]) -> Author | None:
    """Nobody, unless nearly every word is accounted for."""
    known = Counter(filter(None, authors))
    return known.most_common(1)[0][0] if known.total() >= 0.9 * len(authors) else None


def _is_plausible(passage: Passage, share: float, closeness: int) -> bool:
    """The fewer the words, the more the path has to say."""
    size = sum(map(len, passage.new_lines))
    if not closeness:
        return share >= _SURE_OF_STRAY and size >= _FEWEST_WORDS_OF_STRAY
    return size >= _FEWEST_WORDS or closeness > min(1, passage.path.count("/"))


def believed(claims: list[Claim], passage: Passage) -> Claim | None:
    """None where no run wrote enough of the passage, or where two could have written it."""
    if not claims:
        return None
    best, *others = sorted(claims, key=_strength, reverse=True)
    rivals = [other for other in others if other.identity != best.identity]
    if rivals and not _leads(best, rivals[0]):
        return None
    return best if best.share >= _SURE or _is_joint(best, rivals, passage) else None


def _is_joint(best: Claim, others: list[Claim], passage: Passage) -> bool:
    """Whether it wrote most, and other runs on the same file added all the rest."""
    helpers = (other.lines for other in others if other.closeness >= best.closeness and _adds(other, best))
    return best.share > 0.5 and len(best.lines.union(*helpers)) == len(passage.new_lines)


def _strength(claim: Claim) -> tuple[float, int, float]:
    return claim.share, claim.closeness, claim.file_share


def _leads(best: Claim, rival: Claim) -> bool:
    return _strength(best)[:2] > _strength(rival)[:2] or best.file_share > rival.file_share + _CLEAR_LEAD


def _adds(other: Claim, best: Claim) -> bool:
    return len(other.lines - best.lines) > len(other.lines & best.lines)
