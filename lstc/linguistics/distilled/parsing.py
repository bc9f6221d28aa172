"""Analyse stories with a distilled model. The result has the form of the level `tags`."""

import functools
from collections.abc import Iterator, Sequence

from lstc.data.analysis import NOTHING, Analysis
from lstc.data.story import Story
from lstc.linguistics.distilled.model import DistilledModel
from lstc.linguistics.distilled.tokenizer import shared_tokenizer
from lstc.linguistics.distilled.wordlist import WordList
from lstc.linguistics.passages import passages

# Enough to share NumPy's overheads, and few enough for the votes of long stories to fit memory.
_STORIES_AT_ONCE = 64


def parse_fast(
    pipeline: str, distilled: DistilledModel, stories: Sequence[Story]
) -> Iterator[Analysis]:
    """Tag the stories in batches. There is no disk cache, which would be slower than tagging."""
    known = _word_list(pipeline, distilled)
    for start in range(0, len(stories), _STORIES_AT_ONCE):
        yield from _parse_batch(known, stories[start : start + _STORIES_AT_ONCE])


@functools.lru_cache(maxsize=8)
def _word_list(pipeline: str, distilled: DistilledModel) -> WordList:
    """The model's word list, kept here because each lexicon change replaces the analyser."""
    return WordList(shared_tokenizer(pipeline), distilled)


def _parse_batch(known: WordList, stories: Sequence[Story]) -> Iterator[Analysis]:
    texts: list[str] = []
    outlines = []
    for story in stories:
        first = len(texts)
        texts += passages(story.title)
        body = len(texts)
        texts += passages(story.body)
        outlines.append((first, body, len(texts)))
    starts, (words, spaces, lemmas, pos) = known.read(texts)
    for first, body, last in outlines:
        start, end = starts[first], starts[last]
        # A copy is not validated, which would go through every token again.
        yield NOTHING.model_copy(
            update={
                "words": words[start:end],
                "spaces": spaces[start:end],
                "lemmas": lemmas[start:end],
                "pos": pos[start:end],
                "heads": list(range(end - start)),
                "deps": [""] * (end - start),
                "breaks": [at - start for at in starts[first + 1 : last]],
                "headline_length": starts[body] - start,
            }
        )
