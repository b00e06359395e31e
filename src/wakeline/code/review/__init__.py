"""Two versions of a project, compared: what moved, what changed, and what that did to its coupling."""
