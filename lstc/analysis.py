"""What the parser knows about a story (Basili et al., section 3.1)."""

from typing import Self

from pydantic import model_validator

from lstc.result import Relation
from lstc.value import Value


class Name(Value, frozen=True):
    """A typed proper name, over the tokens from `start` up to `end`."""

    start: int
    end: int
    type: str
    text: str


class Analysis(Value, frozen=True):
    """The tokens of the headline and then of the body, as columns, and what was found in them."""

    words: list[str]
    spaces: list[bool]
    """Whether white space follows each word."""
    lemmas: list[str]
    pos: list[str]
    """Universal part-of-speech tags."""
    heads: list[int]
    """The token that each one depends on; the root of a sentence is its own head."""
    deps: list[str]
    headline_length: int = 0
    names: list[Name] = []
    relations: list[Relation] = []

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        length = len(self.words)
        columns = (self.spaces, self.lemmas, self.pos, self.heads, self.deps)
        if any(len(column) != length for column in columns):
            raise ValueError("has columns of different lengths")
        if not all(0 <= name.start < name.end <= length for name in self.names):
            raise ValueError("has a name outside its tokens")
        return self

    def text(self, start: int, end: int) -> str:
        """The tokens from `start` up to `end`, as written."""
        tokens = zip(self.words[start:end], self.spaces[start:end], strict=True)
        return "".join(word + " " * space for word, space in tokens).rstrip()
