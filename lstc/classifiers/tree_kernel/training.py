"""Train the tree-kernel classifier: as a linear model wherever the kernel allows it."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np

from lstc.classifiers.cross_validation import out_of_fold
from lstc.classifiers.decision import Decision, best_thresholds, is_single_label
from lstc.classifiers.interface import Trained, TrainingSet
from lstc.classifiers.one_vs_rest import Machines, kernel_machines, linear_machines
from lstc.classifiers.similarities import calibrate
from lstc.classifiers.tree_kernel.classifier import (
    Supports,
    TreeClassifier,
    as_similarities,
    features_of,
    fragments_of,
    weighed,
)
from lstc.classifiers.tree_kernel.config import TreeConfig, TreeConstants
from lstc.classifiers.tree_kernel.kernels.forest import Forest
from lstc.classifiers.tree_kernel.kernels.fragments import first_order_error
from lstc.classifiers.tree_kernel.representations import selected, tree_of
from lstc.classifiers.vocabulary import Vocabulary
from lstc.classifiers.weighting import idf
from lstc.errors import ModelError
from lstc.trees.sentences import Sentence
from lstc.util.arrays import Flags, Floats, Sparse

_log = logging.getLogger(__name__)

# The first-order term stands in for the kernel if it is this close for this share of the stories.
MAX_ERROR, OF_STORIES = 0.01, 0.99
# The exact kernel needs 8n² bytes, and most of that again for a fold.
MAX_EXACT_STORIES = 15_000


def fit_trees(data: TrainingSet, config: TreeConfig) -> Trained:
    def stories() -> Iterator[list[Sentence]]:
        return (selected(analysis, config) for analysis in data.analyses())

    labels, constants = data.labels(), TreeConstants()
    may_be_rough = config.kernel == "subset" and not config.is_bag
    errors: list[float] = []

    def features() -> Iterator[Mapping[str, float]]:
        for chosen in stories():
            if may_be_rough:
                errors.append(first_order_error(tree := tree_of(chosen, config), config.decay))
            yield fragments_of(tree, config) if may_be_rough else features_of(chosen, config)

    if may_be_rough and config.exact:
        _check_size(labels)
    vocabulary, found = Vocabulary.learn(features())
    if not vocabulary.features:
        raise ModelError(
            "No story has a sentence to learn from; "
            "use a --pipeline with a parser, for the stories' language, and --sentences all."
        )
    weights = idf(found) if config.is_bag else None
    vectors = weighed(found, weights)
    if may_be_rough and (config.exact or not _is_close(errors)):
        _check_size(labels)
        forest = Forest.of(tree_of(chosen, config) for chosen in stories())
        supports, own, held_out = _fit_exactly(forest, labels, config)
        dual = supports.machines
        machines = Machines(Sparse(vectors.T @ dual.weights), dual.intercepts)
        config = config.model_copy(update={"exact": True})
    else:
        supports, (machines, own, held_out) = None, _fit_linearly(vectors, labels, config)
    decision = Decision(None if is_single_label(labels) else best_thresholds(own, held_out, labels))
    scale, calibration = calibrate(
        as_similarities(own, constants), as_similarities(held_out, constants), labels
    )
    classifier = TreeClassifier(
        config, constants, vocabulary, weights, machines, supports, decision, scale, calibration
    )
    return Trained(classifier, data.examples.topics)


def _fit_linearly(
    vectors: Sparse, labels: Flags, config: TreeConfig
) -> tuple[Machines, Floats, Floats]:
    """The SVMs, and the training stories' decision values: their own, and out of fold."""

    def decisions(rest: Flags, fold: Flags) -> Floats:
        return linear_machines(vectors[rest], labels[rest], config.cost).decisions(vectors[fold])

    machines = linear_machines(vectors, labels, config.cost)
    return machines, machines.decisions(vectors), out_of_fold(labels, decisions)


def _fit_exactly(
    forest: Forest, labels: Flags, config: TreeConfig
) -> tuple[Supports, Floats, Floats]:
    """The same, from the kernel's Gram matrix."""
    from lstc.classifiers.tree_kernel.kernels.subset import SubsetKernel

    kernel = SubsetKernel(forest, config.decay)
    gram, log_norms = kernel.gram()

    def decisions(rest: Flags, fold: Flags) -> Floats:
        machines = kernel_machines(gram[np.ix_(rest, rest)], labels[rest], config.cost)
        return machines.decisions(gram[np.ix_(fold, rest)])

    machines = kernel_machines(gram, labels, config.cost)
    supports = Supports(forest, kernel, log_norms, machines)
    return supports, machines.decisions(gram), out_of_fold(labels, decisions)


def _is_close(errors: list[float]) -> bool:
    most = np.quantile(errors, OF_STORIES, method="higher")
    _log.info(
        "The kernel's first-order term is off by at most %.4f for %d%% of the stories, "
        "and %.4f for all; %s.",
        *(most, 100 * OF_STORIES, max(errors)),
        "using it (--exact does not)" if most <= MAX_ERROR else "using the exact kernel",
    )
    return bool(most <= MAX_ERROR)


def _check_size(labels: Flags) -> None:
    if len(labels) > MAX_EXACT_STORIES:
        raise ModelError(
            f"The exact subset-tree kernel takes up to {MAX_EXACT_STORIES:,} stories, and there "
            f"are {len(labels):,}; use --kernel subtree, or a small --decay without --exact."
        )
