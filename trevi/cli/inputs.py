"""Read a command's files, reporting bad input and carrying on past it."""

import contextlib
from collections.abc import Iterator, Sequence

import typer

from lstc.errors import StoryError
from lstc.formats.reading import read_stories
from lstc.story import Story
from trevi.cli.output import say

_SHOWN_IN_A_ROW = 10  # A file of the wrong kind fails on every line.


@contextlib.contextmanager
def stories_in(files: Sequence[str], labelled: bool = False) -> Iterator[Iterator[Story]]:
    """The good stories. If there was anything else, the command ends with status 1."""
    refused = good = in_a_row = 0

    def report(error: StoryError) -> None:
        nonlocal refused, in_a_row
        refused, in_a_row = refused + 1, in_a_row + 1
        if in_a_row <= _SHOWN_IN_A_ROW:
            say(str(error))

    def sum_up() -> None:
        nonlocal in_a_row
        if in_a_row > _SHOWN_IN_A_ROW:
            say(f"The next {in_a_row - _SHOWN_IN_A_ROW:,} were refused too.")
        in_a_row = 0

    def stories() -> Iterator[Story]:
        nonlocal good
        for story in read_stories(*files, labelled=labelled, on_error=report):
            good += 1
            sum_up()
            yield story
        sum_up()
        if refused and not good:
            raise typer.Exit(1)

    yield stories()
    if refused:
        raise typer.Exit(1)
