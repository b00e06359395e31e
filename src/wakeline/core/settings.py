"""Finding `wakeline.toml` or `[tool.wakeline]`, and reading one command's table from it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.files import PathLike, read_saved_text, saved_text

Settings = TypeVar("Settings", bound=msgspec.Struct)
SECTIONS = ("score", "cost", "guard", "audit", "review", "monitor", "serve")


def load_settings(
    section: str, shape: type[Settings], config: PathLike | None = None, start: Path | None = None
) -> Settings:
    """The table `section` of `config`, or else of the nearest settings file at or above `start`."""
    path = Path(config) if config is not None else find_settings_file(start)
    if path is None:
        return shape()
    tables = _read(path) or {}
    for name in tables:
        if name not in SECTIONS:
            raise WakelineError(
                f"{path}: unknown key '{name}' at the top level, which holds only tables. "
                + suggest(name, SECTIONS)
            )
    table = tables.get(section, {})
    try:
        _reject_unknown_keys(table, inspect.type_info(shape), section)
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise WakelineError(f"{path}: [{section}]: {str(error).replace('`$', f'`{section}')}") from error
    except WakelineError as error:
        raise WakelineError(f"{path}: {error}") from error


def overridden(settings: Settings, **flags: object) -> Settings:
    """`settings` with the flags that were given, which are those that are not None."""
    return msgspec.structs.replace(
        settings, **{name: value for name, value in flags.items() if value is not None}
    )


def beside_settings(name: str, config: PathLike | None = None, start: Path | None = None) -> Path:
    """A path that the settings name: it is relative to their file, wherever the command starts."""
    file = Path(config) if config is not None else find_settings_file(start)
    return (file.parent if file else Path()) / os.path.expanduser(name)


def as_list(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Public functions take one path or several."""
    return list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]


def find_settings_file(start: Path | None = None) -> Path | None:
    here = (start or Path()).absolute()
    for folder in (here, *here.parents):
        if found := settings_file_in(folder):
            return found
        if os.path.exists(folder / ".git"):
            break
    return None


def settings_file_in(folder: Path) -> Path | None:
    """The folder's own `wakeline.toml`, or its `pyproject.toml` if that has `[tool.wakeline]`."""
    if os.path.isfile(own := folder / "wakeline.toml"):
        return own
    shared = folder / "pyproject.toml"
    return shared if _mentions_wakeline(shared) and _read(shared) is not None else None


def _mentions_wakeline(path: Path) -> bool:
    """Another project's broken pyproject.toml is no reason to stop."""
    try:
        return "wakeline" in saved_text(path.read_bytes(), "replace")
    except OSError:
        return False


def _read(path: Path) -> dict[str, Any] | None:
    import tomllib

    try:
        document = tomllib.loads(read_saved_text(path))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise WakelineError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise WakelineError(f"{path} is nested too deeply to be a settings file.") from None
    tools = document.get("tool")
    if isinstance(tools, dict) and isinstance(tables := tools.get("wakeline"), dict):
        return tables
    return None if path.name == "pyproject.toml" else document


def _reject_unknown_keys(value: object, kind: inspect.Type, where: str) -> None:
    match kind, value:
        case inspect.Metadata(), _:
            _reject_unknown_keys(value, kind.type, where)
        case inspect.UnionType(), _:
            for member in kind.types:
                _reject_unknown_keys(value, member, where)
        case inspect.StructType() | inspect.DictType(), dict():
            for key, item in value.items():
                _reject_unknown_keys(item, _type_under(key, kind, where), f"{where}.{key}")
        case inspect.CollectionType(), list():
            for item in value:
                _reject_unknown_keys(item, kind.item_type, where)


def _type_under(key: str, table: inspect.StructType | inspect.DictType, where: str) -> inspect.Type:
    if isinstance(table, inspect.DictType):
        return table.value_type
    fields = {field.encode_name: field.type for field in table.fields}
    if key not in fields:
        raise WakelineError(f"unknown key '{key}' in [{where}]. {suggest(key, fields)}")
    return fields[key]
