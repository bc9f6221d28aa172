"""A story's linguistic analysis: tokens, terms, names and relations (LSTC, section 3.1)."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self, TypeVar

from pydantic import model_validator

from lstc.data.result import Relation, Sense
from lstc.data.value import Int64, Value

_COLUMNS = "words", "spaces", "lemmas", "pos", "heads", "deps"


class Span(Value, frozen=True):
    """A range of tokens, from `start` up to `end`, that counts as one unit."""

    start: int
    end: int
    text: str


S = TypeVar("S", bound=Span)


class Name(Span, frozen=True):
    """A typed proper name; `text` is as written."""

    type: str
    name: str | None = None
    """What the catalogue calls it."""
    id: str | None = None
    other_ids: list[str] | None = None
    aliases: list[str] | None = None
    by_pattern: bool | None = None
    """A pattern of the lexicon found it."""


class Mention(NamedTuple):
    """A name that the lexicon does not list. It is several times as cheap to make as a `Name`."""

    start: int
    end: int
    text: str
    type: str


N = TypeVar("N", bound=Name | Mention)


class Term(Span, frozen=True):
    """A multi-word term; `text` is as the lexicon spells it."""

    pos: str


class Rule(Value, frozen=True):
    """An override rule of the lexicon that the story matches."""

    kind: Literal["force", "suppress"]
    text: str
    topic: str


class Analysis(Value, frozen=True):
    """A story's tokens as columns, headline first, with the names, terms and relations found."""

    words: list[str]
    spaces: list[bool]
    """Whether white space follows each word."""
    lemmas: list[str]
    pos: list[str]
    """Universal part-of-speech tags."""
    heads: list[Int64]
    """The token that each one depends on; the root of a sentence is its own head."""
    deps: list[str]
    finite: list[Int64] = []
    """The tokens that are finite verbs."""
    participles: list[Int64] | None = None
    """The tokens that are past participles."""
    negative: list[Int64] | None = None
    """The tokens that the pipeline marks `Polarity=Neg` or `PronType=Neg`."""
    breaks: list[Int64] = []
    """Where each passage after the first starts."""
    headline_length: Int64 = 0
    names: list[Name] = []
    recognised: list[Name] | None = None
    """A transformer's names. They are shown in place of the pipeline's, and are no features."""
    tagged_names: list[Mention] | None = None
    """The distilled tagger's names, in order. They need no mending, and are no features."""
    terms: list[Term] = []
    hidden_terms: list[Term] = []
    """Those that gave way to another unit. A model that lacks that one may know them."""
    functions: list[Span] = []
    """Functional expressions, such as "in order to"."""
    relations: list[Relation] = []
    senses: list[Sense] = []
    rules: list[Rule] | None = None

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        length = len(self.words)
        if any(len(getattr(self, name)) != length for name in _COLUMNS):
            raise ValueError("has columns of different lengths")
        shown: list[Name | Mention] = [*(self.recognised or ()), *(self.tagged_names or ())]
        spans: list[Span | Mention] = [*self.units(), *self.hidden_terms, *shown]
        if not all(0 <= span.start < span.end <= length for span in spans):
            raise ValueError("has a span outside its tokens")
        return self

    def to_record(self) -> dict[str, Any]:
        """The columns are plain already, and pydantic would go through every token."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return columns | self.model_dump(exclude=set(_COLUMNS), exclude_none=True)

    def units(self) -> list[Span]:
        """The names, terms and functional expressions. No two overlap."""
        return [*self.names, *self.terms, *self.functions]

    def text(self, start: int, end: int) -> str:
        """The tokens from `start` up to `end`, as written."""
        if all(self.spaces[start : end - 1]):  # Most names.
            return " ".join(self.words[start:end]).rstrip()
        tokens = zip(self.words[start:end], self.spaces[start:end], strict=True)
        return "".join([f"{word} " if space else word for word, space in tokens]).rstrip()

    def opens_passage(self, at: int) -> bool:
        """Whether the token is among `breaks`."""
        place = bisect_left(self.breaks, at)
        return place < len(self.breaks) and self.breaks[place] == at

    def passages(self) -> list[range]:
        ends = [*self.breaks, len(self.words)]
        return [range(start, end) for start, end in zip([0, *self.breaks], ends, strict=True)]


NOTHING = Analysis(words=[], spaces=[], lemmas=[], pos=[], heads=[], deps=[])
"""The analysis of no text."""


def tokens_of(spans: Iterable[Span]) -> set[int]:
    return {at for span in spans for at in range(span.start, span.end)}


def clear_of(taken: set[int], names: Iterable[N]) -> list[N]:
    return [name for name in names if taken.isdisjoint(range(name.start, name.end))]


def cutting_none(spans: Iterable[S], names: Iterable[Name | Mention]) -> list[S]:
    """The spans that neither start nor end inside one of the names."""
    inside = {at for name in names for at in range(name.start + 1, name.end)}
    return [it for it in spans if it.start not in inside and it.end not in inside]


def claim(spans: Iterable[S], taken: set[int]) -> list[S]:
    """Choose spans that overlap neither each other nor `taken`, longest first.

    Their tokens are added to `taken`.
    """
    kept = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if taken.isdisjoint(tokens := range(span.start, span.end)):
            taken.update(tokens)
            kept.append(span)
    return kept
