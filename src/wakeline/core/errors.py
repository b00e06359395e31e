"""The one error that users see, and the wording that error messages share."""

from collections.abc import Iterable


class WakelineError(Exception):
    """Bad usage or unusable input. The message names the cause and the mend."""


class NoRunsError(WakelineError):
    """No log holds a run of those that were asked for."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(word, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def describe(error: OSError) -> str:
    """What the system said, without the errno and the path that the caller names anyway."""
    return (error.strerror or str(error) or type(error).__name__).lower()
