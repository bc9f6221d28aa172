"""How common each key is, from a sample of the stories."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from lstc.query.document import FAMILIES, StoryDocument
from lstc.query.tree import Key

_ALL_COUNTED_UP_TO = 256
_THEN_ONE_IN = 64
_HALVED_EVERY = 2_000
# What is added to a key's count, so that the likelier of two unseen keys is avoided.
_PRIORS = {"pair": 0.02, "title": 0.1, "word": 0.2, "name": 0.2, "source": 5, "language": 10}
_OTHER_PRIOR = 0.5


class KeyFrequencies:
    def __init__(self, sample: Iterable[StoryDocument]) -> None:
        # Without a sample, only the families that queries have asked about are counted.
        self._counts: dict[str, Counter[Hashable]] = defaultdict(Counter)
        self._counted = self._met = 0
        for document in sample:
            self.learn(document)

    def learn(self, document: StoryDocument) -> None:
        self._count(document, FAMILIES)

    def of(self, key: Key) -> float:
        """In proportion to how many stories have it."""
        return self._counts[key.family].get(key.value, 0) + _PRIORS.get(key.family, _OTHER_PRIOR)

    def observe(self, document: StoryDocument) -> list[tuple[str, Hashable]]:
        """Perhaps count the story. Return each family and value whose count has just doubled."""
        self._met += 1
        if self._counted >= _ALL_COUNTED_UP_TO and self._met % _THEN_ONE_IN:
            return []
        self._count(document, self._counts)
        return [
            (family, value)
            for family, counts in self._counts.items()
            for value in document[family]
            if (count := counts[value]) > 2 and count.bit_count() == 1
        ]

    def _count(self, document: StoryDocument, families: Iterable[str]) -> None:
        self._counted += 1
        if self._counted % _HALVED_EVERY == 0:  # The news moves on, and memory is bounded.
            for family, counts in self._counts.items():
                self._counts[family] = Counter({it: n // 2 for it, n in counts.items() if n > 1})
        for family in families:
            self._counts[family].update(document[family])
