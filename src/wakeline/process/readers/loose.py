"""Taking what is needed from JSON whose shape varies by harness and version."""

from typing import Any

from wakeline.formats.losses import Losses
from wakeline.process.readers.base.clipping import digest
from wakeline.process.trajectory import Call, Trajectory, Turn

Record = dict[str, Any]


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path`, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def mapping(value: Any, *path: str | int) -> Record:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def mappings(value: Any, losses: Losses | None = None) -> list[Record]:
    """The objects of a list. Give `losses` where anything else in it may have been a call."""
    items = value if isinstance(value, list) else [value] if value else []
    kept = [item for item in items if isinstance(item, dict)]
    if losses is not None and len(kept) < len(items):
        losses.add("an entry that is not a JSON object was skipped")
    return kept


def string(*candidates: Any) -> str:
    """The first candidate that is text or a whole number, as text."""
    return next((str(value) for value in candidates if type(value) in (str, int) and value != ""), "")


def whole_number(*candidates: Any) -> int | None:
    for value in candidates:
        if type(value) in (int, float) and abs(value) < 2**53:
            return int(value)
        if type(value) is str and value.isdecimal() and len(value) < 16:
            return int(value)
    return None


def count(*candidates: Any) -> int | None:
    """The first positive whole number. Harnesses write 0 where they did not count."""
    return next((number for value in candidates if (number := whole_number(value) or 0) > 0), None)


def amount(*candidates: Any) -> float | None:
    """The first positive sum of money. Agents write 0 where they know no price."""
    return next(
        (float(value) for value in candidates if type(value) in (int, float) and 0 < value < 1e9), None
    )


def named_by_content(run: Trajectory, name: str = "") -> Trajectory:
    """For logs with no id of their own: two attempts at one task get two ids, two copies of one get one."""
    marks = [
        event.text if isinstance(event, Turn) else f"{event.id}{event.arguments}"
        for event in run.main.events
        if isinstance(event, Turn | Call)
    ]
    run.id = f"{name or run.id}-{digest(f'{run.agent}{run.model}{marks}') % 16**6:06x}"
    return run
