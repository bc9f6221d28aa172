"""Classify and evaluate in this process, with no servers."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from lstc.errors import ModelError
from lstc.examples import Examples, Progress, unseen
from lstc.learning.evaluation import Evaluation, Outcome, measure
from lstc.learning.model import Model
from lstc.learning.tagging import tag, untagged
from lstc.lexicon import Lexicon
from lstc.linguistics.analyser import Analyser
from lstc.result import Result
from lstc.story import Story, is_readable, language_of
from lstc.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


class Tagger:
    """A model with its analyser, for one batch of stories after another."""

    def __init__(self, model: Model, lexicon: Lexicon | None = None) -> None:
        self._model = model
        self._analyser = Analyser.for_model(model.card, model.file.lexicon, lexicon)

    def classify(self, stories: Sequence[Story], whole_batch: bool = False) -> list[Result]:
        language, version = self._model.card.language, self._analyser.lexicon.version
        readable = [story for story in stories if is_readable(story, language)]
        analyses = list(self._analyser.analyse_corpus(readable))
        tagged = iter(tag(self._model, readable, analyses, version, whole_batch))
        return [
            next(tagged)
            if is_readable(story, language)
            else untagged(story, language_of(story, language))
            for story in stories
        ]


def classify(model: Model, stories: Iterable[Story]) -> list[Result]:
    """What a subscriber would get for each story, in order."""
    return Tagger(model).classify(list(stories))


def evaluate(model: Model, stories: Iterable[Story], *, against: Model | None = None) -> Evaluation:
    """Compare the model's topics with the stories' `source_topics`, and with another model's."""
    return measure(*outcomes([model, against] if against else [model], stories))


def outcomes(
    models: Sequence[Model],
    stories: Iterable[Story],
    *,
    lexicon: Lexicon | None = None,
    whole_batch: bool = False,
    progress: Progress = unseen,
) -> list[Outcome]:
    """Each model's answers, over the same topics. A taxonomy that one has holds for all."""
    first = models[0]
    if len({model.card.language for model in models}) > 1:
        raise ModelError("The models are for different languages; compare two for the same one.")
    taxonomy = _common_taxonomy(models)
    examples = Examples(stories, first.card.language, taxonomy)
    if not examples.stories:
        raise ModelError("There are no stories to evaluate on; give some, with their 'topics'.")
    if unknown := sorted(set(examples.topics) - set(taxonomy.topics_for(first.card.topics))):
        _log.warning(
            "The model was not trained on %d of these stories' topics, such as %r; "
            "they count as missed.",
            *(len(unknown), unknown[0]),
        )
    trained = taxonomy.topics_for(topic for model in models for topic in model.card.topics)
    topics = sorted({*examples.topics, *trained})
    labels = {topic: label for topic in trained if (label := taxonomy.label(topic))}
    ids, truth = [story.id for story in examples.stories], examples.truth(topics)

    def outcome(model: Model) -> Outcome:
        analyser = Analyser.for_model(model.card, model.file.lexicon, lexicon)
        analyses = list(progress(analyser.analyse_corpus(examples.stories), len(ids)))
        scores = model.score(analyses, whole_batch)
        margins, probabilities = np.full(truth.shape, -np.inf), np.zeros(truth.shape)
        # A flat model's labels become the taxonomy's codes, and imply their ancestors.
        for own, topic in enumerate(model.card.topics):
            for at in map(topics.index, taxonomy.topics_for([topic])):
                margins[:, at] = np.maximum(margins[:, at], scores.margins[:, own])
                probabilities[:, at] = np.maximum(
                    probabilities[:, at], scores.probabilities[:, own]
                )
        return Outcome(ids, topics, labels, margins, probabilities, truth)

    return [outcome(model) for model in models]


def _common_taxonomy(models: Sequence[Model]) -> Taxonomy:
    given = [model.file.taxonomy for model in models if model.file.taxonomy != Taxonomy()]
    if any(taxonomy != given[0] for taxonomy in given):
        raise ModelError(
            "The models have different taxonomies, so they disagree on what is true; "
            "train both with the same one, or evaluate each alone."
        )
    return given[0] if given else Taxonomy()
