"""A linear part-of-speech tagger over a window of five words.

No feature spans two words. So all that a word says, about itself and about each neighbour, is
summed just once, and tagging is five additions a token. The weights are whole numbers, so no
rounding can make a tag depend on its batch.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from lstc.linguistics.distilled.fitting import fit_svm
from lstc.util.arrays import Integers, Sparse
from lstc.util.memo import Memo

Votes = NDArray[np.int16]

REACH = 2
GAP = ""
"""The word that stands REACH times around each passage, so that none sees into another."""

_WINDOW = 2 * REACH + 1
_ENDINGS = range(1, 5)
_FEATURE_KINDS = ["word", "shape", "start", *("end" for _ in _ENDINGS)]
_LARGEST_WEIGHT = np.iinfo(np.int16).max // (_WINDOW * len(_FEATURE_KINDS))  # So no sum overflows.
_COST, _TOLERANCE = 0.1, 0.5


class PosTagger:
    def __init__(self, tags: list[str], features: list[str], weights: Votes) -> None:
        """`weights` is features by places in the window by tags."""
        if not tags or weights.shape != (len(features), _WINDOW, len(tags)):
            raise ValueError("its tagger's weights do not fit its features and tags")
        if weights.dtype != np.int16:
            raise ValueError("its tagger's weights are not 16-bit whole numbers")
        self.tags, self._features = tags, features
        self._weights = np.pad(weights, [(0, 1), (0, 0), (0, 0)])  # Row −1: an unknown feature.
        rows: dict[str, dict[str | None, int]] = defaultdict(dict)
        for row, feature in enumerate(features):
            kind, _, text = feature.partition(":")
            rows[kind][text] = row
        self._rows = [rows[kind] for kind in _FEATURE_KINDS]

    @classmethod
    def learn(cls, passages: Sequence[Sequence[str]], tags: Sequence[str]) -> "PosTagger":
        """Train a tagger. `tags` has the tag of every word of every passage, in order."""
        gap = [GAP] * REACH
        features, inputs = _windows(gap + [word for it in passages for word in (*it, *gap)])
        names, answers = np.unique(tags, return_inverse=True)
        fitted = fit_svm(inputs, answers, len(names), _COST, _TOLERANCE)
        weights = fitted.reshape(_WINDOW, len(features), len(names)).swapaxes(0, 1)
        scale = _LARGEST_WEIGHT / (np.abs(weights).max() or 1)
        return cls(names.tolist(), features, np.rint(weights * scale).astype(np.int16, order="C"))

    def votes(self, words: Sequence[str]) -> Votes:
        """Each word's score for each tag, at each position in the window."""
        votes = np.zeros((len(words), *self._weights.shape[1:]), np.int16)
        for rows, texts in zip(self._rows, _features_of(words), strict=True):
            found = np.fromiter(map(rows.get, texts, itertools.repeat(-1)), np.intp, len(words))
            votes += self._weights.take(found, axis=0)
        return votes

    @staticmethod
    def best(votes: Votes, words: Integers, passages: Integers) -> Integers:
        """The index of each token's best tag. `words` are rows of `votes`; row 0 is the gap's.

        `passages` has the first token of each, and the end of the last. None is empty.
        """
        from lstc.linguistics.distilled.loops import best_tags

        return best_tags(votes, words, passages)

    def to_parts(self) -> dict[str, Any]:
        return {"tags": self.tags, "features": self._features, "weights": self._weights[:-1]}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "PosTagger":
        texts = TypeAdapter(list[str]).validate_python
        return cls(texts(parts["tags"]), texts(parts["features"]), parts["weights"])


def _features_of(words: Sequence[str]) -> list[Sequence[str | None]]:
    """Each kind of feature, for all words. Every word has a shape, so those serve as the intercept.

    >>> [kind[0] for kind in _features_of(["B-52"])]
    ['b-52', 'X-9', 'b-5', '2', '52', '-52', None]
    """
    lowers = list(map(str.lower, words))
    shapes = [_shapes[word.translate(_KINDS)] for word in words]
    endings = [[it[-size:] if len(it) > size else None for it in lowers] for size in _ENDINGS]
    return [lowers, shapes, [it[:3] for it in lowers], *endings]


def _kind_of(code: int) -> str:
    sign = chr(code)
    return "X" if sign.isupper() else "x" if sign.isalpha() else "9" if sign.isdigit() else sign


def _without_repeats(kinds: str) -> str:
    return "".join(kind for kind, _ in itertools.groupby(kinds))


_KINDS = Memo(_kind_of, limit=10_000)
_shapes = Memo(_without_repeats, limit=10_000)


def _windows(words: list[str]) -> tuple[list[str], Sparse]:
    """The features seen more than once; and for each word, a row of its window's features."""
    from scipy import sparse

    counts = Counter(words)
    described = [
        [f"{kind}:{it}" for kind, it in zip(_FEATURE_KINDS, texts, strict=True) if it is not None]
        for texts in zip(*_features_of(list(counts)), strict=True)
    ]
    seen: Counter[str] = Counter()
    for features, count in zip(described, counts.values(), strict=True):
        seen.update(dict.fromkeys(features, count))
    # Words seen once stand in for those that training never saw.
    columns = {it: at for at, it in enumerate(sorted(it for it in seen if seen[it] > 1))}
    rows = [[columns[it] for it in features if it in columns] for features in described]
    indices = np.fromiter(itertools.chain(*rows), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    by_word = Sparse((np.ones(len(indices)), indices, starts), (len(rows), len(columns)))
    numbers = {word: number for number, word in enumerate(counts)}
    tokens = np.array([numbers[word] for word in words])
    places = np.flatnonzero(tokens != numbers[GAP])
    shifted = [by_word[tokens[places + step]] for step in range(-REACH, REACH + 1)]
    return list(columns), sparse.hstack(shifted, format="csr")
