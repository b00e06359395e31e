"""What `explain` says of each kind of habit. `busy_polling` and `oversized_rules` are rules as well."""

from wakeline.core.rules import Manual

_TEXTS = {
    "repeated_failure": (
        "A command or tool fails in the same way, run after run.\n\n"
        "That includes a failure whose exit code a pipe hid. A red test is no habit. The fix is what the "
        "agent did next that worked. Without one, the failure must be in a quarter of the runs."
    ),
    "flooding_command": (
        "A search, listing, build or test run keeps bringing 3,000 tokens or more.\n\n"
        "It must be in one run in twenty, and bring 20,000 tokens in all. The fix says how to ask for less."
    ),
    "formatting_lint": "Lint keeps failing on formatting alone.\n\nThe fix names the formatter to run first.",
    "edit_mismatch": (
        "Edits keep failing because their old text does not match the file.\n\n"
        "It must be in a fifth of the runs. The fix says how to copy the text, and names tabs if they are "
        "the cause."
    ),
    "repeated_reading": (
        "The same large file is read whole in run after run.\n\n"
        "Up to three files of a project are named. The fix says when to read one, or which part."
    ),
    "cache_rebuild": (
        "The prompt cache is lost in mid-session, and the context is paid for again.\n\n"
        "A compaction does not count. The fix depends on the cause: a pause, a break, or a change of tools."
    ),
    "refused_call": (
        "One command keeps being refused or interrupted.\n\nThe fix is to ask first, or a permission."
    ),
}


def manuals() -> list[Manual]:
    return [Manual(kind, "Process: habits", text) for kind, text in _TEXTS.items()]
