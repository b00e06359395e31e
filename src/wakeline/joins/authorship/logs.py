"""The logs to search, read one run at a time."""

import os
from collections.abc import Iterator
from contextlib import suppress

from wakeline.code.review.result import WrittenBy
from wakeline.code.sources.git import Repository
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress
from wakeline.core.skipped import Skipped
from wakeline.joins.review_result import LogCoverage
from wakeline.process.calibration import load_calibration
from wakeline.process.loading import Job, discover, load, plan
from wakeline.process.scorecard import Scorecard
from wakeline.process.scoring import score_run
from wakeline.process.settings import score_settings
from wakeline.process.trajectory import Trajectory

AUTO = "auto"


class Logs:
    """The logs that a review was given."""

    def __init__(
        self, sources: list[PathLike], git: Repository, config: PathLike | None, progress: Progress
    ) -> None:
        self.folder = git.folder
        self.notes: list[str] = []
        self._named = [source for source in sources if source != AUTO]
        self._own = self._discovered(git) if AUTO in sources else []
        self._settings = score_settings(config, None)
        self._progress = progress
        self._skipped: list[Skipped] = []
        self._runs = 0

    def _discovered(self, git: Repository) -> list[Job]:
        """The sessions of every worktree: agents often get one of their own."""
        listed = os.fsdecode(git.run("worktree", "list", "--porcelain")).split("\n")
        folders = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        jobs: list[Job] = []
        for folder in dict.fromkeys([*folders, str(git.folder)]):
            with suppress(WakelineError):
                jobs += discover(project=folder)
        if not jobs:
            self.notes.append("Found none of your own logs for this repository. Name them with --logs PATH.")
        return list(dict.fromkeys(jobs))

    def runs(self) -> Iterator[tuple[Job, Trajectory]]:
        """Logs that were named and hold no run are an error."""
        planned = list(plan([*self._named, *self._own]))
        for done, job in enumerate(planned):
            self._progress(done, len(planned))
            if isinstance(job, Skipped):
                self._skipped.append(job)
                continue
            loaded = load(job, whole_text=True)
            for run in loaded.runs:
                self._runs += 1
                yield job, run
            self._skipped += loaded.skipped
        if self._named and not self._runs:
            why = f": {self._skipped[0].path}: {self._skipped[0].reason}" if self._skipped else ""
            raise WakelineError(f"--logs holds no agent run{why}. Give a log, a folder of logs, or `auto`.")

    def scorecard(self, job: Job, writer: WrittenBy) -> Scorecard | None:
        """The run is read again, so that it is scored just as `wakeline score` would."""
        run = next((run for run in load(job).runs if (run.id, run.path) == (writer.run, writer.log)), None)
        return score_run(run, self._settings, load_calibration(self._settings.calibration)) if run else None

    @property
    def coverage(self) -> LogCoverage:
        return LogCoverage(self._runs, self._skipped)
