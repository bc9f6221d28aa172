"""Read a command's files, reporting bad input and carrying on past it."""

import contextlib
from collections.abc import Iterator, Sequence

import typer

from lstc.errors import StoryError
from lstc.formats.reading import read_stories
from lstc.story import Story
from trevi.cli.output import say


@contextlib.contextmanager
def stories_in(files: Sequence[str], labelled: bool = False) -> Iterator[Iterator[Story]]:
    """The good stories. If there was anything else, the command ends with status 1."""
    refused = good = 0

    def report(error: StoryError) -> None:
        nonlocal refused
        refused += 1
        say(str(error))

    def stories() -> Iterator[Story]:
        nonlocal good
        for story in read_stories(*files, labelled=labelled, on_error=report):
            good += 1
            yield story
        if refused and not good:
            raise typer.Exit(1)

    yield stories()
    if refused:
        raise typer.Exit(1)
