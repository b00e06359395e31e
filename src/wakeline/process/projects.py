"""Naming the project that a run worked on."""

import re

from wakeline.core.masking import excerpt

# `shop/.claude/worktrees/x`, `shop.worktrees/x` and `shop__worktrees/x` are all work on `shop`.
_BESIDE_ITS_PROJECT = r"(?:/\.\w+)?(?:/\.?|\.|__|-)worktrees/.*"
# Tools that keep work trees under the home folder put the project's name in the path.
_UNDER_HOME = r"/\.\w+/worktrees/(?:[0-9a-f]{4,8}/)?([^/]+)|/conductor/workspaces/([^/]+)"
_HOME = r"(?i)(?:[a-z]:)?/(?:(?:home|users)/[^/]+|root)"


def project_name(cwd: str | None) -> str | None:
    """The work folder's name. A git work tree counts as the project that it belongs to."""
    folder = (cwd or "").replace("\\", "/").rstrip("/")
    if managed := re.match(rf"{_HOME}(?:{_UNDER_HOME})", folder):
        return excerpt(managed[1] or managed[2])
    folder = re.sub(_BESIDE_ITS_PROJECT, "", folder)
    return "~" if re.fullmatch(_HOME, folder) else excerpt(folder.rpartition("/")[2]) or None
