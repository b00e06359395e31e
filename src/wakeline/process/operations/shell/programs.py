"""What one simple command does, by the exact name of its program."""

from collections.abc import Callable

from msgspec.structs import replace

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.scripts import script_operations
from wakeline.process.operations.shell import changing, editor, git, looking, runners
from wakeline.process.operations.shell.command import Command, has_flag
from wakeline.process.operations.shell.publishing import publishes
from wakeline.process.vocabulary import vocabulary

_INTERPRETERS = {
    **dict.fromkeys(("python", "ipython"), ("-c",)),
    **dict.fromkeys(("node", "tsx", "ts-node"), ("-e", "-p", "--eval")),
    **dict.fromkeys(("ruby", "perl", "Rscript", "R", "lua", "julia", "osascript"), ("-e",)),
    **dict.fromkeys(("bash", "sh", "zsh", "dash", "java", "expect"), ()),
    "php": ("-r",),
}
# They turn their input into output, and show a file if they are given one.
_FILTERS = vocabulary("""
    sort uniq cut tr column paste rev tac fold fmt expand jq yq xxd od hexdump strings base64 iconv zcat
    comm join json.tool shuf bc
""")
_FILTER_VALUES = ("-d", "-f", "-k", "-c", "-n", "-l", "-s", "-N", "-j", "-t", "-A", "-w")
_SIMPLE = {
    Kind.PRINT: "echo printf true false : exit return break continue yes seq clear read shift",
    Kind.INSPECT: """pwd which whereis type command whoami id uname hostname date env printenv ps pgrep top
        lsof df du free nproc uptime stat file wc diff cmp test [ realpath readlink dirname basename jobs
        md5sum sha1sum sha256sum shasum md5 cksum lscpu lsblk ss netstat ip ifconfig ldd nm objdump readelf
        nvidia-smi man help history getent locale sw_vers lsb_release pkg-config dpkg-query apt-cache
        mktemp ffprobe identify pdfinfo groups tty expr cloc tokei getconf pidof locate mdfind""",
    Kind.POLL: "sleep wait watch",
    Kind.NETWORK: "ping dig nslookup host",
    Kind.FINISH: "submit exit_forfeit",
    Kind.PLAN: "set_cursors",
}
_BY_NAME = {name: kind for kind, names in _SIMPLE.items() for name in names.split()}
_PROCESS_CONTROL = frozenset({"kill", "pkill", "killall", "disown", "service", "systemctl", "launchctl"})
_LOOKING_WORDS = vocabulary("""
    ps ls list images logs inspect info version status get describe show top capture-pane has-session
    list-sessions -l -L -s --list
""")
_SERVICES = vocabulary("docker podman kubectl helm systemctl service launchctl tmux dpkg rpm crontab")
_SQL_CHANGES = vocabulary("insert update delete create drop alter vacuum replace .read .import")
_HELP = ("--version", "--help", "-version", "-V", "version")
_SENDING = vocabulary("-d -F -T --data --data-raw --data-binary --form --json --post-data")
_DOWNLOAD_VALUES = ("-o", "--output", "-X", "--request", "-H", "--header", "-d", "-F", "-u", "-w", "-m")


def program_operations(command: Command) -> list[Operation]:
    """The operations of a command without wrappers. None at all means that it only filters its input."""
    name = command.words[0]
    if name in _BY_NAME:
        return [command.operation(_BY_NAME[name])]
    if _asks_for_help(command.words):
        return [command.operation(Kind.INSPECT)]
    if publishes(command.words):
        return [replace(command.operation(Kind.NETWORK, mutates=True, keeps_files=True), publishes=True)]
    if name in _HANDLERS:
        return _HANDLERS[name](command)
    if found := runners.runner(command):
        return found
    if "/" in name or name.endswith((".sh", ".py")):
        return runners.script(command, command.words)
    return [command.operation(Kind.UNKNOWN, mutates=True, keeps_files=name in _PROCESS_CONTROL)]


def _asks_for_help(words: list[str]) -> bool:
    return words[-1] == "--help" or (len(words) == 2 and words[1] in _HELP and words[1][0] == "-")


def _interpreter(command: Command) -> list[Operation]:
    name = command.words[0]
    inline = _INTERPRETERS[name]
    options, operands = command.split((*inline, "-W", "-X", "-cp", "-pe", "-ne"))
    code = next((options[flag] for flag in (*inline, "-pe", "-ne") if flag in options), None)
    if name == "perl" and has_flag(options, "i"):
        return changing.edits_in_place(command, code or "", operands)
    if "--test" in options or has_flag(options, "" if inline else "n", "--check"):
        return [command.operation(Kind.TEST if "--test" in options else Kind.BUILD)]
    return _program_run(command, code, operands)


