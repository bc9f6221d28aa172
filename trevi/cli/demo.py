"""The whole product in one command."""

import tempfile
import time

from deploy.home import Home
from deploy.supervisor import Supervisor
from lstc.errors import TreviError
from lstc.formats.reading import read_stories
from trevi import deployment
from trevi.cli.options import AsJson
from trevi.cli.output import analysing, count_of, say, wants_table
from trevi.cli.tables import result_writer
from trevi.client import Client

_READING_PACE_S = 0.15
_GIVE_UP_AFTER_S = 60


def demo(as_json: AsJson = False) -> None:
    """Start the servers in a scratch folder, stream a sample wire through them, and stop."""
    from trevi.starter import SAMPLE_WIRE, starter_model

    model, write = starter_model(analysing), result_writer(as_json)
    stories = list(read_stories(SAMPLE_WIRE))
    with tempfile.TemporaryDirectory(prefix="trevi-demo-") as folder:
        home = Home(folder)
        say("Starting the parser, lexical, subject identifier and delivery servers.")
        deployment.up(home, [model], analysing, port=0, identifiers=2)
        try:
            say(f"Feeding {count_of(len(stories))}, all fictional, that the model has not seen.")
            with Client(folder) as client:
                results = client.subscribe("demo", idle=_GIVE_UP_AFTER_S)
                for story in stories:
                    client.feed(story)
                    if (result := next(results, None)) is None:
                        raise TreviError("A story did not arrive; try `trevi up` and `trevi logs`.")
                    write(result)
                    time.sleep(_READING_PACE_S if wants_table(as_json) else 0)
        finally:
            Supervisor(home).stop()
    say(f"All {len(stories)} were delivered, and the servers have stopped.")
    say("For your own wire: `trevi up`, then `trevi subscribe` and `trevi feed FILE`.")
