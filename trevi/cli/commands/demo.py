"""The command that runs a sample wire through a scratch deployment."""

import contextlib
import itertools
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from lstc.data.result import Result
from lstc.data.story import Story
from lstc.errors import TreviError
from lstc.formats.reading import read_stories
from trevi.admin import deployment
from trevi.cli.options import AsJson
from trevi.cli.output import analysing, count_of, say, wants_table
from trevi.cli.tables import result_table, result_writer
from trevi.client.client import Client
from trevi.deploy import tokens
from trevi.deploy.home import Home
from trevi.deploy.supervisor import Supervisor

_READING_PACE_S = 0.15
_WIRE_PACE_S = 4
_GIVE_UP_AFTER_S = 60


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Keep the wire and the web desk running, until Ctrl-C.")
    ] = False,
    as_json: AsJson = False,
    table: Annotated[bool, typer.Option("--table", help="Show the table even when piped.")] = False,
) -> None:
    """Start the servers in a scratch folder, stream a sample wire through them, and stop."""
    from trevi.starter import SAMPLE_WIRE, starter_model

    model, stories = starter_model(analysing), list(read_stories(SAMPLE_WIRE))
    with tempfile.TemporaryDirectory(prefix="trevi-demo-") as folder:
        home = Home(folder)
        say("Starting the parser, lexical, subject identifier and delivery servers.")
        deployment.up(home, [model], analysing, port=0, identifiers=2, desk=serve)
        try:
            say(f"Feeding {count_of(len(stories))}, all fictional, that the model has not seen.")
            with Client(folder) as client:
                if serve:
                    _keep_feeding(client, stories, tokens.sign_in_link(home))
                else:
                    pace_s = _READING_PACE_S if wants_table(as_json) else 0
                    write = result_table() if table and not as_json else result_writer(as_json)
                    _show(client, stories, write, pace_s)
        finally:
            Supervisor(home).stop()
    delivered = "The" if serve else f"All {len(stories)} were delivered, and the"
    say(f"{delivered} servers have stopped.")
    say("For your own wire: `trevi up`, then `trevi subscribe` and `trevi feed FILE`.")


def _show(
    client: Client, stories: Sequence[Story], write: Callable[[Result], None], pace_s: float
) -> None:
    results = client.subscribe("demo", idle=_GIVE_UP_AFTER_S)
    for story in stories:
        client.feed(story)
        if (result := next(results, None)) is None:
            raise TreviError("A story did not arrive; try `trevi up` and `trevi logs`.")
        write(result)
        time.sleep(pace_s)


def _keep_feeding(client: Client, stories: Sequence[Story], link: str) -> None:
    """Feed half of the sample wire at once, and then keep feeding it slowly in a loop."""
    again = (
        story.model_copy(update={"id": f"{story.id}-{turn}"})
        for turn in itertools.count(2)
        for story in stories
    )
    half = len(stories) // 2
    with contextlib.suppress(KeyboardInterrupt):
        client.feed(stories[:half])
        say("The desk is at this address, until you press Ctrl-C:")
        print(link, flush=True)
        for story in itertools.chain(stories[half:], again):
            time.sleep(_WIRE_PACE_S)
            client.feed(story)
