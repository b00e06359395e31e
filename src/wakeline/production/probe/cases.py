"""The logged requests to replay."""

import random
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.formats.json_values import parse
from wakeline.production.model.payloads import encoded, structured
from wakeline.production.sources.records import Layout
from wakeline.production.sources.values import Spelling

_POOL = 2000
_EVENT_MARKS = {"features", "kind", "trace"}


class Case(Struct):
    """One logged request."""

    label: str
    inputs: dict[str, Any]
    is_event: bool  # sent as {"features": inputs}; otherwise the record was a request, and is sent as it is
    claims: dict[str, float] | None = None

    def body(self, surface: str | None, changes: Mapping[str, Any]) -> dict[str, Any]:
        inputs = {**self.inputs, **changes}
        return {"features": inputs, **({"surface": surface} if surface else {})} if self.is_event else inputs


def sample_cases(
    records: Iterable[tuple[int, Any]], mapping: Mapping[str, str], spelling: Spelling, *, cells: bool
) -> list[Case]:
    """A seeded random sample in flat memory. With `cells` the values are a table's text."""
    rng, pool = random.Random(0), list[Case]()
    layout = lru_cache(maxsize=1024)(lambda keys: Layout(keys, mapping))
    found = (
        _case(line, record, layout(tuple(record)).pick(record), spelling, cells)
        for line, record in records
        if isinstance(record, dict)
    )
    for seen, case in enumerate(filter(None, found), 1):
        if seen <= _POOL:
            pool.append(case)
        elif (position := rng.randrange(seen)) < _POOL:
            pool[position] = case
    rng.shuffle(pool)
    return [case for case in pool if case.is_event] or pool


def _case(
    line: int, record: dict[str, Any], fields: dict[str, Any], spelling: Spelling, cells: bool
) -> Case | None:
    is_event = not _EVENT_MARKS.isdisjoint(fields)
    inputs = fields.get("features") if is_event else record
    if not inputs and fields.get("input") and not fields.get("features"):
        inputs, is_event, cells = {"input": fields["input"]}, False, False
    if isinstance(inputs, str):
        inputs = structured(inputs)
    elif cells and inputs:
        inputs = {name: _typed(cell, spelling) for name, cell in inputs.items()}
    if not isinstance(inputs, dict) or all(value is None for value in inputs.values()):
        return None
    label = excerpt(str(fields.get("request_key") or fields.get("trace") or f"line {line}"))
    as_json = parse(encoded(inputs).decode(errors="replace"))
    return Case(label, as_json or {}, is_event, claims_of(fields.get("attributions"), spelling))


def claims_of(value: Any, spelling: Spelling) -> dict[str, float] | None:
    try:
        return None if value is None else spelling.attributions(value)
    except ValueError:
        return None


def _typed(cell: str, spelling: Spelling) -> Any:
    if cell[:1] == "0" and cell[1:2].isdigit():  # a code, such as 007
        return cell
    if cell.casefold() in ("true", "false"):
        return cell.casefold() == "true"
    try:
        number = spelling.number(cell)
    except ValueError:
        return cell
    if number is None:
        return cell or None
    return int(cell) if cell.removeprefix("-").isdecimal() else number
