"""The disk cache, for analyses, embeddings and other things that can be made again."""

import contextlib
import math
import os
import sqlite3
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import platformdirs

from lstc.errors import TreviError

T = TypeVar("T")

DEFAULT_LIMIT_MB = 2_000
_TRIM_TO = 0.9  # Of the limit, so that not every batch has to trim.


def cache_root() -> Path:
    return Path(os.environ.get("TREVI_CACHE") or platformdirs.user_cache_dir("trevi")).absolute()


def cache_folder(name: str) -> Path:
    folder = cache_root() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise TreviError(
            f"Cannot make the cache folder {folder} ({error.strerror}); "
            "set TREVI_CACHE to a folder that you can write to."
        ) from error
    return folder


def cached(
    kind: str, keys: Sequence[bytes], items: Sequence[T], make: Callable[[list[T]], Iterator[bytes]]
) -> Iterator[bytes]:
    """Yield each item's cached value, in order, calling `make` for those that are missing."""
    with _open(kind) as cache:
        _trim(cache, kind, sparing=set(keys))
        missing = {
            key: item
            for key, item in zip(keys, items, strict=True)
            if not cache.execute(f"SELECT 1 FROM {kind} WHERE key = ?", (key,)).fetchone()
        }
        fresh = make(list(missing.values()))
        for key, item in zip(keys, items, strict=True):
            if key in missing:
                del missing[key]
                cache.execute(f"INSERT OR IGNORE INTO {kind} VALUES (?, ?)", (key, next(fresh)))
            row = cache.execute(f"SELECT made FROM {kind} WHERE key = ?", (key,)).fetchone()
            yield from row or make([item])  # Another process may have trimmed it meanwhile.
        next(fresh, None)  # Let a pool see that its last result was taken.


def _limit_bytes() -> float:
    given = os.environ.get("TREVI_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not given.isdecimal():
        raise TreviError(
            f"TREVI_CACHE_MB is {given!r}; give a whole number of megabytes, or 0 for no limit."
        )
    return int(given) * 10**6 or math.inf


def _trim(cache: sqlite3.Connection, kind: str, sparing: Container[bytes]) -> None:
    """Drop the oldest entries of a cache that is over its limit."""

    def size(pragma: str) -> int:
        query = f"SELECT {pragma} * page_size FROM pragma_{pragma}, pragma_page_size"
        return int(cache.execute(query).fetchone()[0])

    def used() -> int:
        return size("page_count") - size("freelist_count")

    if used() <= (limit := _limit_bytes()):
        return
    oldest_first = cache.execute(f"SELECT key FROM {kind} ORDER BY rowid").fetchall()
    with cache:
        cache.execute("BEGIN IMMEDIATE")
        for (key,) in oldest_first:
            if key not in sparing:
                cache.execute(f"DELETE FROM {kind} WHERE key = ?", (key,))
                if used() <= _TRIM_TO * limit:
                    break
    # New entries take the free pages, so only a file that is far too large is rewritten.
    if size("freelist_count") > used():
        cache.execute("VACUUM")


@contextlib.contextmanager
def _open(kind: str) -> Iterator[sqlite3.Connection]:
    folder = cache_folder("analyses")
    try:
        connection = sqlite3.connect(folder / f"{kind}-1.sqlite", timeout=60, isolation_level=None)
        with contextlib.closing(connection) as cache:
            cache.execute("PRAGMA journal_mode = WAL")
            cache.execute("PRAGMA synchronous = NORMAL")
            cache.execute(f"CREATE TABLE IF NOT EXISTS {kind} (key BLOB PRIMARY KEY, made BLOB)")
            yield cache
    except sqlite3.Error as error:
        raise TreviError(
            f"Cannot use the analysis cache ({error}); delete {folder}, "
            "or set TREVI_CACHE to a folder with free space."
        ) from error
