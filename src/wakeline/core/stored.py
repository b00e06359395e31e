"""Versioned JSON files that users keep: calibrations and baselines."""

from pathlib import Path
from typing import TypeVar

import msgspec

from wakeline.core.errors import WakelineError
from wakeline.core.files import read_saved_text, write_atomically

Stored = TypeVar("Stored", bound=msgspec.Struct)


class _Header(msgspec.Struct):
    schema: str = ""


def save(path: Path, value: msgspec.Struct) -> None:
    """Write `value`, whose `schema` tag or field names its format and version."""
    if path.is_file():
        _refuse_another_kind(path, type(value))
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")


def load(path: Path, shape: type[Stored], schema: str) -> Stored:
    """Read a file of the format `schema`, such as `wakeline.calibration/1`."""
    name = schema.partition("/")[0]
    _refuse_another_kind(path, shape)
    try:
        content = read_saved_text(path)
        found = msgspec.json.decode(content, type=_Header).schema
        if found == schema:
            return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise WakelineError(f"{path} is not a whole {name} file: {error}.") from error
    if found.partition("/")[0] == name:
        raise WakelineError(f"{path} is {found}, and this release reads {schema}. Upgrade Wakeline.")
    raise WakelineError(f"{path} is not a {name} file: its schema is {found or 'missing'}.")


def _refuse_another_kind(path: Path, shape: type[msgspec.Struct]) -> None:
    """The baselines of `audit` and `monitor` share a schema's name, so their keys must tell."""
    try:
        keys = msgspec.json.decode(read_saved_text(path), type=dict[str, msgspec.Raw])
    except (WakelineError, msgspec.DecodeError, UnicodeError, RecursionError):
        return
    is_ours = bytes(keys.pop("schema", b"")).startswith(b'"wakeline.')
    if is_ours and keys and keys.keys().isdisjoint(shape.__struct_fields__):
        raise WakelineError(f"{path} was written by another of Wakeline's commands. Name a file of its own.")
