"""Read stories from files in any format, and say exactly where the bad ones are."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from lstc.data.story import Story
from lstc.errors import StoryError
from lstc.formats.folder import files_in
from lstc.formats.intake import admit
from lstc.formats.layout import Layout, make_layout
from lstc.formats.stream import STANDARD_INPUT, InputStream, StreamError, opened

OnError = Callable[[StoryError], None]
OnSkip = Callable[[str], None]
"""It is told the kind of each item that is not a story, such as "picture"."""
_Item = Story | StoryError | str


def read_stories(
    *files: str | os.PathLike[str],
    labelled: bool = False,
    on_error: OnError | None = None,
    on_skip: OnSkip | None = None,
    **layout: Any,
) -> Iterator[Story]:
    """Yield the stories of files and folders, gzipped or not; "-" is standard input.

    A bad record or file raises StoryError, unless there is an `on_error` to hand it to: then
    reading goes on. With `labelled`, a story that says nothing of its topics is bad. The other
    keywords are the fields of Layout.
    """
    settings, refuse = make_layout(**layout), on_error or _raise
    for file in files:
        found: Iterable[tuple[str | os.PathLike[str], Sequence[str]]] = [(file, ())]
        if os.fspath(file) not in (STANDARD_INPUT, "") and os.path.isdir(file):  # noqa: PTH112
            found = files_in(Path(file), refuse)
        for path, topics in found:
            items = _items(partial(opened, path, settings.encoding), settings, topics, labelled)
            yield from _stories(items, refuse, on_skip)


def read_stream(
    stream: BinaryIO,
    name: str,
    layout: Layout | None = None,
    on_error: OnError | None = None,
    on_skip: OnSkip | None = None,
) -> Iterator[Story]:
    """As `read_stories`, for bytes from elsewhere. `name`, such as a URL, stands in messages."""
    settings = layout or Layout()
    items = _items(lambda: nullcontext(InputStream(stream, name, settings.encoding)), settings)
    return _stories(items, on_error or _raise, on_skip)


def _stories(items: Iterable[_Item], on_error: OnError, on_skip: OnSkip | None) -> Iterator[Story]:
    for item in items:
        if isinstance(item, Story):
            yield item
        elif isinstance(item, StoryError):
            on_error(item)
        elif on_skip:
            on_skip(item)


def _items(
    open_source: Callable[[], AbstractContextManager[InputStream]],
    layout: Layout,
    topics: Sequence[str] = (),
    labelled: bool = False,
) -> Iterator[_Item]:
    from lstc.formats import detection  # Late, as the readers bring lxml.
    from lstc.formats.wire.records import NotAStory

    try:
        with open_source() as source:
            for place, record in detection.records(source, layout):
                if isinstance(record, dict) and record.get("event") == "gap":
                    yield "gap"  # A subscriber's output can be read again.
                elif isinstance(record, NotAStory):
                    yield record.kind
                else:
                    yield _story(place, record, topics, labelled)
    except StoryError as error:  # It has its place, and has ended the file.
        yield error


def _story(place: str, record: object, topics: Sequence[str], labelled: bool) -> _Item:
    try:
        if isinstance(record, StoryError):
            raise record
        story = admit(record)
        if topics and not story.source_topics:
            story = admit({**story.to_record(), "source_topics": list(topics)})
        if labelled and story.source_topics is None:
            raise StoryError(
                "the story has no labels; give it 'topics', a list that may be empty, "
                "or name them with --column topics=NAME, or name a folder of one folder a topic"
            )
    except StoryError as error:
        return error if isinstance(error, StreamError) else type(error)(f"{place}: {error}.")
    return story


def _raise(error: StoryError) -> None:
    raise error from None
