"""The program that an agent's hooks run: `python -IS hook.py AGENT SCOPE`, with the event on standard input.

It hands the event to the resident process, which it starts if need be, and prints the answer. It runs twice
for every tool call, so it imports nothing of Wakeline's, and nothing else before it has to.
"""

import _socket
import os
import sys

RECEIVED = b"+"
JOURNAL = "journal.jsonl"
_RECEIPT_SECONDS, _ANSWER_SECONDS = 3, 8
_CHUNK_BYTES = 1 << 16
_BACKLOG = 128


def state_folder() -> str:
    above = os.environ.get("XDG_STATE_HOME", "")
    return os.path.join(
        above if os.path.isabs(above) else os.path.expanduser("~/.local/state"), "wakeline", "guard"
    )


def socket_name() -> str:
    """Each installation has its own, and so has each upgrade. It is short: a socket's path must be."""
    status = os.stat(__file__)
    return f"{status.st_ino:x}-{status.st_mtime_ns:x}.socket"


def record(agent: str, **fields: str) -> None:
    """Add a line to the journal that `wakeline guard status` shows, if the disk has room."""
    import json
    import time
    from contextlib import suppress

    line = json.dumps({"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "agent": agent, **fields})
    with suppress(OSError), open(os.path.join(state_folder(), JOURNAL), "a", encoding="utf-8") as journal:
        journal.write(f"{line}\n")


def _connect(name: str) -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_RECEIPT_SECONDS)
    try:
        connection.connect(name)
    except (FileNotFoundError, ConnectionRefusedError):
        return None
    return connection


def _start_service(name: str) -> _socket.socket | None:
    """The socket is made here and handed on, so that no hook has to wait for it to appear."""
    import fcntl
    import subprocess

    with open("starting.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection := _connect(name):
            return connection
        if os.path.lexists(name):
            os.unlink(name)
        listener = _socket.socket(_socket.AF_UNIX)
        listener.bind(name)
        listener.listen(_BACKLOG)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "wakeline.guard.service", str(listener.fileno()), name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        connection = _connect(name)
        listener.close()
        return connection


def _ask(request: bytes) -> bytes:
    os.umask(0o077)
    os.makedirs(state_folder(), exist_ok=True)
    os.chdir(state_folder())
    name = socket_name()
    connection = _connect(name) or _start_service(name)
    if connection is None:
        raise ConnectionError("it did not start")
    connection.sendall(request)
    connection.shutdown(_socket.SHUT_WR)
    if connection.recv(1) != RECEIVED:
        raise ConnectionError("it ended")
    connection.settimeout(_ANSWER_SECONDS)
    return b"".join(iter(lambda: connection.recv(_CHUNK_BYTES), b""))


def _main(agent: str, scope: str) -> None:
    try:
        answer = _ask(f"{agent} {scope}\n".encode() + sys.stdin.buffer.read())
    except OSError as error:
        record(agent, error=f"No answer from the guard's process: {error}.")
    else:
        sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    _main(*sys.argv[1:])
