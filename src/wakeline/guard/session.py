"""One running session, with its subagents."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from wakeline.code.review.result import ChangedFinding
from wakeline.code.sources.folder import project_top
from wakeline.guard import wording
from wakeline.guard.checkout import Checkout
from wakeline.guard.edits import Edits, harm_done
from wakeline.guard.feed import Feed
from wakeline.guard.habits import Habits
from wakeline.guard.hook import record
from wakeline.guard.protocols import Payload, Phase, Protocol
from wakeline.guard.settings import HABIT, REVIEW_RULES
from wakeline.guard.state import journal, pinned_policy
from wakeline.guard.watcher import Remark, Watcher
from wakeline.process.readers.registry import profile_of
from wakeline.process.trajectory import MAIN, Agent, Call, Event, Message, Trajectory, Turn

Value = TypeVar("Value")
_HABITS_SECONDS, _REVIEW_SECONDS, _HELPER_SECONDS = 2, 6, 300
_FRESH = 3  # calls, after which a nudge that no hook could carry is dropped


class _Follower(msgspec.Struct):
    """The main agent or a subagent."""

    feed: Feed
    watcher: Watcher
    checkout: Checkout
    nudges: list[Remark] = []  # waiting for a hook that can carry them


class Session:
    """Answers the hooks of one session, one at a time: take `lock` first."""

    def __init__(self, protocol: Protocol, scope: str, first: Payload) -> None:
        self.scope, self.lock = scope, threading.Lock()
        self.last_heard, self.is_in_a_call = time.monotonic(), False
        self._protocol, self._folder = protocol, os.path.abspath(first.cwd)
        self.record = partial(record, protocol.name, session=first.session_id, folder=self._folder)
        self._policy = pinned_policy(protocol.name, first.session_id, self._folder)
        self._run = Trajectory(
            id=first.session_id,
            path="",
            format="",
            agents=[Agent()],
            agent=protocol.product,
            cwd=self._folder,
        )
        self._followers: dict[str, _Follower] = {}
        self._edits = Edits(project_top([Path(self._folder)]))
        self._instructions = _instructions(self._edits.top, protocol.product)
        self._knows_the_request = False
        self._blocked_for: set[str] = set()  # rules, since the user last spoke
        self._reported: set[str] = set()  # findings and errors
        self._remedies: Future[bytes] | None = None
        self._has_waited_for_remedies = False
        self._habits = Habits(
            self._known_remedies, (one.text for one in journal() if one.folder == self._folder)
        )

    def hear(self, payload: Payload, phase: Phase) -> list[Remark]:
        self.last_heard, self.is_in_a_call = time.monotonic(), phase is Phase.BEFORE
        if self._remedies is None and self._policy.action(HABIT):
            self._remedies = _in_background(partial(_helper, "habits", self._folder))
        follower = self._follower(payload.agent_id or MAIN)
        self._catch_up(follower, payload, phase)
        if phase is Phase.BEFORE:
            return self._before(follower, follower.feed.pending(payload))
        if phase is Phase.AFTER:
            nudges, follower.nudges = follower.nudges, []
            return [one for one in nudges if follower.watcher.call_count - one.call <= _FRESH]
        if phase is Phase.END:
            return self._end(follower, payload)
        self._edits.resume()
        return []

    def _follower(self, id: str) -> _Follower:
        if id not in self._followers:
            watcher = Watcher(
                self._run, self._run.main if id == MAIN else Agent(id), self._policy, self._habits
            )
            watcher.read_instructions(self._instructions)
            self._followers[id] = _Follower(Feed(self._protocol, self._run), watcher, Checkout(self._folder))
        return self._followers[id]

    def _catch_up(self, follower: _Follower, payload: Payload, phase: Phase) -> None:
        is_history = follower.feed.is_new
        self._knows_the_request |= bool(payload.transcript_path and os.path.isfile(payload.transcript_path))
        follower.checkout.resume()
        for event in follower.feed.events(payload, phase):
            if isinstance(event, Call):
                follower.nudges = [] if is_history else follower.nudges
                follower.checkout.follow(event, is_history=is_history)
            follower.nudges += follower.watcher.update(event)
            self._note_talk(follower, event, is_main=not payload.agent_id)
        if is_history and phase is not Phase.AFTER:
            follower.nudges = []
        # A log is written only after the first prompt, and a subagent's only after its first reply.
        if (log := follower.feed.missing_log) and phase is not Phase.PROMPT and not payload.agent_id:
            self._complain(f"Cannot read the session's log, {log}.")

    def _note_talk(self, follower: _Follower, event: Event, *, is_main: bool) -> None:
        is_user = isinstance(event, Message) and event.role == "user"
        if is_user:
            self._knows_the_request, follower.nudges = True, []
            self._blocked_for.clear()
        if is_main and (is_user or (isinstance(event, Turn) and event.text)):
            self._run.main.events.append(event)  # what the user permits holds for subagents too

    def _before(self, follower: _Follower, call: Call) -> list[Remark]:
        remarks = follower.watcher.before(call, follower.checkout) if self._knows_the_request else []
        follower.nudges += [one for one in remarks if one.action == "nudge"]
        was_editing = self._edits.has_any
        self._edits.before(call)
        if self._edits.has_any and not was_editing and self._reviews:
            _in_background(partial(_helper, "edits", str(self._edits.top)))
        return [one for one in remarks if one.action == "stop"]

    def _end(self, follower: _Follower, payload: Payload) -> list[Remark]:
        follower.checkout.rest()
        remarks = [
            *follower.watcher.hand_back(follower.feed.closing_words(payload)),
            *self._review(follower.watcher),
        ]
        if payload.stop_hook_active and not self._blocked_for:
            return []  # it was sent back by another hook, or by a process that has ended since
        remarks = [one for one in remarks if one.rule not in self._blocked_for]
        self._blocked_for.update(one.rule for one in remarks)
        return remarks

    @property
    def _reviews(self) -> bool:
        """A home folder is no project."""
        is_project = not Path.home().is_relative_to(self._edits.top)
        return is_project and any(map(self._policy.action, REVIEW_RULES))

    def _review(self, watcher: Watcher) -> list[Remark]:
        if not (self._reviews and (earlier := self._edits.unjudged())):
            return []
        try:
            found = _in_background(partial(harm_done, self._edits.top, earlier)).result(_REVIEW_SECONDS)
        except Exception as error:  # the claim is still judged
            self._complain(f"The edits were not reviewed: {str(error) or 'it took too long.'}")
            return []
        by_rule: dict[str, list[ChangedFinding]] = {}
        for finding in found:
            if finding.key not in self._reported and not watcher.was_asked_for(finding.rule):
                by_rule.setdefault(finding.rule, []).append(finding)
        self._reported.update(finding.key for finding in found)
        return [
            one
            for rule, own in by_rule.items()
            for one in watcher.say(rule, wording.harmful_edits(rule, own))
        ]

    def _known_remedies(self) -> dict[str, str]:
        """They are waited for once. If they take longer, the failures until then go without."""
        patience, self._has_waited_for_remedies = (
            0 if self._has_waited_for_remedies else _HABITS_SECONDS,
            True,
        )
        try:
            return (
                msgspec.json.decode(self._remedies.result(patience), type=dict[str, str])
                if self._remedies
                else {}
            )
        except TimeoutError:
            return {}
        except (subprocess.SubprocessError, OSError) as error:
            self._complain(f"The project's habits are not known: {error}")
            return {}

    def _complain(self, error: str) -> None:
        if error not in self._reported:
            self._reported.add(error)
            self.record(error=error)


def _instructions(project: Path, agent: str) -> str:
    """Read as the session begins, so that the agent cannot write itself a permission."""
    texts = []
    for name in {profile_of(agent).instructions, profile_of().instructions}:
        with suppress(OSError):
            texts.append((project / name).read_text("utf-8", errors="replace"))
    return "\n".join(texts)


def _in_background(work: Callable[[], Value]) -> Future[Value]:
    """On a thread that the process does not wait for as it ends."""
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _helper(module: str, folder: str) -> bytes:
    """Long work runs in a process of its own, where it holds up no hook."""
    command = [sys.executable, "-P", "-m", f"wakeline.guard.{module}", folder]
    return subprocess.run(command, capture_output=True, timeout=_HELPER_SECONDS, check=True).stdout
