"""Taking home folders and user names out of what gets shared."""

import os
import re
from typing import TypeVar

from wakeline.core.masking import rewritten

Value = TypeVar("Value")
USER = "[user]"
_SLASH = r"(?:/|\\{1,8}|%2[Ff]|%5[Cc])"
_ROOT = rf"(?:[A-Za-z]:|/mnt/[a-z]|/c|/var|/usr|/export)?{_SLASH}(?:home|Users){_SLASH}"
_NAME = r"\w[\w.@+-]*+"
# At the start of a path, so `src/home/page.tsx` and `example.com/home/news` stay.
_HOME = (
    rf"(?:(?<![\w.~])|(?<=\\[nrt])|(?<=\s-[A-Za-z])|(?<=\dm)){_ROOT}"
    rf"((?<=\\){_NAME} {_NAME}(?=\\)|{_NAME})"
)
# Accounts that name no person, and are ordinary words in paths and commands.
_SERVICE_ACCOUNTS = frozenset(
    {"user", "root", "admin", "runner", "ubuntu", "node", "app", "dev", "test", "agent", "vscode", "shared"}
)
_SHORTEST_NAME = 3


def anonymous(value: Value) -> Value:
    """A copy of `value` in which each home folder is `~`, and its owner's name is masked."""
    users: set[str] = set()
    home = re.compile(_HOME)

    def without_homes(text: str) -> str:
        if "home" not in text and "Users" not in text:
            return text
        users.update(name.rstrip(".") for name in home.findall(text))
        return home.sub("~", text)

    value = rewritten(value, without_homes)
    folders, names = _other_spellings(users), _account_names(users)
    clean: Value = rewritten(value, lambda text: names.sub(USER, folders.sub("~", text)))
    return clean


def _other_spellings(users: set[str]) -> re.Pattern[str]:
    """The homes seen, in longer paths and in names made of a path; and this user's, wherever it is."""
    patterns = [rf"(?:{_SLASH}|-)(?:home|Users)(?:{_SLASH}|-)(?:{_any_of(users)})(?![^\W_])"] if users else []
    patterns.append(r"(?<![\w-])--?(?:home|Users)-\w+")
    own = os.path.expanduser("~").rstrip("/\\")
    if len(re.findall(r"[/\\]", own)) > 1:
        patterns.append(rf"{re.escape(own)}(?![\w-])")
    return re.compile("|".join(patterns))


def _account_names(users: set[str]) -> re.Pattern[str]:
    """A name where it stands for the account. In prose it stays, as some names are ordinary words."""
    people = {name for name in users if len(name) >= _SHORTEST_NAME and name.lower() not in _SERVICE_ACCOUNTS}
    if not people:
        return re.compile("(?!)")
    name = f"(?:{_any_of(people)})"
    return re.compile(
        rf"(?m)(?:(?<=[/\\=(])|(?<=-of-)){name}(?![\w-])"  # in a path, after USER= or in the output of `id`
        rf"|(?<![\w-]){name}(?=[@/\\])|^{name}$"  # in a prompt, or from `whoami`
        rf"|(?<![\w-]){name}(?=[ \t]+(?:[\w.-]+[ \t]+)?\d)"  # the owner in `ls -l` and `ps`
    )


def _any_of(names: set[str]) -> str:
    return "|".join(
        re.sub(r"[\W_]", ".", name) for name in sorted(names, key=lambda name: (-len(name), name))
    )
