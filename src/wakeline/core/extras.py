"""Optional dependencies."""

from importlib.util import find_spec

from wakeline.core.errors import WakelineError


def require(extra: str, *modules: str, purpose: str) -> None:
    """Stop with the command that installs `extra` unless all its `modules` are there."""
    for module in modules:
        if find_spec(module) is None:
            raise WakelineError(
                f"{purpose} needs the '{extra}' extra ({module} is missing). "
                f"In a clone, run: pip install '.[{extra}]'. Or: pip install 'wakeline[{extra}] @ git+URL'"
            )
