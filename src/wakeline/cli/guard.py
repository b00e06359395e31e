from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wakeline.cli import options
from wakeline.cli.output import Outputs, write
from wakeline.cli.progress import progress_bar
from wakeline.core.errors import WakelineError

_FORMATS = ("text", "json")


class Action(StrEnum):
    """What `wakeline guard` is to do."""

    INSTALL = "install"
    UNINSTALL = "uninstall"
    STATUS = "status"
    REPLAY = "replay"


def command(
    action: Annotated[Action, Argument(help="install, uninstall, status or replay.")] = Action.STATUS,
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="For replay: logs, or folders of logs.")
    ] = None,
    *,
    agent: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="claude, codex, gemini or opencode. Default: all that are found."),
    ] = None,
    project: Annotated[
        bool, Option("--project", help="Change this project's agent settings, instead of your own.")
    ] = False,
    format: Annotated[str | None, Option(help="For status and replay: text or json.")] = None,
    output: options.Output = None,
    config: options.Config = None,
) -> None:
    """Stop a loop, a destructive call or a false "tests pass" while the agent runs.

    `install` adds hooks to your agents' settings, and `uninstall` takes them out. `status` shows whether
    they fire, and what the guard said last. `replay` shows what it would have said in past runs.

    ```
    wakeline guard replay ~/.claude/projects
    wakeline guard install
    wakeline guard status
    ```
    """
    if bool(paths) != (action is Action.REPLAY):
        raise WakelineError(
            f"`guard {action}` takes no path." if paths else "Name the logs to replay, or a folder of them."
        )
    if action in (Action.INSTALL, Action.UNINSTALL):
        change = _install if action is Action.INSTALL else _uninstall
        lines = change(options.split_commas(agent), _project_top() if project else None)
        write("".join(f"{line}\n" for line in lines).encode(errors="replace"), None)
        return
    from wakeline.guard.replay import replay
    from wakeline.guard.report import render_replay, render_status
    from wakeline.guard.status import status

    outputs = Outputs(format, output, _FORMATS, reads=[*(paths or ()), config])
    if paths:
        with progress_bar("Replaying runs") as progress:
            result = replay(paths, config, progress)
        outputs.write(result, render_replay)
    else:
        outputs.write(status(options.split_commas(agent), _project_top()), render_status)


def _project_top() -> Path:
    """Agents are started at the top of a repository, and look for its settings there."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _install(agents: list[str], project: Path | None) -> list[str]:
    from wakeline.guard.install import install

    lines = []
    for one, has_changed in install(agents, project):
        lines.append(f"{one.title}: {'added to' if has_changed else 'already in'} {one.path}")
        lines += [f"  {one.note}"] if one.note else []
    return [
        *lines,
        "It starts with each agent's next session. `wakeline guard status` shows whether it fires.",
    ]


def _uninstall(agents: list[str], project: Path | None) -> list[str]:
    from wakeline.guard.install import uninstall

    lines = [f"{one.title}: taken out of {one.path}" for one in uninstall(agents, project)]
    return lines or [
        "The guard is not in the project's agent settings."
        if project
        else "The guard is not in your own agent settings. For those of a project, add --project."
    ]
