"""Read a command's files, reporting bad input and carrying on past it."""

import collections
import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from lstc.data.lexicon import Lexicon
from lstc.data.story import Story
from lstc.errors import AmbiguousLabelsError, StoryError, TreviError
from lstc.formats.layout import Layout
from lstc.formats.reading import read_stories, read_stream
from trevi.admin.access import lexicon_of
from trevi.cli.output import count_of, say
from trevi.deploy.home import Home

if TYPE_CHECKING:
    from trevi.dask import DaskRunner

_SHOWN_IN_A_ROW = 10  # A file of the wrong kind fails on every line.


class InputErrors:
    def __init__(self) -> None:
        self.count = self._in_a_row = 0

    def add(self, error: TreviError) -> None:
        self.count += 1
        self._in_a_row += 1
        if self._in_a_row <= _SHOWN_IN_A_ROW:
            say(str(error))

    def sum_up(self) -> None:
        """End a run of refusals, and say how many of them were not shown."""
        if self._in_a_row > _SHOWN_IN_A_ROW:
            say(f"The next {self._in_a_row - _SHOWN_IN_A_ROW:,} were refused too.")
        self._in_a_row = 0

    def exit_if_any(self) -> None:
        if self.count:
            raise typer.Exit(1)


@contextlib.contextmanager
def stories_in(
    files: Sequence[str], layout: Layout, labelled: bool = False
) -> Iterator[Iterator[Story]]:
    """Give the files' valid stories. If any input was refused, exit with status 1 afterwards."""
    refusals, skipped = InputErrors(), collections.Counter[str]()

    def refuse(error: StoryError) -> None:
        if labelled and isinstance(error, AmbiguousLabelsError):
            raise error  # What is left would be a sample with no story on several topics.
        refusals.add(error)

    def skip(kind: str) -> None:
        skipped[kind] += 1

    def read(file: str) -> Iterator[Story]:
        if not is_url(file):
            options = layout.to_record()
            return read_stories(file, labelled=labelled, on_error=refuse, on_skip=skip, **options)
        from trevi.connectors.sources.url import fetch

        return read_stream(*fetch(file), layout, refuse, skip)

    def stories() -> Iterator[Story]:
        story = None
        for story in itertools.chain.from_iterable(map(read, files)):
            refusals.sum_up()
            yield story
        refusals.sum_up()
        if skipped:
            say(skips_in_words(skipped))
        if story is None:
            refusals.exit_if_any()  # With nothing to work on, any other error would be noise.

    yield stories()
    refusals.exit_if_any()


def skips_in_words(skipped: collections.Counter[str]) -> str:
    items = count_of(skipped.total(), "item that is not a story", "items that are not stories")
    kinds = ", ".join(f"{kind}: {count:,}" for kind, count in skipped.most_common())
    return f"Skipped {items} ({kinds})."


def is_url(file: str) -> bool:
    return file.lower().startswith(("http://", "https://"))


def dask_runner(
    address: str | None, whole_batch: bool = False
) -> "AbstractContextManager[DaskRunner | None]":
    if address is None:
        return contextlib.nullcontext()
    if whole_batch:
        raise TreviError(
            "--whole-batch scores in one piece, and --dask in many; give one or the other."
        )
    from trevi.dask import connected

    return connected(address)


def check_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if `output` has no folder, is one, or is an input. Call it before any long work."""
    if output.is_dir() or not output.parent.is_dir():
        raise TreviError(f"Cannot write {output}; name a file in a folder that exists.")
    if any(file and output.resolve() == Path(file).resolve() for file in inputs):
        raise TreviError(f"That would overwrite the input {output}; choose another name.")


def named_lexicon(folder: Path | None) -> Lexicon | None:
    """The lexicon of the home that the user named. The default home never changes results."""
    if folder is None:
        return None
    home = Home(folder)
    if not home.exists():  # No error: TREVI_HOME may name one yet to be made.
        say(f"There is no deployment in {home.folder} yet, so no lexicon of its own is used.")
        return None
    return lexicon_of(home)
