"""Where graders leave their results, relative to a log. Nothing here reads more than a file's opening."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_TRIAL_FILES = ("result.json", "results.json", "verifier/reward.json", "verifier/reward.txt")
_AGENT_FOLDERS = ("agent", "agent-logs", "sessions")
_RUN_HOLDERS = ("trajs", "trajectories", "traces")
_GRADERS_FOLDERS = frozenset(
    {
        "logs",
        "run_evaluation",
        "eval_outputs",
        "reports",
        "results",
        "evaluation_results",
        "sb-cli-reports",
        "patches",
    }
)
_REPORT_NAME = re.compile(r"(?:.*[._])?(?:report|results?|scores|results_summary|per_instance_details)\.json")
_REPORT_OPENING = re.compile(rb'"(?:total_instances|(?:un)?resolved_ids|submitted_ids|ids_resolved)"')
_ENDINGS = re.compile(r"(?:\.(?:traj|jsonl?|txt|log|gz|zstd?))+$")
_LEVELS_UP = 3
_FEW_FILES = 50
_DEEPEST_IN_TRIAL = 9


class Reports(NamedTuple):
    """A benchmark's result files that lie beside a log."""

    on_task: list[Path]  # on the one task that the log is named after
    on_run: list[Path]  # on the whole benchmark run that it is part of


class _Listing:
    """A folder as it was when it last changed. Thousands of logs share one."""

    def __init__(self, folder: Path, entries: list[Path]) -> None:
        self.folder, self.parent = folder, folder.parent
        self.json_files = sorted(path.name for path in entries if path.suffix == ".json")
        self.folders = sorted(path.name for path in entries if path.suffix[:5] != ".json" and path.is_dir())
        self.graders_folders = [name for name in self.folders if name in _GRADERS_FOLDERS]
        self._reports: dict[tuple[str, ...], list[Path]] = {}

    def holds_other_runs(self, own: str) -> bool:
        return any(name != own and name not in _GRADERS_FOLDERS for name in self.folders)

    def reports(self, run: tuple[str, ...]) -> list[Path]:
        if run not in self._reports:
            names = [
                name for name in self.json_files if not run or any(f".{own}." in f".{name}" for own in run)
            ]
            paths = (self.folder / name for name in names)
            self._reports[run] = [path for path in paths if _is_report(path, len(names) > _FEW_FILES)]
        return self._reports[run]


def bare_name(path: Path) -> str:
    """The name without the endings of a log: often the task."""
    return _ENDINGS.sub("", path.name)


def trial_files(log: Path) -> list[Path]:
    """The results of the Harbor or Terminal-Bench trial that holds `log`, most trusted first."""
    names = log.parts[-2:0:-1][:_DEEPEST_IN_TRIAL]
    above = [log.parents[level + 1] for level, name in enumerate(names) if name in _AGENT_FOLDERS]
    for trial in [*above, log.parent] if log.name.startswith("trajectory.") else above:
        if found := [trial / name for name in _TRIAL_FILES if _is_file(trial / name)]:
            return found
    return []


def reports_beside(log: Path) -> Reports:
    task = bare_name(log)
    has_own_folder = log.parent.name == task
    places, on_run = [log.parent] * has_own_folder, []
    for listing, run in _folders_above(log.parent.parent if has_own_folder else log.parent):
        on_run += listing.reports(run)
        for name in listing.graders_folders:
            on_run += _listing(listing.folder / name).reports(run)
            places += _task_folders(listing.folder / name, run, task)
    on_task = filter(_is_file, (place / "report.json" for place in places))
    return Reports(list(on_task), [path for path in on_run if path != log])


def _task_folders(holder: Path, run: tuple[str, ...], task: str) -> list[Path]:
    """SWE-bench writes `logs/run_evaluation/<run>/<model>/<task>/`, and publishes `logs/<task>/`."""
    root = holder if holder.name == "run_evaluation" else holder / "run_evaluation"
    runs = [root / name for name in _listing(root).folders if name in run or (not run and "__" not in name)]
    written = [folder / model / task for folder in runs for model in _listing(folder).folders]
    return written if run else [holder / task, *written]


def _folders_above(folder: Path) -> Iterator[tuple[_Listing, tuple[str, ...]]]:
    """Folders that may hold reports. In one that other runs share, a report must bear one of the names."""
    names: tuple[str, ...] = ()
    is_shared = False
    yield (listing := _listing(folder)), ()
    for _ in range(min(_LEVELS_UP, len(folder.parts) - 1)):
        name, listing = listing.folder.name, _listing(listing.parent)
        if not is_shared and name not in _RUN_HOLDERS:
            names += (name,)
            is_shared = listing.holds_other_runs(name)
        yield listing, names if is_shared else ()


def _is_report(path: Path, among_many: bool) -> bool:
    if _REPORT_NAME.fullmatch(path.name):
        return _is_file(path)
    # Among many files, only those named as SWE-bench names its report, `<model>.<run>.json`, are opened.
    if path.name.endswith((".traj.json", ".meta.json")) or (among_many and path.name.count(".") < 2):
        return False
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return _REPORT_OPENING.search(stream.read(512)) is not None
    except OSError:
        return False


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _listing(folder: Path) -> _Listing:
    try:
        return _listed(folder, folder.stat().st_mtime)
    except (OSError, ValueError):
        return _Listing(folder, [])


@lru_cache(maxsize=256)
def _listed(folder: Path, *_version: float) -> _Listing:
    return _Listing(folder, [path for path in folder.iterdir() if path.name[:1] != "."])
