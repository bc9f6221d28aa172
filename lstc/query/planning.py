"""Choose the keys to file a query under, and work out what they leave to verify."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import itemgetter

from lstc.query.document import StoryDocument
from lstc.query.tree import (
    EVERYTHING,
    And,
    HasName,
    HasTopic,
    Key,
    Near,
    Not,
    Or,
    Phrase,
    Query,
    all_of,
    any_of,
)

Plan = tuple[float, tuple[Key, ...], Query]
"""How common some keys are; the keys; and what a story with one of them must still match."""

EVERY_STORY = (Key("story", True),)
"""The keys of a query that has no necessary term."""

_frequency_of = itemgetter(0)
_LONG_LIST = 16


def rarest(query: Query, frequency: Callable[[Key], float]) -> Plan:
    """The rarest keys of which every story that matches must have one."""
    if isinstance(query, Phrase) and query.is_key:  # Most terms, and faster than `match`.
        return frequency(query.keys[0]), query.keys, EVERYTHING
    match query:
        case Or(operands):
            total, keys, settled = 0.0, list[Key](), True
            for operand in operands:
                its_frequency, its_keys, rest = rarest(operand, frequency)
                total += its_frequency
                keys += its_keys
                settled = settled and rest is EVERYTHING
            if total < math.inf:
                return total, tuple(keys), EVERYTHING if settled else query
        case And(operands) if operands:
            plans = [rarest(operand, frequency) for operand in operands]
            at = plans.index(best := min(plans, key=_frequency_of))
            return best[0], best[1], all_of([*operands[:at], *operands[at + 1 :], best[2]])
        case Near(left, right):
            best = min(rarest(left, frequency), rarest(right, frequency), key=_frequency_of)
            return best[0], best[1], query
        case Phrase(keys=necessary) | HasName(keys=necessary) if necessary:
            key = min(necessary, key=frequency)
            return frequency(key), (key,), query
        case HasTopic(topic, min_score):
            key = Key("topic", topic)
            return frequency(key), (key,), query if min_score else EVERYTHING
        case Key():
            return frequency(query), (query,), EVERYTHING
    return math.inf, EVERY_STORY, query


@dataclass(frozen=True, slots=True)
class _AnyKey(Query):
    family: str
    values: frozenset[Hashable]

    def matches(self, document: StoryDocument) -> bool:
        return not self.values.isdisjoint(document[self.family])


@dataclass(frozen=True, slots=True, eq=False)
class _Keyed(Query):
    """Many alternatives, by family and key. Only those under one of the story's keys are tried."""

    families: dict[str, dict[Hashable, list[Query]]]

    @classmethod
    def of(cls, alternatives: list[Query]) -> "_Keyed":
        families: dict[str, dict[Hashable, list[Query]]] = defaultdict(dict)
        for alternative in alternatives:
            # With no counts to go by, a longer word is taken to be rarer.
            _, keys, rest = rarest(alternative, lambda key: 1 / len(repr(key.value)))
            for key in keys:
                families[key.family].setdefault(key.value, []).append(rest)
        return cls(families)

    def matches(self, document: StoryDocument) -> bool:
        return any(
            rest.matches(document)
            for family, filed in self.families.items()
            for value in filed.keys() & document[family]
            for rest in filed[value]
        )


def condensed(query: Query) -> Query:
    """The same test, with one set operation for a whole list of alternatives.

    Among many queries few are in the processor's cache, so each object visited is slow to reach.
    """
    match query:
        case Phrase(is_key=True):
            return query.keys[0]
        case Not(operand):
            return Not(condensed(operand))
        case And(operands):
            return all_of(map(condensed, operands))
        case Or(operands):
            values, others = defaultdict(list), []
            for operand in operands:
                key = operand.keys[0] if isinstance(operand, Phrase) and operand.is_key else operand
                if isinstance(key, Key):
                    values[key.family].append(key.value)
                else:
                    others.append(operand)
            others = [_Keyed.of(others)] if len(others) > _LONG_LIST else [*map(condensed, others)]
            return any_of([*(_AnyKey(it, frozenset(values[it])) for it in values), *others])
    return query
