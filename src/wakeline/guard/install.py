"""Putting the guard into an agent's settings, and taking it out."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from wakeline.core.errors import WakelineError, describe, suggest
from wakeline.core.files import write_atomically
from wakeline.guard import hook
from wakeline.guard.json_text import JsonText, Place
from wakeline.guard.protocols import PROTOCOLS
from wakeline.process.readers.base.profile import Home

_TIMEOUT_SECONDS = 15
_HOOK = b"wakeline/guard/hook.py"
_OURS = re.compile(r"""wakeline/guard/hook\.py['"]? """)
_PLUGIN_COMMAND = re.compile(r"^const COMMAND = (.*);$", re.MULTILINE)
_PLUGIN_MARK = "// Wakeline's guard."
_MARK_OF_ORDER = "\ufeff"


class _Agent(Struct, frozen=True):
    title: str
    home: Home  # the folder of the user's settings
    file: str
    timeout: int = _TIMEOUT_SECONDS
    allows_comments: bool = False
    note: str = ""
    switch: str = ""  # a pattern for the setting that turns all hooks off


_AGENTS = {
    "claude": _Agent(
        "Claude Code",
        Home("~/.claude", variables=("CLAUDE_CONFIG_DIR",)),
        "settings.json",
        switch=r'"(disableAllHooks)":\s*true',
    ),
    "codex": _Agent(
        "Codex",
        Home("~/.codex", variables=("CODEX_HOME",)),
        "hooks.json",
        note="Codex runs no hook until you trust it. Start `codex`, trust the folder, then review /hooks.",
    ),
    "gemini": _Agent(
        "Gemini CLI",
        Home("~", ".gemini", ("GEMINI_CLI_HOME",)),
        "settings.json",
        timeout=_TIMEOUT_SECONDS * 1000,
        allows_comments=True,
        switch=r'"(hooksConfig)":\s*\{[^{}]*"enabled":\s*false',
    ),
    "opencode": _Agent("OpenCode", Home("<config>/opencode"), "plugins/wakeline-guard.js"),
}


class Installation:
    """The guard's place in the settings of one agent: the user's, or with `project` that folder's."""

    def __init__(self, agent: str, project: Path | None) -> None:
        if agent not in _AGENTS:
            raise WakelineError(f"The guard does not know the agent '{agent}'. {suggest(agent, _AGENTS)}")
        self.agent, self._own = agent, _AGENTS[agent]
        self.title = self._own.title
        self.scope = "project" if project else "user"
        self._home = Path(self._own.home.roots()[0], self._own.home.inside)
        self._folder = project / f".{agent}" if project else self._home
        self.path = self._folder / self._own.file
        self._command = [sys.executable, "-IS", os.path.abspath(hook.__file__), agent, self.scope]

    @property
    def has_agent(self) -> bool:
        return self._home.is_dir() or self._folder.is_dir() or shutil.which(self.agent) is not None

    @property
    def note(self) -> str:
        """What may keep the hooks from running."""
        off = self._own.switch and re.search(self._own.switch, self._read())
        return (
            f"`{off[1]}` in {self.path} switches all hooks off, the guard's too." if off else self._own.note
        )

    @property
    def mentions_guard(self) -> bool:
        return os.access(self.path, os.R_OK) and self.path.is_file() and _HOOK in self.path.read_bytes()

    def installed_command(self) -> list[str] | None:
        """The words of the command that the settings run, if the guard is in them."""
        text = self._read()
        if self.agent == "opencode":
            found = _PLUGIN_COMMAND.search(text) if text.startswith(_PLUGIN_MARK) else None
            return found and list(json.loads(found[1]))
        return next(
            (shlex.split(entry["command"]) for _, entry in _own_entries(self._parsed(text).value)), None
        )

    def with_guard(self) -> str:
        """The file's text as it should be."""
        text = self._read()
        if self.agent == "opencode":
            if text and not text.startswith(_PLUGIN_MARK):
                raise WakelineError(f"{self.path} is not Wakeline's. Give it another name first.")
            plugin = Path(__file__).with_name("opencode.js").read_text(encoding="utf-8")
            return _PLUGIN_COMMAND.sub(lambda _: f"const COMMAND = {json.dumps(self._command)};", plugin)
        document, events = self._parsed(text), list(PROTOCOLS[self.agent].phases)
        # Python exits with 2 once Wakeline is gone, and to an agent that means "block the call".
        command = f"{shlex.join(self._command)} 2>/dev/null || true"
        entry = {"type": "command", "command": command, "timeout": self._own.timeout}
        present = [(place[1], found["command"]) for place, found in _own_entries(document.value)]
        if sorted(present) == sorted((event, command) for event in events):
            return text
        _remove_own(document)
        for event in events:
            _add(document, event, {"hooks": [entry]})
        return _like(text, document)

    def without_guard(self) -> str:
        """The file's text as it should be. Empty means no file."""
        text = self._read()
        if self.agent == "opencode":
            return "" if text.startswith(_PLUGIN_MARK) else text
        document = self._parsed(text)
        return _like(text, document) if _remove_own(document) else text

    def save(self, text: str) -> bool:
        """Whether that changed anything."""
        if text == self._read():
            return False
        if text:
            write_atomically(self.path, text.encode())
            return True
        try:
            self.path.unlink()
        except OSError as error:
            raise WakelineError(f"Cannot delete {self.path}: {describe(error)}.") from error
        return True

    def _read(self) -> str:
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise WakelineError(f"Cannot read {self.path}: {describe(error)}.") from error
        except UnicodeError:
            raise WakelineError(f"{self.path} is not UTF-8 text, and was left as it is.") from None

    def _parsed(self, text: str) -> JsonText:
        try:
            bare = text.removeprefix(_MARK_OF_ORDER)
            document = JsonText(bare if bare.strip() else "{}\n", comments=self._own.allows_comments)
        except (ValueError, RecursionError) as error:
            raise WakelineError(f"{self.path} is not valid JSON ({error}), and was left as it is.") from None
        hooks = document.value.get("hooks", {}) if isinstance(document.value, dict) else None
        if not isinstance(hooks, dict) or not all(
            isinstance(hooks.get(event, []), list) for event in PROTOCOLS[self.agent].phases
        ):
            raise WakelineError(
                f'{self.path} is not of the form {{"hooks": {{EVENT: [...]}}}}, and was left as it is.'
            )
        return document


def installations(agents: list[str], project: Path | None) -> list[Installation]:
    """Those of `agents`, or of all that the guard knows."""
    return [Installation(agent.lower(), project) for agent in dict.fromkeys(agents or _AGENTS)]


def install(agents: list[str], project: Path | None) -> list[tuple[Installation, bool]]:
    """For `agents`, or else all that are found: each with whether it changed. A bad file changes none."""
    if os.name != "posix":
        raise WakelineError("The guard needs Linux or macOS. On Windows, install it within WSL.")
    chosen = [one for one in installations(agents, project) if agents or one.has_agent]
    if not chosen:
        raise WakelineError(f"Found none of the agents. Name one with --agent: {', '.join(_AGENTS)}.")
    texts = [one.with_guard() for one in chosen]
    return [(one, one.save(text)) for one, text in zip(chosen, texts, strict=True)]


def uninstall(agents: list[str], project: Path | None) -> list[Installation]:
    """Gives those that the guard was taken out of. Another agent's broken settings do not hinder that."""
    chosen = [one for one in installations(agents, project) if agents or one.mentions_guard]
    texts = [one.without_guard() for one in chosen]
    return [one for one, text in zip(chosen, texts, strict=True) if one.save(text)]


def _like(original: str, document: JsonText) -> str:
    return _MARK_OF_ORDER * original.startswith(_MARK_OF_ORDER) + document.text


def _own_entries(settings: dict[str, Any]) -> Iterator[tuple[Place, dict[str, Any]]]:
    for event, groups in settings.get("hooks", {}).items():
        for at, group in _objects_in(groups):
            for position, entry in _objects_in(group.get("hooks")):
                if _OURS.search(str(entry.get("command"))):
                    yield ("hooks", event, at, "hooks", position), entry


def _objects_in(items: object) -> list[tuple[int, dict[str, Any]]]:
    return [
        (at, one) for at, one in enumerate(items if isinstance(items, list) else []) if isinstance(one, dict)
    ]


def _add(document: JsonText, event: str, group: dict[str, Any]) -> None:
    if "hooks" not in document.value:
        document.add((), {}, "hooks")
    if event not in document.value["hooks"]:
        document.add(("hooks",), [], event)
    document.add(("hooks", event), group)


def _remove_own(document: JsonText) -> bool:
    """Each entry goes with what held nothing else, unless the user has put a comment there."""
    places = [place for place, _ in _own_entries(document.value)]
    for place in reversed(places):
        document.remove(place)
        if document.is_empty(place[:-1]):
            document.remove(place[:3])
            for holder in (place[:2], place[:1]):
                if not document.is_empty(holder):
                    break
                document.remove(holder)
    return bool(places)
