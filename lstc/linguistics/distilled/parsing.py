"""Analyse stories with a distilled model. The result has the form of the level `tags`."""

from collections.abc import Iterator, Sequence

import numpy as np

from lstc.data.analysis import NOTHING, Analysis
from lstc.data.story import Story
from lstc.linguistics.batch import Batch
from lstc.linguistics.distilled.model import DistilledModel
from lstc.linguistics.distilled.tokenizer import shared_tokenizer
from lstc.linguistics.distilled.wordlist import Tokens, WordList

# Kept here, because each change to the lexicon replaces the analyser.
_word_lists: dict[tuple[str, DistilledModel], WordList] = {}
_MODELS_KEPT = 8


def parse_fast(pipeline: str, distilled: DistilledModel, stories: Sequence[Story]) -> Batch:
    """Tag the stories together. There is no disk cache, which would be slower than tagging."""
    # Out of the cache while it is in use, so that no other thread has it, and a failure drops it.
    known = _word_lists.pop(key := (pipeline, distilled), None)
    known = known or WordList(shared_tokenizer(pipeline), distilled)
    tokens = known.read(text for story in stories for text in (story.title, story.body))
    if not known.is_full():
        _word_lists[key] = known
        for oldest in list(_word_lists)[:-_MODELS_KEPT]:
            _word_lists.pop(oldest, None)
    return Batch(_analyses(known, tokens), known.forms, tokens.forms)


def _analyses(known: WordList, tokens: Tokens) -> Iterator[Analysis]:
    """One for every two texts: a title and a body."""
    words, lemmas, pos = known.spell(tokens)
    starts, texts = tokens.passages.tolist(), tokens.texts.tolist()
    heads = list(range(np.diff(tokens.passages[tokens.texts[::2]]).max(initial=0)))
    for first, body, last in zip(texts[::2], texts[1::2], texts[2::2], strict=False):
        start, end = starts[first], starts[last]
        # A copy is not validated, which would go through every token again.
        yield NOTHING.model_copy(
            update={
                "words": words[start:end].tolist(),
                "spaces": tokens.spaces[start:end].tolist(),
                "lemmas": lemmas[start:end].tolist(),
                "pos": pos[start:end].tolist(),
                "heads": heads[: end - start],
                "deps": [""] * (end - start),
                "breaks": [at - start for at in starts[first + 1 : last]],
                "headline_length": starts[body] - start,
            }
        )
