"""A whole analysis: the pipeline's parse, corrected by the lexicon, with its relations."""

import logging
from collections.abc import Iterator, Sequence

from lstc.analysis import Analysis
from lstc.card import Card
from lstc.errors import ModelError
from lstc.lexicon import Lexicon, key_of
from lstc.linguistics.corpus import parse_corpus
from lstc.linguistics.pipeline import Pipeline, shared_pipeline
from lstc.linguistics.relations import relations
from lstc.story import Story

_log = logging.getLogger(__name__)


class Analyser:
    def __init__(self, pipeline: Pipeline, lexicon: Lexicon) -> None:
        self.pipeline = pipeline
        self.lexicon = lexicon

    @classmethod
    def for_model(cls, card: Card, lexicon: Lexicon) -> "Analyser":
        if card.analysis != "full":
            raise ModelError(
                f"The model needs the analysis level {card.analysis!r}; upgrade TREVI."
            )
        pipeline = shared_pipeline(card.pipeline)
        if pipeline.version != card.pipeline_version:
            _log.warning(
                "The model was trained with version %s of %s, and %s is installed; "
                "train it again for the best results.",
                *(card.pipeline_version, card.pipeline, pipeline.version),
            )
        return cls(pipeline, lexicon)

    def warm_up(self) -> None:
        """Load the pipeline now, so that no story is charged for the wait."""
        self.analyse(Story(title="Ready."))

    def analyse(self, story: Story) -> Analysis:
        """In this process, and leaving nothing on disk."""
        return self._complete(self.pipeline.parse(story))

    def analyse_corpus(self, stories: Sequence[Story]) -> Iterator[Analysis]:
        """The same analyses, made on every core and cached."""
        return map(self._complete, parse_corpus(self.pipeline, stories))

    def _complete(self, parse: Analysis) -> Analysis:
        # The lexicon comes after spaCy, so that changing it leaves the cached parses good.
        lemmas, pos = list(parse.lemmas), list(parse.pos)
        for at, word in enumerate(parse.words if self.lexicon else ()):
            if entry := self.lexicon.get(key_of("lemma", word)):
                lemmas[at], pos[at] = entry.lemma, entry.pos or pos[at]
        analysis = parse.model_copy(update={"lemmas": lemmas, "pos": pos})
        return analysis.model_copy(update={"relations": relations(analysis)})
