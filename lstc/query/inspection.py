"""What can be learnt from a query, besides whether a story matches it."""

from collections.abc import Iterator

from lstc.data.result import MatchedTerm
from lstc.query.document import PARTS, StoryDocument
from lstc.query.tree import (
    EVERYTHING,
    NOTHING,
    And,
    HasName,
    HasTopic,
    Key,
    Near,
    Not,
    Or,
    Phrase,
    Query,
    Range,
    all_of,
    any_of,
    negated,
)
from lstc.query.words import WORD

MAX_MATCHED = 1_000


def matched(query: Query, document: StoryDocument) -> list[MatchedTerm]:
    """The words and phrases that make the story match, in reading order, up to `MAX_MATCHED`."""
    if not query.matches(document):
        return []
    hits = sorted(set(query.hits(document)), key=lambda hit: (PARTS.index(hit.part), hit))
    spans = {
        part: [word.span() for word in WORD.finditer(getattr(document.story, part))]
        for part in {hit.part for hit in hits}
    }
    return [
        MatchedTerm(term=term, field=part, start=spans[part][start][0], end=spans[part][end - 1][1])
        for part, start, end, term in hits[:MAX_MATCHED]
    ]


def without_text(query: Query, excluded: bool = False) -> Query:
    """The query for a story whose text is erased: it matches if any text might have let it."""
    match query:
        case Phrase() | Near() | Range(number="words"):
            return NOTHING if excluded else EVERYTHING
        case Not(operand):
            return negated(without_text(operand, not excluded))
        case And(operands):
            return all_of(without_text(it, excluded) for it in operands)
        case Or(operands):
            return any_of(without_text(it, excluded) for it in operands)
    return query


def necessary(query: Query) -> Query:
    """A looser query, with which a full-text index can find the candidates.

    It has only `And`, `Or`, `Phrase`, and `Key`s of `FIELD_FAMILIES`; or it is `EVERYTHING`.
    """
    match query:
        case Phrase() | Key():
            return query
        case HasTopic(topic):
            return Key("topic", topic)
        case HasName():
            return all_of(query.keys)
        case Near(left, right):
            return all_of([left, right])
        case And(operands):
            return all_of(map(necessary, operands))
        case Or(operands):
            return any_of(map(necessary, operands))
    return EVERYTHING


def topics_named(query: Query) -> set[str]:
    """The codes and labels, case-folded, that it asks for or excludes."""
    return {it.topic for it in conditions(query) if isinstance(it, HasTopic)}


def needs_tagging(query: Query) -> bool:
    """Whether it asks about topics or names, which a story lacks until a model has seen it."""
    return any(
        isinstance(it, HasTopic | HasName) or (isinstance(it, Range) and it.number == "score")
        for it in conditions(query)
    )


def conditions(query: Query) -> Iterator[Query]:
    """All that AND, OR and NOT join."""
    match query:
        case And(operands) | Or(operands):
            for operand in operands:
                yield from conditions(operand)
        case Not(operand):
            yield from conditions(operand)
        case _:
            yield query
