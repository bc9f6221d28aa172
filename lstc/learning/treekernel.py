"""The classifier of Gonçalves and Quaresma, once trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lstc.analysis import Analysis
from lstc.kernels.forest import Forest
from lstc.kernels.fragments import production_vector, subtree_vector, unit
from lstc.learning.arrays import Floats, Sparse
from lstc.learning.features import Vocabulary
from lstc.learning.scores import Scores
from lstc.learning.svm import Machines
from lstc.learning.verdict import Verdict
from lstc.learning.weighting import story_vectors
from lstc.recipe import TreeRecipe
from lstc.result import Evidence
from lstc.trees.representations import selected, tree_of, words_of
from lstc.trees.sentences import Sentence
from lstc.trees.tree import Tree

if TYPE_CHECKING:
    from lstc.kernels.subset import SubsetKernel


def features_of(chosen: list[Sentence], recipe: TreeRecipe) -> Mapping[str, float]:
    """A bag's counts, or a tree's unit vector of fragments."""
    if recipe.is_bag:
        return Counter(f"lemma:{word}" for word in words_of(chosen, recipe))
    return fragments_of(tree_of(chosen, recipe), recipe)


def fragments_of(tree: Tree, recipe: TreeRecipe) -> dict[str, float]:
    if not tree.children:
        return {}
    is_subset = recipe.kernel == "subset"
    vector = production_vector(tree) if is_subset else subtree_vector(tree, recipe.decay)
    return {f"fragment:{text}": value for text, value in unit(vector).items()}


@dataclass(frozen=True)
class Supports:
    """The training trees and their dual weights, for the exact subset-tree kernel."""

    forest: Forest
    kernel: "SubsetKernel"
    log_norms: Floats
    machines: Machines

    def decisions(self, trees: Sequence[Tree]) -> Floats:
        rows = [self.kernel.row(tree, self.log_norms) for tree in trees]
        return self.machines.decisions(np.reshape(rows, (len(trees), len(self.log_norms))))

    def to_parts(self) -> dict[str, Any]:
        own = {"forest/log_norms": self.log_norms}
        return own | self.forest.to_parts() | self.machines.to_parts("supports")

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], decay: float) -> "Supports":
        from lstc.kernels.subset import SubsetKernel  # Only exact models wait for Numba.

        forest, machines = Forest.from_parts(parts), Machines.from_parts("supports", parts)
        return cls(forest, SubsetKernel(forest, decay), parts["forest/log_norms"], machines)


@dataclass(frozen=True)
class TreeClassifier:
    recipe: TreeRecipe
    vocabulary: Vocabulary
    idf: Floats | None
    """For a bag."""
    machines: Machines
    """Over the features. Beside `supports`, they only explain."""
    supports: Supports | None
    verdict: Verdict

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        chosen = [selected(analysis, self.recipe) for analysis in analyses]
        vectors = weighed(
            self.vocabulary.count([features_of(it, self.recipe) for it in chosen]), self.idf
        )
        if self.supports:
            decisions = self.supports.decisions([tree_of(it, self.recipe) for it in chosen])
        else:
            decisions = self.machines.decisions(vectors)
        has_features = np.diff(vectors.indptr)[:, None] > 0  # Or the intercepts alone would decide.
        margins = np.where(has_features, self.verdict.margins(decisions), -np.inf)
        return Scores(margins, self.verdict.probabilities(decisions), vectors)

    def evidence(self, scores: Scores, story: int, topic: int) -> list[Evidence]:
        return scores.evidence(story, topic, self.machines.weights, self.vocabulary)

    def to_parts(self) -> dict[str, Any]:
        return {
            "features": self.vocabulary.features,
            "idf": self.idf,
            **self.machines.to_parts("machines"),
            **(self.supports.to_parts() if self.supports else {}),
            **self.verdict.to_parts(),
        }

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], parts: Mapping[str, Any]) -> "TreeClassifier":
        recipe = TreeRecipe.model_validate(settings)
        vocabulary, idf = Vocabulary(parts["features"]), parts["idf"]
        machines, size = Machines.from_parts("machines", parts), len(vocabulary.features)
        if machines.weights.shape[0] != size or (idf is not None and idf.shape != (size,)):
            raise ValueError("its weights are for other features")
        return cls(
            recipe,
            vocabulary,
            idf,
            machines,
            Supports.from_parts(parts, recipe.decay) if "forest/log_norms" in parts else None,
            Verdict.from_parts(parts),
        )


def weighed(features: Sparse, idf: Floats | None) -> Sparse:
    return features if idf is None else story_vectors(features, idf, damped=True)
