"""How the guard signs what it tells an agent, so that it can be told from other text in a log."""

import re

OPENING = "Wakeline: "
_SIGNED = rf"{OPENING}[^\n]{{1,2000}} \[([a-z_]+)\]"
_AFTER_A_RESULT = rf"\n\n(?:<hook_context>)?((?:{_SIGNED}\n?)+)(?:</hook_context>)?\Z"
_LONGEST = 8000  # characters


def signed(text: str, rule: str) -> str:
    """One line, which ends in the name that the settings know the rule by."""
    return f"{OPENING}{' '.join(text.split())} [{rule}]"


def messages_in(text: str) -> list[tuple[str, str]]:
    """Each message that starts near the start of `text`, with its rule."""
    if OPENING not in text[:200]:
        return []
    return [(found[0], found[1]) for found in re.finditer(_SIGNED, text[:_LONGEST])]


def without_nudge(result: str) -> tuple[str, str]:
    """Some agents add a hook's words to a tool's result. Gives the result, and those words."""
    start = max(0, len(result) - _LONGEST)
    found = result.find(OPENING, start) >= 0 and re.compile(_AFTER_A_RESULT).search(result, start)
    return (result[: found.start()], found[1]) if found else (result, "")
