"""Trees and discourse structures, drawn with box characters."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from lstc.trees.drs import Drs, variable
from lstc.trees.tree import Tree


def draw_tree(tree: Tree) -> Iterator[str]:
    waiting = [(tree, "", "")]
    while waiting:
        node, stem, indent = waiting.pop()
        leaves = [child for child in node.children if isinstance(child, str)]
        yield " ".join([f"{stem}{node.label}", *leaves])
        for from_end, branch in enumerate(reversed(node.branches())):
            fork, below = ("├─ ", "│  ") if from_end else ("└─ ", "   ")
            waiting.append((branch, indent + fork, indent + below))


def draw_drs(drs: Drs) -> Iterator[str]:
    """As in the paper's Figure 1: the referents above the conditions."""
    universe, conditions = "  ".join(map(variable, drs.referents)), list(map(str, drs.conditions))
    width = max(map(cell_len, [universe, *conditions]))
    rule = "─" * (width + 2)
    yield f"┌{rule}┐"
    yield f"│ {set_cell_size(universe, width)} │"
    yield f"├{rule}┤"
    yield from (f"│ {set_cell_size(condition, width)} │" for condition in conditions)
    yield f"└{rule}┘"
