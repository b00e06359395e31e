"""Does it still behave? Over files with `monitor`, or inside the service itself with `Monitor`."""

import os
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from wakeline.api.feeding import feed
from wakeline.api.traffic import Traffic
from wakeline.core import stored
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.prices import CostSettings
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, beside_settings, find_settings_file, load_settings, overridden
from wakeline.core.skipped import Skipped
from wakeline.formats.locations import to_path
from wakeline.production.engine.baseline import FIRST_SCHEMA, SCHEMA, Baseline
from wakeline.production.engine.services import Services
from wakeline.production.engine.stream import Engine
from wakeline.production.model.event import Event
from wakeline.production.monitors.registry import check_rule_names
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.intake import Intake
from wakeline.production.sources.records import BadRecordError
from wakeline.production.user_code import Scorer

_SCHEMA = re.compile(rb'"(wakeline\.baseline/\d+)"')
_HEAD_BYTES = 400


def monitor(
    paths: PathLike | Iterable[PathLike],
    *,
    baseline: PathLike | None = None,
    save_baseline: PathLike | None = None,
    accept: bool = False,
    scorers: Mapping[str, Scorer] | None = None,
    config: PathLike | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> MonitorResult:
    """Watch the events in `paths` for loud and silent failures, each service by itself.

    `baseline` is a saved baseline or healthy traffic; without it the first traces serve. `save_baseline`
    writes the one in use, or with `accept` a new one from the end of this stream. Other keywords are keys
    of the `[monitor]` settings, such as `baseline_size=500`, `map={"output": "answer"}` or `by="version"`.
    """
    inputs = as_list(paths)
    chosen = monitor_settings(config, baseline=baseline, **settings)
    _check_destination(save_baseline, accept)
    skipped: list[Skipped] = []
    services = Services(chosen, load_baseline(chosen, scorers=scorers, skipped=skipped), scorers)
    traffic = _run(services, inputs, progress)
    for engine in services.engines.values() if accept else ():
        engine.start_over()
    if save_baseline is not None:
        stored.save(Path(save_baseline), services.baseline())
    result = services.result()
    result.sources, result.skipped_rows = traffic.sources, traffic.skipped_rows
    result.skipped = [*skipped, *traffic.skipped]
    result.notes += traffic.notes()
    return result


class Monitor:
    """Takes events one by one inside your own process. It can be shared between threads.

    The keywords are those of `monitor`.
    """

    def __init__(
        self,
        *,
        baseline: PathLike | None = None,
        scorers: Mapping[str, Scorer] | None = None,
        config: PathLike | None = None,
        **settings: Any,
    ) -> None:
        chosen = monitor_settings(config, baseline=baseline, **settings)
        self._services = Services(chosen, load_baseline(chosen, scorers=scorers), scorers)
        self._intake = Intake("events", chosen)
        self._lock = threading.RLock()
        self._offered = 0

    def add(self, event: Mapping[str, Any] | Event) -> list[Alarm]:
        """Take one event, and return the alarms that it raised or resolved. A bad one is only counted."""
        with self._lock:
            self._offered += 1
            record = msgspec.structs.asdict(event) if isinstance(event, Event) else event
            try:
                self._services.extend([self._intake.parser.parse(record)])
            except BadRecordError as error:
                self._intake.reject(error, self._offered)
            return self._services.take_changes()

    def end_trace(self, trace: str) -> list[Alarm]:
        """Close a trace now, instead of after the lateness window. Its outcome may still follow."""
        with self._lock:
            for engine in self._services.engines.values():
                engine.end_trace(str(trace))
            return self._services.take_changes()

    def result(self) -> MonitorResult:
        """What `monitor` would give if the stream ended here. Monitoring goes on undisturbed."""
        with self._lock:
            result = self._services.result(Engine.preview)
            result.skipped, result.skipped_rows = self._intake.skipped, self._intake.skipped_rows
            return result

    def accept(self) -> None:
        """Make the signals that are in alarm the new normal. All others go on as they were."""
        with self._lock:
            for engine in self._services.engines.values():
                # `result` counts the open traces, so an alarm may stand only there.
                if sum(a.state == "active" for a in engine.preview().alarms) > len(engine.accept()):
                    engine.finish()
                    engine.accept()

    def save_baseline(self, path: PathLike) -> None:
        with self._lock:
            stored.save(Path(path), self._services.baseline())


def monitor_settings(
    config: PathLike | None = None, *, scoring: bool = True, **given: Any
) -> MonitorSettings:
    """The `[monitor]` table, with its paths resolved, under the values that are given and not None."""
    settings = load_settings("monitor", MonitorSettings, config)
    if settings.scorers and scoring:
        refuse_unnamed(config, "[monitor.scorers] names code to run")
    if settings.baseline and "://" not in settings.baseline:
        settings = overridden(settings, baseline=str(beside_settings(settings.baseline, config)))
    elif settings.baseline and scoring and given.get("baseline") is None:
        refuse_unnamed(config, "[monitor] baseline names an address")
    settings = overridden(
        settings,
        prices=load_settings("cost", CostSettings, config).prices | settings.prices,
        scorers={
            name: str(beside_settings(place, config)) if ".py:" in place else place
            for name, place in settings.scorers.items()
        },
    )
    if given.get("baseline") is not None:
        given["baseline"] = os.fspath(given["baseline"])
    settings = settings.changed({name: value for name, value in given.items() if value is not None})
    check_rule_names(settings)
    return settings


def refuse_unnamed(config: PathLike | None, what: str) -> None:
    """A settings file that was only found may have come with a checkout, so it runs and reaches nothing."""
    if config is None:
        found = find_settings_file()
        raise WakelineError(f"{found}: {what}. If you trust this file, name it: --config {found}")


def load_baseline(
    settings: MonitorSettings,
    *,
    scorers: Mapping[str, Scorer] | None = None,
    skipped: list[Skipped] | None = None,
) -> Baseline | None:
    """The baseline that the settings name: a saved one, or one learned from all the traffic in a file."""
    if settings.baseline is None:
        return None
    if schema := _schema_of(path := to_path(settings.baseline)):
        return stored.load(path, Baseline, schema if schema == FIRST_SCHEMA else SCHEMA)
    services = Services(overridden(settings, baseline_size=sys.maxsize), None, scorers)
    traffic = _run(services, [settings.baseline], no_progress)
    if skipped is not None:
        skipped += traffic.skipped
    try:
        return services.baseline()
    except WakelineError as error:
        raise WakelineError(f"{settings.baseline}: {error}") from error


def _run(services: Services, inputs: list[PathLike], progress: Progress) -> Traffic:
    traffic = feed(services, inputs, progress)
    for engine in services.engines.values():
        engine.finish()
    return traffic


def _schema_of(path: Path) -> str | None:
    """Of a saved baseline; None for any other file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            found = _SCHEMA.search(stream.read(_HEAD_BYTES).replace(b"\0", b""))
    except OSError:
        return None
    return found[1].decode() if found else None


def _check_destination(target: PathLike | None, accept: bool) -> None:
    if target is None:
        if accept:
            raise WakelineError(
                "--accept makes a new baseline. Say where to keep it, with --save-baseline FILE."
            )
    elif os.path.isfile(target) and os.path.getsize(target) and not _schema_of(Path(target)):
        raise WakelineError(
            f"{target} is one of the inputs, or another file that is no baseline. Save to a new file."
        )
