"""One monitor per failure mode. Each turns traces into bounded values for sequential tests."""

from wakeline.core.rules import Manual
from wakeline.production.monitors.known import MONITORS


def manuals() -> list[Manual]:
    return [Manual.from_docstring(monitor.rule, "Production", monitor.__doc__) for monitor in MONITORS]
