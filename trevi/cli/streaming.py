"""The commands that put stories on the wire and take them off."""

import contextlib
import difflib
from typing import Annotated

import typer

from deploy.home import Home
from lstc.formats.layout import Layout
from protocol.delivery import Unsubscribe
from protocol.errors import TreviError
from protocol.lexical import GetCatalogue
from trevi.batching import ready_batches
from trevi.cli.inputs import stories_in
from trevi.cli.options import AsJson, Files, HomeOption, KeyOption, with_layout
from trevi.cli.output import count_of, say
from trevi.cli.tables import result_writer
from trevi.client import STORIES_A_FEED, Client


@with_layout
def feed(
    files: Files,
    layout: Layout,
    language: Annotated[
        str | None, typer.Option(help="That of the stories that declare none, such as pt.")
    ] = None,
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Send stories to the servers. Exits with 0 once every one is safely on disk."""
    Home(home, key).addresses()  # With no deployment, fail before waiting for input.
    fed = 0
    with Client(home, key=key) as client, stories_in(files, layout) as stories:
        try:
            for batch in ready_batches(stories, STORIES_A_FEED):
                spoken = [
                    it.model_copy(update={"language": it.language or language}) for it in batch
                ]
                fed += client.feed(spoken)
        except (TreviError, KeyboardInterrupt):
            if fed:
                say(f"Stopped after {count_of(fed)}; feeding them all again is harmless.")
            raise
        say(f"{count_of(fed)} acknowledged.")


def subscribe(
    name: Annotated[
        str | None, typer.Option(help="Make it durable: it carries on where it was.")
    ] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(help="Only stories on this topic; repeat for any of several."),
    ] = None,
    entity: Annotated[
        list[str] | None, typer.Option(help="Only stories with this name or id; repeat for any.")
    ] = None,
    not_topic: Annotated[list[str] | None, typer.Option(help="No stories on this topic.")] = None,
    not_entity: Annotated[list[str] | None, typer.Option(help="No stories with this name.")] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="The least score that the topic must have.")
    ] = None,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Begin with the oldest story, not the next one.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Change the filter that is stored under the name.")
    ] = False,
    count: Annotated[int | None, typer.Option(min=0, help="Stop after this many.")] = None,
    idle: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Stop after this long with none.")
    ] = None,
    as_json: AsJson = False,
    key: KeyOption = None,
    home: HomeOption = None,
) -> None:
    """Receive stories with their topics, names and relations."""
    write = result_writer(as_json)
    with Client(home, key=key) as client:
        results = client.subscribe(
            name,
            topics=topic or (),
            entities=entity or (),
            not_topics=not_topic or (),
            not_entities=not_entity or (),
            min_score=min_score,
            from_start=from_start,
            replace=replace,
            count=count,
            idle=idle,
        )
        say(f"Subscribed as {name}." if name else "Subscribed.")
        if topics := [*(topic or ()), *(not_topic or ())]:
            _point_out_unknown(topics, Home(home, key))
        for result in results:
            write(result)


def unsubscribe(name: str, key: KeyOption = None, home: HomeOption = None) -> None:
    """Forget a durable subscription."""
    with Home(home, key).proxy("admin") as servers:
        servers.call(Unsubscribe(name=name))
    say(f"Removed the subscription {name}.")


def _point_out_unknown(topics: list[str], home: Home) -> None:
    """A misspelt topic would be silent for ever. It is no error: a later model may have it."""
    with contextlib.suppress(TreviError), home.proxy("subscribe", timeout=1) as servers:
        cards = [model.card for model in servers.call(GetCatalogue()).models.values()]
        known = {
            word.casefold() for card in cards for word in (*card.topics, *card.labels.values())
        }
        for topic in (topic.strip().casefold() for topic in topics):
            if topic not in known:
                longer = sorted(word for word in known if topic in word)
                near = longer or difflib.get_close_matches(topic, known, n=1, cutoff=0)
                hint = f"; the nearest is {near[0]!r}" if near else ""
                say(f"No live model has the topic {topic!r}{hint}.")
