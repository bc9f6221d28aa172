"""The commands that keep stories safe: backups, and what was parked."""

from pathlib import Path
from typing import Annotated

import typer

from deploy.home import Home
from lstc.errors import TreviError
from protocol.parser import ListParked, ParkedStory, Retry
from trevi.cli.options import AsJson, HomeOption
from trevi.cli.output import count_of, say, wants_table, write_json
from trevi.cli.tables import show_table

parked = typer.Typer(help="Stories that could not be processed, and were set aside.")


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    home: HomeOption = None,
) -> None:
    """Copy the stories, subscriptions, models, settings and keys. The wire need not stop."""
    from trevi.backup import back_up

    back_up(Home(home), folder)
    say(f"Backed up to {folder}. It holds the keys, so keep it private.")


def restore(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `trevi backup` wrote.")],
    home: HomeOption = None,
) -> None:
    """Put a backup into a stopped or new home. What was there is moved aside."""
    from trevi.backup import restore

    restore(Home(home), folder)


@parked.command("list")
def list_parked(as_json: AsJson = False, home: HomeOption = None) -> None:
    """Show each parked story, and why it was parked."""
    stories: list[ParkedStory] = []
    with Home(home).proxy("admin") as servers:
        while page := servers.call(ListParked(after=stories[-1].stamp if stories else 0)).stories:
            stories += page
    if wants_table(as_json):
        show_table(["Id", "Source", "Reason"], [(it.id, it.source, it.reason) for it in stories])
    else:
        for story in stories:
            write_json(story.to_record())


@parked.command()
def retry(
    story: Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, all.")] = None,
    home: HomeOption = None,
) -> None:
    """Put parked stories back in the queue."""
    with Home(home).proxy("admin") as servers:
        count = servers.call(Retry(id=story)).count
    if story and not count:
        raise TreviError(f"No parked story has the id {story!r}; see `trevi parked list`.")
    say(f"Retrying {count_of(count)}.")
