"""Labelled stories in, a model out."""

import logging
import os
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from lstc.card import Card
from lstc.errors import ModelError, first_fault
from lstc.examples import Examples, Progress, unseen
from lstc.formats.taxonomies import read_taxonomy
from lstc.learning.features import bag_of
from lstc.learning.fitting import Trainer, Trial
from lstc.learning.folds import FOLDS
from lstc.learning.hierarchy import Hierarchy
from lstc.learning.model import Model
from lstc.learning.modelfile import write_model
from lstc.lexicon import BESIDE_SENSES, Lexicon
from lstc.linguistics.analyser import Analyser
from lstc.recipe import DEFAULT_PIPELINE, Recipe
from lstc.story import Story
from lstc.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def train(
    stories: Iterable[Story],
    *,
    pipeline: str | os.PathLike[str] = DEFAULT_PIPELINE,
    taxonomy: str | os.PathLike[str] | None = None,
    separator: str | None = None,
    lexicon: Lexicon | None = None,
    progress: Progress = unseen,
    **choices: Any,
) -> Model:
    """Learn the stories' `source_topics`. docs/python.md lists the `choices`."""
    try:
        recipe = Recipe(**choices)
    except ValidationError as error:
        raise ModelError(f"Cannot train: {first_fault(error)}.") from None
    analyser = Analyser.for_pipeline(os.fspath(pipeline), lexicon)
    language = analyser.pipeline.language
    concepts = read_taxonomy(taxonomy, language).concepts if taxonomy else {}
    scheme = Taxonomy(concepts=concepts, separator=separator or None)
    examples = Examples(stories, language, scheme)
    _check_fit(examples.topics, scheme)
    truth = examples.truth(examples.topics)
    if truth.all():
        raise ModelError(
            "There is nothing to tell apart: every story has the same topics; "
            "add stories on other topics."
        )
    analyses = progress(analyser.analyse_corpus(examples.stories), len(examples.stories))
    bags = [bag_of(analysis, recipe) for analysis in analyses]
    if not any(bags):
        raise ModelError(
            f"The pipeline {pipeline} finds no noun, verb or adjective in the stories; "
            "use one with a tagger, for the stories' language."
        )
    trainer = Trainer(bags, truth, recipe, Hierarchy(examples.topics, scheme))
    if recipe.weighting and recipe.inference:
        classifier = trainer.fit(recipe.weighting, recipe.inference)
    else:
        _explain(trials := trainer.pre_analysis())
        classifier = trainer.fit(trials[0].weighting, trials[0].inference)
    card = Card(
        method="lstc",
        language=language,
        pipeline=analyser.pipeline.name,
        pipeline_version=analyser.pipeline.version,
        examples=len(examples.stories),
        topics=examples.topics,
        labels={topic: label for topic in examples.topics if (label := scheme.label(topic))},
        settings=classifier.recipe.to_record(),
    )
    # Senses change no feature, and an ontology would dwarf the model.
    entries = analyser.entries(*BESIDE_SENSES)
    content = write_model(card, classifier.to_parts(), entries, scheme, examples.stories)
    return Model(content, name="just trained")


def _check_fit(topics: list[str], taxonomy: Taxonomy) -> None:
    outside = [topic for topic in topics if topic not in taxonomy.concepts]
    if taxonomy.concepts and len(outside) == len(topics):
        raise ModelError(
            f"No label is in the taxonomy: the stories have such as {outside[0]!r}, and it has "
            f"such as {next(iter(taxonomy.concepts))!r}; label them with its codes or names."
        )
    if taxonomy.concepts and outside:
        _log.warning(
            "%d labels, such as %r, are not in the taxonomy; they are topics with no parent.",
            *(len(outside), outside[0]),
        )
    if taxonomy.separator and not any(taxonomy.separator in topic for topic in topics):
        _log.warning("No label has the separator %r in it.", taxonomy.separator)


def _explain(trials: list[Trial]) -> None:
    _log.info("Micro-F1 in %d-fold cross-validation on the training stories:", FOLDS)
    for weighting in dict.fromkeys(trial.weighting for trial in trials):
        row = sorted((it.inference, it.micro_f1) for it in trials if it.weighting == weighting)
        _log.info("  %-8s %s", weighting, "  ".join(f"{rule} {f1:.3f}" for rule, f1 in row))
    best, second = trials[:2]
    _log.info(
        "Chose %s with %s: it is %.3f ahead of %s with %s.",
        *(best.weighting, best.inference, best.micro_f1 - second.micro_f1),
        *(second.weighting, second.inference),
    )
