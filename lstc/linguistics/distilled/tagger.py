"""A linear part-of-speech tagger over a window of five words.

No feature spans two words. So all that a word says, about itself and about each neighbour, is
summed just once, and tagging is five additions a token. The weights are whole numbers, so no
rounding can make a tag depend on its batch.
"""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from lstc.util.arrays import Sparse
from lstc.util.memo import Memo

Votes = NDArray[np.int16]

REACH = 2
GAP = ""
"""The word that stands REACH times around each passage, so that none sees into another."""

_WINDOW = 2 * REACH + 1
_MAX_FEATURES = 7
_LARGEST_WEIGHT = np.iinfo(np.int16).max // (_WINDOW * _MAX_FEATURES)  # So no sum overflows.
_NO_FEATURES = [""] * _MAX_FEATURES
_COST = 0.1


class PosTagger:
    def __init__(self, tags: list[str], features: list[str], weights: Votes) -> None:
        """`weights` is features by places in the window by tags."""
        if not tags or weights.shape != (len(features), _WINDOW, len(tags)):
            raise ValueError("its tagger's weights do not fit its features and tags")
        if weights.dtype != np.int16:
            raise ValueError("its tagger's weights are not 16-bit whole numbers")
        self.tags, self._features = tags, features
        self._weights = np.pad(weights, [(0, 1), (0, 0), (0, 0)])  # Row −1: an unknown feature.
        self._rows = {feature: row for row, feature in enumerate(features)}

    @classmethod
    def learn(cls, passages: Sequence[Sequence[str]], tags: Sequence[str]) -> "PosTagger":
        """Train a tagger. `tags` has the tag of every word of every passage, in order."""
        gap = [GAP] * REACH
        features, inputs = _windows(gap + [word for it in passages for word in (*it, *gap)])
        names, answers = np.unique(tags, return_inverse=True)
        weights = _fit(inputs, answers).reshape(len(names), _WINDOW, len(features)).T
        scale = _LARGEST_WEIGHT / (np.abs(weights).max() or 1)
        return cls(names.tolist(), features, np.rint(weights * scale).astype(np.int16, order="C"))

    def votes(self, words: Sequence[str]) -> Votes:
        """Each word's score for each tag, at each position in the window."""
        padded = ((it + _NO_FEATURES)[:_MAX_FEATURES] for it in map(_features_of, words))
        found = map(self._rows.get, itertools.chain.from_iterable(padded), itertools.repeat(-1))
        rows = np.fromiter(found, np.intp).reshape(len(words), _MAX_FEATURES)
        return np.asarray(self._weights[rows].sum(axis=1, dtype=np.int16))

    @staticmethod
    def best(votes: Votes, places: NDArray[np.intp]) -> NDArray[np.intp]:
        """The index of the best tag at each of `places`, given the `votes` of the text's words."""
        inner = max(len(votes) - 2 * REACH, 0)
        scores = votes[:inner, 0].copy()
        for at in range(1, _WINDOW):
            scores += votes[at : at + inner, at]
        return np.asarray(scores.argmax(axis=1)[places - REACH])

    def to_parts(self) -> dict[str, Any]:
        return {"tags": self.tags, "features": self._features, "weights": self._weights[:-1]}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "PosTagger":
        texts = TypeAdapter(list[str]).validate_python
        return cls(texts(parts["tags"]), texts(parts["features"]), parts["weights"])


def _features_of(word: str) -> list[str]:
    """A word's features. Every word has a shape, so the shapes serve as the intercept.

    >>> _features_of("B-52s")
    ['word:b-52s', 'shape:X-9x', 'start:b-5', 'end:s', 'end:2s', 'end:52s', 'end:-52s']
    """
    lower = word.lower()
    shape = "".join([kind for kind, _ in itertools.groupby(word.translate(_KINDS))])
    endings = [f"end:{lower[-length:]}" for length in range(1, min(len(lower), 5))]
    return [f"word:{lower}", f"shape:{shape}", f"start:{lower[:3]}", *endings]


def _kind_of(code: int) -> str:
    sign = chr(code)
    return "X" if sign.isupper() else "x" if sign.isalpha() else "9" if sign.isdigit() else sign


_KINDS = Memo(_kind_of, limit=10_000)


def _windows(words: list[str]) -> tuple[list[str], Sparse]:
    """The features seen more than once; and for each word, a row of its window's features."""
    from scipy import sparse

    counts = Counter(words)
    described = list(map(_features_of, counts))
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


def _fit(inputs: Sparse, answers: NDArray[np.intp]) -> NDArray[np.float64]:
    """Fit a multiclass SVM, and return its weights as tags by input columns."""
    from sklearn.svm import LinearSVC

    if not answers.any():  # A pipeline with no tagger gives every word the same empty tag.
        return np.zeros((1, inputs.shape[1]))
    machine = LinearSVC(
        C=_COST, multi_class="crammer_singer", tol=0.5, fit_intercept=False, random_state=0
    )
    weights = machine.fit(inputs, answers).coef_
    # Of two classes, scikit-learn gives only the second one's lead.
    return np.vstack([-weights, weights]) if len(weights) == 1 else np.asarray(weights)
