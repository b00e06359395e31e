"""What users can rely on, read from the code. The reference and the pinned surface are made of it."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

import msgspec
import typer
from msgspec import inspect as shapes

import wakeline
from wakeline.cli.app import build_app
from wakeline.cli.overview import COMMANDS
from wakeline.core.settings import SECTIONS

ROOT = Path(__file__).resolve().parent.parent
_SCALARS = {
    shapes.StrType: "string",
    shapes.IntType: "integer",
    shapes.FloatType: "number",
    shapes.BoolType: "boolean",
    shapes.NoneType: "null",
}


def commands() -> dict[str, Any]:
    group: Any = typer.main.get_command(build_app())
    return {name: group.commands[name] for name in COMMANDS}


def settings() -> dict[str, type]:
    """Each table of wakeline.toml with its type."""
    by_name = {struct.__name__: struct for struct in _structs()}
    return {section: by_name[f"{section.title()}Settings"] for section in SECTIONS}


def results() -> dict[str, type]:
    """Each JSON result by its schema."""
    tagged = {
        str(struct.__struct_config__.tag): struct
        for struct in _structs()
        if struct.__struct_config__.tag_field == "schema"
    }
    names = {schema: re.split("[/-]", schema.removeprefix("wakeline."))[0] for schema in tagged}
    return {schema: tagged[schema] for command in COMMANDS for schema in tagged if names[schema] == command}


def _structs() -> Iterator[type[msgspec.Struct]]:
    for found in walk_packages(wakeline.__path__, "wakeline."):
        if "migrations" not in found.name:
            for value in vars(import_module(found.name)).values():
                if isinstance(value, msgspec.StructMeta) and value.__module__ == found.name:
                    yield value


def keys(kind: shapes.Type, path: str = "", any_key: str = "*") -> Iterator[tuple[str, shapes.Field, type]]:
    """Every field at or below `kind`, with its dotted path and the struct that has it."""
    match kind:
        case shapes.Metadata():
            yield from keys(kind.type, path, any_key)
        case shapes.UnionType():
            for member in kind.types:
                yield from keys(member, path, any_key)
        case shapes.CollectionType():
            yield from keys(kind.item_type, f"{path}[]", any_key)
        case shapes.DictType():
            yield from keys(kind.value_type, f"{path}.{any_key}", any_key)
        case shapes.StructType():
            for field in kind.fields:
                below = f"{path}.{field.encode_name}".removeprefix(".")
                yield below, field, kind.cls
                if getattr(field.type, "value_type", None) is not kind:  # a result's `services` are results
                    yield from keys(field.type, below, any_key)


def spelled(kind: shapes.Type) -> str:
    match kind:
        case shapes.Metadata():
            return spelled(kind.type)
        case shapes.UnionType():
            return " or ".join(map(spelled, kind.types))
        case shapes.LiteralType():
            return " or ".join(f"`{value}`" for value in kind.values)
        case shapes.EnumType():
            return " or ".join(f"`{member.value}`" for member in kind.cls)
        case shapes.CollectionType():
            return f"list of {spelled(kind.item_type)}"
        case shapes.TupleType():
            return f"[{', '.join(map(spelled, kind.item_types))}]"
        case shapes.DictType():
            return f"map of {spelled(kind.value_type)}"
        case shapes.StructType():
            return kind.cls.__name__
    return _SCALARS.get(type(kind), "any")


def meaning(field: shapes.Field, struct: type) -> str:
    """A field's description, or else the comment on its line."""
    if isinstance(field.type, shapes.Metadata) and field.type.extra_json_schema:
        return str(field.type.extra_json_schema.get("description", ""))
    comment = re.search(rf"^    {field.name}: .*?  # (.*)$", inspect.getsource(struct), re.MULTILINE)
    return comment[1] if comment else ""
