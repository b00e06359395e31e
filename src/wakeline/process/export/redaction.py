"""A copy of a run with no secrets and no home folders, in any of its text."""

import msgspec

from wakeline.core.anonymity import anonymous
from wakeline.core.masking import mask_secrets, masked_fields, rewritten
from wakeline.process.readers.base.clipping import Clipper, digest
from wakeline.process.stored_run import StoredRun, stored
from wakeline.process.trajectory import Call, Compaction, Message, Trajectory, Turn


def redacted(run: Trajectory) -> Trajectory:
    data = masked_fields(msgspec.to_builtins(stored(run)))
    clean = msgspec.convert(anonymous(rewritten(data, mask_secrets)), StoredRun)
    for before, after in zip(run.agents, clean.agents, strict=True):
        for original, call in zip(before.calls, after.calls, strict=True):
            # The digest of a short secret could be reversed by trying.
            call.result_digest = call.result_digest if call.result == original.result else digest(call.result)
    return clean


def clipped(run: Trajectory) -> Trajectory:
    """A run that was read whole, with its long text cut as a reader cuts it."""
    clipper = Clipper(whole_text=False)
    for event in (event for agent in run.agents for event in agent.events):
        if isinstance(event, Call):
            event.arguments, event.result = clipper.arguments(event.arguments), clipper.text(event.result)
        elif isinstance(event, Turn):
            event.text, event.reasoning = clipper.text(event.text), clipper.text(event.reasoning)
        elif isinstance(event, Message):
            event.text = clipper.text(event.text)
        elif isinstance(event, Compaction):
            event.summary = clipper.text(event.summary)
    return run
