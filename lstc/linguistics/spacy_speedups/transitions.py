"""spaCy's greedy parser and name finder: their weights go to `moves`, and its answers to `Doc`s."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from spacy.attrs import DEP, ENT_IOB, ENT_TYPE, HEAD, IS_SPACE, SENT_START
from spacy.pipeline import DependencyParser, EntityRecognizer
from spacy.pipeline._parser_internals.nonproj import DELIMITER, deprojectivize
from spacy.tokens import Doc
from thinc.api import NumpyOps

from lstc.linguistics.spacy_speedups import moves
from lstc.linguistics.spacy_speedups.layers import Floats, Linear
from lstc.linguistics.spacy_speedups.moves import NONE, Scorer

_VECTOR = 32  # Compiled loops are quickest over a multiple of this many numbers.


class Transitions:
    """What the two share: a network that scores each action, given a few tokens."""

    _KIND: Any
    _MOVES: str
    _SLOTS: int

    def __init__(self, component: Any) -> None:
        """`component` must be one that `knows` accepts."""
        self._component = component
        reduced, lower, upper = component.model.layers
        self._tok2vec, _, narrowing = reduced.layers
        self._narrowing = Linear(narrowing.get_param("W"), narrowing.get_param("b"))
        # Piece by piece, where spaCy interleaves them, so that the maximum is of whole blocks.
        weights = lower.get_param("W").swapaxes(1, 2)
        self._lower = Linear(weights.reshape(-1, weights.shape[-1]))
        letters, self._labels = zip(*_actions(component), strict=True)
        padding = -len(letters) % _VECTOR
        bias = np.pad(upper.get_param("b")[: len(letters)], (0, padding))
        bias[[it for it in component.model.attrs["unseen_classes"] if it < len(bias)]] = -np.inf
        self._scorer = Scorer(
            moves=np.array([self._MOVES.index(letter) for letter in letters]),
            labels=np.array([self._labels.index(it) if it else NONE for it in self._labels]),
            no_token=lower.get_param("pad")[0].swapaxes(1, 2).reshape(self._SLOTS, -1).copy(),
            hidden_bias=lower.get_param("b").T.flatten(),
            weights=np.pad(upper.get_param("W")[: len(letters)], ((0, padding), (0, 0))).T.copy(),
            bias=bias,
        )

    @classmethod
    def knows(cls, component: Any) -> bool:
        if type(component) is not cls._KIND:
            return False
        model = component.model
        return (
            (component.cfg["beam_width"], component.cfg["learn_tokens"]) == (1, False)
            and type(model.ops) is NumpyOps
            and [it.name for it in model.layers[1:]] == ["precomputable_affine", "linear"]
            and [it.name for it in model.layers[0].layers[1:]] == ["list2array", "linear"]
            and model.layers[1].get_dim("nF") == cls._SLOTS
            and all(move in cls._MOVES and label != "subtok" for move, label in _actions(component))
        )

    def _hashes(self, otherwise: str) -> Any:
        """Each action's label, and last, so that NONE finds it, `otherwise`."""
        labels = [*self._labels, otherwise]
        return np.array([self._component.vocab.strings.add(it) for it in labels], np.uint64)

    def _tables(self, docs: list[Doc]) -> Iterator[tuple[Doc, Floats]]:
        """What each token adds to the hidden layer from each slot."""
        for doc, vectors in zip(docs, self._tok2vec.predict(docs), strict=True):
            yield doc, self._lower(self._narrowing(vectors))


class Parser(Transitions):
    _KIND, _MOVES, _SLOTS = DependencyParser, moves.PARSER_MOVES, moves.PARSER_SLOTS

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._deps = self._hashes("ROOT")
        self._is_lifted = np.array([DELIMITER in label for label in (*self._labels, "")])

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        if any(doc.has_annotation(DEP) for doc in docs):
            return list(self._component.pipe(docs))  # It may have to learn their labels.
        for doc, table in self._tables(docs):
            heads, arcs = np.empty((2, len(doc)), np.int64)
            moves.parse(self._scorer, table, doc.to_array(SENT_START).view(np.int64), heads, arcs)
            distances = np.where(heads == NONE, 0, heads - np.arange(len(doc)))
            _write(doc, [HEAD, DEP], distances, self._deps[arcs])
            if self._is_lifted[arcs].any():
                deprojectivize(doc)
        return docs


class NameFinder(Transitions):
    _KIND, _MOVES, _SLOTS = EntityRecognizer, moves.NAME_MOVES, moves.NAME_SLOTS

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._types = self._hashes("")

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        if any(doc.has_annotation(ENT_IOB) for doc in docs):
            return list(self._component.pipe(docs))  # It knows how to keep those names.
        for doc, table in self._tables(docs):
            starts, spaces = doc.to_array([SENT_START, IS_SPACE]).view(np.int64).T.copy()
            iob, kinds = np.empty((2, len(doc)), np.int64)
            moves.find_names(self._scorer, table, starts, spaces, iob, kinds)
            _write(doc, [ENT_IOB, ENT_TYPE], iob, self._types[kinds])
        return docs


def _write(doc: Doc, attributes: list[int | str], numbers: Any, hashes: Any) -> None:
    columns: Any = np.array([numbers.view(np.uint64), hashes])
    doc.from_array(attributes, columns.T)


def _actions(component: Any) -> list[tuple[str, str]]:
    """Each action's move and label, from a name such as "L-nsubj"."""
    names = map(component.moves.get_class_name, range(component.moves.n_moves))
    return [(name[0], name[2:]) for name in names]
