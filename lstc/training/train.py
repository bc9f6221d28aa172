"""Train a model on labelled stories, or on a taxonomy's definitions."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from lstc.classifiers.interface import Trained, TrainingSet
from lstc.classifiers.registry import MethodName, config_for, method_named
from lstc.data.analysis import Analysis
from lstc.data.config import DEFAULT_PIPELINE, AnalysisLevel, MethodConfig
from lstc.data.examples import Examples, Progress, no_progress
from lstc.data.lexicon import BESIDE_SENSES, Lexicon
from lstc.data.model_card import Card
from lstc.data.story import Story
from lstc.data.taxonomy import Taxonomy
from lstc.errors import ModelError
from lstc.formats.vocabularies.taxonomies import read_taxonomy
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.corpus import parse_corpus
from lstc.linguistics.distilled.model import DistilledModel, distillation_sample
from lstc.linguistics.names.choice import by_language
from lstc.linguistics.pipeline import Level
from lstc.models.model import Model
from lstc.models.model_file import write_model
from lstc.training.method_selection import fit_best_method

_log = logging.getLogger(__name__)

Fit = Callable[[TrainingSet], Trained]


def train(
    stories: Iterable[Story] = (),
    *,
    method: MethodName = "auto",
    analysis: AnalysisLevel = "full",
    pipeline: str | os.PathLike[str] = DEFAULT_PIPELINE,
    taxonomy: str | os.PathLike[str] | None = None,
    separator: str | None = None,
    lexicon: Lexicon | None = None,
    names_from: str | None = None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Model:
    """Train a model on the stories' `source_topics`. docs/python.md lists the `choices`."""
    config = config_for(method, choices)
    config.check_level(analysis)
    if analysis != "fast" and names_from is not None and by_language([names_from]):
        raise ModelError(
            "Only the analysis level fast learns names from a transformer; choose that level, "
            "or give --names to `trevi classify` or `trevi up` instead."
        )
    level: Level = "tags" if analysis == "tags" else "full"
    analyser = Analyser.for_pipeline(os.fspath(pipeline), lexicon, level, names_from)
    language = analyser.pipeline.language
    concepts = read_taxonomy(taxonomy, language).concepts if taxonomy else {}
    scheme = Taxonomy(concepts=concepts, separator=separator or None)
    examples = Examples(stories, language, scheme)
    _check_fit(examples.topics, scheme)
    if analysis == "fast":
        analyser = fast_analyser(analyser, examples.stories, progress)
    if method == "auto" and choices.keys() <= {"encoder"}:
        fit = partial(fit_best_method, encoder=choices.get("encoder"))
        return learn(examples, scheme, analyser, fit, progress)
    return learn(examples, scheme, analyser, fitter(config), progress)


def fitter(config: MethodConfig) -> Fit:
    return lambda data: method_named(config.method).fit(data, config)


def learn(
    examples: Examples,
    scheme: Taxonomy,
    analyser: Analyser,
    fit: Fit,
    progress: Progress = no_progress,
) -> Model:
    """Train a model with an existing taxonomy and analyser, such as another model's."""
    language = analyser.pipeline.language

    def analyses() -> Iterable[Analysis]:
        return progress(analyser.analyse_corpus(examples.stories), len(examples.stories))

    data = TrainingSet(
        examples, scheme, language, analyses, analyser.analyse_corpus, analyser.level
    )
    classifier, topics = fit(data)
    if unseen := set(scheme.live()).difference(topics):
        _log.warning(
            "%d of the taxonomy's topics, such as %r, have no example and will never be given; "
            "--method definitions keeps them.",
            *(len(unseen), min(unseen)),
        )
    card = Card(
        method=classifier.config.method,
        language=language,
        pipeline=analyser.pipeline.name,
        pipeline_version=analyser.pipeline.version,
        analysis=analyser.level,
        examples=len(examples.stories),
        topics=topics,
        labels={topic: label for topic in topics if (label := scheme.label(topic))},
        settings=classifier.config.to_record(),
    )
    # Senses change no feature, and an ontology would dwarf the model.
    entries = analyser.entries(*BESIDE_SENSES)
    content = write_model(
        card, classifier.to_parts(), entries, scheme, examples.stories, analyser.distilled
    )
    return Model(content, name="just trained")


def fast_analyser(
    teacher: Analyser, stories: Sequence[Story], progress: Progress = no_progress
) -> Analyser:
    """Distil a fast analyser. The classifier trains on its output, to adapt to its mistakes."""
    chosen = distillation_sample(stories)
    _log.info("Teaching a fast tagger with the full analyses of %d stories.", len(chosen))
    parses = list(progress(parse_corpus(teacher.pipeline, chosen), len(chosen)))
    if transformer := teacher.transformer:
        _log.info("Teaching it names with %s, which is slow.", transformer.name)
        parses = list(progress(transformer.recognise_corpus(parses), len(parses)))
    distilled = DistilledModel.distil(parses, teacher.pipeline.language)
    return Analyser(teacher.pipeline, teacher.lexicon, distilled)


def _check_fit(topics: list[str], taxonomy: Taxonomy) -> None:
    outside = [topic for topic in topics if topic not in taxonomy.concepts]
    if taxonomy.concepts and 0 < len(outside) == len(topics):
        raise ModelError(
            f"No label is in the taxonomy: the stories have such as {outside[0]!r}, and it has "
            f"such as {next(iter(taxonomy.concepts))!r}; label them with its codes or names."
        )
    if taxonomy.concepts and outside:
        _log.warning(
            "%d labels, such as %r, are not in the taxonomy; they are topics with no parent.",
            *(len(outside), outside[0]),
        )
    if taxonomy.separator and not any(
        taxonomy.separator in it for it in [*topics, *taxonomy.concepts]
    ):
        _log.warning("No label has the separator %r in it.", taxonomy.separator)
