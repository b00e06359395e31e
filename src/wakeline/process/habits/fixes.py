"""What a habit is called and how it is mended.

An agent will obey these lines, so they are templates that quote only short, plain names from a log.
"""

from msgspec import Struct

from wakeline.core.wording import compact, counted
from wakeline.process.habits.model import Remedy

_INSTRUCTIONS = {
    "unwrap": "Run `{1}` directly, never through `{0}`.",
    "prefix": "Run `{0}` as `{rest} {0}`. By itself it fails here.",
    "replace": "Use `{1}`, not `{0}`, which fails here.",
    "drop": "Do not give `{0}` the option `{1}`. It is not accepted here.",
    "quote": (
        "Put quotes around the paths and addresses that you give to `{0}`. The shell expands `[`, "
        "`?` and `*`."
    ),
    "upstream": "Push a new branch with `git push -u origin HEAD`.",
    "bsd_sed": "This is BSD `sed`. Write `sed -i ''`, or use your edit tool.",
    "is_folder": "`{0}` is a folder. List it before you read a file in it.",
    "first": "Before `{subject}`, run `{0} {1}`.",
    "folder": "Run `{subject}` from the project's top folder. The shell stays where the last `cd` left it.",
    "retry": (
        "`{subject}` fails now and then for no fault of yours. Retry it once, unchanged, before you "
        "try anything else."
    ),
    "instead": "Do not use `{subject}`, which fails here. Use `{0}`.",
    "avoid": "Do not call `{0}` with `{1}`, which does not work here. Do that job directly.",
    "argument": "The `{0}` tool takes `{2}`, not `{1}`.",
    "ranges": "`{0}` is too large to read whole. Search it, and read a range of lines.",
    "place": "`{0}` is at `{1}`.",
    "tabs": (
        "Files here are indented with tabs, and edits fail on their number. Start an edit's old text after "
        "the indentation, and keep it short. After a miss, count the tabs with `sed -n 'FIRST,LASTl' FILE`."
    ),
    "copy": (
        "Keep an edit's old text to a few lines, copied from a fresh read. After a miss, re-read only "
        "those lines."
    ),
    "format": "After your edits, run `{0}` on what you changed, before you lint or commit.",
    "test": (
        "Run only the tests that your change touches. End a long run of `{subject}` with `2>&1 | tail -n 40`."
    ),
    "build": "End `{subject}` with `2>&1 | tail -n 40`, and look at more only if it fails.",
    "search": (
        "With `{subject}`, list the matching files first, then search only those, for one or two exact terms."
    ),
    "list": "With `{subject}`, name one folder and a narrow pattern. Never list the whole tree.",
    "packages": "With `{subject}`, start from a source folder, so that `node_modules` is left out.",
    "guide": "Read `{subject}` only when the task needs it, and not again in the same session.",
    "source": "`{subject}` is large. Search it for the part that you need, and read only those lines.",
    "ask": "Ask before you run `{subject}`.",
}
_WITHOUT_REMEDY = {
    "formatting_lint": "After your edits, run the project's formatter before you lint or commit.",
    "busy_polling": (
        "Do not poll a command or a worker at short intervals. Wait in one blocking call, and set the tool's "
        "time-out or yield time to several minutes."
    ),
}
_ELSEWHERE = {
    "allow": ("permission", "Allow `{subject}` to run outside the sandbox."),
    "install": ("setting", "Install `{0}`, or put it on the PATH of the shell that starts the agent."),
    "trim": (
        "setting",
        "Switch off the tool servers and plug-ins that this project does not use, and move reference text "
        "from the instruction files into files that the agent reads on demand.",
    ),
    "shorten": (
        "workflow",
        "Shorten the `{subject}` files that are read most, and move what few tasks need into other files.",
    ),
    "pause": (
        "setting",
        "The prompt cache lasts five minutes. Switch on the one-hour cache if your agent offers "
        "it, or start a "
        "new session after a break.",
    ),
    "break": (
        "workflow",
        "The prompt cache expires during a break. Compact a long session before you leave it, or "
        "start a new one "
        "when you come back. A change of mode or tool servers in mid-session empties it too.",
    ),
    "prefix_changed": (
        "setting",
        "Choose tool servers and modes before a session starts. A change in the middle empties the "
        "prompt cache.",
    ),
    "tools_loaded": (
        "setting",
        "Each tool that is loaded on demand empties the prompt cache here. Update the agent, or have it load "
        "the tools that it needs at the start of a session.",
    ),
    "unexplained": (
        "setting",
        "No pause or message explains most of this. Update the agent, and check that no proxy or router "
        "between it and the model drops the cache.",
    ),
}
_SUMMARIES = {
    "repeated_failure": '`{subject}` fails with "{error}".',
    "flooding_command": "`{subject}` floods the context: {calls} brought {tokens} tokens.",
    "formatting_lint": "`{subject}` fails on formatting that a formatter would mend.",
    "edit_mismatch": "Edits fail because their old text does not match the file: {calls}.",
    "repeated_reading": "`{subject}` is read in run after run: {calls} brought {tokens} tokens.",
    "busy_polling": "The agent polls `{subject}` at short intervals: {calls}.",
    "cache_rebuild": "The prompt cache is lost in mid-session, and {tokens} tokens were paid for again.",
    "oversized_rules": "Sessions start with large rules and tool definitions: {tokens} tokens too many.",
    "refused_call": "`{subject}` keeps being refused or interrupted.",
}


class Fix(Struct, frozen=True):
    """What to change. `target` is the agent's instruction file, `permission`, `setting` or `workflow`."""

    target: str
    text: str


def fix_for(kind: str, subject: str, remedy: Remedy | None, instructions: str) -> Fix:
    if remedy is None and kind == "repeated_failure":
        return Fix("setting", f"Mend the cause, or tell the agent what to use in place of `{subject}`.")
    if remedy is None:
        return Fix(instructions, _WITHOUT_REMEDY[kind].format(subject=subject))
    target, template = _ELSEWHERE.get(remedy.how) or (instructions, _INSTRUCTIONS[remedy.how])
    return Fix(target, template.format(*remedy.names, subject=subject, rest=" ".join(remedy.names[1:])))


def summary_of(kind: str, subject: str, error: str, calls: int, tokens: int) -> str:
    figures = {"calls": counted(calls, "call"), "tokens": compact(tokens)}
    return _SUMMARIES[kind].format(subject=subject, error=error.rstrip("."), **figures)
