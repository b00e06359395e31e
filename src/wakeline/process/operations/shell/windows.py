"""The everyday file commands of cmd and PowerShell, respelled as a POSIX shell's."""

import re

_PATH = re.compile(
    r"""(?<![\w\\])(?:[A-Za-z]:|(?<![^\s"'])\.\.?)\\[^\s"'|&;<>]*"""
    r"|(?<!\S)[\w.-]++(?:\\\w[\w.-]*+)++(?<=\w)(?!\S)"
)
_CMD = {"type": "cat", "del": "rm", "erase": "rm", "rd": "rm", "rmdir": "rmdir", "dir": "ls", "cd": "cd"}
_CMDLETS = {
    "get-content": "cat",
    "remove-item": "rm",
    "get-childitem": "ls",
    "set-location": "cd",
    "write-host": "echo",
    "write-output": "echo",
    "start-sleep": "sleep",
    "test-path": "test",
}
_SWITCHES = {"/s": "-r", "-recurse": "-r", "-force": "-f"}
_VALUED = ("-encoding", "-erroraction", "-filter", "-include", "-exclude", "-depth")
_PARTS = {"-totalcount": "head", "-head": "head", "-first": "head", "-tail": "tail", "-last": "tail"}


def with_slashes(line: str) -> str:
    """In a path that starts with a drive or a dot, or is a bare word, a backslash is no escape."""
    return _PATH.sub(lambda path: path[0].replace("\\", "/"), line) if "\\" in line else line


def as_posix(words: list[str], *, on_windows: bool) -> list[str]:
    name = words[0].lower()
    program = _CMDLETS.get(name) or (_CMD.get(name) if on_windows else None)
    if program is None or (name == "type" and "." not in words[-1]):  # bash's `type` looks up a command
        return words
    respelled, rest = [program], iter(words[1:])
    for word in rest:
        flag = word.lower()
        if flag in _PARTS and program == "cat":
            respelled[:1] = [_PARTS[flag], "-n", next(rest, "")]
        elif flag in _VALUED:
            next(rest, None)
        elif flag in _SWITCHES:
            respelled.append(_SWITCHES[flag])
        elif not re.fullmatch(r"/[a-z]|-[a-z]{3,}", flag) or (program == "cd" and word == words[-1]):
            respelled.append(word)
    return respelled
