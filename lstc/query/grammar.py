"""The query language's tokens, grammar and limits, and the mistakes in its syntax."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import lark

from lstc.errors import TreviError

MAX_QUERY_BYTES = 250_000
MAX_TERMS = 10_000
MAX_DEPTH = 50

_GRAMMAR = """
    ?any_of: all_of (_OR all_of)*
    ?all_of: negation (_AND? negation)*
    ?negation: NOT* near
    ?near: scoped (NEAR scoped)*
    ?scoped: SCOPE* operand
    ?operand: TERM | _OPEN any_of _CLOSE
    %declare TERM SCOPE NEAR NOT _AND _OR _OPEN _CLOSE
"""

FIELD = r"(?i:meta\.[^\s()\":]+|[a-z][a-z0-9_]*):"
_TOKEN = re.compile(
    rf"""
    [()] | [^\s()":]++(?!:)  # Most tokens, before the slower cases.
    | (?i:title|body|exact): | {FIELD}(?=\s*\()
    | (?:{FIELD})? "[^"]*" (?:[<>=][^\s()"]*)?
    | [^\s()"]+
    | "
    """,
    re.VERBOSE,
)
_QUOTES = re.compile("[“”„‟]")
_KINDS = {"AND": "_AND", "OR": "_OR", "NOT": "NOT", "(": "_OPEN", ")": "_CLOSE"}
_SCOPE = re.compile(FIELD)
_NEAR = re.compile(r"NEAR(/.*)?")
# "Johnson & Johnson": signs only separate, unless other languages use them as operators.
_ONLY_SIGNS = re.compile(r'(?:[^\w"*|!<>=-]|_)+')
_SHOWN_AROUND = 30
_CACHED_UP_TO_TOKENS = 60

Syntax = int | tuple[str, tuple["Syntax", ...]]
"""A token's number, or a rule's name with its children."""


class QueryError(TreviError):
    """A query cannot be read. `position` counts the characters before the mistake."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class QueryTokens:
    """A query's text, in pieces."""

    def __init__(self, text: str) -> None:
        try:
            size = len(text.encode())
        except UnicodeEncodeError as error:
            raise QueryError(
                f"Character {error.start + 1:,} of the query is not text; give the query in UTF-8.",
                error.start,
            ) from None
        if size > MAX_QUERY_BYTES:
            raise QueryError(
                f"The query is {size:,} bytes, over the limit of {MAX_QUERY_BYTES:,}; "
                "split it into several."
            )
        self._text = _QUOTES.sub('"', text)
        self.written: list[str] = _TOKEN.findall(self._text)
        self._kinds = tuple(map(_kind, self.written))

    def syntax(self) -> Syntax:
        """Queries with the same kinds of token share a tree, so a restart parses few of them."""
        if '"' in self.written:
            raise self.mistake(self.written.index('"'), 'this quotation never ends; add a "')
        if (terms := self._kinds.count("TERM")) > MAX_TERMS:
            raise QueryError(
                f"The query has {terms:,} terms, over the limit of {MAX_TERMS:,}; "
                "split it into several."
            )
        if not any(self._kinds):
            raise QueryError("The query has no words; give one, such as wheat.")
        parse = _parse_cached if len(self._kinds) <= _CACHED_UP_TO_TOKENS else _parse
        try:
            return parse(self._kinds)
        except _MisplacedError as error:
            number, remedy = error.args
            raise self.mistake(number, remedy.format(self.written[number])) from None

    def mistake(self, number: int, remedy: str) -> QueryError:
        """An error that points at this token."""
        at = [token.start() for token in _TOKEN.finditer(self._text)][number]
        start, end = max(0, at - _SHOWN_AROUND), at + _SHOWN_AROUND
        before = "…" * (start > 0) + self._text[start:at]
        after = self._text[at:end] + "…" * (end < len(self._text))
        shown = " ".join(f"{before}▶{after}".split())
        return QueryError(f"At character {at + 1:,} of the query, `{shown}`: {remedy}.", at)


class _MisplacedError(Exception):
    """Its arguments are a token's number and a remedy, in which {} stands for the token."""


@functools.lru_cache(maxsize=2**16)
def _kind(token: str) -> str:
    """Empty for a token that counts for nothing."""
    if token in _KINDS:
        return _KINDS[token]
    if _NEAR.fullmatch(token):
        return "NEAR"
    if _SCOPE.fullmatch(token):
        return "SCOPE"
    return "" if _ONLY_SIGNS.fullmatch(token) else "TERM"


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="any_of", parser="lalr", lexer="basic")


def _parse(kinds: Sequence[str]) -> Syntax:
    parser = _parser().parse_interactive()
    opened: list[int] = []
    previous = 0
    for number, kind in enumerate(kinds):
        if not kind:
            continue
        if kind == "_OPEN":
            opened.append(number)
            if len(opened) > MAX_DEPTH:
                raise _MisplacedError(number, f"brackets nest over {MAX_DEPTH} deep; remove some")
        elif kind == "_CLOSE":
            if not opened:
                raise _MisplacedError(
                    number, "this bracket was never opened; remove it, or add a ("
                )
            opened.pop()
        try:
            parser.feed_token(lark.Token(kind, number))
        except lark.UnexpectedToken:
            if kind == "_CLOSE":
                raise _MisplacedError(previous, _NOTHING_AFTER) from None
            remedy = _MISPLACED_NOT if kind == "NOT" else _NOTHING_BEFORE
            raise _MisplacedError(number, remedy) from None
        previous = number
    if opened:
        raise _MisplacedError(opened[-1], "this bracket is never closed; add a )")
    try:
        return _plain(parser.feed_token(lark.Token("$END", "")))
    except lark.UnexpectedToken:
        raise _MisplacedError(previous, _NOTHING_AFTER) from None


_parse_cached = functools.lru_cache(maxsize=4_096)(_parse)
_NOTHING_AFTER = "a term must follow {:.40}; add one, or remove this"
_MISPLACED_NOT = "NOT cannot follow NEAR or a field; write NOT title:a, or a NOT (a NEAR/5 b)"
_NOTHING_BEFORE = 'a term must come before {0:.40}; add one, or write "{0:.40}" for the word'


def _plain(node: Any) -> Syntax:
    if isinstance(node, lark.Token):
        return int(node.value)
    return str(node.data), tuple(map(_plain, node.children))
