"""Feeding the inputs of `monitor` to its engines. A second process reads and traces large files."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from wakeline.api.traffic import Traffic
from wakeline.core.errors import WakelineError
from wakeline.core.executor import available_cores, follow_parent
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress
from wakeline.formats.limits import MIB
from wakeline.production.engine.relay import Handover
from wakeline.production.engine.services import Services

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_BATCH = 500  # events
_WORTH_A_PROCESS = 2 * MIB


def feed(services: Services, inputs: list[PathLike], progress: Progress) -> Traffic:
    """Gives the account of what was read. The result is the same in one process or two."""
    if not services.has_scorers and _pays(inputs):
        return _feed_from_a_fork(services, inputs, progress)
    traffic = Traffic(services.settings)
    for count in _read(traffic, services, inputs):
        progress(count, None)
    return traffic


def _pays(inputs: list[PathLike]) -> bool:
    """Only a fork starts fast and needs no main guard, and it is safe only on Linux without threads."""
    if sys.platform != "linux" or threading.active_count() > 1 or available_cores() < 2:
        return False
    if not all(map(os.path.isfile, inputs)) or sum(map(os.path.getsize, inputs)) < _WORTH_A_PROCESS:
        return False
    from multiprocessing import parent_process

    return parent_process() is None


def _read(traffic: Traffic, services: Services, inputs: list[PathLike]) -> Iterator[int]:
    """After each batch, the number of events so far."""
    events, count = traffic.events(inputs), 0
    while some := list(islice(events, _BATCH)):
        services.extend(some)
        yield (count := count + len(some))
    traffic.check(count)


def _feed_from_a_fork(services: Services, inputs: list[PathLike], progress: Progress) -> Traffic:
    import fcntl
    from multiprocessing import get_context

    context, decode = get_context("fork"), msgspec.msgpack.Decoder(tuple[int, dict[str, Handover]]).decode
    near, far = context.Pipe(duplex=False)
    with suppress(OSError):  # room for the two to run at their own pace
        fcntl.fcntl(near, fcntl.F_SETPIPE_SZ, MIB)
    reader = context.Process(target=_trace, args=(services, inputs, far), daemon=True)
    reader.start()
    far.close()
    try:
        while message := near.recv_bytes():
            count, handovers = decode(message)
            services.evaluate(handovers)
            progress(count, None)
        ending: tuple[Traffic, dict[str, bytes]] | Exception = near.recv()
    except EOFError as error:
        raise WakelineError("The process that reads the input died, perhaps out of memory.") from error
    finally:
        reader.kill()
        reader.join()
        near.close()
    if isinstance(ending, Exception):
        raise ending
    for name, dump in ending[1].items():
        services.engines[name].take_over(dump)
    return ending[0]


def _trace(services: Services, inputs: list[PathLike], pipe: "Connection") -> None:
    """Sends the closed traces, an empty message, and then what is left to know, or what went wrong."""
    follow_parent()
    traffic, count = Traffic(services.settings), 0
    ending: object
    try:
        services.handover()
        for count in _read(traffic, services, inputs):
            pipe.send_bytes(msgspec.msgpack.encode((count, services.handover())))
        for engine in services.engines.values():
            engine.tracer.finish()
        pipe.send_bytes(msgspec.msgpack.encode((count, services.handover())))
        ending = traffic, {name: engine.dump() for name, engine in services.engines.items()}
    except Exception as error:
        ending = error
    pipe.send_bytes(b"")
    pipe.send(ending)