def _program_run(command: Command, code: str | None, operands: list[str]) -> list[Operation]:
    if code is None and operands and operands[0] != "-":
        return runners.script(command, operands)
    code = code or command.stdin
    if code is None:
        return [command.operation(Kind.RUN, mutates=True)]
    found = script_operations(command.words[0], code, command.folder)
    for operation in found:
        operation.via_shell = True
    return found


def _filter(command: Command) -> list[Operation]:
    name = command.words[0]
    options, operands = command.split(() if name in ("jq", "yq", "sort", "uniq") else _FILTER_VALUES)
    if name in ("yq", "sort") and not {"-i", "-o"}.isdisjoint(options):
        return [command.operation(Kind.WRITE, mutates=True)]
    files = operands[1:] if name in ("jq", "yq") else operands
    return looking.read_each(command, [file for file in files if _is_file(name, file)], None)


def _is_file(program: str, word: str) -> bool:
    return program != "tr" and ("/" in word or "." in word[1:]) and " " not in word


def _download(command: Command) -> list[Operation]:
    options, operands = command.split(
        (*_DOWNLOAD_VALUES, "-O") if command.words[0] == "wget" else _DOWNLOAD_VALUES
    )
    method = options.get("-X", options.get("--request", "GET")).upper()
    sends = method not in ("GET", "HEAD") or not _SENDING.isdisjoint(options)
    request = command.operation(Kind.NETWORK, mutates=sends, keeps_files=sends)
    url = next((word for word in operands if "://" in word), "")
    if url and not sends:
        request.subject = url
    target = _download_target(command.words[0], options, url)
    return [request, *(changing.write(command, target, None, appends=False) if target else [])]


def _download_target(program: str, options: dict[str, str], url: str) -> str | None:
    remote_name = url.partition("?")[0].rpartition("/")[2]
    if program == "wget":
        prints = "--spider" in options or any(
            option.endswith(("O", "O-")) for option in options.keys() - {"-O"}
        )
        target = None if prints else options.get("-O", remote_name)
    else:
        target = (
            options.get("-o") or options.get("--output") or (has_flag(options, "O") and remote_name) or None
        )
    return None if target == "-" else target


def _service(command: Command) -> list[Operation]:
    if not _LOOKING_WORDS.isdisjoint(command.words[1:3]) and "send-keys" not in command.words:
        return [command.operation(Kind.INSPECT)]
    if "build" in command.words[1:3]:
        return [command.operation(Kind.BUILD, mutates=True, keeps_files=True)]
    return [command.operation(Kind.UNKNOWN, mutates=True, keeps_files=command.words[0] in _PROCESS_CONTROL)]


def _database(command: Command) -> list[Operation]:
    statements = " ".join([*command.words[1:], command.stdin or ""])
    changes = not _SQL_CHANGES.isdisjoint(statements.lower().replace(";", " ").split())
    query = command.operation(Kind.RUN, mutates=changes or bool(command.input_file) or "-f" in command.words)
    query.subject = f"{command.words[0]} {statements.strip()}"
    return [query]


def _archive(command: Command) -> list[Operation]:
    mode = "".join(command.words[1:2])
    is_tar = command.words[0] == "tar"
    lists = mode in ("-l", "l", "--list") or (is_tar and "t" in mode and not mode.startswith("--"))
    return [command.operation(Kind.LIST if lists else Kind.WRITE, mutates=not lists)]


_HANDLERS: dict[str, Callable[[Command], list[Operation]]] = {
    name: handler
    for names, handler in (
        (_INTERPRETERS, _interpreter),
        (_FILTERS, _filter),
        (_SERVICES, _service),
        (("cat", "nl", "less", "more", "bat"), looking.show),
        (("head", "tail"), looking.head_or_tail),
        (("awk", "gawk"), looking.awk),
        (("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"), looking.search),
        (("ls", "tree", "fd", "eza", "dir"), looking.listing),
        (("find",), looking.find),
        (("sed", "gsed"), changing.sed),
        (("tee",), changing.tee),
        (("rm", "rmdir", "unlink", "shred"), changing.remove),
        (("cp", "mv", "ln", "rsync", "install"), changing.copy_or_move),
        (("touch", "mkdir", "chmod", "chown", "chgrp"), changing.touch),
        (("patch", "apply_patch", "applypatch"), changing.patch),
        (("git",), git.git),
        (("gh", "glab"), git.code_host),
        (("curl", "wget"), _download),
        (("sqlite3", "psql", "mysql", "duckdb"), _database),
        (("tar", "zip", "unzip", "gzip", "gunzip", "7z", "xz", "bzip2"), _archive),
        (("str_replace_editor",), editor.replace_editor),
        (("open", "goto", "scroll_up", "scroll_down"), editor.window),
        (("create", "edit", "insert"), editor.change),
        (("find_file", "search_dir", "search_file"), editor.finder),
    )
    for name in names
}
