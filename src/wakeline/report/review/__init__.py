"""Reports of `wakeline review`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.joins.review_result import Review


def render(result: "Review", format: str, *, show_all: bool) -> "RenderableType":
    if format == "text":
        from wakeline.report.review import text

        return text.render(result, show_all=show_all)
    from wakeline.report.review import html, markdown, sarif

    renderers = {"html": html.render, "markdown": markdown.render, "sarif": sarif.render}
    return renderers[format](result)
