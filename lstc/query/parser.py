"""From a query's text to the tree that matches stories."""

import re
from typing import cast

from lstc.query.grammar import QueryTokens, Syntax
from lstc.query.terms import Scope, TermError, read_term
from lstc.query.tree import Near, Or, Phrase, Query, all_of, any_of, negated

_NEAR = re.compile(r"NEAR/([0-9]{1,6})")
_ANYWHERE = Scope()


def parse_query(text: str) -> Query:
    """Raise QueryError, with the place and the remedy, if it is no query or is past a limit."""
    tokens = QueryTokens(text)
    return _built(tokens.syntax(), tokens, _ANYWHERE)


def _built(syntax: Syntax, tokens: QueryTokens, scope: Scope) -> Query:
    if isinstance(syntax, int):
        try:
            return read_term(tokens.written[syntax], scope)
        except TermError as error:
            raise tokens.mistake(syntax, str(error)) from None
    rule, children = syntax
    if rule == "any_of":
        return any_of([_built(child, tokens, scope) for child in children])
    if rule == "all_of":
        return all_of([_built(child, tokens, scope) for child in children])
    if rule == "near":
        return _near(children, tokens, scope)
    prefixes, operand = cast(tuple[int, ...], children[:-1]), children[-1]
    if rule == "negation":
        query = _built(operand, tokens, scope)
        return negated(query) if len(prefixes) % 2 else query
    for prefix in prefixes:
        try:
            scope = scope.within(tokens.written[prefix])
        except TermError as error:
            raise tokens.mistake(prefix, str(error)) from None
    return _built(operand, tokens, scope)


def _near(children: tuple[Syntax, ...], tokens: QueryTokens, scope: Scope) -> Query:
    operator, *more = cast(tuple[int, ...], children[1::2])
    if more:
        raise tokens.mistake(more[0], "NEAR joins only two sides; write a NEAR/5 b AND b NEAR/5 c")
    if not (gap := _NEAR.fullmatch(tokens.written[operator])):
        raise tokens.mistake(
            operator, 'NEAR needs the most words between; write NEAR/5, or "NEAR" for the word'
        )
    left, right = (_built(side, tokens, scope) for side in children[::2])
    for side in (left, right):
        if not all(isinstance(it, Phrase) for it in _alternatives(side)):
            raise tokens.mistake(
                operator,
                "each side of NEAR is a word, a phrase, a prefix or an OR of those; "
                "join anything else with AND",
            )
    left, right = (any_of(dict.fromkeys(_alternatives(side))) for side in (left, right))
    return Near(left, right, int(gap[1]))


def _alternatives(query: Query) -> tuple[Query, ...]:
    return query.operands if isinstance(query, Or) else (query,)
