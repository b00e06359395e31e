"""The `[serve]` table of the settings, and what the environment adds to it."""

import logging
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from wakeline.api.monitor import refuse_unnamed
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.settings import beside_settings, load_settings
from wakeline.server.web.auth import is_loopback

_log = logging.getLogger(__name__)
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")


class ServeSettings(Struct, frozen=True, kw_only=True):
    """Where the server listens, what it stores, and whom it tells."""

    host: Annotated[str, Meta(description="The address to listen on. Beyond loopback it needs a token.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, Meta(ge=0, le=65535, description="The port to listen on; 0 picks a free one.")] = (
        4318
    )
    grpc_port: Annotated[
        Annotated[int, Meta(ge=0, le=65535)] | None,
        Meta(description="The port for OTLP over gRPC. Default: 4317 if it is free, or any if `port` is 0."),
    ] = None
    store: Annotated[
        str | None, Meta(description="A SQLite file, or a `postgresql://` URL. Default: `./wakeline.db`.")
    ] = None
    retention_days: Annotated[
        float, Meta(gt=0, description="Records are deleted at this age, once they have been evaluated.")
    ] = 30
    payloads: Annotated[
        Literal["masked", "shape"],
        Meta(description="Store payloads with secrets `masked`, or only their `shape`."),
    ] = "masked"
    traces_per_month: Annotated[
        int, Meta(ge=1, description="The traffic of one service that the false-alarm rate covers.")
    ] = 10_000_000
    settle_seconds: Annotated[
        float,
        Meta(ge=0, description="How long a change that rests on open traces must last before it is sent."),
    ] = 5
    webhooks: Annotated[
        list[str], Meta(description="URLs that are told of each alarm and each recovery.")
    ] = field(default_factory=list)
    public_url: Annotated[
        str | None, Meta(description="Where people reach the dashboard. Alerts link to it.")
    ] = None


class Secrets(Struct, frozen=True):
    """These come from the environment or from flags, never from a settings file."""

    token: str | None = None
    webhook_secret: str | None = None


def serve_settings(config: PathLike | None, **flags: object) -> ServeSettings:
    """The table, under the flags that were given. Each is checked as it would be in a file."""
    settings = load_settings("serve", ServeSettings, config)
    if reaching := [name for name in _reaching(settings, config) if flags.get(name) is None]:
        refuse_unnamed(config, f"[serve] sets {', '.join(reaching)}, and so says where data goes")
    if settings.public_url and config is None:
        _log.warning("Alerts get no link: public_url counts only in a file that --config names.")
        settings = msgspec.structs.replace(settings, public_url=None)
    if settings.store and "://" not in settings.store:
        settings = msgspec.structs.replace(settings, store=str(beside_settings(settings.store, config)))
    for name, value in flags.items():
        if value is not None:
            try:
                settings = msgspec.convert({**msgspec.to_builtins(settings), name: value}, ServeSettings)
            except msgspec.ValidationError as error:
                problem = str(error).partition(" - at ")[0]
                raise WakelineError(f"--{name.replace('_', '-')} {value}: {problem}. See --help.") from error
    return settings


def _reaching(settings: ServeSettings, config: PathLike | None) -> list[str]:
    """The settings that name another machine, or a file to write that is no database beside them."""
    path = beside_settings(settings.store or "wakeline.db", config).resolve()
    is_beside = beside_settings(".", config).resolve() in path.parents and path.suffix in _DATABASE_ENDINGS
    named = {
        "host": not is_loopback(settings.host),
        "store": settings.store and ("://" in settings.store or not is_beside),
        "webhooks": settings.webhooks,
    }
    return [name for name, reaches in named.items() if reaches]
