"""The options and constants of the method `tree-kernel`."""

from collections.abc import Collection
from typing import ClassVar, Literal

from pydantic import Field

from lstc.data.config import MethodConfig
from lstc.data.value import Value
from lstc.errors import ModelError
from lstc.trees.discourse import Substitution

Representation = Literal["bag", "sequence", "syntax", "discourse", "discourse-bag"]
Sentences = Literal["all", "finite"]
Kernel = Literal["subset", "subtree"]


class TreeConfig(MethodConfig, frozen=True):
    """The defaults are the paper's."""

    method: ClassVar[str] = "tree-kernel"
    needs_parse: ClassVar[bool] = True

    representation: Representation = "discourse"
    substitution: Substitution = "properties"
    """What replaces a DRS's referents: their names, or their properties too."""
    sentences: Sentences = "all"
    first: int | None = Field(default=None, ge=1)
    """Keep only this many of the sentences."""
    kernel: Kernel = "subset"
    decay: float = Field(default=0.001, ge=1e-9, le=1)
    cost: float = Field(default=10.0, gt=0, le=1e6)
    """The SVM's C."""
    exact: bool = False
    """Never take the subset-tree kernel's first-order term for the whole."""

    @property
    def is_bag(self) -> bool:
        return self.representation in ("bag", "discourse-bag")

    def check_used(self, chosen: Collection[str]) -> None:
        unused = {"kernel", "decay", "exact"} if self.is_bag else set()
        unused |= set() if "discourse" in self.representation else {"substitution"}
        if idle := unused.intersection(chosen):
            raise ModelError(
                f"The representation {self.representation} has no use for {min(idle)}; "
                "leave it out."
            )


class TreeConstants(Value, frozen=True):
    """What shapes a score besides the options. Each model keeps the values of its training."""

    steepness: float = Field(default=2, gt=0, le=1e3)
    """Of the logistic curve that turns an SVM's decision value into a similarity."""
