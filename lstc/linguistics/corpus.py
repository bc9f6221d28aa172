"""Parse many stories: on every core, and never the same text twice."""

import contextlib
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence

import joblib

from lstc.analysis import Analysis
from lstc.cache import cache_folder
from lstc.errors import TreviError
from lstc.linguistics.pipeline import Pipeline, shared_pipeline
from lstc.story import Story
from lstc.value import pack, unpack

_STORIES_A_TASK = 16
# Below this many characters, starting processes costs more than they save.
_WORTH_A_POOL = 100_000


def parse_corpus(pipeline: Pipeline, stories: Sequence[Story]) -> Iterator[Analysis]:
    """Yield each story's parse, in order. An interrupted run keeps what it had done."""
    keys = [_key(pipeline, story) for story in stories]
    with _open_cache() as cache:
        missing = {
            key: story
            for key, story in zip(keys, stories, strict=True)
            if not cache.execute("SELECT 1 FROM parses WHERE key = ?", (key,)).fetchone()
        }
        fresh = _parse_packed(pipeline.name, list(missing.values()))
        for key in keys:
            if missing.pop(key, None):
                packed = next(fresh)
                cache.execute("INSERT OR IGNORE INTO parses VALUES (?, ?)", (key, packed))
            else:
                (packed,) = cache.execute(
                    "SELECT parse FROM parses WHERE key = ?", (key,)
                ).fetchone()
            yield unpack(Analysis, zlib.decompress(packed))
        next(fresh, None)  # Let the pool see that its last result was taken.


def _key(pipeline: Pipeline, story: Story) -> bytes:
    content = json.dumps([pipeline.fingerprint, story.title, story.body])
    return hashlib.sha256(content.encode()).digest()


@contextlib.contextmanager
def _open_cache() -> Iterator[sqlite3.Connection]:
    folder = cache_folder("analyses")
    try:
        connection = sqlite3.connect(folder / "parses-1.sqlite", timeout=60, isolation_level=None)
        with contextlib.closing(connection) as cache:
            cache.execute("PRAGMA journal_mode = WAL")
            cache.execute("PRAGMA synchronous = NORMAL")
            cache.execute("CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, parse BLOB)")
            yield cache
    except sqlite3.Error as error:
        raise TreviError(
            f"Cannot use the analysis cache ({error}); delete {folder}, "
            "or set TREVI_CACHE to a folder with free space."
        ) from error


def _parse_packed(pipeline: str, stories: list[Story]) -> Iterator[bytes]:
    size = sum(len(story.title) + len(story.body) for story in stories)
    pool = joblib.Parallel(n_jobs=-1 if size > _WORTH_A_POOL else 1, return_as="generator")
    starts = range(0, len(stories), _STORIES_A_TASK)
    task = joblib.delayed(_parse_some)
    for parses in pool(task(pipeline, stories[at : at + _STORIES_A_TASK]) for at in starts):
        yield from parses


def _parse_some(pipeline: str, stories: list[Story]) -> list[bytes]:
    return [zlib.compress(pack(shared_pipeline(pipeline).parse(story)), 1) for story in stories]
