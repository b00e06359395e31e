"""The work of one worker: from jobs to packed scorecards."""

import io
import os
from collections.abc import Iterator
from importlib import import_module

import msgspec
from zstandard import ZstdCompressor, ZstdDecompressor

from wakeline.core.cache import Cache, content_key
from wakeline.core.errors import WakelineError
from wakeline.core.skipped import UNREAD, Skipped
from wakeline.formats.locations import is_remote
from wakeline.process.batch.fingerprints import content_of, has_settled, stamp_of
from wakeline.process.calibration import Calibration
from wakeline.process.costing import UnpricedCard
from wakeline.process.detectors import RULES
from wakeline.process.loading import Identity, Job, identify, load
from wakeline.process.scorecard import Scorecard
from wakeline.process.settings import ScoreSettings
from wakeline.process.timeline import timeline
from wakeline.process.trajectory import Trajectory

Planned = Job | Skipped
_decode_card = msgspec.json.Decoder(UnpricedCard).decode


class Scored(msgspec.Struct, array_like=True):
    """What one job gave. Its scorecards stay compressed, since one file may hold very many."""

    skipped: list[Skipped]
    identities: list[Identity] = msgspec.field(default_factory=list)
    packed: bytes = b""
    models: set[str] = msgspec.field(default_factory=set)

    def cards(self) -> Iterator[Scorecard]:
        with io.BufferedReader(ZstdDecompressor().stream_reader(self.packed)) as lines:
            yield from map(_decode_card, lines)


class Scorer(msgspec.Struct, frozen=True, kw_only=True):
    """Reads and scores batches of jobs, through the cache."""

    settings: ScoreSettings
    calibration: Calibration
    timelines: bool = False
    cached: bool = True
    elsewhere: bool = False  # runs on a machine that may not see the files

    def __call__(self, batch: list[Planned]) -> list[Scored]:
        cache = Cache.open("scores", enabled=self.cached)
        return [self._through(cache, job) if isinstance(job, Job) else Scored([job]) for job in batch]

    def unchanged(self, jobs: list[Planned]) -> list[Scored | None]:
        """The stored result of each job whose files have not been touched since. No file is opened."""
        cache = Cache.open("scores", enabled=self.cached)
        return [self._stored(cache, job) if isinstance(job, Job) else Scored([job]) for job in jobs]

    def _stored(self, cache: Cache, job: Job) -> Scored | None:
        if not (self.cached and _is_local_file(job)):
            return None
        key = cache.get(self._key(job, *map(stamp_of, job.known_files())), str)
        return cache.get(key, Scored) if key else None

    @staticmethod
    def load_rules() -> None:
        """Import what scoring takes, so that workers which are forked afterwards need not each do so."""
        import_module("wakeline.process.unpriced")
        len(RULES)

    def stamp(self, planned: Planned) -> str:
        """Changes whenever the result may have, and reads no more than the start of a file."""
        if isinstance(planned, Skipped):
            return content_key(planned.path, planned.reason)
        return self._key(planned, *map(stamp_of, planned.files()))

    def _key(self, job: Job, *files: str) -> str:
        # Gates judge scorecards and do not change them.
        settings = msgspec.structs.replace(self.settings, fail_under=None, fail_on=[])
        method = msgspec.msgpack.encode((settings, self.calibration, self.timelines))
        place = "" if is_remote(job.path) else os.path.abspath(job.path)
        return content_key(method, place, job.signature(), *files)

    def _through(self, cache: Cache, job: Job) -> Scored:
        if self.elsewhere and not isinstance(job.piped, bytes) and not (job.piped or job.path).exists():
            raise WakelineError(
                f"A worker cannot see {job.path}. Put the logs where every worker can, such as on S3."
            )
        # A database of sessions is large and changes with each of them, so its key would never recur.
        if not self.cached or job.sessions is not None:
            return self._score(job)
        companions = job.companions() if job.piped is None else []
        files = [*job.known_files(), *(companions or ())] if job.piped is None else job.files()
        before, is_settled = list(map(stamp_of, files)), all(map(has_settled, files))
        try:
            key = self._key(job, *map(content_of, files))
        except OSError:
            return self._score(job)
        if companions is None and is_settled and _is_local_file(job):
            cache.put(self._key(job, *before), key)
        # A log that grew meanwhile does not belong under this key.
        return cache.get_or_compute(
            key, Scored, lambda: self._score(job), keep=lambda: before == list(map(stamp_of, files))
        )

    def _score(self, job: Job) -> Scored:
        loaded = load(job)
        packer = ZstdCompressor(level=1).compressobj()
        identities, packed, models = [], bytearray(), set[str]()
        for run in loaded.runs:
            try:
                card = msgspec.json.encode(self._card(run))
            except WakelineError:
                raise
            except Exception as error:
                # One run that trips a rule must not cost the others their scores.
                if os.environ.get("WAKELINE_DEBUG"):
                    raise
                loaded.skipped.append(
                    Skipped(run.path, f"{UNREAD}: a bug kept it from being scored: {error!r:.200}")
                )
                continue
            identities.append(identify(run, named=job.named))
            models.update(filter(None, [run.model]))
            packed += packer.compress(card + b"\n")
        return Scored(loaded.skipped, identities, bytes(packed + packer.flush()), models)

    def _card(self, run: Trajectory) -> Scorecard:
        # Imported late: a command that finds all its results in the cache needs no rule.
        from wakeline.process.scoring import Assessment
        from wakeline.process.unpriced import unpriced_card

        card = unpriced_card(Assessment(run, self.settings, self.calibration))
        if self.timelines:
            cited = {(finding.agent, call) for finding in card.findings for call in finding.calls}
            card.timeline = timeline(run, cited)
        return card


def _is_local_file(job: Job) -> bool:
    return job.piped is None and not is_remote(job.path)
