"""Does it still behave? Over files with `monitor`, or inside the service itself with `Monitor`."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from wakeline.api.traffic import Traffic
from wakeline.core import stored
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import as_list, beside_settings, load_settings, overridden
from wakeline.core.skipped import Skipped
from wakeline.formats.locations import to_path
from wakeline.production.engine.baseline import SCHEMA, Baseline
from wakeline.production.engine.stream import Engine
from wakeline.production.model.event import Event
from wakeline.production.monitors.registry import check_rule_names
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.production.sources.intake import Intake
from wakeline.production.sources.records import BadRecordError
from wakeline.production.user_code import Scorer

_EVENTS_PER_REPORT = 5000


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
    """Watch the events in `paths` for the seven silent failures and for a drop in quality.

    `baseline` is a saved baseline or healthy traffic; without it the first traces serve. `save_baseline`
    writes the one in use, or with `accept` a new one from the end of this stream. Other keywords are keys
    of the `[monitor]` settings, such as `baseline_size=500`, `map={"output": "answer"}` or `by="version"`.
    """
    inputs = as_list(paths)
    chosen = monitor_settings(config, baseline=baseline, **settings)
    _check_destination(save_baseline, accept, [*inputs, chosen.baseline])
    skipped: list[Skipped] = []
    engine = Engine(chosen, load_baseline(chosen, scorers=scorers, skipped=skipped), scorers=scorers)
    traffic = _run(engine, inputs, progress)
    if accept:
        engine.accept()
    if save_baseline is not None:
        stored.save(Path(save_baseline), engine.baseline())
    result = engine.result()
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
        self._engine = Engine(chosen, load_baseline(chosen, scorers=scorers), scorers=scorers)
        self._intake = Intake("events", chosen)
        self._lock = threading.RLock()
        self._offered = 0

    def add(self, event: Mapping[str, Any] | Event) -> list[Alarm]:
        """Take one event, and return the alarms that it raised or resolved. A bad one is only counted."""
        with self._lock:
            self._offered += 1
            record = msgspec.structs.asdict(event) if isinstance(event, Event) else event
            try:
                self._engine.add(self._intake.parser.parse(record))
            except BadRecordError as error:
                self._intake.reject(error, self._offered)
            return self._engine.take_changes()

    def end_trace(self, trace: str) -> list[Alarm]:
        """Close a trace now, instead of after the lateness window. Its outcome may still follow."""
        with self._lock:
            self._engine.end_trace(str(trace))
            return self._engine.take_changes()

    def result(self) -> MonitorResult:
        """What `monitor` would give if the stream ended here. Monitoring goes on undisturbed."""
        with self._lock:
            result = self._engine.preview()
            result.skipped, result.skipped_rows = self._intake.skipped, self._intake.skipped_rows
            return result

    def accept(self) -> None:
        """End the alarms, and learn a new baseline from the traces since the latest onset."""
        with self._lock:
            self._engine.accept()

    def save_baseline(self, path: PathLike) -> None:
        with self._lock:
            stored.save(Path(path), self._engine.baseline())


def monitor_settings(config: PathLike | None = None, **given: Any) -> MonitorSettings:
    """The `[monitor]` table, with its paths resolved, under the values that are given and not None."""
    settings = load_settings("monitor", MonitorSettings, config)
    settings = overridden(
        settings,
        baseline=settings.baseline and str(beside_settings(settings.baseline, config)),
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


def load_baseline(
    settings: MonitorSettings,
    *,
    scorers: Mapping[str, Scorer] | None = None,
    skipped: list[Skipped] | None = None,
) -> Baseline | None:
    """The baseline that the settings name: a saved one, or one learned from all the traffic in a file."""
    if settings.baseline is None:
        return None
    if _is_saved_baseline(path := to_path(settings.baseline)):
        return stored.load(path, Baseline, SCHEMA)
    engine = Engine(overridden(settings, baseline_size=sys.maxsize), scorers=scorers)
    traffic = _run(engine, [settings.baseline], no_progress)
    if skipped is not None:
        skipped += traffic.skipped
    try:
        return engine.baseline()
    except WakelineError as error:
        raise WakelineError(f"{settings.baseline}: {error}") from error


def _run(engine: Engine, inputs: list[PathLike], progress: Progress) -> Traffic:
    traffic = Traffic(engine.settings)
    events, add = traffic.events(inputs), engine.add
    while True:
        before = engine.events
        for event in islice(events, _EVENTS_PER_REPORT):
            add(event)
        if engine.events == before:
            break
        progress(engine.events, None)
    traffic.check(engine.events)
    engine.finish()
    return traffic


def _is_saved_baseline(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return b'"wakeline.baseline/' in stream.read(400).replace(b"\0", b"")
    except OSError:
        return False


def _check_destination(target: PathLike | None, accept: bool, inputs: Iterable[PathLike | None]) -> None:
    if target is None:
        if accept:
            raise WakelineError(
                "--accept makes a new baseline. Say where to keep it, with --save-baseline FILE."
            )
        return
    is_input = os.path.realpath(target) in {os.path.realpath(path) for path in inputs if path is not None}
    if is_input and not _is_saved_baseline(Path(target)):
        raise WakelineError(f"{target} is one of the inputs. Give --save-baseline another file.")
