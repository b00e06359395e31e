"""One monitor per failure mode. Each turns traces into bounded values for sequential tests."""

from wakeline.core.rules import Manual
from wakeline.production.monitors.registry import MONITORS


def manuals() -> list[Manual]:
    return [
        Manual.from_docstring(monitor.name, "Production", monitor.__doc__) for monitor in MONITORS.values()
    ]
