"""An index of many queries, which finds those that a story matches without trying them all.

As in Lucene's Monitor, each query is filed under keys of which a matching story must have one.
Only the queries filed under a story's keys are verified, and only for what the key left open.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from lstc.query.document import StoryDocument
from lstc.query.frequencies import KeyFrequencies
from lstc.query.planning import condensed, rarest
from lstc.query.tree import EVERYTHING, Key, Query

N = TypeVar("N", bound=Hashable)


class QueryIndex(Mapping[N, Query]):
    """Queries by name. Adding, changing or removing one touches no other.

    It learns which keys are rare from the stories that it matches, and moves queries off keys that
    prove common. A `sample` of recent stories, a thousand or so, saves it that work at the start.
    Both change its speed, and never its answers.
    """

    def __init__(self, sample: Iterable[StoryDocument] = ()) -> None:
        self._frequencies = KeyFrequencies(sample)
        self._filed: dict[N, tuple[Query, tuple[Key, ...]]] = {}
        self._families: dict[str, _Postings[N]] = defaultdict(_Postings)

    def __getitem__(self, name: N) -> Query:
        return self._filed[name][0]

    def __iter__(self) -> Iterator[N]:
        return iter(self._filed)

    def __len__(self) -> int:
        return len(self._filed)

    def learn(self, document: StoryDocument) -> None:
        """Add a story to the sample, for the queries that are added from now on."""
        self._frequencies.learn(document)

    def add(self, name: N, query: Query) -> None:
        """It replaces any query of that name."""
        _, keys, rest = rarest(query, self._frequencies.of)
        self._file(name, query, keys, rest)

    def remove(self, name: N) -> None:
        """A name that is not there is no error."""
        if name not in self._filed:
            return
        for key in set(self._filed.pop(name)[1]):
            postings = self._families[key.family]
            postings.remove(key.value, name)
            if not postings.values:  # Stories need no longer be split into such keys.
                del self._families[key.family]

    def match(self, document: StoryDocument) -> list[N]:
        """The names of the queries that the story matches, in no fixed order."""
        self._review(self._frequencies.observe(document))
        return [
            name
            for name, rest in self.candidates(document).items()
            if rest is EVERYTHING or rest.matches(document)
        ]

    def candidates(self, document: StoryDocument) -> dict[N, Query]:
        """The queries that the story may match, each with what is left to verify."""
        found: dict[N, Query] = {}
        for family, postings in self._families.items():
            for value in postings.values & document[family]:
                found.update(postings.names[value])
        return found

    def _file(self, name: N, query: Query, keys: tuple[Key, ...], rest: Query) -> None:
        self.remove(name)
        self._filed[name], rest = (query, keys), condensed(rest)
        for key in keys:
            self._families[key.family].add(key.value, name, rest)

    def _review(self, doubled: Iterable[tuple[str, Hashable]]) -> None:
        """File again the queries under these keys, which may now have rarer ones."""
        doubtful: dict[N, Query] = {}
        for family, value in doubled:
            if family in self._families:
                doubtful.update(self._families[family].names.get(value, {}))
        for name in (name for name, rest in doubtful.items() if rest is not EVERYTHING):
            query, present = self._filed[name]
            _, keys, rest = rarest(query, self._frequencies.of)
            if keys != present:
                self._file(name, query, keys, rest)


class _Postings(Generic[N]):
    """The queries under each key of one family, each with what is left to verify."""

    def __init__(self) -> None:
        self.names: dict[Hashable, dict[N, Query]] = {}
        self.values: set[Hashable] = set()
        """The keys of `names` again: two sets intersect with fewer reads of memory."""

    def add(self, value: Hashable, name: N, rest: Query) -> None:
        self.values.add(value)
        self.names.setdefault(value, {})[name] = rest

    def remove(self, value: Hashable, name: N) -> None:
        del self.names[value][name]
        if not self.names[value]:
            del self.names[value]
            self.values.remove(value)
