"""The distilled taggers and lemmatiser, as a model file stores them. They need no spaCy."""

import itertools
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lstc.data.analysis import Analysis, Mention
from lstc.data.story import Story
from lstc.errors import ModelError
from lstc.linguistics.distilled.lemmatiser import Lemmatiser
from lstc.linguistics.distilled.names.tagger import NameTagger
from lstc.linguistics.distilled.tagger import PosTagger
from lstc.linguistics.names.entities import names_in
from lstc.linguistics.names.spans import UNTYPED
from lstc.linguistics.passages import lowered

_log = logging.getLogger(__name__)

_ENOUGH_CHARACTERS = 2_500_000
_FEW_TOKENS = 20_000
_NAMES = "names/"


@dataclass(frozen=True)
class DistilledModel:
    tagger: PosTagger
    lemmatiser: Lemmatiser
    names: NameTagger | None = None
    """None if the teacher found no names, or the model is older than name taggers."""

    @classmethod
    def distil(cls, parses: Sequence[Analysis], language: str) -> "DistilledModel":
        """Learn from a pipeline's parses, made without the lexicon, and the names they show."""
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
                "The fast tagger has only %d words to learn from, so its lemmas and names will be "
                "rough; add stories, or choose the level tags or full.",
                len(tags),
            )
        tokens = zip(itertools.chain(*passages), tags, lemmas, strict=True)
        names = NameTagger.learn(parses, [_mentions(it, language) for it in parses], language)
        return cls(PosTagger.learn(passages, tags), Lemmatiser.learn(tokens), names)

    def to_parts(self) -> dict[str, Any]:
        own = self.names.to_parts() if self.names else {}
        names = {_NAMES + key: part for key, part in own.items()}
        return self.tagger.to_parts() | self.lemmatiser.to_parts() | names

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], language: str) -> "DistilledModel":
        # A lone surrogate in a tag or a lemma could be neither sent nor written.
        json.dumps([parts["tags"], parts["endings"], parts["lemmas"]], ensure_ascii=False).encode()
        own = {key.removeprefix(_NAMES): parts[key] for key in parts if key.startswith(_NAMES)}
        names = NameTagger.from_parts(own, language) if own else None
        return cls(PosTagger.from_parts(parts), Lemmatiser.from_parts(parts), names)


def distillation_sample(stories: Sequence[Story]) -> Sequence[Story]:
    """An evenly spaced sample to distil from, so that a large archive need not all be parsed."""
    size = sum(len(story.title) + len(story.body) for story in stories)
    return stories[:: max(round(size / _ENOUGH_CHARACTERS), 1)]


def _mentions(parse: Analysis, language: str) -> list[Mention]:
    """Those that the teacher cannot type too, or the tagger would learn that they are no names."""
    names = names_in(parse, language)
    types = {it.start: it.type for it in names.mentions}
    return [
        Mention(it.start, it.end, it.text, types.get(it.start, UNTYPED)) for it in names.candidates
    ]


def _as_tagged(parse: Analysis, passage: range) -> list[str]:
    """The words as the pipeline saw them."""
    words = parse.words[passage.start : passage.stop]
    return list(map(lowered, words)) if "".join(words).isupper() else words
