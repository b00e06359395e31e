"""Commands that only start another one: `sudo`, `timeout 5`, `uv run`, `python -m`."""

import re

# Each with its options that take a value.
_WRAPPERS = {
    name: frozenset(valued.split())
    for name, valued in {
        "sudo": "-u -g",
        "env": "-u -C",
        "time": "-f -o",
        "timeout": "-s -k --signal --kill-after",
        "gtimeout": "-s -k",
        "nice": "-n",
        "runuser": "-u",
        "sshpass": "-p",
        "xargs": "-I -n -P -d -L -a",
        "npx": "-p --package",
        "uvx": "--from --with --python -p",
        "uv run": "--with --python -p --extra --group --project --directory --package",
        "conda run": "-n --name -p --prefix",
        "coverage run": "--source --rcfile",
        "pnpm exec": "--filter",
        **dict.fromkeys(("nohup", "setsid", "stdbuf", "exec", "command", "builtin", "xvfb-run", "bunx"), ""),
        **dict.fromkeys(("valgrind", "ocamlfind", "busybox"), ""),
        **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec", "npm exec"), ""),
        **dict.fromkeys(("pnpm dlx", "yarn dlx", "bun x", "mise exec", "mise x", "go tool", "rtk"), ""),
        **dict.fromkeys(("rtk proxy", "rtk err", "rtk test", "rtk summary", "chronic", "unbuffer"), ""),
        **dict.fromkeys(("caffeinate", "doppler run", "op run", "dotenvx run", "cross-env", "corepack"), ""),
        "dotenv": "-e -f",
    }.items()
}
_STARTERS = frozenset(name.split()[0] for name in _WRAPPERS) | {"python"}
_OWN_NAMES = {("rtk", "read"): "cat", ("rtk", "lint"): "eslint"}  # a wrapper's names for other programs
_VERSIONED = ("python", "pip", "pypy")
_SYSTEM_FOLDERS = ("bin", ".bin", "sbin", "Scripts")
_AT_VERSION = re.compile(r"(?<=\w)@(?:\d[\w.-]*|latest|next)$")
_MOST_WRAPPERS = 12


def unwrapped(words: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The command that does the work, under its bare name, and the NAME=value settings before it."""
    environment: list[str] = []
    for _ in range(_MOST_WRAPPERS):
        start = 0
        while start < len(words) and is_assignment(words[start]):
            start += 1
        environment += words[:start]
        if start == len(words):
            return [], tuple(environment)
        words = [_bare_name(words[start]), *words[start + 1 :]]
        if words[0] not in _STARTERS or not (inner := _inner(words)):
            break
        words = inner
    return words, tuple(environment)


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _bare_name(program: str) -> str:
    """`/usr/bin/python3.12` is `python`; a script of the project keeps its path."""
    if "/" in program:
        folder, _, name = program.rpartition("/")
        if folder.rpartition("/")[2] in _SYSTEM_FOLDERS or name in ("gradlew", "mvnw"):
            program = program if folder in ("bin", "./bin") else name
    if program.startswith(_VERSIONED) and re.fullmatch(r"(?:python|pip|pypy)[\d.]*(?:exe)?", program):
        return "pip" if program.startswith("pip") else "python"
    return program.rpartition("-")[2] if "-linux-gnu" in program or "-none-e" in program else program


def _inner(words: list[str]) -> list[str]:
    if words[0] == "python":
        return _module(words)
    if program := _OWN_NAMES.get((words[0], "".join(words[1:2]))):
        return [program, *words[2:]]
    name = pair if (pair := " ".join(words[:2])) in _WRAPPERS else words[0]
    if name not in _WRAPPERS or words[:2] in (["command", "-v"], ["command", "-V"]):
        return []
    index = name.count(" ") + 1
    if name.startswith(("mise", "op ", "do")) and "--" in words:
        index = words.index("--")
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _WRAPPERS[name] else 1
    inner = words[index + name.endswith("timeout") :]
    # `npx pnpm@11.1 build` names a version.
    return [_AT_VERSION.sub("", inner[0]), *inner[1:]] if inner else []


def _module(words: list[str]) -> list[str]:
    for index, word in enumerate(words[1:], 2):
        if word == "-m":
            return words[index:]
        if word == "-c" or (not word.startswith("-") and words[index - 2] not in ("-W", "-X")):
            break
    return []
