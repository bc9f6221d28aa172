"""A student's reading of stories, in the form of a pipeline's at the level `tags`."""

import itertools
from collections.abc import Iterator, Sequence

from lstc.analysis import NOTHING, Analysis
from lstc.linguistics.fast.student import Student
from lstc.linguistics.fast.tokenizer import Tokenizer, Tokens
from lstc.linguistics.passages import passages
from lstc.story import Story

# Enough to share NumPy's overheads, and few enough for the arrays to stay in the CPU's cache.
_STORIES_AT_ONCE = 32


def parse_fast(
    tokenizer: Tokenizer, student: Student, stories: Sequence[Story]
) -> Iterator[Analysis]:
    """Nothing is cached on disk: a look-up there would cost more than this does."""
    for start in range(0, len(stories), _STORIES_AT_ONCE):
        yield from _parse_batch(tokenizer, student, stories[start : start + _STORIES_AT_ONCE])


def _parse_batch(
    tokenizer: Tokenizer, student: Student, stories: Sequence[Story]
) -> Iterator[Analysis]:
    texts = [(list(passages(story.title)), list(passages(story.body))) for story in stories]
    cut = tokenizer.tokenize(text for headline, body in texts for text in headline + body)
    seen = [tokens.for_tagging for tokens in cut]
    tags = student.tagger.tag(seen)
    lemmas = map(student.lemmatiser.lemma, itertools.chain.from_iterable(seen), tags)
    passages_left, tags_left = iter(cut), iter(tags)
    for headline, body in texts:
        own = list(itertools.islice(passages_left, len(headline) + len(body)))
        yield _to_columns(own, len(headline), lemmas, tags_left)


def _to_columns(
    cut: list[Tokens], headline_passages: int, lemmas: Iterator[str], tags: Iterator[str]
) -> Analysis:
    """Takes as many lemmas and tags as the story has words."""
    words: list[str] = []
    spaces: list[bool] = []
    starts = [0]
    for tokens in cut:
        words += tokens.words
        spaces += tokens.spaces
        starts.append(len(words))
    # A copy is not validated, which would go through every token again.
    return NOTHING.model_copy(
        update={
            "words": words,
            "spaces": spaces,
            "lemmas": list(itertools.islice(lemmas, len(words))),
            "pos": list(itertools.islice(tags, len(words))),
            "heads": list(range(len(words))),
            "deps": [""] * len(words),
            "breaks": starts[1:-1],
            "headline_length": starts[headline_passages],
        }
    )
