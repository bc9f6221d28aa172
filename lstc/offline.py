"""Train, evaluate and classify in this process, with no servers."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from lstc.analysis import Analysis
from lstc.card import Card
from lstc.errors import ModelError
from lstc.learning.arrays import Flags
from lstc.learning.classifier import Lstc
from lstc.learning.evaluation import Evaluation, measure
from lstc.learning.features import bag_of
from lstc.learning.model import Model
from lstc.learning.modelfile import write_model
from lstc.learning.tagging import tag, untagged
from lstc.lexicon import Lexicon
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.fetching import portable_name
from lstc.linguistics.pipeline import shared_pipeline
from lstc.result import Result
from lstc.story import Story, language_of

_log = logging.getLogger(__name__)

DEFAULT_PIPELINE = "en_core_web_sm"

Progress = Callable[[Iterator[Analysis], int], Iterable[Analysis]]
"""Wraps a run of analyses, given their number, to show how far it has got."""


def unseen(analyses: Iterator[Analysis], total: int) -> Iterator[Analysis]:
    return analyses


def train(
    stories: Iterable[Story],
    *,
    pipeline: str = DEFAULT_PIPELINE,
    labels: Mapping[str, str] | None = None,
    lexicon: Lexicon | None = None,
    progress: Progress = unseen,
) -> Model:
    """Learn the stories' `source_topics`. `labels` names the topics, where they are codes."""
    analyser = Analyser(shared_pipeline(portable_name(pipeline)), lexicon or Lexicon())
    examples = _examples(stories, analyser.pipeline.language)
    topics = sorted({topic for story in examples for topic in story.source_topics or ()})
    truth = _truth(examples, topics)
    if truth.all():
        raise ModelError(
            "There is nothing to tell apart: every story has the same topics; "
            "add stories on other topics."
        )
    bags = [bag_of(each) for each in progress(analyser.analyse_corpus(examples), len(examples))]
    if not any(bags):
        raise ModelError(
            f"The pipeline {pipeline} finds no noun, verb or adjective in the stories; "
            "use one with a tagger, for the stories' language."
        )
    card = Card(
        method="lstc",
        language=analyser.pipeline.language,
        pipeline=analyser.pipeline.name,
        pipeline_version=analyser.pipeline.version,
        examples=len(examples),
        topics=topics,
        labels=dict(labels or {}),
        settings={"weighting": "rocchio", "inference": "rds"},
    )
    parts = Lstc.fit(bags, truth).to_parts()
    return Model(write_model(card, parts, analyser.lexicon, examples), name="just trained")


def evaluate(
    model: Model,
    stories: Iterable[Story],
    *,
    lexicon: Lexicon | None = None,
    progress: Progress = unseen,
) -> Evaluation:
    """Compare the model's topics with the stories' `source_topics`."""
    examples = _examples(stories, model.card.language)
    given = {topic for story in examples for topic in story.source_topics or ()}
    if unknown := sorted(given - set(model.card.topics)):
        _log.warning(
            "The model was not trained on %d of these stories' topics, such as %r; "
            "they count as missed.",
            *(len(unknown), unknown[0]),
        )
    analyses = _analyser(model, lexicon).analyse_corpus(examples)
    scores = model.classifier.score(list(progress(analyses, len(examples))))
    padding = ((0, 0), (0, len(unknown)))
    margins = np.pad(scores.margins, padding, constant_values=-np.inf)
    topics = model.card.topics + unknown
    probabilities = np.pad(scores.probabilities, padding)
    return measure(topics, model.card.labels, margins, probabilities, _truth(examples, topics))


def classify(
    model: Model, stories: Iterable[Story], *, lexicon: Lexicon | None = None
) -> list[Result]:
    """What a subscriber would get for each story, in order."""
    stories = list(stories)
    analyser, language = _analyser(model, lexicon), model.card.language
    readable = [story for story in stories if _is_readable(story, language)]
    analyses = list(analyser.analyse_corpus(readable))
    tagged = iter(tag(model, readable, analyses, analyser.lexicon.version))
    return [
        next(tagged)
        if _is_readable(story, language)
        else untagged(story, language_of(story, language))
        for story in stories
    ]


def _analyser(model: Model, lexicon: Lexicon | None) -> Analyser:
    overlay = Lexicon() if lexicon is None else lexicon
    return Analyser.for_model(model.card, model.file.lexicon.overlaid(overlay))


def _is_readable(story: Story, language: str) -> bool:
    return story.status == "usable" and language_of(story, language) == language


def _examples(stories: Iterable[Story], language: str) -> list[Story]:
    stories = list(stories)
    examples = [s for s in stories if s.source_topics is not None and _is_readable(s, language)]
    if not any(story.source_topics for story in examples):
        raise ModelError(
            f"No usable story in the language {language!r} has a topic; "
            "give each a list of 'topics', and train with a --pipeline for their language."
        )
    if left_out := len(stories) - len(examples):
        _log.warning(
            "Left out %d stories that are unlabelled, withdrawn or not in the language %r.",
            *(left_out, language),
        )
    return examples


def _truth(stories: Sequence[Story], topics: Sequence[str]) -> Flags:
    columns = {topic: column for column, topic in enumerate(topics)}
    truth = np.zeros((len(stories), len(topics)), bool)
    for row, story in enumerate(stories):
        truth[row, [columns[topic] for topic in story.source_topics or ()]] = True
    return truth
