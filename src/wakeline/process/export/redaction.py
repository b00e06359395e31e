"""A copy of a run with no secrets and no home folders, in any of its text."""

from typing import Any

import msgspec

from wakeline.core.anonymity import anonymous
from wakeline.core.masking import MASK, mask_secrets, names_a_secret
from wakeline.process.readers.base.clipping import digest
from wakeline.process.stored_run import StoredRun, stored
from wakeline.process.trajectory import Trajectory


def redacted(run: Trajectory) -> Trajectory:
    clean = msgspec.convert(anonymous(_masked(msgspec.to_builtins(stored(run)))), StoredRun)
    for before, after in zip(run.agents, clean.agents, strict=True):
        for original, call in zip(before.calls, after.calls, strict=True):
            # The digest of a short secret could be reversed by trying.
            call.result_digest = call.result_digest if call.result == original.result else digest(call.result)
    return clean


def _masked(value: Any, is_secret: bool = False) -> Any:
    if isinstance(value, str):
        return MASK if is_secret and value else mask_secrets(value)
    if isinstance(value, list | tuple):
        return [_masked(item, is_secret) for item in value]
    if isinstance(value, dict):
        return {mask_secrets(key): _masked(item, names_a_secret(key)) for key, item in value.items()}
    return value
