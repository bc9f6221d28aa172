"""The files in a folder, each with the topics that its subfolders give it."""

import collections
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from lstc.errors import StoryError
from lstc.formats.stream import unreadable

# What systems and editors leave in a folder, and what comes with a corpus.
_NOT_CONTENT = re.compile(
    r"(?i)\..*|~\$.*|.*~|__MACOSX|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.(txt|md))?"
)


def files_in(
    folder: Path, on_error: Callable[[StoryError], None]
) -> Iterator[tuple[Path, list[str]]]:
    """In order of name. A file that is copied into several subfolders comes once, with all."""
    copies: dict[tuple[str, bytes], list[Path]] = collections.defaultdict(list)
    paths = list(_walk(folder, on_error))
    if not paths:
        on_error(StoryError(f"{folder}: the folder has no files; name one that has."))
    names = collections.Counter(path.name for path in paths)
    for path in paths:
        copies[path.name, _content(path) if names[path.name] > 1 else b""].append(path)
    for same in copies.values():
        below = (path.parent.relative_to(folder) for path in same)
        yield same[0], [subfolder.as_posix() for subfolder in below if subfolder.parts]


def _walk(folder: Path, on_error: Callable[[StoryError], None]) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        on_error(unreadable(os.fspath(folder), error))
        return
    for path in entries:
        if _NOT_CONTENT.fullmatch(path.name):
            continue
        if path.is_file():
            yield path
        # A link to a folder above would never end.
        elif path.is_dir() and not any(map(path.samefile, path.parents)):
            yield from _walk(path, on_error)


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return bytes(path)  # Reading it will say why.
