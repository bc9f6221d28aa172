"""Parse many stories in parallel, with a cache on disk."""

import contextlib
import gc
import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import cache, partial

import joblib

from lstc.data.analysis import Analysis
from lstc.data.story import Story
from lstc.data.value import pack, unpack
from lstc.errors import PipelineError
from lstc.linguistics.pipeline import Level, Pipeline, shared_pipeline, wants_speedups
from lstc.util.cache import cached

_STORIES_A_TASK = 16
# Below this many characters, starting processes costs more than they save.
_WORTH_A_POOL = 100_000

_Parse = Callable[[list[Story]], list[bytes]]
_Map = Callable[[_Parse, Iterable[list[Story]]], Iterable[list[bytes]]]
_elsewhere: ContextVar[_Map | None] = ContextVar("elsewhere", default=None)


@contextlib.contextmanager
def parsing_by(map_tasks: _Map) -> Iterator[None]:
    """Within the block, parse with this map function instead of local processes."""
    token = _elsewhere.set(map_tasks)
    try:
        yield
    finally:
        _elsewhere.reset(token)


def parse_corpus(pipeline: Pipeline, stories: Sequence[Story]) -> Iterator[Analysis]:
    """Yield each story's parse, in order. An interrupted run keeps what it had done."""
    keys = [_key(pipeline, story) for story in stories]
    for packed in cached("parses", keys, stories, partial(_parse_packed, pipeline)):
        yield unpack(Analysis, zlib.decompress(packed))


def _key(pipeline: Pipeline, story: Story) -> bytes:
    reader = pipeline.fingerprint if wants_speedups() else f"stock {pipeline.fingerprint}"
    content = json.dumps([reader, story.title, story.body])
    return hashlib.sha256(content.encode()).digest()


def _parse_packed(pipeline: Pipeline, stories: list[Story]) -> Iterator[bytes]:
    size = sum(len(story.title) + len(story.body) for story in stories)
    tasks = (stories[at : at + _STORIES_A_TASK] for at in range(0, len(stories), _STORIES_A_TASK))
    map_tasks = _elsewhere.get() or partial(_on_cores, -1 if size > _WORTH_A_POOL else 1)
    parse = partial(_parse_some, pipeline.name, pipeline.level, pipeline.fingerprint)
    for parses in map_tasks(parse, tasks):
        yield from parses


def _on_cores(cores: int, parse: _Parse, tasks: Iterable[list[Story]]) -> Iterable[list[bytes]]:
    pool = joblib.Parallel(n_jobs=cores, return_as="generator")
    run = joblib.delayed(partial(_run_task, os.getpid(), parse))
    parses: Iterable[list[bytes]] = pool(map(run, tasks))
    return parses


def _run_task(caller: int, parse: _Parse, stories: list[Story]) -> list[bytes]:
    """A pool's process collects its garbage every second, so spare it walking all of spaCy."""
    parses = parse(stories)
    if os.getpid() != caller:
        _freeze_once()
    return parses


_freeze_once = cache(gc.freeze)


def _parse_some(name: str, level: Level, fingerprint: str, stories: list[Story]) -> list[bytes]:
    pipeline = shared_pipeline(name, level)
    # Another host's parses would stay in the cache as if they were this one's.
    if pipeline.fingerprint != fingerprint:
        raise PipelineError(
            f"The pipeline {name}, or spaCy itself, is not the one that the command started with; "
            "install the same versions everywhere, and restart any workers."
        )
    return [zlib.compress(pack(pipeline.parse(story)), 1) for story in stories]
