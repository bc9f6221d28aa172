"""The classifier of Gonçalves and Quaresma, once trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lstc.classifiers.decision import Verdict
from lstc.classifiers.evidence import Scores
from lstc.classifiers.one_vs_rest import Machines
from lstc.classifiers.tree_kernel.kernels.forest import Forest
from lstc.classifiers.tree_kernel.kernels.fragments import production_vector, subtree_vector, unit
from lstc.classifiers.tree_kernel.representations import selected, tree_of, words_of
from lstc.classifiers.vocabulary import Vocabulary
from lstc.classifiers.weighting import story_vectors
from lstc.data.analysis import Analysis
from lstc.data.config import TreeConfig
from lstc.data.result import Evidence
from lstc.trees.sentences import Sentence
from lstc.trees.tree import Tree
from lstc.util.arrays import Floats, Sparse

if TYPE_CHECKING:
    from lstc.classifiers.tree_kernel.kernels.subset import SubsetKernel


def features_of(chosen: list[Sentence], config: TreeConfig) -> Mapping[str, float]:
    """A bag's counts, or a tree's unit vector of fragments."""
    if config.is_bag:
        return Counter(f"lemma:{word}" for word in words_of(chosen, config))
    return fragments_of(tree_of(chosen, config), config)


def fragments_of(tree: Tree, config: TreeConfig) -> dict[str, float]:
    if not tree.children:
        return {}
    is_subset = config.kernel == "subset"
    vector = production_vector(tree) if is_subset else subtree_vector(tree, config.decay)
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
        from lstc.classifiers.tree_kernel.kernels.subset import (
            SubsetKernel,  # Only exact models wait for Numba.
        )

        forest, machines = Forest.from_parts(parts), Machines.from_parts("supports", parts)
        return cls(forest, SubsetKernel(forest, decay), parts["forest/log_norms"], machines)


@dataclass(frozen=True)
class TreeClassifier:
    config: TreeConfig
    vocabulary: Vocabulary
    idf: Floats | None
    """For a bag."""
    machines: Machines
    """Over the features. Beside `supports`, they only explain."""
    supports: Supports | None
    verdict: Verdict

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        chosen = [selected(analysis, self.config) for analysis in analyses]
        vectors = weighed(
            self.vocabulary.count([features_of(it, self.config) for it in chosen]), self.idf
        )
        if self.supports:
            decisions = self.supports.decisions([tree_of(it, self.config) for it in chosen])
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
        config = TreeConfig.model_validate(settings)
        vocabulary, idf = Vocabulary(parts["features"]), parts["idf"]
        machines, size = Machines.from_parts("machines", parts), len(vocabulary.features)
        if machines.weights.shape[0] != size or (idf is not None and idf.shape != (size,)):
            raise ValueError("its weights are for other features")
        return cls(
            config,
            vocabulary,
            idf,
            machines,
            Supports.from_parts(parts, config.decay) if "forest/log_norms" in parts else None,
            Verdict.from_parts(parts),
        )


def weighed(features: Sparse, idf: Floats | None) -> Sparse:
    return features if idf is None else story_vectors(features, idf, damped=True)
