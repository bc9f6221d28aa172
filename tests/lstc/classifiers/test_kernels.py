import itertools
import json
import math
import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.classifiers.tree_kernel.kernels import compiled
from lstc.classifiers.tree_kernel.kernels.forest import Forest
from lstc.classifiers.tree_kernel.kernels.fragments import (
    first_order_error,
    production_vector,
    subtree_vector,
    unit,
)
from lstc.classifiers.tree_kernel.kernels.subset import SubsetKernel
from lstc.trees.tree import Tree


def read(brackets):
    open_nodes = [Tree("", [])]
    for label, leaf in re.findall(r"\(([^\s()]+)|([^\s()]+|\))", brackets):
        if label:
            open_nodes[-1].children.append(node := Tree(label, []))
            open_nodes.append(node)
        elif leaf == ")":
            open_nodes.pop()
        else:
            open_nodes[-1].children.append(leaf)
    return open_nodes[0].children[0]


def dot(one, other):
    return sum(value * other.get(key, 0) for key, value in one.items())


def fragments_at(node, kernel):
    """Every fragment with this root, written out, with its number of productions."""

    def ways(child):
        if isinstance(child, str):
            return [(child, 0)]
        return fragments_at(child, kernel) + [(f"({child.label})", 0)] * (kernel == "subset")

    return [
        (f"({node.label} {' '.join(text for text, _ in way)})", 1 + sum(size for _, size in way))
        for way in itertools.product(*map(ways, node.children))
    ]


def brute_force(one, other, kernel, decay):
    def raw(*pair):
        a, b = (Counter(f for n in it.bottom_up() for f in fragments_at(n, kernel)) for it in pair)
        return sum(count * b[fragment] * decay ** fragment[1] for fragment, count in a.items())

    return raw(one, other) / math.sqrt(raw(one, one) * raw(other, other))


def nodes(children):
    return st.builds(Tree, st.sampled_from("AB"), st.lists(children, min_size=1, max_size=3))


trees = nodes(st.recursive(st.sampled_from("Ax"), nodes, max_leaves=4))
decays = st.sampled_from([0.001, 0.4, 1.0])


def test_both_kernels_match_svm_light_tk(data):
    pairs = [json.loads(it) for it in (data / "tree-kernels/values.jsonl").read_text().splitlines()]
    assert len(pairs) == 63
    for pair in pairs:
        both = [read(pair["a"]), read(pair["b"])]
        for expected in pair["values"]:
            if expected["kernel"] == "subset":
                gram, log_norms = SubsetKernel(Forest.of(both), expected["decay"]).gram()
                ours = gram[0, 1] * (1 if expected["normalised"] else np.exp(log_norms.sum()))
            else:
                vectors = [subtree_vector(tree, expected["decay"]) for tree in both]
                ours = dot(*(map(unit, vectors) if expected["normalised"] else vectors))
            assert ours == pytest.approx(expected["value"], rel=1e-5), (pair, expected)


@given(st.lists(trees, min_size=2, max_size=4), trees, decays)
def test_subset_kernel_counts_shared_fragments(forest, new, decay):
    kernel = SubsetKernel(Forest.of(forest), decay)
    gram, log_norms = kernel.gram()
    expected = [[brute_force(a, b, "subset", decay) for b in forest] for a in [*forest, new]]
    assert np.vstack([gram, kernel.row(new, log_norms)]) == pytest.approx(np.array(expected))


@given(trees, trees, decays)
def test_subtree_kernel_counts_shared_subtrees(one, other, decay):
    ours = dot(unit(subtree_vector(one, decay)), unit(subtree_vector(other, decay)))
    assert ours == pytest.approx(brute_force(one, other, "subtree", decay))


@given(trees, trees, decays)
def test_first_order_term_is_within_its_stated_error(one, other, decay):
    rough = dot(unit(production_vector(one)), unit(production_vector(other)))
    bound = max(first_order_error(one, decay), first_order_error(other, decay))
    assert abs(rough - brute_force(one, other, "subset", decay)) <= bound + 1e-12
    assert bound < 0.01 or decay > 0.001


@given(st.lists(trees, min_size=2, max_size=4), decays)
def test_logarithms_give_the_same_kernel(forest, decay):
    expected, _ = SubsetKernel(Forest.of(forest), decay).gram()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiled, "add_remainders", compiled.add_remainders.py_func)
        patch.setattr(compiled, "_VAST", -math.inf)
        assert SubsetKernel(Forest.of(forest), decay).gram()[0] == pytest.approx(expected)


def test_kernel_beyond_the_range_of_floats_is_still_exact():
    def wide(last):
        return Tree("R", [Tree(f"w{at}", ["*"]) for at in range(4_999)] + [Tree("z", [last])])

    kernel = SubsetKernel(Forest.of([wide("a"), wide("b"), read("(w1 *)")]), 1.0)
    gram, log_norms = kernel.gram()
    # The root has 2^5000 fragments, and half of them leave out the word that differs.
    assert gram[0] == pytest.approx([1, 0.5, 0])
    assert 2 * log_norms[0] == pytest.approx(float((Decimal(2) ** 5_000).ln()))
    assert kernel.row(wide("c"), log_norms) == pytest.approx([0.5, 0.5, 0])


def test_no_tree_is_too_deep():
    tree = Tree("N", ["x"])
    for depth in range(20_000):
        tree = Tree(f"L{depth}", [tree])
    gram, log_norms = SubsetKernel(Forest.of([tree, read(str(tree))]), 1.0).gram()
    assert gram[0, 1] == pytest.approx(1)
    assert np.exp(2 * log_norms[0]) == pytest.approx(20_001 * 20_002 / 2)
    assert len(subtree_vector(tree, 0.001)) < 10
    assert first_order_error(tree, 0.001) == pytest.approx(0.001, rel=0.01)


def test_forest_with_a_branch_out_of_range_is_refused():
    parts = Forest.of([read("(A (B x))")]).to_parts()
    with pytest.raises(ValueError, match="malformed"):
        Forest.from_parts(parts | {"forest/branches": np.array([7])})
