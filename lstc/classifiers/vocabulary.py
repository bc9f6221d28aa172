"""A vocabulary of features, and the count matrix of stories over it."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lstc.util.arrays import Sparse

Bag = Counter[str]


class Vocabulary:
    def __init__(self, features: Iterable[str]) -> None:
        self.features = list(features)
        self._columns = {feature: column for column, feature in enumerate(self.features)}

    def __contains__(self, feature: object) -> bool:
        return feature in self._columns

    @classmethod
    def learn(cls, bags: Iterable[Mapping[str, float]]) -> tuple["Vocabulary", Sparse]:
        """The bags' features in sorted order, and their counts, in one pass."""
        columns: dict[str, int] = {}
        data, indices, starts = _rows(bags, lambda it: columns.setdefault(it, len(columns)))
        vocabulary = cls(sorted(columns))
        moved = np.array([vocabulary._columns[feature] for feature in columns], np.int32)
        return vocabulary, Sparse((data, moved[indices], starts), (len(starts) - 1, len(columns)))

    def columns(self, features: Iterable[str]) -> NDArray[np.int32]:
        """Each feature's column, or −1 if it is unknown."""
        return np.fromiter(map(self._columns.get, features, repeat(-1)), np.int32)

    def count(self, bags: Sequence[Mapping[str, float]]) -> Sparse:
        """f_t^h: how often each known feature occurs in each story."""
        return Sparse(_rows(bags, self._columns.get), (len(bags), len(self.features)))


def _rows(
    bags: Iterable[Mapping[str, float]], column_of: Callable[[str], int | None]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    counts, columns, starts = array("d"), array("i"), array("i", [0])
    for bag in bags:
        for feature, count in bag.items():
            if (column := column_of(feature)) is not None:
                columns.append(column)
                counts.append(count)
        starts.append(len(columns))
    return np.array(counts), np.array(columns), np.array(starts)
