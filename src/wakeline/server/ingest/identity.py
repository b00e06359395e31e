"""Telling a record that is sent again from a new one that looks the same."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise

import msgspec

from wakeline.formats.otlp import LogRecord, Span, Telemetry

# A body in which this many rows differ from the row before does not come twice by chance.
_TELLING_CHANGES = 16


def digest(*parts: bytes) -> str:
    hashed = blake2b(digest_size=12)
    for part in parts:
        hashed.update(len(part).to_bytes(8))
        hashed.update(part)
    return hashed.hexdigest()


def identified(telemetry: Telemetry, body: bytes) -> Iterator[tuple[Span | LogRecord, str]]:
    """Each record with what sets it apart within its trace.

    A log record has no id. It is known by its content, its time included, and by how many equal ones
    came before it in the request. Without a time, only the whole request can be recognised.
    """
    for span in telemetry.spans:
        yield span, span.span_id
    request = digest(body).encode() if telemetry.logs else b""
    seen: Counter[str] = Counter()
    for log in telemetry.logs:
        content = digest(msgspec.json.encode(log), b"" if log.time else request)
        seen[content] += 1
        yield log, f"{content}{seen[content]:x}"


def request_identity(body: bytes, context: str, payloads: Sequence[bytes], *, marked: bool) -> str:
    """What a request of flat events shares with its retries.

    It is `marked` if it has an idempotency key, or a row with a trace or a time. A few unmarked rows, such as
    `{"output": "yes"}`, come again and again by right, and so count as new each time.
    """
    if marked or sum(first != second for first, second in pairwise(payloads)) >= _TELLING_CHANGES:
        return digest(context.encode(), body)
    return digest(os.urandom(16))
