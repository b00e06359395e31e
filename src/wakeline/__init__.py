"""How an AI agent worked, what it wrote, and whether it still behaves in production."""

from wakeline.core.version import VERSION

TYPE_CHECKING = False  # importing `typing` would double the time of a hook or of `--version`
if TYPE_CHECKING:
    from wakeline.api.audit import audit
    from wakeline.api.compare import compare
    from wakeline.api.cost import cost
    from wakeline.api.habits import habits
    from wakeline.api.monitor import Monitor, monitor
    from wakeline.api.probe import probe
    from wakeline.api.review import review
    from wakeline.api.score import score
    from wakeline.core.errors import WakelineError
    from wakeline.production.model.event import Event

__version__ = VERSION
__all__ = [
    "Event",
    "Monitor",
    "WakelineError",
    "audit",
    "compare",
    "cost",
    "habits",
    "monitor",
    "probe",
    "review",
    "score",
]

# Imported on first use, so that one command does not pay for the others.
_HOMES = {
    "Event": "wakeline.production.model.event",
    "Monitor": "wakeline.api.monitor",
    "WakelineError": "wakeline.core.errors",
    "audit": "wakeline.api.audit",
    "compare": "wakeline.api.compare",
    "cost": "wakeline.api.cost",
    "habits": "wakeline.api.habits",
    "monitor": "wakeline.api.monitor",
    "probe": "wakeline.api.probe",
    "review": "wakeline.api.review",
    "score": "wakeline.api.score",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'wakeline' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
