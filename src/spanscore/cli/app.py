"""`spanscore app`."""

from typing import Annotated

import typer

from spanscore.errors import require_extra


def app(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(help="Default: the first free one from 7860.")] = None,
) -> None:
    """Score pasted or uploaded files in the browser.

    spanscore app
    spanscore app --port 8080
    """
    require_extra("app", "spanscore app")
    from spanscore.report.app import build_app
    from spanscore.report.serving import launch

    launch(build_app(), host, port)
