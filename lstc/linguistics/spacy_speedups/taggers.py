"""Faster versions of the components that give each token one label, such as the tagger."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.pipeline import EditTreeLemmatizer, Tagger
from spacy.tokens import Doc

from lstc.linguistics.spacy_speedups.layers import Linear
from lstc.linguistics.spacy_speedups.memo import BatchMemo


class TokenTagger:
    def __init__(self, tagger: Any) -> None:
        self._tagger, self._best = tagger, _BestLabels(tagger)
        self._tags = np.array([tagger.vocab.strings.add(tag) for tag in tagger.labels], np.uint64)

    @staticmethod
    def knows(component: Any) -> bool:
        return type(component) is Tagger and _is_softmax(component)

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        if any(doc.has_annotation("TAG") for doc in docs):
            return list(self._tagger.pipe(docs))  # It knows which of them to keep.
        for doc, best in self._best(docs):
            _write(doc, "TAG", self._tags[best])
        return docs


class EditTrees:
    """The trainable lemmatizer, whose labels are ways to edit a word into its lemma."""

    def __init__(self, lemmatizer: Any) -> None:
        self._lemmatizer, self._best = lemmatizer, _BestLabels(lemmatizer)
        self._lemmas: BatchMemo[tuple[int, int], str] = BatchMemo()

    @staticmethod
    def knows(component: Any) -> bool:
        return (
            type(component) is EditTreeLemmatizer
            and (component.top_k, component.backoff) == (1, "orth")
            and _is_softmax(component)
        )

    def __call__(self, docs: list[Doc]) -> list[Doc]:
        if any(doc.has_annotation("LEMMA") for doc in docs):
            return list(self._lemmatizer.pipe(docs))  # It knows which of them to keep.
        self._lemmas.make_room()
        for doc, best in self._best(docs):
            keys = zip(doc.to_array(["ORTH"]).tolist(), best.tolist(), strict=True)
            lemmas = [self._lemmas.get(key) or self._edit(*key) for key in keys]
            # Added each time, since a memory zone may have taken the string away.
            _write(doc, "LEMMA", np.fromiter(map(doc.vocab.strings.add, lemmas), np.uint64))
        return docs

    def _edit(self, orth: int, label: int) -> str:
        word: str = self._lemmatizer.vocab.strings[orth]
        edited = self._lemmatizer.trees.apply(self._lemmatizer.cfg["labels"][label], word)
        self._lemmas[orth, label] = word if edited is None else edited
        return self._lemmas[orth, label]


def _write(doc: Doc, attribute: str, hashes: Any) -> None:
    doc.from_array([attribute], hashes)


def _is_softmax(component: Any) -> bool:
    return [layer.name for layer in component.model.layers[1:]] == ["with_array(softmax)"]


class _BestLabels:
    """The index of each token's best label. The softmax is skipped, as it keeps the order."""

    def __init__(self, component: Any) -> None:
        self._tok2vec, output = component.model.layers
        (softmax,) = output.layers
        self._output = Linear(softmax.get_param("W"), softmax.get_param("b"))

    def __call__(self, docs: list[Doc]) -> Iterator[tuple[Doc, NDArray[np.intp]]]:
        scores = self._output(np.concatenate(self._tok2vec.predict(docs)))
        best, start = scores[:, : self._output.width].argmax(axis=1), 0
        for doc in docs:
            yield doc, best[start : start + len(doc)]
            start += len(doc)
