"""The reports of `wakeline score`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.process.summary import Scores


def render(result: "Scores", format: str, *, view: str, where: str = "") -> "RenderableType":
    if format == "text":
        from wakeline.report.score import text

        return text.render(result, view=view, where=where)
    from wakeline.report.score import csv, html, markdown

    renderers = {"csv": csv.render, "html": html.render, "markdown": markdown.render}
    return renderers[format](result)
