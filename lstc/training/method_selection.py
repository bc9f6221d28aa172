"""Fit the method that a recipe names or, where the choice is open, the one that suits the data."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from lstc.classifiers.definitions.classifier import DefinitionsClassifier, fit_definitions
from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.profile.classifier import ProfileClassifier
from lstc.classifiers.profile.training import Trainer, fit_lstc
from lstc.classifiers.svm.classifier import SvmClassifier
from lstc.classifiers.svm.training import fit_linear
from lstc.classifiers.svm.vectorizer import Vectorizer, features_in
from lstc.classifiers.tree_kernel.classifier import TreeClassifier
from lstc.classifiers.tree_kernel.representations import selected
from lstc.classifiers.tree_kernel.training import fit_trees
from lstc.classifiers.vocabulary import Bag, bag_of
from lstc.data.analysis import Analysis
from lstc.data.config import AnyConfig, DefinitionsConfig, ProfileConfig, SvmConfig, TreeConfig
from lstc.data.examples import Examples
from lstc.data.taxonomy import Taxonomy
from lstc.errors import ModelError
from lstc.linguistics.encoder import Encoder, choose_encoder, named, opening
from lstc.util.arrays import Flags, Floats

_log = logging.getLogger(__name__)

Fitted = SvmClassifier | ProfileClassifier | TreeClassifier | DefinitionsClassifier


@dataclass(frozen=True)
class TrainingSet:
    examples: Examples
    taxonomy: Taxonomy
    language: str
    analyses: Callable[[], Iterable[Analysis]]
    """Each call goes through the examples again, so that they are never all held at once."""

    def labels(self) -> Flags:
        if not self.examples.stories:
            raise ModelError(
                "There are no stories to learn from; "
                "give some, or a --taxonomy with no option of a method."
            )
        if (labels := self.examples.truth(self.examples.topics)).all():
            raise ModelError(
                "There is nothing to tell apart: every story has the same topics; "
                "add stories on other topics."
            )
        return labels

    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.examples.topics, self.taxonomy)


def fit(lessons: TrainingSet, config: AnyConfig, is_open: bool) -> tuple[list[str], Fitted]:
    """The classifier, and the topics of its columns."""
    topics = lessons.examples.topics
    if isinstance(config, TreeConfig):
        choose = partial(selected, config=config)
        return topics, fit_trees(lambda: map(choose, lessons.analyses()), lessons.labels(), config)
    if isinstance(config, ProfileConfig):
        labels = lessons.labels()
        return topics, fit_lstc(lessons.analyses(), labels, config, lessons.hierarchy())
    encoder, count = choose_encoder(config.encoder, lessons.language), len(lessons.examples.stories)
    is_sparse = count < len(lessons.taxonomy.live()) and bool(encoder or not count)
    if isinstance(config, DefinitionsConfig) or (is_open and is_sparse):
        return _from_definitions(lessons, encoder)
    if topics and (unseen := set(lessons.taxonomy.live()).difference(topics)):
        _log.warning(
            "%d of the taxonomy's topics, such as %r, have no example and will never be given; "
            "--method definitions keeps them.",
            *(len(unseen), min(unseen)),
        )
    return topics, _from_examples(lessons, config, encoder, is_open)


def _from_definitions(
    lessons: TrainingSet, encoder: Encoder | None
) -> tuple[list[str], DefinitionsClassifier]:
    topics = sorted(
        lessons.taxonomy.topics_for([*lessons.taxonomy.live(), *lessons.examples.topics])
    )
    if len(topics) < 2:
        raise ModelError("Learning from definitions needs several topics; give a --taxonomy.")
    if encoder is None:
        raise ModelError(
            "Learning from definitions needs a sentence encoder. Install the embeddings extra "
            "(`pip install '.[embeddings]'` in a clone) and, unless for English, name an --encoder."
        )
    _log.info("Learning %d topics from their names, definitions and examples.", len(topics))
    openings = list(map(opening, lessons.analyses())) if lessons.examples.stories else []
    labels, config = lessons.examples.truth(topics), DefinitionsConfig(encoder=encoder.name)
    embeddings = _embed(encoder, openings)
    return topics, fit_definitions(topics, lessons.taxonomy, embeddings, labels, config)


def _from_examples(
    lessons: TrainingSet, config: SvmConfig, encoder: Encoder | None, is_open: bool
) -> SvmClassifier | ProfileClassifier:
    labels, hierarchy = lessons.labels(), lessons.hierarchy()
    openings: list[str] = []
    rival_bags: list[Bag] = []

    def bags() -> Iterator[Bag]:
        for analysis in lessons.analyses():
            openings.extend([opening(analysis)] if encoder else [])
            rival_bags.extend([bag_of(analysis, ProfileConfig())] if is_open else [])
            yield features_in(analysis)

    spaces, vectors = Vectorizer.learn(bags())
    embeddings = _embed(encoder, openings) if encoder else None
    pinned = config.model_copy(update={"encoder": encoder.name if encoder else None})
    linear, micro_f1 = fit_linear(
        spaces,
        vectors,
        embeddings,
        labels,
        pinned,
        hierarchy,
        must_encode=bool(named(config.encoder)),
    )
    if not any(rival_bags):
        return linear
    rival = Trainer(rival_bags, labels, ProfileConfig(weighting="rocchio"), hierarchy)
    best = rival.pre_analysis()[0]
    # One standard error: on a few stories, either can be ahead by chance.
    is_beaten = best.micro_f1 > micro_f1 + np.sqrt(0.25 / len(labels))
    _log.info(
        "The stories have %s. In cross-validation, micro-F1 is %.3f for svm and %.3f for lstc: "
        "chose %s.",
        "one topic each" if (labels.sum(axis=1) == 1).all() else "any number of topics",
        *(micro_f1, best.micro_f1, "lstc" if is_beaten else "svm"),
    )
    return rival.fit(best.weighting, best.inference) if is_beaten else linear


def _embed(encoder: Encoder, openings: list[str]) -> Floats:
    if len(openings) >= 1_000:
        _log.info("Encoding the stories with %s; --encoder none skips this.", encoder.name)
    return np.array(list(encoder.encode_corpus(openings)))
