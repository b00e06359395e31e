"""The everyday file commands of cmd and PowerShell, respelled as a POSIX shell's."""

import re
import shlex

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
    "set-content": "tee",
    "add-content": "tee",
    "out-file": "tee",
}
_SWITCHES = {"/s": "-r", "-recurse": "-r", "-force": "-f", "-append": "-a"}
_VALUED = (
    "-encoding",
    "-erroraction",
    "-filter",
    "-include",
    "-exclude",
    "-depth",
    "-value",
    "-inputobject",
    "-width",
)
_PARTS = {"-totalcount": "head", "-head": "head", "-first": "head", "-tail": "tail", "-last": "tail"}
_POWERSHELLS = ("powershell", "powershell.exe", "pwsh", "pwsh.exe")
_WRITERS = ("set-content", "add-content", "out-file", "remove-item")
_HERE_STRING = r"""(?s)@(['"])\r?\n(.*?)(?:\r?\n\1@|\Z)(?=( *+\|)?)"""
_STRING = r"""(?:'(?:[^']|'')*+'|"[^"]*+")"""
_REPLACEMENT = rf"(?i)\s*+(?:-c?replace\s*+|\.Replace\()({_STRING})\s*+,\s*+({_STRING})\)?"
_EDIT = (
    rf"(?i)\(Get-Content [^()|\n]{{1,300}}+\)(?P<changes>(?:{_REPLACEMENT[4:]}){{1,50}}+)"
    r"\s*+\|\s*+(?P<write>(?:Set-Content|Out-File) (?:[^|;&\n]{1,300}+))"
)


def powershell_script(words: list[str]) -> str | None:
    """The line in `powershell -Command LINE`."""
    if words[0] not in _POWERSHELLS:
        return None
    flags = (at for at, word in enumerate(words, 1) if word.lower() in ("-command", "-c"))
    return " ".join(words[next(flags, len(words)) :]) or None


def with_posix_writes(line: str) -> str:
    """PowerShell's ways to write a file, in a syntax that bash has too. Any other line stays as it is."""
    if "<<" in line or not any(map(line.lower().__contains__, _WRITERS)):
        return line
    line = re.sub(_HERE_STRING, lambda text: "echo " * bool(text[3]) + shlex.quote(text[2]), line)
    line = re.sub(_EDIT, _as_sed, line)
    return with_slashes(
        re.sub(r"(?i)(?<!\$)\((Get-Content [^()|\n]{1,300}+)\)[^|;\n]{0,2000}+(?=\|)", r"\1 ", line)
    )


def _as_sed(edit: re.Match[str]) -> str:
    files = as_posix(re.findall(rf"{_STRING}|\S+", edit["write"]), on_windows=True)[1:]
    if "-a" in files:
        return edit[0]
    scripts = (
        "/".join(["s", *(text[1:-1].replace("''", "'").replace("/", r"\/") for text in texts), "g"])
        for texts in re.findall(_REPLACEMENT, edit["changes"])
    )
    return "; ".join(f"sed -i {shlex.quote(script)} {' '.join(files)}" for script in scripts)


def with_slashes(line: str) -> str:
    """In a path that starts with a drive or a dot, or is a bare word, a backslash is no escape."""
    return _PATH.sub(lambda path: path[0].replace("\\", "/"), line) if "\\" in line else line


def as_posix(words: list[str], *, on_windows: bool) -> list[str]:
    name = words[0].lower()
    program = _CMDLETS.get(name) or (_CMD.get(name) if on_windows else None)
    if program is None or (name == "type" and "." not in words[-1]):  # bash's `type` looks up a command
        return words
    respelled = _respelled(program, words)
    if program != "tee":
        return respelled
    appends = name == "add-content" or "-a" in respelled
    files = [word for word in respelled[1:] if word[:1] != "-"][:1]  # a second operand is the text
    return [program, *["-a"] * appends, *files]


def _respelled(program: str, words: list[str]) -> list[str]:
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
