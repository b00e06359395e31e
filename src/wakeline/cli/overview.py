"""The list of commands. It imports nothing, so that `wakeline --help` answers at once."""

# By the question that they answer. Each name is a module of this package with a function `command`.
_GROUPS = {
    "How did the agent work?": {
        "score": "What agent runs cost, what to change first, and which went badly.",
        "habits": "What goes wrong in run after run, each with a fix to paste.",
        "cost": "Tokens, cost and waste, by day, project, model or run.",
        "show": "One run's calls, with its findings beside them.",
        "guard": 'Stop a loop or a false "tests pass" while the agent runs.',
        "compare": "Two systems, or before and after: what got better or worse.",
        "convert": "Write any agent's logs as Wakeline's format or Harbor's ATIF.",
        "label": "Write a template of labels, for evaluate and calibrate.",
        "calibrate": "Fit the risks to your own labels.",
        "evaluate": "Measure the risks against labelled runs, and list the misses.",
        "forget": "Delete the history of runs whose logs are gone.",
    },
    "What did it write?": {
        "audit": "Find long functions, copies, dead code, cycles and other smells.",
        "review": "What a change weakens or makes worse, and which agent call did it.",
        "volume": "Test whether more code is also worse code.",
    },
    "Does it still behave?": {
        "monitor": "Check production traffic for errors, loops and silent failures.",
        "probe": "Replay requests against your system, to test its explanations.",
        "serve": "Receive OpenTelemetry traffic, monitor it, and show a dashboard.",
    },
    "Reference": {"explain": "Describe a rule: what it finds, what it lets pass, and what to do."},
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}
_OPENING = """\
Usage: wakeline COMMAND [OPTIONS]

How an AI agent worked, what it wrote, and whether it still behaves in
production. Start with `wakeline score`, which finds your own agent logs.
"""
_OPTIONS = """\
Options
  -h, --help            Show this, or after a command, that command's options.
  --version             Show the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Print that completion script.
"""


def overview() -> str:
    groups = (
        title + "".join(f"\n  {name:<11}{summary}" for name, summary in group.items()) + "\n"
        for title, group in _GROUPS.items()
    )
    return "\n".join([_OPENING, *groups, _OPTIONS])
