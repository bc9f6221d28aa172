"""A linear part-of-speech tagger over a window of five words.

No feature spans two words. So all that a word says, about itself and about each neighbour, is
summed once and cached, and tagging is five additions a token. The weights are whole numbers, so no
rounding can make a tag depend on its batch.
"""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from lstc.learning.arrays import Sparse
from lstc.linguistics.fast import CACHED_WORDS

Passage = Sequence[str]

_REACH = 2
_WINDOW = 2 * _REACH + 1
_GAP = [""] * _REACH  # Between passages, so that none sees into another.
_LARGEST_WEIGHT = 800  # Eight features of five words must add up within 16 bits.
_COST = 0.1
_REPEATS = re.compile(r"(.)\1+")


class Tagger:
    def __init__(self, tags: list[str], features: list[str], weights: NDArray[np.int16]) -> None:
        """`weights` is features by places in the window by tags."""
        if not tags or weights.shape != (len(features), _WINDOW, len(tags)):
            raise ValueError("its tagger's weights do not fit its features and tags")
        if weights.dtype != np.int16:
            raise ValueError("its tagger's weights are not 16-bit whole numbers")
        self._tags, self._features, self._weights = np.array(tags, object), features, weights
        self._rows = {feature: row for row, feature in enumerate(features)}
        self._votes = functools.lru_cache(CACHED_WORDS)(self._sum_votes)

    @classmethod
    def learn(cls, passages: Sequence[Passage], tags: Sequence[str]) -> "Tagger":
        """`tags` has one for each word of each passage in turn."""
        words, is_word = _in_one_row(passages)
        features, inputs = _windows(words, np.flatnonzero(is_word))
        names, answers = np.unique(tags, return_inverse=True)
        weights = _fit(inputs, answers).reshape(len(names), _WINDOW, len(features)).T
        scale = _LARGEST_WEIGHT / (np.abs(weights).max() or 1)
        return cls(names.tolist(), features, np.rint(weights * scale).astype(np.int16, order="C"))

    def tag(self, passages: Sequence[Passage]) -> list[str]:
        """One for each word of each passage in turn."""
        words, is_word = _in_one_row(passages)
        votes = np.frombuffer(b"".join(map(self._votes, words)), np.int16)
        votes = votes.reshape(len(words), _WINDOW, -1)
        inner = max(len(words) - 2 * _REACH, 0)
        scores = sum((votes[at : at + inner, at] for at in range(1, _WINDOW)), votes[:inner, 0])
        tags: list[str] = self._tags[scores.argmax(axis=1)[is_word[_REACH:-_REACH]]].tolist()
        return tags

    def _sum_votes(self, word: str) -> bytes:
        rows = [self._rows[feature] for feature in _features_of(word) if feature in self._rows]
        return bytes(np.add.reduce(self._weights.take(rows, axis=0), dtype=np.int16).tobytes())

    def to_parts(self) -> dict[str, Any]:
        return {"tags": self._tags.tolist(), "features": self._features, "weights": self._weights}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Tagger":
        texts = TypeAdapter(list[str]).validate_python
        return cls(texts(parts["tags"]), texts(parts["features"]), parts["weights"])


def _features_of(word: str) -> list[str]:
    """The shape is never missing, so it serves as an intercept too.

    >>> _features_of("B-52s")
    ['word:b-52s', 'shape:X-9x', 'start:b-5', 'end:s', 'end:2s', 'end:52s', 'end:-52s']
    """
    lower = word.lower()
    shape = _REPEATS.sub(r"\1", "".join(map(_kind_of, word)))
    endings = [f"end:{lower[-length:]}" for length in range(1, min(len(lower), 5))]
    return [f"word:{lower}", f"shape:{shape}", f"start:{lower[:3]}", *endings]


def _kind_of(sign: str) -> str:
    return "X" if sign.isupper() else "x" if sign.isalpha() else "9" if sign.isdigit() else sign


def _in_one_row(passages: Sequence[Passage]) -> tuple[list[str], NDArray[np.bool_]]:
    """The words with a gap on each side of each passage, and which of them are not gaps."""
    words = _GAP.copy()
    for passage in passages:
        words += passage
        words += _GAP
    return words, np.fromiter(map(bool, words), bool, len(words))


def _windows(words: list[str], places: NDArray[np.intp]) -> tuple[list[str], Sparse]:
    """The features seen more than once; and a row for each place, of its five words' features."""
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
    shifted = [by_word[tokens[places + step]] for step in range(-_REACH, _REACH + 1)]
    return list(columns), sparse.hstack(shifted, format="csr")


def _fit(inputs: Sparse, answers: NDArray[np.intp]) -> NDArray[np.float64]:
    """Tags by columns."""
    from sklearn.svm import LinearSVC

    if not answers.any():  # A pipeline with no tagger gives every word the same empty tag.
        return np.zeros((1, inputs.shape[1]))
    machine = LinearSVC(
        C=_COST, multi_class="crammer_singer", tol=0.5, fit_intercept=False, random_state=0
    )
    weights = machine.fit(inputs, answers).coef_
    # Of two classes, scikit-learn gives only the second one's lead.
    return np.vstack([-weights, weights]) if len(weights) == 1 else np.asarray(weights)
