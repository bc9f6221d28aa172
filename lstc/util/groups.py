"""Sets and groups of the rows of arrays, by whole numbers that serve as their keys."""

import numpy as np

from lstc.util.arrays import Flags, Floats, Integers

_BEYOND = np.iinfo(np.int64).max


def among(keys: Integers, others: Integers) -> Flags:
    """`np.isin`, several times as quick."""
    ordered = np.append(others, _BEYOND)
    ordered.sort()
    return np.asarray(ordered[ordered.searchsorted(keys)] == keys)


class Groups:
    """The rows that have the same key. Groups are numbered in the order of their first rows."""

    def __init__(self, keys: Integers) -> None:
        _, firsts, by_key = np.unique(keys, return_index=True, return_inverse=True)
        order = firsts.argsort()
        self.firsts: Integers = firsts[order]
        self.numbers: Integers = order.argsort()[by_key]
        """Each row's group."""

    def sums(self, values: Floats) -> Floats:
        """Added in order, so that no other group's rows change the rounding."""
        return np.asarray(np.bincount(self.numbers, values), np.float64)

    def maxima(self, values: Floats) -> Floats:
        maxima = values[self.firsts]
        np.maximum.at(maxima, self.numbers, values)
        return maxima

    def best(self, values: Floats) -> Integers:
        """Each group's first row that has its highest value."""
        (rows,) = (values == self.maxima(values)[self.numbers]).nonzero()
        best = np.full(len(self.firsts), _BEYOND)
        np.minimum.at(best, self.numbers[rows], rows)
        return best
