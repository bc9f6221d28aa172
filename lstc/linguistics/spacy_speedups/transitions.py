"""spaCy's greedy parser and name finder, with each step scored in NumPy.

spaCy's own loop runs without the GIL, but takes it back to look for an exception after each
hidden unit of each step, and that is most of its time. The moves are still spaCy's.
"""

from typing import Any

import numpy as np
from spacy.pipeline import DependencyParser, EntityRecognizer
from spacy.tokens import Doc
from thinc.api import NumpyOps

from lstc.linguistics.spacy_speedups.network import Floats

_DECIDES = {DependencyParser: "DEP", EntityRecognizer: "ENT_TYPE"}


class Transitions:
    def __init__(self, parser: Any) -> None:
        """`parser` must be a component that `knows` accepts."""
        self._parser = parser
        self._tok2vec, lower, upper = parser.model.layers
        # Which tokens each state looks at. spaCy tells only through a model that has seen a text.
        self._contexts = parser.model.predict([Doc(parser.vocab, words=["."])]).get_token_ids
        # Piece by piece, where spaCy interleaves them, so that the maximum is of whole blocks.
        weights = lower.get_param("W").transpose(3, 0, 2, 1)
        self._lower: Floats = np.ascontiguousarray(weights).reshape(len(weights), -1)
        self._no_token: Floats = lower.get_param("pad").transpose(0, 1, 3, 2)
        self._lower_bias: Floats = lower.get_param("b").T
        self._upper: Floats = upper.get_param("W").T.copy()
        self._upper_bias: Floats = upper.get_param("b")[np.newaxis].copy()
        self._upper_bias[0, list(parser.model.attrs["unseen_classes"])] = -np.inf

    @staticmethod
    def knows(component: Any) -> bool:
        return (
            type(component) in _DECIDES
            and component.cfg["beam_width"] == 1
            and type(component.model.ops) is NumpyOps
            and [layer.name for layer in component.model.layers[1:]]
            == ["precomputable_affine", "linear"]
        )

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        if any(doc.has_annotation(_DECIDES[type(self._parser)]) for doc in docs):
            return list(self._parser.pipe(docs))  # It may have to learn the labels that it finds.
        contributions = self._contributions(docs)
        _, slots, pieces = self._no_token.shape[:3]
        # A step is a few microseconds of NumPy calls, so each is the cheapest of its kind.
        each_slot, ones = np.arange(slots), np.ones(slots, np.float32)
        states = self._parser.moves.init_batch(docs)
        unfinished = [state for state in states if not state.is_final()]
        while unfinished:
            sums = ones @ contributions[self._contexts(unfinished), each_slot]
            hidden = np.maximum.reduce(sums.reshape(len(sums), pieces, -1), 1)
            scores = hidden.dot(self._upper) + self._upper_bias
            unfinished = self._parser.transition_states(unfinished, scores)
        self._parser.set_annotations(docs, states)
        return docs

    def _contributions(self, docs: list[Doc]) -> Floats:
        """What each token adds to the hidden layer from each slot. Row -1 is for an empty slot."""
        vectors = self._tok2vec.predict(docs)
        table = np.empty((len(vectors) + 1, *self._no_token.shape[1:]), np.float32)
        np.matmul(vectors, self._lower, out=table[:-1].reshape(len(vectors), -1))
        table[-1:] = self._no_token
        table[:, 0] += self._lower_bias  # Here once a token, and not at every step.
        return table.reshape(*table.shape[:2], -1)
