"""The distilled tagger and lemmatiser, as a model file stores them. They need no spaCy."""

import itertools
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lstc.data.analysis import Analysis
from lstc.data.story import Story
from lstc.errors import ModelError
from lstc.linguistics.distilled.lemmatiser import Lemmatiser
from lstc.linguistics.distilled.tagger import PosTagger
from lstc.linguistics.passages import lowered

_log = logging.getLogger(__name__)

_ENOUGH_CHARACTERS = 2_500_000
_FEW_TOKENS = 20_000


@dataclass(frozen=True)
class DistilledModel:
    tagger: PosTagger
    lemmatiser: Lemmatiser

    @classmethod
    def distil(cls, parses: Iterable[Analysis]) -> "DistilledModel":
        """Train a tagger and a lemmatiser on a pipeline's parses, made without the lexicon."""
        passages: list[list[str]] = []
        tags: list[str] = []
        lemmas: list[str] = []
        for parse in parses:
            passages += (_as_tagged(parse, passage) for passage in parse.passages())
            tags += parse.pos
            lemmas += parse.lemmas
        if not tags:
            raise ModelError(
                "The analysis level fast learns its tagger from the stories, and there are none; "
                "give some, or choose the level tags."
            )
        if len(tags) < _FEW_TOKENS:
            _log.warning(
                "The fast tagger has only %d words to learn from, so its lemmas will be rough; "
                "add stories, or choose the level tags.",
                len(tags),
            )
        tokens = zip(itertools.chain(*passages), tags, lemmas, strict=True)
        return cls(PosTagger.learn(passages, tags), Lemmatiser.learn(tokens))

    def to_parts(self) -> dict[str, Any]:
        return self.tagger.to_parts() | self.lemmatiser.to_parts()

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "DistilledModel":
        # A lone surrogate in a tag or a lemma could be neither sent nor written.
        json.dumps([parts["tags"], parts["endings"], parts["lemmas"]], ensure_ascii=False).encode()
        return cls(PosTagger.from_parts(parts), Lemmatiser.from_parts(parts))


def distillation_sample(stories: Sequence[Story]) -> Sequence[Story]:
    """An evenly spaced sample to distil from, so that a large archive need not all be parsed."""
    size = sum(len(story.title) + len(story.body) for story in stories)
    return stories[:: max(round(size / _ENOUGH_CHARACTERS), 1)]


def _as_tagged(parse: Analysis, passage: range) -> list[str]:
    """The words as the pipeline saw them."""
    words = parse.words[passage.start : passage.stop]
    return list(map(lowered, words)) if "".join(words).isupper() else words
