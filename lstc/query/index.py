"""An index of many queries, which finds those that a story matches without trying them all.

As in Lucene's Monitor, each query is filed under keys of which a matching story must have one.
Only the queries filed under a story's keys are verified, and only for what the key left open.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from lstc.query.document import Document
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

N = TypeVar("N", bound=Hashable)

_ALL_COUNTED_UP_TO = 256
_THEN_ONE_IN = 16
_HALVED_EVERY = 1_000 * _THEN_ONE_IN
# What is added to a key's count, so that the likelier of two unseen keys is avoided.
_PRIORS = {"pair": 0.02, "title": 0.1, "word": 0.2, "name": 0.2, "source": 5, "language": 10}
_OTHER_PRIOR = 0.5


class _Filing(NamedTuple):
    query: Query
    keys: tuple[Key, ...] | None
    """A story that matches has one of these. None if the query has no necessary term."""


_Choice = tuple[float, tuple[Key, ...], Query]
"""How often some keys are met, the keys, and what a story with one of them must still match."""


class QueryIndex(Mapping[N, Query], Generic[N]):
    """Queries by name. Adding, changing or removing one touches no other.

    It learns which keys are rare from the stories that it matches, and moves queries off keys that
    prove common. That changes its speed, and never its answers.
    """

    def __init__(self) -> None:
        self._filings: dict[N, _Filing] = {}
        self._postings: dict[str, dict[Hashable, dict[N, Query]]] = defaultdict(dict)
        """By family and value of key: the names filed there, each with what is left to verify."""
        self._unfiled: dict[N, Query] = {}
        self._counts: dict[str, Counter[Hashable]] = defaultdict(Counter)
        """By family and value of key: how many of a sample of the stories had it."""
        self._stories = 0

    def __getitem__(self, name: N) -> Query:
        return self._filings[name].query

    def __iter__(self) -> Iterator[N]:
        return iter(self._filings)

    def __len__(self) -> int:
        return len(self._filings)

    def add(self, name: N, query: Query) -> None:
        """It replaces any query of that name."""
        self._file(name, query, self._rarest(query))

    def remove(self, name: N) -> None:
        """A name that is not there is no error."""
        if (filing := self._filings.pop(name, None)) is None:
            return
        self._unfiled.pop(name, None)
        for key in filing.keys or ():
            family = self._postings[key.family]
            if names := family.get(key.value):  # A query may repeat a key.
                names.pop(name, None)
                if not names:
                    del family[key.value]
            if not family:
                del self._postings[key.family]

    def match(self, document: Document) -> list[N]:
        """The names of the queries that the story matches, in no fixed order."""
        self._stories += 1
        if self._stories <= _ALL_COUNTED_UP_TO or self._stories % _THEN_ONE_IN == 0:
            self._learn(document)
        return [
            name
            for name, rest in self.candidates(document).items()
            if rest is EVERYTHING or rest.matches(document)
        ]

    def candidates(self, document: Document) -> dict[N, Query]:
        """The queries that the story may match, each with what is left to verify."""
        found = self._unfiled.copy()
        for family, postings in self._postings.items():
            for names in filter(None, map(postings.get, document[family])):
                found.update(names)
        return found

    def _file(self, name: N, query: Query, choice: _Choice) -> None:
        self.remove(name)
        frequency, keys, rest = choice
        if frequency == math.inf:
            self._filings[name], self._unfiled[name] = _Filing(query, None), _condensed(query)
            return
        self._filings[name] = _Filing(query, keys)
        rest = _condensed(rest)
        for key in keys:
            self._postings[key.family].setdefault(key.value, {})[name] = rest

    def _rarest(self, query: Query) -> _Choice:
        if isinstance(query, Phrase) and query.is_key:
            return self._frequency(query.keys[0]), query.keys, EVERYTHING
        match query:
            case Or(operands):
                frequency, keys, settled = 0.0, list[Key](), True
                for its_frequency, its_keys, rest in map(self._rarest, operands):
                    frequency += its_frequency
                    keys += its_keys
                    settled = settled and rest is EVERYTHING
                return frequency, tuple(keys), EVERYTHING if settled else query
            case And(operands) if operands:
                choices = list(map(self._rarest, operands))
                at = choices.index(best := min(choices, key=_frequency_of))
                return best[0], best[1], all_of([*operands[:at], *operands[at + 1 :], best[2]])
            case Near(left, right):
                return *min(self._rarest(left), self._rarest(right), key=_frequency_of)[:2], query
            case Phrase(keys=necessary) | HasName(keys=necessary) if necessary:
                key = min(necessary, key=self._frequency)
                return self._frequency(key), (key,), query
            case HasTopic(topic, min_score):
                key = Key("topic", topic)
                return self._frequency(key), (key,), query if min_score else EVERYTHING
            case Key():
                return self._frequency(query), (query,), EVERYTHING
        return math.inf, (), query

    def _frequency(self, key: Key) -> float:
        return self._counts[key.family].get(key.value, 0) + _PRIORS.get(key.family, _OTHER_PRIOR)

    def _learn(self, document: Document) -> None:
        """A key's queries are reviewed whenever its count doubles, so ever more seldom."""
        if self._stories % _HALVED_EVERY == 0:  # The news moves on, and memory is bounded.
            for family, counts in self._counts.items():
                self._counts[family] = Counter({it: n // 2 for it, n in counts.items() if n > 1})
        doubtful: dict[N, Query] = {}
        for family, counts in self._counts.items():
            counts.update(document[family])
            postings = self._postings.get(family, {})
            for value in postings.keys() & document[family]:
                if counts[value] > 1 and counts[value].bit_count() == 1:
                    doubtful.update(postings[value])
        for name, rest in doubtful.items():
            if rest is not EVERYTHING:
                query, keys = self._filings[name]
                if (choice := self._rarest(query))[1] != keys:
                    self._file(name, query, choice)


def _frequency_of(choice: _Choice) -> float:
    return choice[0]


@dataclass(frozen=True, slots=True)
class _AnyKey(Query):
    family: str
    values: frozenset[Hashable]

    def matches(self, document: Document) -> bool:
        return not self.values.isdisjoint(document[self.family])


def _condensed(query: Query) -> Query:
    """The same test, with one set operation for a whole list of alternatives.

    Among many queries few are in the processor's cache, so each object visited is slow to reach.
    """
    match query:
        case Phrase(is_key=True):
            return query.keys[0]
        case Not(operand):
            return Not(_condensed(operand))
        case And(operands):
            return all_of(map(_condensed, operands))
        case Or(operands):
            values, others = defaultdict(list), []
            for operand in map(_condensed, operands):
                if isinstance(operand, Key):
                    values[operand.family].append(operand.value)
                else:
                    others.append(operand)
            return any_of([*(_AnyKey(it, frozenset(values[it])) for it in values), *others])
    return query
