"""A linear classifier of rows that have one value in each of some columns.

Its weights are whole numbers, so no rounding can make an answer depend on its batch.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lstc.linguistics.distilled.fitting import fit_svm
from lstc.util.arrays import Flags, Integers, Sparse

_TOLERANCE = 0.1


@dataclass(slots=True)
class Column:
    """A value below `size` for each row. The product of two has a value for each pair of values."""

    values: Integers
    size: int

    @classmethod
    def of(cls, flags: Flags) -> "Column":
        return cls(flags.astype(np.int64), 2)

    @classmethod
    def counting(cls, counts: Integers, most: int) -> "Column":
        return cls(np.minimum(counts, most), most + 1)

    def __mul__(self, other: "Column") -> "Column":
        return Column(self.values * other.size + other.values, self.size * other.size)


class Linear:
    def __init__(self, weights: NDArray[np.int16]) -> None:
        """`weights` is all the columns' values by classes."""
        if weights.dtype != np.int16 or weights.ndim != 2:
            raise ValueError("its name tagger's weights are no table of 16-bit whole numbers")
        # NumPy gathers rows several times as fast if their size is a power of two.
        spare = (1 << (weights.shape[1] - 1).bit_length()) - weights.shape[1]
        self._padded = np.pad(weights, [(0, 0), (0, spare)])
        self.weights = self._padded[:, : weights.shape[1]]

    @classmethod
    def learn(
        cls,
        columns: Sequence[Column],
        answers: Integers,
        classes: int,
        cost: float,
        groups: Integers | None = None,
    ) -> "Linear":
        """Fit an SVM. Rows with the same number in `groups` are one example, with one answer."""
        features = [it.values + at for it, at in zip(columns, _offsets(columns), strict=False)]
        groups = np.arange(len(answers)) if groups is None else groups
        used, numbered = np.unique(features, return_inverse=True)
        shares = np.tile(1 / np.bincount(groups)[groups], len(columns))
        places = np.tile(groups, len(columns)).astype(np.int32), numbered.ravel().astype(np.int32)
        by_group = np.zeros(groups.max() + 1, int)
        by_group[groups] = answers
        fitted = fit_svm(Sparse((shares, places)), by_group, classes, cost, _TOLERANCE)
        weights = np.zeros((sum(it.size for it in columns), classes), np.int16)
        weights[used] = np.rint(fitted * np.iinfo(np.int16).max / (np.abs(fitted).max() or 1))
        return cls(weights)

    def fits(self, columns: Sequence[Column], classes: int) -> bool:
        return classes > 0 and self.weights.shape == (sum(it.size for it in columns), classes)

    def best(self, columns: Sequence[Column], groups: Integers | None = None) -> Integers:
        """Each row's class. Rows with the same number in `groups` pool their scores."""
        scores = np.zeros((len(columns[0].values), self._padded.shape[1]), np.int32)
        for column, offset in zip(columns, _offsets(columns), strict=False):
            scores += self._padded[offset:].take(column.values, axis=0)
        scores = scores[:, : self.weights.shape[1]]
        if groups is None:
            return np.asarray(scores.argmax(axis=1))
        order = groups.argsort()
        firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        return np.asarray(np.add.reduceat(scores[order], firsts).argmax(axis=1)[groups])


def _offsets(columns: Sequence[Column]) -> Iterator[int]:
    """Where each column's weights start."""
    return itertools.accumulate((it.size for it in columns), initial=0)
