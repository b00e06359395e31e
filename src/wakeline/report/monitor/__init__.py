"""Reports of `wakeline monitor`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.production.results.monitor import MonitorResult


def render(result: "MonitorResult", format: str) -> "RenderableType":
    if format == "text":
        from wakeline.report.monitor import text

        return text.render(result)
    from wakeline.report.monitor import html

    return html.render(result)
