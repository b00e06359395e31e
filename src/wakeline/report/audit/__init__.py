"""Reports of an audit."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from wakeline.code.audit import Audit


def render(result: "Audit", format: str, *, show_all: bool) -> "RenderableType":
    if format == "text":
        from wakeline.report.audit import text

        return text.render(result, show_all=show_all)
    from wakeline.report.audit import html, markdown, sarif

    renderers = {"html": html.render, "markdown": markdown.render, "sarif": sarif.render}
    return renderers[format](result)
