"""Everything that a program can reach today, spelled as the lines of surface.txt are."""

import inspect
from collections.abc import Iterator
from unittest.mock import Mock

import msgspec
from msgspec import inspect as shapes

import wakeline
from tools import inventory
from wakeline.api.explain import explain
from wakeline.server.web.routes import application


def surface() -> list[str]:
    return sorted({*_python(), *_commands(), *_settings(), *_json(), *_rules(), *_routes()})


def _python() -> Iterator[str]:
    for name in wakeline.__all__:
        value = getattr(wakeline, name)
        yield f"python {name}"
        if value is not wakeline.WakelineError:
            yield from _parameters(name, value)
        if inspect.isclass(value) and not issubclass(value, msgspec.Struct):
            for member in (member for member in vars(value) if not member.startswith("_")):
                yield f"python {name}.{member}"
                yield from _parameters(f"{name}.{member}", getattr(value, member))


def _parameters(name: str, value: object) -> Iterator[str]:
    parameters = inspect.signature(value).parameters.values() if callable(value) else []
    for position, parameter in enumerate(parameters):
        if parameter.name == "self" or parameter.kind is parameter.VAR_KEYWORD:
            continue
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
        yield f"python {name}({parameter.name}) {place}"


def _commands() -> Iterator[str]:
    for name, command in inventory.commands().items():
        yield from (
            f"command {name} {flag}"
            for parameter in command.params
            for flag in parameter.opts
            if flag[0] == "-"
        )


def _settings() -> Iterator[str]:
    for section, struct in inventory.settings().items():
        yield from (f"setting {path}" for path, _, _ in inventory.keys(shapes.type_info(struct), section))


def _json() -> Iterator[str]:
    for schema, result in inventory.results().items():
        yield from (f"json {schema} {path}" for path, _, _ in inventory.keys(shapes.type_info(result)))


def _rules() -> Iterator[str]:
    return (f"rule {manual.rule}" for manual in explain().rules)


def _routes() -> Iterator[str]:
    for route in application(Mock(), Mock(), Mock()).routes:
        yield f"route {route.path}"
