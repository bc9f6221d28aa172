"""The exact subset-tree kernel, from one tree to a whole forest at a time.

Δ is exactly λ for two nodes with one production, unless they also have a *joint* in common: the
same production under the same branch. So the kernel is a sparse product of production counts, plus
a remainder from those pairs alone, which an index of joints finds without trying any other.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np

from lstc.classifiers.tree_kernel.kernels import compiled
from lstc.classifiers.tree_kernel.kernels.forest import Forest
from lstc.trees.tree import Tree
from lstc.util.arrays import Floats, Integers, Sparse

_TREES_A_TASK = 32


class SubsetKernel:
    def __init__(self, forest: Forest, decay: float) -> None:
        self._forest, self._decay = forest, decay
        self._numbers = {production: at for at, production in enumerate(forest.productions)}
        self._counts = Sparse(self._production_counts(forest, forest.production).T)
        self._scales = _scales(forest, decay)
        widths = np.zeros(len(forest.productions), np.int64)
        widths[forest.production] = np.diff(forest.branch_starts)
        self._first_branch = np.cumsum(widths) - widths

        # Subtrees with one production are met together, so the index keeps them together.
        by_production = np.argsort(forest.production, kind="stable")
        places = np.argsort(by_production).astype(np.int32)
        parents, joints = self._joints(forest, forest.production)
        order = np.argsort(joints, kind="stable")
        postings = forest.counts.tocsc()[:, by_production]
        self._sorted_joints = joints[order]
        self._index = compiled.ForestIndex(
            places[parents[order]],
            places[forest.branches[order]],
            postings.indptr.astype(np.int32),
            postings.indices.astype(np.int32),
            postings.data,
        )

    def gram(self) -> tuple[Floats, Floats]:
        """The normalised kernel between the forest's own trees, and each one's ½ log K(a, a)."""
        matrix = self._scaled(self._forest, self._forest.production, self._scales, triangle=True)
        lengths = np.sqrt(matrix.diagonal())
        for at in range(len(matrix)):  # In place: the matrix is most of the memory.
            matrix[at, : at + 1] /= lengths[at] * lengths[: at + 1]
            matrix[:at, at] = matrix[at, :at]
        return matrix, self._scales + np.log(lengths)

    def row(self, tree: Tree, log_norms: Floats) -> Floats:
        """The normalised kernel from a new tree to the forest's, given their norms from `gram`."""
        alone = Forest.of([tree])
        _, own_norm = SubsetKernel(alone, self._decay).gram()
        known = np.array([self._numbers.get(it, -1) for it in alone.productions])
        scaled = self._scaled(alone, known[alone.production], own_norm, triangle=False)
        return np.asarray(scaled[0] * np.exp(self._scales - log_norms))

    def _scaled(
        self, asked: Forest, production: Integers, scales: Floats, triangle: bool
    ) -> Floats:
        """K(a, b) / exp(a's scale + b's). `production` is in this forest's numbers, or −1."""
        _, joints = self._joints(asked, production)
        query = compiled.QueryTree(
            asked.counts.indptr.astype(np.int64),
            asked.counts.indices.astype(np.int64),
            asked.counts.data,
            asked.branch_starts,
            asked.branches,
            np.searchsorted(self._sorted_joints, joints, "left"),
            np.searchsorted(self._sorted_joints, joints, "right"),
        )
        counts = self._production_counts(asked, production)
        matrix = np.empty((len(scales), len(self._scales)))

        def fill(first: int) -> None:
            rows = slice(first, first + _TREES_A_TASK)
            matrix[rows] = (counts[rows] @ self._counts).toarray()
            matrix[rows] *= self._decay * np.exp(-scales[rows, None] - self._scales)
            compiled.add_remainders(
                matrix[rows], first, query, scales, self._index, self._scales, self._decay, triangle
            )

        with ThreadPoolExecutor(joblib.cpu_count()) as threads:
            list(threads.map(fill, range(0, len(scales), _TREES_A_TASK)))
        return matrix

    def _joints(self, forest: Forest, production: Integers) -> tuple[Integers, Integers]:
        """For each branch: its parent, and a number for (parent's production, place, its own)."""
        parents = np.repeat(np.arange(len(production)), np.diff(forest.branch_starts))
        above, below = production[parents], production[forest.branches]
        places = self._first_branch[above] + np.arange(len(parents)) - forest.branch_starts[parents]
        return parents, np.where((above < 0) | (below < 0), -1, places * len(self._numbers) + below)

    def _production_counts(self, forest: Forest, production: Integers) -> Sparse:
        known = np.flatnonzero(production >= 0)
        shape = len(production), len(self._numbers)
        return forest.counts @ Sparse((np.ones(len(known)), (known, production[known])), shape)


def _scales(forest: Forest, decay: float) -> Floats:
    """Roughly each tree's ½ log K(a, a). A long story's kernel can be far beyond 10³⁰⁸."""
    own = compiled.own_log_deltas(forest.branch_starts, forest.branches, math.log(decay))
    return np.maximum.reduceat(own[forest.counts.indices], forest.counts.indptr[:-1]) / 2
