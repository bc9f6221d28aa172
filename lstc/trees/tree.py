"""Ordered, labelled trees. Nothing here recurses, so a tree may be of any depth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

DUMMY = "*"
"""The leaf under a word that must itself be a node: a bare leaf is no fragment."""

_UNBRACKETED = str.maketrans("()", "[]")


@dataclass(slots=True, eq=False, repr=False)
class Tree:
    label: str
    children: Sequence["Tree | str"]

    def bottom_up(self) -> list["Tree"]:
        """Every node but the leaves, from left to right, each after its children."""
        nodes, waiting = [], [self]
        while waiting:
            nodes.append(node := waiting.pop())
            waiting += node.branches()
        return nodes[::-1]

    def branches(self) -> list["Tree"]:
        return [child for child in self.children if isinstance(child, Tree)]

    def fold(self, combine: Callable[["Tree", list[T]], T]) -> Iterator[T]:
        """Yield `combine(node, its branches' results)` for each node, bottom up."""
        given: list[T] = []
        for node in self.bottom_up():
            first = len(given) - len(node.branches())
            given[first:] = [combine(node, given[first:])]
            yield given[-1]

    @property
    def production(self) -> str:
        """The node with its children and nothing below them: "(NP (ADJ) (NOUN))"."""
        parts = [child if isinstance(child, str) else f"({child.label})" for child in self.children]
        return f"({self.label} {' '.join(parts)})"

    def __str__(self) -> str:
        parts: list[str] = []
        waiting: list[Tree | str] = [self]
        while waiting:
            if isinstance(item := waiting.pop(), str):
                parts.append(item)
            else:
                parts.append(f"({item.label}")
                waiting.append(")")
                for child in reversed(item.children):
                    waiting += (child, " ")
        return "".join(parts)


def atom(text: str) -> str:
    """Make a text safe as a label in bracket notation, by replacing spaces and brackets."""
    return "_".join(text.split()).translate(_UNBRACKETED)
