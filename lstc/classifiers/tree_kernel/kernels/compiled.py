"""The inner loops of the subset-tree kernel, which Numba compiles."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstc.util.arrays import Floats, Integers
from lstc.util.compiled import compiled

# Past this scale Δ could overflow, so it is kept as a logarithm, which is slower.
_VAST = 100.0


class ForestIndex(NamedTuple):
    """A forest's joints, with equal ones side by side and in the order of their first trees."""

    parents: NDArray[np.int32]
    branches: NDArray[np.int32]
    posting_starts: NDArray[np.int32]
    trees: NDArray[np.int32]
    """The trees that subtree n is in start at `posting_starts[n]`."""
    counts: Floats


class QueryTree(NamedTuple):
    """A forest, with the range of the index that matches each of its branches."""

    tree_starts: Integers
    subtrees: Integers
    counts: Floats
    branch_starts: Integers
    branches: Integers
    match_starts: Integers
    match_ends: Integers


@compiled
def own_log_deltas(branch_starts: Integers, branches: Integers, log_decay: float) -> Floats:
    """log Δ(n, n) for each subtree, which no Δ(n, m) exceeds."""
    own = np.full(len(branch_starts) - 1, log_decay)
    for node in range(len(own)):
        for branch in branches[branch_starts[node] : branch_starts[node + 1]]:
            own[node] += np.logaddexp(0.0, own[branch])
    return own


@compiled
def add_remainders(
    rows: Floats,
    first: int,
    query: QueryTree,
    scales: Floats,
    index: ForestIndex,
    index_scales: Floats,
    decay: float,
    triangle: bool,
) -> None:
    """Add the scaled sum of Δ − λ to the rows, which are those of the query's trees from `first`.

    With `triangle`, query and index are one forest, and a row stops at its own tree.
    """
    size = len(index.posting_starts) - 1
    # By the index's subtrees, and zero between uses. Both are logarithms for a vast tree.
    products = np.zeros(size)  # ∏(1 + Δ) over the branches so far, less one.
    extras = np.zeros(size)  # How far the branch's 1 + Δ is above 1 + λ.
    touched = np.empty(size, np.int32)
    for tree in range(first, first + len(rows)):
        last = tree if triangle else len(index_scales)
        vast = scales[tree] > _VAST
        least = math.log1p(decay) if vast else decay
        start = query.tree_starts[tree]
        nodes = query.subtrees[start : query.tree_starts[tree + 1]]
        sums = np.zeros(len(index_scales))
        partners, their_extras = [touched[:0]][:0], [extras[:0]][:0]  # Empty, and so typed.
        for place, node in enumerate(nodes):
            found = 0
            for joint in range(query.branch_starts[node], query.branch_starts[node + 1]):
                if query.match_starts[joint] == query.match_ends[joint]:
                    continue
                branch = np.searchsorted(nodes, query.branches[joint])
                below, below_extras = partners[branch], their_extras[branch]
                for at in range(len(below)):
                    extras[below[at]] = below_extras[at]
                for match in range(query.match_starts[joint], query.match_ends[joint]):
                    other = index.parents[match]
                    if index.trees[index.posting_starts[other]] > last:
                        break
                    so_far, step = products[other], least + extras[index.branches[match]]
                    if so_far == 0:
                        touched[found] = other
                        found += 1
                    products[other] = so_far + (step if vast else step * (1 + so_far))
                for other in below:
                    extras[other] = 0

            own_extras, count = np.empty(found), query.counts[start + place]
            for at in range(found):
                other = touched[at]
                product, products[other] = products[other], 0
                log_delta = math.log(decay) + product if vast else 0.0
                own_extras[at] = np.logaddexp(0.0, log_delta) - least if vast else decay * product
                for posting in range(index.posting_starts[other], index.posting_starts[other + 1]):
                    column, remainder = index.trees[posting], own_extras[at]
                    if vast:
                        scaled = math.exp(log_delta - scales[tree] - index_scales[column])
                        remainder = -math.expm1(-product) * scaled
                    sums[column] += count * index.counts[posting] * remainder
            partners.append(touched[:found].copy())
            their_extras.append(own_extras)
        rows[tree - first] += sums if vast else sums * np.exp(-scales[tree] - index_scales)
