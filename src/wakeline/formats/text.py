"""Files as people save them, turned into plain UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import IO

from wakeline.formats.compression import decompressed
from wakeline.formats.losses import Losses

# Larger pieces are slower: each is fresh memory from the system, and leaves the processor's cache.
CHUNK_BYTES = 256 * 1024


def utf8_chunks(stream: IO[bytes], losses: Losses, *, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The stream's content: unpacked, in UTF-8, with no byte order mark, and with LF or CRLF line ends.

    Bytes that are not valid UTF-8 pass through; `formats.json_values.decode` replaces those.
    """
    chunks = decompressed(stream, losses, size)
    first = next(chunks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        chunks = map(str.encode, codecs.iterdecode(chain([first], chunks), "utf-16", "replace"))
        first = next(chunks, b"")
    chunks = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    if b"\n" not in first and b"\r" in first[:-1] and b"\0" not in first:
        return (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks
