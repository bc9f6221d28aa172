"""Keep a costly query from holding up a server.

To look up a key takes the same time in any story. To find where words stand takes longer the
commoner they are, so a query may have only so many of those before it counts as costly.
"""

from collections.abc import Generator

from lstc.query.document import StoryDocument
from lstc.query.inspection import conditions, rewritten, unknown
from lstc.query.tree import And, Hit, Near, Not, Or, Phrase, Query, all_of

MAX_PLACED_WORDS = 100


def is_costly(query: Query) -> bool:
    return sum(map(_placed_words, conditions(query))) > MAX_PLACED_WORDS


def by_keys_alone(query: Query, excluded: bool = False) -> Query:
    """A looser query that never asks where a word stands. Any story that matches, matches it."""
    return rewritten(query, _keys_of, excluded)


def hits_in_steps(query: Query, document: StoryDocument) -> Generator[None, None, set[Hit] | None]:
    """Yield after each condition. Return the hits, or None if the story does not match."""
    hits: set[Hit] = set()
    match query:
        case Not(operand):
            return hits if (yield from hits_in_steps(operand, document)) is None else None
        case And(operands):
            for operand in operands:
                if (found := (yield from hits_in_steps(operand, document))) is None:
                    return None
                hits |= found
            return hits
        case Or(operands):
            is_match = False
            for operand in operands:
                if (found := (yield from hits_in_steps(operand, document))) is not None:
                    is_match = True
                    hits |= found
            return hits if is_match else None
    yield
    return set(query.hits(document)) if query.matches(document) else None


def _placed_words(condition: Query) -> int:
    match condition:
        case Phrase(is_key=False):
            return len(condition.words)
        case Near(left, right):
            sides = *conditions(left), *conditions(right)
            return sum(len(it.words) for it in sides if isinstance(it, Phrase))
    return 0


def _keys_of(condition: Query, excluded: bool) -> Query:
    match condition:
        case Phrase(is_key=False):
            return unknown(excluded) if excluded else all_of(condition.keys)
        case Near(left, right):
            return unknown(excluded) if excluded else by_keys_alone(all_of([left, right]))
    return condition
