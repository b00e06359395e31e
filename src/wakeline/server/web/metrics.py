"""Prometheus metrics: counters of this process, and gauges read from the store at each scrape."""

from collections.abc import Callable, Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from wakeline.server.store import outbox
from wakeline.server.store.database import Database, StoreUnavailable
from wakeline.server.web.status import Board, Service

_PER_SERVICE: dict[str, tuple[str, Callable[[Service], float | None]]] = {
    "spans_stored": ("Spans in the store.", lambda service: service.progress.spans),
    "traces_evaluated": ("Traces evaluated, open ones included.", lambda service: service.result.traces),
    "evaluation_lag_records": ("Records that wait to be evaluated.", lambda service: service.lag.records),
    "evaluation_lag_seconds": ("The age of the oldest of them.", lambda service: service.lag.seconds),
    "error_rate": (
        "The share of recent requests with an error.",
        lambda service: service.result.recent.metrics.error_rate,
    ),
    "latency_seconds": (
        "The mean latency of recent requests.",
        lambda service: (mean := service.result.recent.metrics.latency_ms) and mean / 1000,
    ),
    "input_tokens": (
        "The mean of recent requests.",
        lambda service: service.result.recent.details.get("input_tokens"),
    ),
    "output_tokens": (
        "The mean of recent requests.",
        lambda service: service.result.recent.details.get("output_tokens"),
    ),
    "cost_dollars": (
        "The mean of recent requests.",
        lambda service: service.result.recent.details.get("cost"),
    ),
    "incidents_active": ("Incidents that are on.", lambda service: len(service.active)),
    "incidents_unhandled": (
        "Those that are neither acknowledged nor silenced.",
        lambda service: sum(not (one.acknowledged_at or one.silenced_until) for one in service.active),
    ),
    "last_received_timestamp_seconds": (
        "When traffic last came.",
        lambda service: service.progress.last_seen,
    ),
}


class Counters:
    """What this process has received, refused and sent."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._records = Counter(
            "wakeline_records", "Records received.", ["kind", "outcome"], registry=registry
        )
        self.refusals = Counter("wakeline_refused_requests", "Requests refused.", ["code"], registry=registry)
        self.webhooks = Counter("wakeline_webhook_attempts", "Webhook calls.", ["outcome"], registry=registry)

    def count(self, kind: str, **outcomes: int) -> None:
        for outcome, count in outcomes.items():
            self._records.labels(kind, outcome).inc(count)


class StoreGauges(Collector):
    """The state of every service, read at each scrape."""

    def __init__(self, database: Database, board: Board, leading: Callable[[], bool]) -> None:
        self._database = database
        self._board = board
        self._leading = leading

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("wakeline_evaluator", "1 if this process evaluates.", self._leading())
        try:
            services, waiting = self._board.services(), outbox.waiting(self._database)
        except StoreUnavailable:
            services, waiting = [], None
        yield GaugeMetricFamily("wakeline_store_up", "1 if the store can be read.", waiting is not None)
        yield GaugeMetricFamily("wakeline_alerts_waiting", "Alerts that are not yet delivered.", waiting)
        for name, (meaning, value) in _PER_SERVICE.items():
            family = GaugeMetricFamily(f"wakeline_{name}", meaning, labels=["service"])
            for service in services:
                if (known := value(service)) is not None:
                    family.add_metric([service.name], known)
            yield family
        yield from _results(services)
        yield from _signals(services)


def _signals(services: Sequence[Service]) -> Iterator[GaugeMetricFamily]:
    labels = ["service", "rule", "signal", "where"]
    latest = GaugeMetricFamily("wakeline_signal", "The latest mean of what a rule tests.", labels=labels)
    baseline = GaugeMetricFamily("wakeline_signal_baseline", "Its mean in the baseline.", labels=labels)
    for service in services:
        for series in service.result.signals:
            own = [service.name, series.rule, series.id.partition(":")[0], series.where]
            for family, value in (
                (latest, series.values[-1] if series.values else None),
                (baseline, series.baseline),
            ):
                if value is not None:
                    family.add_metric(own, value)
    yield from (latest, baseline)


def _results(services: Sequence[Service]) -> Iterator[GaugeMetricFamily]:
    alarms = GaugeMetricFamily("wakeline_alarms_active", "Alarms that are on.", labels=["service", "rule"])
    modes = GaugeMetricFamily("wakeline_mode", "1 for a mode's status.", labels=["service", "rule", "status"])
    scores = GaugeMetricFamily(
        "wakeline_dimension", "Recent scores, 0 to 1.", labels=["service", "dimension"]
    )
    for service in services:
        active = [alarm.rule for alarm in service.result.alarms if alarm.state == "active"]
        for rule, mode in service.result.modes.items():
            alarms.add_metric([service.name, rule], active.count(rule))
            modes.add_metric([service.name, rule, mode.status], 1)
        for dimension, score in service.result.dimensions.items():
            if score is not None:
                scores.add_metric([service.name, dimension], score)
    yield from (alarms, modes, scores)
