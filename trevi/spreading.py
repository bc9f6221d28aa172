"""Spread an archive's analysis and scoring over a Dask cluster. It needs the dask extra."""

import contextlib
import importlib
import itertools
import logging
import re
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import joblib
import numpy as np

from lstc.analysis import Analysis
from lstc.errors import TreviError
from lstc.learning.arrays import Floats, Sparse
from lstc.learning.model import Model
from lstc.learning.scores import Scores
from lstc.lexicon import Lexicon
from lstc.linguistics.corpus import parsing_by
from lstc.offline import Tagger
from lstc.result import Result
from lstc.story import Story

T = TypeVar("T")
R = TypeVar("R")

_log = logging.getLogger(__name__)
STORIES_A_TASK = 64
_TASKS_AHEAD = 4  # For each worker. More would only make this process's memory grow.
_CONNECT_WITHIN_S = 10
_ADDRESS = re.compile(r"((tcp|tls|ucx|wss?)://)?[\w.:\[\]-]+:[0-9]{1,5}")
# A worker's threads share one spaCy pipeline, whose memory zones must not overlap.
_ONE_AT_A_TIME = threading.Lock()
_taggers: dict[str, Tagger] = {}


class Spreader:
    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, task: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """`task(*shared, item)` for each, in order. Dask runs a dead worker's tasks again."""
        from distributed import KilledWorker

        workers = max(len(self._client.nthreads()), 1)
        running: deque[Any] = deque()
        try:
            for item in items:
                running.append(self._client.submit(_alone, task, *shared, [item], pure=False))
                while running and (len(running) > _TASKS_AHEAD * workers or running[0].done()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except (KilledWorker, ImportError, OSError) as error:
            raise TreviError(
                f"The Dask cluster failed ({error!s:.150}); check that its workers have this "
                "version of TREVI, and enough memory."
            ) from error

    def share(self, value: object) -> Any:
        """A task, not scattered data: Dask can make it again if its worker dies."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # That it is large.
            return self._client.submit(next, iter([value]), pure=False)

    def model(self, model: Model) -> Model:
        return _SpreadModel(model, self)

    def classify(
        self, model: Model, lexicon: Lexicon | None, stories: Iterable[Story]
    ) -> Iterator[Result]:
        shared = self.share((model, lexicon))
        for results in self.map(_classify, _chunks(stories), shared.key, shared):
            yield from results


class _SpreadModel(Model):
    """A model whose scores are worked out on the cluster."""

    def __init__(self, model: Model, spreader: Spreader) -> None:
        vars(self).update(vars(model))
        self._spreader, self._shared = spreader, spreader.share(model)

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        margins, probabilities = zip(
            *self._spreader.map(_score, _chunks(analyses), self._shared), strict=True
        )
        return Scores(np.vstack(margins), np.vstack(probabilities), Sparse((len(analyses), 0)))


@contextlib.contextmanager
def connected(address: str) -> Iterator[Spreader]:
    """Inside, every corpus is parsed on the cluster."""
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise TreviError(
            "--dask needs TREVI's dask extra; install it with `pip install '.[dask]'` in a clone."
        ) from None
    if not _ADDRESS.fullmatch(address):  # Dask itself takes 20 seconds to give up on such a one.
        raise TreviError(f"{address!r} is no scheduler's address; write it as in tcp://host:8786.")
    try:
        client = distributed.Client(address, timeout=_CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TreviError(
            f"Cannot reach a Dask scheduler at {address} ({error!s:.100}); "
            "give its address, as in tcp://host:8786."
        ) from error
    with client, parsing_by((spreader := Spreader(client)).map):
        if not client.nthreads():
            _log.warning("The Dask cluster has no workers yet; waiting for one.")
        yield spreader


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(itertools.islice(rest, STORIES_A_TASK)):
        yield chunk


def _alone(task: Callable[..., R], *arguments: Any) -> R:
    *shared, (item,) = arguments
    with _ONE_AT_A_TIME, joblib.parallel_config(backend="sequential"):
        return task(*shared, item)


def _classify(key: str, shared: tuple[Model, Lexicon | None], stories: list[Story]) -> list[Result]:
    if key not in _taggers:
        _taggers.clear()
        _taggers[key] = Tagger(*shared)
    return _taggers[key].classify(stories)


def _score(model: Model, analyses: list[Analysis]) -> tuple[Floats, Floats]:
    scores = model.score(analyses)
    return scores.margins, scores.probabilities
