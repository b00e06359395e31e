"""Reports of volume against quality."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.code.volume.result import Volume


def render(result: "Volume", format: str) -> "RenderableType":
    if format == "text":
        from wakeline.report.volume import text

        return text.render(result)
    from wakeline.report.volume import csv, html, markdown

    renderers = {"csv": csv.render, "html": html.render, "markdown": markdown.render}
    return renderers[format](result)
