"""The reports of `wakeline compare`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.process.comparison.result import Comparison


def render(result: "Comparison", format: str) -> "RenderableType":
    if format == "text":
        from wakeline.report.compare import text

        return text.render(result)
    from wakeline.report.compare import html, markdown

    renderers = {"html": html.render, "markdown": markdown.render}
    return renderers[format](result)
