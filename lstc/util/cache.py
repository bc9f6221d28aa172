"""Where things that can be made again are kept."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import platformdirs

from lstc.errors import TreviError

T = TypeVar("T")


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
    """What `make` gives for each item, in order. It is asked only for those never made before."""
    with _open(kind) as cache:
        missing = {
            key: item
            for key, item in zip(keys, items, strict=True)
            if not cache.execute(f"SELECT 1 FROM {kind} WHERE key = ?", (key,)).fetchone()
        }
        fresh = make(list(missing.values()))
        for key in keys:
            if key in missing:
                del missing[key]
                cache.execute(f"INSERT OR IGNORE INTO {kind} VALUES (?, ?)", (key, next(fresh)))
            yield cache.execute(f"SELECT * FROM {kind} WHERE key = ?", (key,)).fetchone()[1]
        next(fresh, None)  # Let a pool see that its last result was taken.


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
