"""The attribute ruler as tables: which of its rules apply to each token.

Every token of every pattern is one bit, and a table for each attribute gives the bits that a
value allows. All patterns are then matched at once by Shift-And (Baeza-Yates and Gonnet 1992,
"A new approach to text searching").
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.pipeline import AttributeRuler
from spacy.tokens import Token
from spacy.tokens._retokenize import set_token_attrs

_READABLE = {
    "ORTH": "text",
    "LOWER": "lower_",
    "TAG": "tag_",
    "DEP": "dep_",
    "IS_SPACE": "is_space",
}
_WRITABLE = {"DEP", "LEMMA", "MORPH", "POS", "TAG"}

Pattern = list[dict[str, Any]]


class RuleTable:
    def __init__(self, ruler: Any = None) -> None:
        """`ruler` must be one that `knows` accepts. With None, no rule ever applies."""
        conditions: Pattern = []
        self._firsts = self._lasts = 0
        self._effects: dict[int, Any] = {}
        self._distances: dict[int, int] = {}  # From a pattern's last token back to its target.
        for pattern, target, effect in _rules(ruler) if ruler else ():
            self._firsts |= 1 << len(conditions)
            conditions += pattern
            last = 1 << len(conditions) - 1
            self._lasts |= last
            self._effects[last] = effect
            self._distances[last] = len(pattern) - 1 - target % len(pattern)
        self._backward = sum(bit for bit, distance in self._distances.items() if distance)
        self._tables = {
            attribute: _AttributeTable(condition.get(name) for condition in conditions)
            for name, attribute in _READABLE.items()
            if any(name in condition for condition in conditions)
        }

    @staticmethod
    def knows(component: object) -> bool:
        if type(component) is not AttributeRuler:
            return False
        rules: Any = component.patterns
        return all(
            _WRITABLE.issuperset(rule["attrs"])
            and -len(pattern) <= rule["index"] < len(pattern)
            and all(_is_simple(*test) for condition in pattern for test in condition.items())
            for rule in rules
            for pattern in rule["patterns"]
        )

    def conditions_met(self, token: Token) -> int:
        met = -1
        for attribute, table in self._tables.items():
            met &= table[getattr(token, attribute)]
        return met

    def match(self, passage: Iterable[int]) -> list[int]:
        """Map each token's bitmask of conditions met to a bitmask of the rules that apply to it."""
        applying: list[int] = []
        state, firsts, lasts, backward = 0, self._firsts, self._lasts, self._backward
        for met in passage:
            state = (state << 1 | firsts) & met
            applying.append(state & lasts)
            if state & backward:
                for rule in _bits(state & backward):
                    applying[-1] ^= rule
                    applying[-1 - self._distances[rule]] |= rule
        return applying

    def apply(self, rules: int, token: Token) -> None:
        for rule in _bits(rules):  # In order, since a later rule overrides an earlier one.
            set_token_attrs(token, self._effects[rule])


class _AttributeTable:
    """Maps each value of one attribute to the bitmask of conditions that it allows."""

    def __init__(self, tests: Iterable[Any]) -> None:
        self._otherwise = 0
        self._exceptions: defaultdict[object, int] = defaultdict(int)
        self._expressions: list[tuple[re.Pattern[str], int]] = []
        for number, test in enumerate(tests):
            bit = 1 << number
            listed: list[object] = []
            match test:
                case None:
                    self._otherwise |= bit
                case {"REGEX": expression}:
                    self._expressions.append((re.compile(expression), bit))
                case {"NOT_IN": listed}:
                    self._otherwise |= bit
                case {"IN": listed}:
                    pass
                case value:
                    listed = [value]
            for value in listed:
                self._exceptions[value] |= bit

    def __getitem__(self, value: Any) -> int:
        allowed = self._otherwise ^ self._exceptions.get(value, 0)
        for expression, bit in self._expressions:
            if expression.search(value):
                allowed |= bit
        return allowed


def _rules(ruler: Any) -> Iterator[tuple[Pattern, int, Any]]:
    """Each pattern, the index of the token that it changes, and the attributes that it sets."""
    for rule, effect in zip(ruler.patterns, ruler.attrs, strict=True):
        for pattern in rule["patterns"]:
            yield pattern, rule["index"], effect


def _is_simple(name: str, test: object) -> bool:
    if name == "IS_SPACE":
        return isinstance(test, bool)
    match test:
        case str():
            return name in _READABLE
        case {"REGEX": str(), **others} if not others:
            return name in _READABLE
        case {"IN": list(values), **others} | {"NOT_IN": list(values), **others} if not others:
            return name in _READABLE and all(isinstance(value, str) for value in values)
    return False


def _bits(number: int) -> Iterator[int]:
    """Yield the number's set bits, lowest first."""
    while number:
        yield (lowest := number & -number)
        number ^= lowest
