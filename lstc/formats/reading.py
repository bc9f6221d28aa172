"""Read stories from files in any format, and say exactly where the bad ones are."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from lstc.data.story import Story
from lstc.errors import StoryError, TreviError, first_fault
from lstc.formats.folder import files_in
from lstc.formats.intake import admit
from lstc.formats.layout import Layout
from lstc.formats.stream import STANDARD_INPUT, InputStream, Placed, StreamError, opened

OnError = Callable[[StoryError], None]
OnSkip = Callable[[str], None]
"""It is told the kind of each item that is not a story, such as "picture"."""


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
    reader = _Reader(make_layout(**layout), labelled, on_error, on_skip)
    for file in files:
        if os.fspath(file) not in (STANDARD_INPUT, "") and os.path.isdir(file):  # noqa: PTH112
            yield from reader.folder(Path(file))
        else:
            yield from reader.file(file)


def read_stream(
    stream: BinaryIO,
    name: str,
    layout: Layout | None = None,
    on_error: OnError | None = None,
    on_skip: OnSkip | None = None,
) -> Iterator[Story]:
    """As `read_stories`, for bytes from elsewhere. `name`, such as a URL, stands in messages."""
    return _Reader(layout or Layout(), False, on_error, on_skip).stream(stream, name)


def make_layout(**settings: Any) -> Layout:
    try:
        return Layout.model_validate(settings)
    except ValidationError as error:
        raise TreviError(f"The option {first_fault(error)}.") from None


class _Reader:
    def __init__(
        self, layout: Layout, labelled: bool, on_error: OnError | None, on_skip: OnSkip | None
    ) -> None:
        self._layout, self._labelled = layout, labelled
        self._on_error, self._on_skip = on_error, on_skip

    def folder(self, folder: Path) -> Iterator[Story]:
        path = None
        for path, topics in files_in(folder, self._refuse):
            yield from self.file(path, topics)
        if path is None:
            self._refuse(StoryError(f"{folder}: the folder has no files; name one that has."))

    def file(self, file: str | os.PathLike[str], topics: Sequence[str] = ()) -> Iterator[Story]:
        def records() -> Placed:
            with opened(file, self._layout.encoding) as source:
                yield from self._records(source)

        return self._stories(records(), topics)

    def stream(self, stream: BinaryIO, name: str) -> Iterator[Story]:
        def records() -> Placed:
            yield from self._records(InputStream(stream, name, self._layout.encoding))

        return self._stories(records())

    def _records(self, source: InputStream) -> Placed:
        """Those that are meant as stories. The readers are imported late, as they bring lxml."""
        from lstc.formats import detection
        from lstc.formats.wire.records import NotAStory

        for place, record in detection.records(source, self._layout):
            if isinstance(record, dict) and record.get("event") == "gap":
                record = NotAStory("gap")  # A subscriber's output can be read again.
            if not isinstance(record, NotAStory):
                yield place, record
            elif self._on_skip:
                self._on_skip(record.kind)

    def _stories(self, records: Placed, topics: Sequence[str] = ()) -> Iterator[Story]:
        while True:
            try:
                place, record = next(records)
            except StopIteration:
                return
            except StoryError as error:  # It has its place, and has ended the file.
                self._refuse(error)
                return
            try:
                story = self._story(record, topics)
            except StreamError as error:
                self._refuse(error)
            except StoryError as error:
                self._refuse(type(error)(f"{place}: {error}."))
            else:
                yield story

    def _story(self, record: object, topics: Sequence[str]) -> Story:
        if isinstance(record, StoryError):
            raise record
        story = admit(record)
        if topics and not story.source_topics:
            story = admit({**story.to_record(), "source_topics": list(topics)})
        if self._labelled and story.source_topics is None:
            raise StoryError(
                "the story has no labels; give it 'topics', a list that may be empty, "
                "or name them with --column topics=NAME, or name a folder of one folder a topic"
            )
        return story

    def _refuse(self, error: StoryError) -> None:
        if self._on_error is None:
            raise error from None
        self._on_error(error)
