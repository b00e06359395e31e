"""The resident process that holds the sessions. A hook starts it, and it ends when nobody needs it."""

import gc
import json
import os
import socket
import sys
import threading
import time
from contextlib import suppress

import msgspec

from wakeline.core.cache import code_version
from wakeline.core.masking import excerpt
from wakeline.guard.hook import RECEIVED, record
from wakeline.guard.protocols import PROTOCOLS, Payload, Protocol
from wakeline.guard.session import Session
from wakeline.guard.state import clean_up, note_firing

_IDLE_SECONDS, _LONGEST_CALL_SECONDS = 600, 3600
_LOOK_AROUND_SECONDS = 5
_WAIT_SECONDS = 7  # for a hook's event, and for the session's earlier hook: less than a hook waits for us


class Service:
    """Answers each hook on a thread of its own, so that a slow session holds up no other."""

    def __init__(self) -> None:
        self._sessions: dict[tuple[str, str], Session] = {}
        self._lock = threading.Lock()
        self._last_heard = time.monotonic()

    def run(self, listener: socket.socket, name: str) -> None:
        """Until it is idle, its socket is gone, or Wakeline's files have changed."""
        own, version = os.stat(name), code_version()
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        while self._is_needed() and _is_same_file(name, own) and code_version.__wrapped__() == version:
            time.sleep(_LOOK_AROUND_SECONDS)
        if _is_same_file(name, own):
            os.unlink(name)
        for session in list(self._sessions.values()):
            session.lock.acquire(timeout=_WAIT_SECONDS)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            connection, _ = listener.accept()
            self._last_heard = time.monotonic()
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _is_needed(self) -> bool:
        now = time.monotonic()
        with self._lock:
            self._sessions = {
                key: session
                for key, session in self._sessions.items()
                if now - session.last_heard
                < (_LONGEST_CALL_SECONDS if session.is_in_a_call else _IDLE_SECONDS)
            }
            return bool(self._sessions) or now - self._last_heard < _IDLE_SECONDS

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(_WAIT_SECONDS)
        with suppress(OSError), connection, connection.makefile("rb") as stream:
            (agent, _, scope), content = stream.readline().decode().strip().partition(" "), stream.read()
            connection.sendall(RECEIVED)
            try:
                answer = self._answer(PROTOCOLS[agent], scope, content)
            except Exception as error:  # whatever goes wrong here, the agent goes on
                record(
                    agent, error=excerpt(f"An event was passed over: {type(error).__name__}: {error}", 300)
                )
            else:
                connection.sendall(answer)

    def _answer(self, protocol: Protocol, scope: str, content: bytes) -> bytes:
        note_firing(protocol.name)
        payload = msgspec.convert(json.loads(content.decode(errors="replace")), Payload)
        phase = protocol.phases.get(payload.hook_event_name)
        if phase is None:
            return b""
        session = self._session(protocol, scope, payload)
        if session.scope != scope:
            return b""  # the guard is installed for both the user and the project, and hears all twice
        if not session.lock.acquire(timeout=_WAIT_SECONDS):
            raise TimeoutError("the session's last event is still being judged")
        try:
            remarks = session.hear(payload, phase)
        finally:
            session.lock.release()
        for remark in remarks:
            session.record(rule=remark.rule, action=remark.action, text=remark.text)
        return json.dumps(protocol.answer(payload, remarks)).encode() if remarks else b""

    def _session(self, protocol: Protocol, scope: str, payload: Payload) -> Session:
        if not (payload.session_id and payload.cwd):
            raise ValueError("it names no session or no folder")
        key = protocol.name, payload.session_id
        with self._lock:
            if key not in self._sessions:
                self._sessions[key] = Session(protocol, scope, payload)
            return self._sessions[key]


def _is_same_file(name: str, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(name), status)
    except OSError:
        return False


if __name__ == "__main__":
    gc.freeze()  # or a collection would go through all that the imports made
    clean_up()
    Service().run(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
