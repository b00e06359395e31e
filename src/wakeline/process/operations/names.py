"""Which kind of tool a name stands for."""

import re
from functools import cache, lru_cache

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Role
from wakeline.process.readers.registry import profile_of, profiles
from wakeline.process.trajectory import Trajectory

# Names that many agents share. Each agent's profile adds its own.
_COMMON: dict[Kind | Role, str] = {
    Role.SHELL: """bash shell sh powershell terminal run cmd run_command run_shell run_shell_command run_bash
        shell_command bash_command bash_run execute execute_bash execute_command execute_shell
        run_terminal_cmd run_terminal_command run_in_terminal launch_process""",
    Kind.READ: "read read_file view view_file open open_file cat read_range goto scroll_up scroll_down",
    Kind.SEARCH: """grep rg ripgrep search_files search_file search_dir grep_search codebase_search
        search_code code_search find_in_files""",
    Kind.LIST: "ls list glob list_dir list_directory list_files find_file find_files file_search",
    Kind.WRITE: """write edit multi_edit multiedit write_file create_file edit_file replace patch apply_patch
        apply_diff str_replace str_replace_editor str_replace_based_edit_tool file_editor text_editor
        search_replace replace_in_file write_to_file create insert append write_fix write_patch""",
    Kind.DELETE: "delete_file remove_file",
    Kind.RUN: "execute_code run_code python code_interpreter",
    Kind.POLL: "wait sleep get_terminal_output",
    Kind.NETWORK: "web_fetch webfetch web_search websearch fetch browse browser search_web",
    Kind.DELEGATE: "task agent skill use_skill delegate new_task",
    Kind.PLAN: "todo_write todo_read todo_list think sequentialthinking set_cursors",
    Kind.ASK: "ask_user question ask_followup_question transfer_to_human_agents",
    Kind.FINISH: """finish submit mark_task_complete task_complete complete_task attempt_completion
        final_answer final_output goals_accomplished exit_forfeit""",
}
_KIND_OF_ROLE = {Role.INPUT: Kind.POLL, Role.STOP: Kind.UNKNOWN, Role.VIEWER: Kind.READ}
_VERBS = {
    Kind.READ: "get read view show describe extract inspect load retrieve analyze analyse collect",
    Kind.SEARCH: "search find lookup grep locate localize resolve",
    Kind.LIST: "list ls",
    Kind.NETWORK: "fetch browse visit",
    Kind.INSPECT: "calculate count check",
    Kind.PLAN: "think hypothesis suggest todo todos",
    Kind.DELEGATE: "delegate handoff subagent",
    Kind.POLL: "wait poll",
    Kind.UNKNOWN: """create update delete remove set add write edit send post put book cancel save merge push
        run execute apply replace insert modify move close start stop kill mark out""",
}
_BY_VERB = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}
_RUN_OBJECTS = {"test": Kind.TEST, "tests": Kind.TEST, "build": Kind.BUILD, "lint": Kind.BUILD}
_VIEWING_EDITORS = frozenset(
    {"str_replace_editor", "str_replace_based_edit_tool", "file_editor", "text_editor"}
)


@lru_cache(maxsize=1024)
def plain_name(tool: str) -> str:
    """`MultiEdit`, `functions.multi_edit` and `mcp__files__multi-edit` are all `multi_edit`."""
    last = tool[:200].rpartition("__")[2].rpartition(".")[2]
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", last)).lower()


@cache
def known_tools() -> dict[str, Kind | Role]:
    """By plain name. A converted log may hold any agent's tools, so all profiles count for every run."""
    tables = [*(profile.tools for profile in profiles()), _COMMON]
    return {name: use for table in tables for use, names in table.items() for name in names.split()}


@lru_cache(maxsize=1024)
def tool_kind(tool: str) -> Kind | None:
    """What a tool of this name is made for. None is a shell, which does anything."""
    name = plain_name(tool)
    known = known_tools().get(name)
    if isinstance(known, Role):
        return _KIND_OF_ROLE.get(known)
    if known and not (tool.startswith("mcp__") and known is Kind.DELEGATE):
        return known
    return _by_words(name.split("_"))


def _by_words(words: list[str]) -> Kind:
    if words[0] == "run" and words[-1] in _RUN_OBJECTS:
        return _RUN_OBJECTS[words[-1]]
    kinds = [_BY_VERB[word] for word in words if word in _BY_VERB]
    # `get_or_create_user` changes something; `get_workflow_run` does not.
    joined = not {"or", "and"}.isdisjoint(words) and Kind.UNKNOWN in kinds
    return kinds[0] if kinds and not joined else Kind.UNKNOWN


def offered_kinds(trajectory: Trajectory) -> frozenset[Kind]:
    """Which of read, search, list and write had a file tool of their own: listed, used or built in."""
    used = {call.tool for agent in trajectory.agents for call in agent.calls}
    names = {plain_name(tool) for tool in used.union(trajectory.tools or ())}
    kinds = {kind for name in names if isinstance(kind := known_tools().get(name), Kind)}
    if trajectory.tools is None:
        kinds.update(profile_of(trajectory.agent).built_in)
    if names & _VIEWING_EDITORS:
        kinds.add(Kind.READ)
    return FILE_TOOLS & kinds.union(_inside_shell_calls(trajectory))


def _inside_shell_calls(trajectory: Trajectory) -> set[Kind]:
    """SWE-agent's editor and `apply_patch` are tools, though a shell call starts them."""
    calls = (call for call in trajectory.main.calls if tool_kind(call.tool) is None)
    return {step.kind for call in calls for step in call.operations if step.path and not step.via_shell}
