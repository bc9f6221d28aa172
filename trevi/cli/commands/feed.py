"""The command that puts stories on the wire."""

from typing import Annotated

import typer

from lstc.formats.layout import Layout
from trevi.cli.inputs import is_url, stories_in
from trevi.cli.options import HomeOption, KeyOption, with_layout
from trevi.cli.output import count_of, say
from trevi.client.batching import ready_batches
from trevi.client.client import STORIES_A_FEED, Client
from trevi.connectors.sources import feeder
from trevi.deploy.connections import Source
from trevi.deploy.home import Home
from trevi.protocol.errors import TreviError


@with_layout
def feed(
    layout: Layout,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="Files, folders or URLs; - is standard input."),
    ] = None,
    watch: Annotated[
        str | None, typer.Option(metavar="DIR", help="Feed each file that appears here.")
    ] = None,
    every: Annotated[
        float | None,
        typer.Option(min=0.1, max=10**6, metavar="SECONDS", help="Fetch the URL again and again."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="That of the stories that declare none, such as pt.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="Who issued the ids of the stories that name no source.")
    ] = None,
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Send stories to the servers. Exits with 0 once every one is safely on disk."""
    if bool(files) == bool(watch):
        raise TreviError("Name what to feed: files, a URL, or else a folder to --watch.")
    if every and not (files and len(files) == 1 and is_url(files[0])):
        raise TreviError("--every is for one URL; give just that, or list several in the settings.")
    Home(home, key).addresses()  # With no deployment, fail before waiting for input.
    with Client(home, key=key) as client:
        if files and not every:
            _feed_once(client, files, layout, language, source)
            return
        origin = {"url": files[0], "every": every} if files else {"watch": watch}
        stamps = {"language": language, "source": source, "layout": layout.to_record()}
        feeder.run(Source.model_validate(origin | stamps), client)


def _feed_once(
    client: Client, files: list[str], layout: Layout, language: str | None, source: str | None
) -> None:
    fed = 0
    with stories_in(files, layout) as stories:
        try:
            for batch in ready_batches(stories, STORIES_A_FEED):
                fed += client.feed([feeder.with_defaults(it, language, source) for it in batch])
        except (TreviError, KeyboardInterrupt):
            if fed:
                say(f"Stopped after {count_of(fed)}; feeding them all again is harmless.")
            raise
        say(f"{count_of(fed)} acknowledged.")
