"""Many trees as arrays, with repeated subtrees stored once."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lstc.trees.tree import Tree
from lstc.util.arrays import Integers, Sparse, sparse_from_parts, sparse_to_parts


@dataclass(frozen=True)
class Forest:
    """Subtrees are numbered so that each comes after its branches."""

    productions: list[str]
    production: Integers
    """Each subtree's, as a place in `productions`."""
    branch_starts: Integers
    branches: Integers
    """Those of subtree n are from `branch_starts[n]` up to `branch_starts[n + 1]`."""
    counts: Sparse
    """Trees by subtrees."""

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> "Forest":
        productions: dict[str, int] = {}
        subtrees: dict[tuple[int, ...], int] = {}

        def number(node: Tree, branches: list[int]) -> int:
            production = productions.setdefault(node.production, len(productions))
            return subtrees.setdefault((production, *branches), len(subtrees))

        members, counts, starts = array("q"), array("d"), [0]
        for tree in trees:
            counted = Counter(tree.fold(number))
            members.extend(ordered := sorted(counted))
            counts.extend(counted[subtree] for subtree in ordered)
            starts.append(len(members))
        return cls(
            list(productions),
            np.array([key[0] for key in subtrees], np.int64),
            np.cumsum([0, *(len(key) - 1 for key in subtrees)]),
            np.array([branch for key in subtrees for branch in key[1:]], np.int64),
            Sparse((counts, members, starts), shape=(len(starts) - 1, len(subtrees))),
        )

    def to_parts(self) -> dict[str, Any]:
        plain = {name: part for name, part in vars(self).items() if name != "counts"}
        return {f"forest/{name}": part for name, part in plain.items()} | sparse_to_parts(
            "forest/counts", self.counts
        )

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Forest":
        """Load a forest, and check every index, since the compiled code checks none."""
        productions = parts["forest/productions"]
        names = "production", "branch_starts", "branches"
        production, starts, branches = (parts[f"forest/{name}"].astype(np.int64) for name in names)
        counts = sparse_from_parts("forest/counts", parts, len(production)).astype(np.float64)
        parents = np.repeat(np.arange(len(production)), np.diff(starts))
        in_range = np.isin(production, range(len(productions))).all() and starts[0] == 0
        in_use = np.bincount(counts.indices, minlength=len(production)).all()
        if not (in_range and in_use and ((branches >= 0) & (branches < parents)).all()):
            raise ValueError("its trees are malformed")
        return cls(productions, production, starts, branches, counts)
