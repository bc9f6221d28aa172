"""Classify and evaluate in this process, with no servers."""

import contextlib
import gc
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from lstc.data.analysis import Analysis
from lstc.data.examples import Examples, Progress, no_progress
from lstc.data.lexicon import Lexicon
from lstc.data.result import Result
from lstc.data.story import Story, is_readable, language_of
from lstc.data.taxonomy import Taxonomy
from lstc.errors import ModelError
from lstc.evaluation.measure import Evaluation, Outcome, measure
from lstc.linguistics.language import detect_language
from lstc.models.analyser import analyser_for
from lstc.models.compatibility import check_beside
from lstc.models.model import Model
from lstc.models.model_set import ModelSet
from lstc.models.overrides import FORCED_MARGIN
from lstc.models.tagging import tag, untagged
from lstc.util.arrays import Floats

_log = logging.getLogger(__name__)
# Enough to share the overheads of scoring, without holding the analyses of a whole archive.
_SCORED_AT_ONCE = 256


class Tagger:
    """Classifies batches of stories, keeping the model and its analyser loaded between them."""

    def __init__(
        self,
        model: Model,
        lexicon: Lexicon | None = None,
        names: str | None = None,
        beside: Sequence[Model] = (),
    ) -> None:
        for it in beside:
            check_beside(model.card, it.card, it.file.name)
            it.warm_up()
        self._models = ModelSet(model, beside)
        self._analyser = analyser_for(model.file, lexicon, names)

    def classify(self, stories: Sequence[Story], whole_batch: bool = False) -> list[Result]:
        own = self._models.main.card.language
        detected = [detect_language(story, own) for story in stories]
        is_read = [_is_for(own, *pair) for pair in zip(stories, detected, strict=True)]
        with _uncollected() if self._analyser.level == "fast" else contextlib.nullcontext():
            tagged = iter(list(self._tag(list(compress(stories, is_read)), whole_batch)))
        results = []
        for story, found, was_read in zip(stories, detected, is_read, strict=True):
            it = next(tagged) if was_read else untagged(story, language_of(story, found or own))
            results.append(it.model_copy(update={"detected_language": found}) if found else it)
        return results

    def _tag(self, stories: Sequence[Story], whole_batch: bool) -> Iterator[Result]:
        left, size = iter(stories), max(len(stories), 1) if whole_batch else _SCORED_AT_ONCE
        version = self._analyser.lexicon.version
        for batch in self._analyser.analyse_in_batches(stories, size):
            yield from tag(
                self._models, list(islice(left, len(batch))), batch, version, whole_batch
            )


def _is_for(language: str, story: Story, detected: str | None) -> bool:
    return detected in (None, language) and is_readable(story, language)


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Pause the garbage collector, which would take a tenth of the time at the level `fast`."""
    if not gc.isenabled():  # The caller has paused it, or another thread that will resume it.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def classify(
    model: Model,
    stories: Iterable[Story],
    *,
    names: str | None = None,
    beside: Sequence[Model] = (),
) -> list[Result]:
    """Classify the stories, and return in order the results that a subscriber would get.

    `names` is a transformer to take the names from: `MODEL`, or `LANGUAGE=MODEL` if it is not for
    English. It needs the `names` extra. The models `beside` add their topics, as named models do.
    """
    return Tagger(model, names=names, beside=beside).classify(list(stories))


def evaluate(model: Model, stories: Iterable[Story], *, against: Model | None = None) -> Evaluation:
    """Compare the model's topics with the stories' `source_topics`, and with another model's."""
    return measure(*outcomes([model, against] if against else [model], stories))


def outcomes(
    models: Sequence[Model],
    stories: Iterable[Story],
    *,
    lexicon: Lexicon | None = None,
    whole_batch: bool = False,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """Each model's predictions, over the same topics. One model's taxonomy applies to all."""
    first = models[0]
    if len({model.card.language for model in models}) > 1:
        raise ModelError("The models are for different languages; compare two for the same one.")
    taxonomy = _common_taxonomy(models)
    examples = Examples(stories, first.card.language, taxonomy)
    if not examples.topics:
        raise ModelError(
            "There are no labelled stories to evaluate on; give some, with their 'topics'."
        )
    if unknown := sorted(set(examples.topics) - set(taxonomy.topics_for(first.card.topics))):
        _log.warning(
            "The model was not trained on %d of these stories' topics, such as %r; "
            "they count as missed, unless a rule forces them.",
            *(len(unknown), unknown[0]),
        )

    def answers_of(model: Model) -> _Answers:
        analyser = analyser_for(model.file, lexicon)
        analyses = progress(analyser.analyse_corpus(examples.stories), len(examples.stories))
        return _answers(model, list(analyses), whole_batch)

    answers = list(map(answers_of, models))
    offered = taxonomy.topics_for(topic for it in answers for topic in it.topics)
    topics = sorted({*examples.topics, *offered})
    labels = {topic: label for topic in offered if (label := taxonomy.label(topic))}
    ids, truth = [story.id for story in examples.stories], examples.truth(topics)

    def outcome(given: _Answers) -> Outcome:
        margins, probabilities = np.full(truth.shape, -np.inf), np.zeros(truth.shape)
        # A flat model's labels become the taxonomy's codes, and imply their ancestors.
        for own, topic in enumerate(given.topics):
            for at in map(topics.index, taxonomy.topics_for([topic])):
                margins[:, at] = np.maximum(margins[:, at], given.margins[:, own])
                probabilities[:, at] = np.maximum(probabilities[:, at], given.probabilities[:, own])
        return Outcome(ids, topics, labels, margins, probabilities, truth)

    return list(map(outcome, answers))


class _Answers(NamedTuple):
    topics: list[str]
    margins: Floats
    probabilities: Floats


def _answers(model: Model, analyses: Sequence[Analysis], whole_batch: bool) -> _Answers:
    """The model's scores, and a column more for each topic that only rules give."""
    scores, by_story = (
        model.score(analyses, whole_batch),
        model.rulings(analyses),
    )
    forced = [(story, it.topic) for story, overrides in by_story.items() for it in overrides.forced]
    added = sorted({topic for _, topic in forced} - set(model.card.topics))
    is_forced = np.zeros((len(analyses), len(added)), bool)
    for story, topic in forced:
        if topic in added:
            is_forced[story, added.index(topic)] = True
    return _Answers(
        [*model.card.topics, *added],
        np.hstack([scores.margins, np.where(is_forced, FORCED_MARGIN, -np.inf)]),
        np.hstack([scores.probabilities, is_forced]),
    )


def _common_taxonomy(models: Sequence[Model]) -> Taxonomy:
    given = [model.file.taxonomy for model in models if model.file.taxonomy != Taxonomy()]
    # Older models lack the Subject Codes, so the taxonomy that has them stands for all.
    given.sort(key=lambda it: not any(concept.subject_codes for concept in it.concepts.values()))
    shapes = [it.model_dump(exclude={"concepts": {"__all__": {"subject_codes"}}}) for it in given]
    if any(shape != shapes[0] for shape in shapes):
        raise ModelError(
            "The models have different taxonomies, so they disagree on what is true; "
            "train both with the same one, or evaluate each alone."
        )
    return given[0] if given else Taxonomy()
