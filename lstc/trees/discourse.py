"""The discourse-structure representation (section 3.2): a DRS as a tree, its referents replaced."""

from typing import Literal

from lstc.trees.drs import Drs, variable
from lstc.trees.tree import DUMMY, Tree

Substitution = Literal["names", "properties"]

_REPLACED = {"names": ("name",), "properties": ("name", "property")}


def discourse_tree(drs: Drs, substitution: Substitution) -> Tree | None:
    """A DRS as a tree. Its children are the conditions, each with a list for each referent."""
    lists: dict[int, list[str]] = {}
    remaining = []
    for condition in drs.conditions:
        if condition.kind in _REPLACED[substitution]:
            lists.setdefault(condition.referents[0], []).append(condition.predicate.lower())
        else:
            remaining.append(condition)

    def replaced(referent: int) -> Tree:
        if referent not in lists:
            return Tree("VAR", [variable(referent)])
        first, *others = (Tree(word, [DUMMY]) for word in lists[referent])
        return Tree("LIST", [first, *others]) if others else first

    nodes = [Tree(it.predicate, list(map(replaced, it.referents))) for it in remaining]
    # With its conditions gone, a referent that is in no event or relation would vanish.
    mentioned = {referent for condition in remaining for referent in condition.referents}
    nodes += [replaced(referent) for referent in lists if referent not in mentioned]
    return Tree("DRS", nodes) if nodes else None
