"""Fit the method that a recipe names or, where the choice is open, the one that suits the data."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from lstc.analysis import Analysis
from lstc.errors import ModelError
from lstc.examples import Examples
from lstc.learning.arrays import Flags, Floats
from lstc.learning.classifier import Lstc
from lstc.learning.definitions import Definitions, fit_definitions
from lstc.learning.features import Bag, bag_of
from lstc.learning.fitting import Trainer, fit_lstc
from lstc.learning.hierarchy import Hierarchy
from lstc.learning.linear import LinearClassifier
from lstc.learning.linearfitting import fit_linear
from lstc.learning.spaces import Spaces, features_in
from lstc.learning.treefitting import fit_trees
from lstc.learning.treekernel import TreeClassifier
from lstc.linguistics.encoder import Encoder, choose_encoder, named, opening
from lstc.recipe import AnyRecipe, DefinitionsRecipe, Recipe, SvmRecipe, TreeRecipe
from lstc.taxonomy import Taxonomy
from lstc.trees.representations import selected

_log = logging.getLogger(__name__)

Fitted = LinearClassifier | Lstc | TreeClassifier | Definitions


@dataclass(frozen=True)
class Lessons:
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


def fit(lessons: Lessons, recipe: AnyRecipe, is_open: bool) -> tuple[list[str], Fitted]:
    """The classifier, and the topics of its columns."""
    topics = lessons.examples.topics
    if isinstance(recipe, TreeRecipe):
        choose = partial(selected, recipe=recipe)
        return topics, fit_trees(lambda: map(choose, lessons.analyses()), lessons.labels(), recipe)
    if isinstance(recipe, Recipe):
        labels = lessons.labels()
        return topics, fit_lstc(lessons.analyses(), labels, recipe, lessons.hierarchy())
    encoder, count = choose_encoder(recipe.encoder, lessons.language), len(lessons.examples.stories)
    is_sparse = count < len(lessons.taxonomy.live()) and bool(encoder or not count)
    if isinstance(recipe, DefinitionsRecipe) or (is_open and is_sparse):
        return _from_definitions(lessons, encoder)
    if topics and (unseen := set(lessons.taxonomy.live()).difference(topics)):
        _log.warning(
            "%d of the taxonomy's topics, such as %r, have no example and will never be given; "
            "--method definitions keeps them.",
            *(len(unseen), min(unseen)),
        )
    return topics, _from_examples(lessons, recipe, encoder, is_open)


def _from_definitions(lessons: Lessons, encoder: Encoder | None) -> tuple[list[str], Definitions]:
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
    labels, recipe = lessons.examples.truth(topics), DefinitionsRecipe(encoder=encoder.name)
    embeddings = _embed(encoder, openings)
    return topics, fit_definitions(topics, lessons.taxonomy, embeddings, labels, recipe)


def _from_examples(
    lessons: Lessons, recipe: SvmRecipe, encoder: Encoder | None, is_open: bool
) -> LinearClassifier | Lstc:
    labels, hierarchy = lessons.labels(), lessons.hierarchy()
    openings: list[str] = []
    rival_bags: list[Bag] = []

    def bags() -> Iterator[Bag]:
        for analysis in lessons.analyses():
            openings.extend([opening(analysis)] if encoder else [])
            rival_bags.extend([bag_of(analysis, Recipe())] if is_open else [])
            yield features_in(analysis)

    spaces, vectors = Spaces.learn(bags())
    embeddings = _embed(encoder, openings) if encoder else None
    pinned = recipe.model_copy(update={"encoder": encoder.name if encoder else None})
    linear, micro_f1 = fit_linear(
        spaces,
        vectors,
        embeddings,
        labels,
        pinned,
        hierarchy,
        must_encode=bool(named(recipe.encoder)),
    )
    if not any(rival_bags):
        return linear
    rival = Trainer(rival_bags, labels, Recipe(weighting="rocchio"), hierarchy)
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
