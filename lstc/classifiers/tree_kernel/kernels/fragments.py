"""Kernels as plain vectors of fragments, whose dot product is the kernel."""

import math
from collections import Counter

from lstc.trees.tree import Tree

Vector = dict[str, float]

# Beside a single word's, a subtree's term is then below what double precision can add.
_NEGLIGIBLE = 1e-20


def subtree_vector(tree: Tree, decay: float) -> Vector:
    """Exact: a subtree of n nodes adds λⁿ wherever it is in both trees."""
    vector: Vector = {}

    def written(node: Tree, below: list[tuple[str, float]]) -> tuple[str, float]:
        term = decay * math.prod(term for _, term in below)
        if term < _NEGLIGIBLE * decay:
            return "", 0
        texts = (text for text, _ in below)
        parts = [child if isinstance(child, str) else next(texts) for child in node.children]
        return f"({node.label} {' '.join(parts)})", term

    for text, term in tree.fold(written):
        if term:
            vector[text] = vector.get(text, 0) + math.sqrt(term)
    return vector


def production_vector(tree: Tree) -> Vector:
    """The subset-tree kernel's first-order term, over λ: the pairs of equal productions."""
    return dict(Counter(node.production for node in tree.bottom_up()))


def first_order_error(tree: Tree, decay: float) -> float:
    """A bound ε: the normalised first-order term is off by at most the larger of two trees' ε.

    The kernel is K₁ + R, and R is a kernel too, so the error is at most R(a, a) / K(a, a). By
    Cauchy–Schwarz, R between two nodes is at most the root of the product of their own.
    """
    counts: Counter[str] = Counter()
    roots: dict[str, float] = {}

    def own_delta(node: Tree, below: list[float]) -> float:
        delta = min(decay * math.prod(1 + it for it in below), 1e200)
        counts[production := node.production] += 1
        roots[production] = roots.get(production, 0) + math.sqrt(delta - decay)
        return delta

    list(tree.fold(own_delta))
    rest = sum(root**2 for root in roots.values())
    return rest / (rest + decay * sum(count**2 for count in counts.values()))


def unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values())
    return {key: value / length for key, value in vector.items()} if length else vector
