"""The classifier of Gonçalves and Quaresma, once trained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from lstc.classifiers.calibration import Calibration
from lstc.classifiers.decision import Decision
from lstc.classifiers.evidence import linear_evidence
from lstc.classifiers.interface import Pairs, Scores
from lstc.classifiers.one_vs_rest import Machines
from lstc.classifiers.similarities import SimilarityScale
from lstc.classifiers.tree_kernel.config import TreeConfig, TreeConstants
from lstc.classifiers.tree_kernel.kernels.forest import Forest
from lstc.classifiers.tree_kernel.kernels.fragments import production_vector, subtree_vector, unit
from lstc.classifiers.tree_kernel.representations import selected, tree_of, words_of
from lstc.classifiers.vocabulary import Vocabulary
from lstc.classifiers.weighting import story_vectors
from lstc.data.analysis import Analysis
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
        # Only exact models wait for Numba.
        from lstc.classifiers.tree_kernel.kernels.subset import SubsetKernel

        forest, machines = Forest.from_parts(parts), Machines.from_parts("supports", parts)
        return cls(forest, SubsetKernel(forest, decay), parts["forest/log_norms"], machines)


@dataclass(frozen=True)
class TreeClassifier:
    config: TreeConfig
    constants: TreeConstants
    vocabulary: Vocabulary
    idf: Floats | None
    """For a bag."""
    machines: Machines
    """Over the features. Beside `supports`, they only explain."""
    supports: Supports | None
    decision: Decision
    scale: SimilarityScale
    calibration: Calibration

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
        margins = np.where(has_features, self.decision.margins(decisions), -np.inf)
        signals = self.scale.signals(as_similarities(decisions, self.constants))
        return Scores(margins, self.calibration.probabilities(signals), vectors)

    def evidence(self, scores: Scores, pairs: Pairs) -> list[list[Evidence]]:
        return linear_evidence(scores.vectors, self.machines.weights, self.vocabulary, pairs)

    def to_parts(self) -> dict[str, Any]:
        return {
            "constants": self.constants.to_record(),
            "features": self.vocabulary.features,
            "idf": self.idf,
            **self.machines.to_parts("machines"),
            **(self.supports.to_parts() if self.supports else {}),
            **self.decision.to_parts(),
            **self.scale.to_parts(),
            **self.calibration.to_parts(),
        }

    @classmethod
    def from_parts(cls, config: TreeConfig, parts: Mapping[str, Any]) -> "TreeClassifier":
        vocabulary, idf = Vocabulary(parts["features"]), parts["idf"]
        machines, size = Machines.from_parts("machines", parts), len(vocabulary.features)
        if machines.weights.shape[0] != size or (idf is not None and idf.shape != (size,)):
            raise ValueError("its weights are for other features")
        return cls(
            config,
            TreeConstants.model_validate(parts["constants"]),
            vocabulary,
            idf,
            machines,
            Supports.from_parts(parts, config.decay) if "forest/log_norms" in parts else None,
            Decision.from_parts(parts),
            SimilarityScale.from_parts(parts),
            Calibration.from_parts(parts),
        )


def as_similarities(decisions: Floats, constants: TreeConstants) -> Floats:
    return np.asarray(expit(constants.steepness * decisions))


def weighed(features: Sparse, idf: Floats | None) -> Sparse:
    return features if idf is None else story_vectors(features, idf, damped=True)
