"""Stock spaCy as the yardstick, with every advantage that TREVI has."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence

import spacy
from spacy.tokens import Doc

from lstc.data.story import Story
from lstc.linguistics.download import locate

_WARMING_THE_NETWORKS = 100


class Stock:
    def __init__(self, pipeline: str | os.PathLike[str], seen: Sequence[Story] = ()) -> None:
        """Its vocabulary and its tokenizer's cache are warm from the stories that it has `seen`."""
        self.nlp = spacy.load(locate(os.fspath(pipeline)))
        for story in seen:
            self.nlp.make_doc(_unwrapped(story))
        self.run(seen[:_WARMING_THE_NETWORKS])

    def read(self, stories: Iterable[Story]) -> Iterator[Doc]:
        return self.nlp.pipe(map(_unwrapped, stories))

    def run(self, stories: Iterable[Story]) -> None:
        for _ in self.read(stories):
            pass


def stock_spacy_seconds(stories: Sequence[Story], pipeline: str) -> float:
    """To read a corpus from cold, as training must. Timed on one story in ten."""
    stock, start = Stock(pipeline), time.perf_counter()
    stock.run(sample := stories[::10])
    return (time.perf_counter() - start) * characters(stories) / characters(sample)


def characters(stories: Iterable[Story]) -> int:
    """What a sample's time is scaled by."""
    return sum(len(_unwrapped(story)) for story in stories)


def _unwrapped(story: Story) -> str:
    """Hard wraps are joined, or stock would have more tokens to read than TREVI."""
    return " ".join(f"{story.title} {story.body}".split())
