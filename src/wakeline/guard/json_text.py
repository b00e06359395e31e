"""Changing a JSON file as text, so that its comments and its layout stay."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
Place = tuple[str | int, ...]  # the keys and positions that lead to a value


class _Member(NamedTuple):
    key: str | int
    start: int  # with its key
    value_start: int
    end: int


class JsonText:
    """A JSON document. Raises ValueError if it is none."""

    def __init__(self, text: str, *, comments: bool) -> None:
        self.text = text
        self.value: Any = json.loads(self._bare if comments else text)

    @property
    def _bare(self) -> str:
        """With blanks in the place of comments."""
        return _STRING_OR_COMMENT.sub(
            lambda one: re.sub(r"[^\r\n]", " ", one[0]) if one[1] else one[0], self.text
        )

    def add(self, place: Place, value: object, key: str | None = None) -> None:
        """Add a last member to the object or the list at `place`."""
        bare = self._bare
        start, end, members = _container(bare, place)
        step = found[1] if (found := re.search(r"\n([ \t]+)\S", bare)) else "  "
        newline = "\r\n" if "\r\n" in bare else "\n"
        member = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=step)
        lines = f"\n{member}".replace("\n", newline + step * (len(place) + 1))
        last, after_comments = members[-1].end if members else start + 1, len(self.text[: end - 1].rstrip())
        closing = "" if members or "\n" in self.text[after_comments:end] else newline + step * len(place)
        comments = self.text[last:after_comments]
        self._splice(last, after_comments, ("," if members else "") + comments + lines + closing)

    def remove(self, place: Place) -> None:
        """Take out the member at `place`. Comments beside it stay."""
        bare = self._bare
        start, end, members = _container(bare, place[:-1])
        at = max(at for at, member in enumerate(members) if member.key == place[-1])
        member = members[at]
        first = len(self.text[: member.start].rstrip())
        if at + 1 < len(members):
            comma = bare.index(",", member.end)
            # What follows on the same line must not end up in a comment.
            first = first if "\n" in self.text[comma : members[at + 1].start] else member.start
            self._splice(first, comma + 1, self.text[member.end : comma])
            return
        first = first if "\n" in self.text[member.end : end] or bare[first - 1] != " " else member.start
        if at:
            comma = bare.index(",", members[at - 1].end)
            self._splice(comma, member.end, self.text[comma + 1 : first])
        else:
            is_bare = first == start + 1 and not self.text[member.end : end - 1].strip()
            self._splice(first, end - 1 if is_bare else member.end, "")

    def is_empty(self, place: Place) -> bool:
        """Whether the object or the list at `place` holds neither a member nor a comment."""
        start, end, _ = _container(self._bare, place)
        return not self.text[start + 1 : end - 1].strip()

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self.value = json.loads(self._bare)


def _container(bare: str, place: Place) -> tuple[int, int, list[_Member]]:
    """Where it starts and ends, and its members. Of two with one key, the last counts."""
    start = _skip(bare, 0)
    for key in place:
        start = [member for member in _members(bare, start) if member.key == key][-1].value_start
    return start, _DECODER.raw_decode(bare, start)[1], _members(bare, start)


def _members(bare: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(bare, opening + 1)
    while bare[start] not in "]}":
        key, after_key = _DECODER.raw_decode(bare, start) if bare[opening] == "{" else (len(members), start)
        value_start = _skip(bare, after_key)
        members.append(_Member(key, start, value_start, _DECODER.raw_decode(bare, value_start)[1]))
        start = _skip(bare, members[-1].end)
    return members


def _skip(bare: str, position: int) -> int:
    return found.end() if (found := _BETWEEN.match(bare, position)) else position
