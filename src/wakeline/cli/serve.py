from typing import Annotated

from typer import Option

from wakeline.cli.options import Config

_PACKAGES = (
    "starlette",
    "uvicorn",
    "sqlalchemy",
    "alembic",
    "httpx",
    "prometheus_client",
    "opentelemetry",
    "grpc",
)


def command(
    *,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Default: 4318. 0 picks a free port.")
    ] = None,
    grpc_port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="For OTLP over gRPC. Default: 4317, if it is free."),
    ] = None,
    store: Annotated[
        str | None,
        Option(
            metavar="PATH_OR_URL",
            envvar="WAKELINE_STORE",
            help="A SQLite file, or a postgresql:// URL. Default: wakeline.db.",
        ),
    ] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1. Any beyond loopback needs a token.")
    ] = None,
    token: Annotated[
        str | None,
        Option(metavar="TEXT", envvar="WAKELINE_TOKEN", help="Guards every route but /healthz."),
    ] = None,
    webhook: Annotated[
        list[str] | None,
        Option(
            metavar="URL", envvar="WAKELINE_WEBHOOK", help="Post incidents and their ends here. Repeatable."
        ),
    ] = None,
    webhook_secret: Annotated[
        str | None, Option(metavar="TEXT", envvar="WAKELINE_WEBHOOK_SECRET", help="Signs the webhooks.")
    ] = None,
    payloads: Annotated[
        str | None,
        Option(metavar="masked|shape", help="Store payloads with secrets masked (default), or their shape."),
    ] = None,
    retention_days: Annotated[
        float | None, Option(metavar="DAYS", help="Delete evaluated records at this age. Default: 30.")
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="FILE", help="A saved baseline or healthy traffic, for each new service to start from."
        ),
    ] = None,
    baseline_size: Annotated[
        int | None, Option(metavar="N", help="Traces that each service learns from. Default: 2,000.")
    ] = None,
    false_alarm_rate: Annotated[
        float | None,
        Option(metavar="P", help="The chance of a false alarm, per service and month. Default: 0.01."),
    ] = None,
    traces_per_month: Annotated[
        int | None, Option(metavar="N", help="The traffic that this chance covers. Default: 10,000,000.")
    ] = None,
    lateness_events: Annotated[
        int | None,
        Option(
            metavar="N", help="A trace closes after this many other events of its service. Default: 5,000."
        ),
    ] = None,
    max_silence_seconds: Annotated[
        float | None,
        Option(metavar="S", help="Raise an alarm when traffic pauses for longer. Default: learned."),
    ] = None,
    config: Config = None,
) -> None:
    """Receive OpenTelemetry traffic, monitor it, and show a dashboard.

    Point an OTLP exporter at the server, over HTTP or gRPC,
    or post flat events as JSON Lines to `/v1/events`.
    What it acknowledges is on disk. Each service and environment is monitored by itself.

    ```
    wakeline serve
    wakeline serve --store postgresql://wakeline@db/wakeline --webhook https://example.com/alerts
    WAKELINE_TOKEN=... wakeline serve --host 0.0.0.0
    ```
    """
    from wakeline.core.extras import require

    require("serve", *_PACKAGES, purpose="wakeline serve")

    from wakeline.api.monitor import monitor_settings
    from wakeline.process.settings import score_settings
    from wakeline.server.run import serve
    from wakeline.server.settings import Secrets, serve_settings

    settings = serve_settings(
        config,
        host=host,
        port=port,
        grpc_port=grpc_port,
        store=store,
        webhooks=webhook or None,
        payloads=payloads,
        retention_days=retention_days,
        traces_per_month=traces_per_month,
    )
    monitoring = monitor_settings(
        config,
        baseline=baseline,
        false_alarm_traces=settings.traces_per_month,
        baseline_size=baseline_size,
        false_alarm_rate=false_alarm_rate,
        lateness_events=lateness_events,
        max_silence_seconds=max_silence_seconds,
    )
    serve(settings, monitoring, score_settings(config, None), Secrets(token, webhook_secret or None))
