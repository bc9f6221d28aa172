"""A trained model."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lstc.analysis import Analysis
from lstc.atomic import write_atomically
from lstc.errors import ModelError
from lstc.learning.classifier import Lstc
from lstc.learning.definitions import Definitions
from lstc.learning.hierarchy import Hierarchy
from lstc.learning.linear import LinearClassifier
from lstc.learning.modelfile import ModelFile
from lstc.learning.scores import Classifier, Scores
from lstc.learning.treekernel import TreeClassifier
from lstc.result import Evidence, Topic

_READERS: dict[str, Callable[[Mapping[str, Any], Mapping[str, Any]], Classifier]] = {
    "lstc": Lstc.from_parts,
    "svm": LinearClassifier.from_parts,
    "definitions": Definitions.from_parts,
    "tree-kernel": TreeClassifier.from_parts,
}
_NOTHING = Analysis(words=[], spaces=[], lemmas=[], pos=[], heads=[], deps=[])


class Model:
    """Always made from a model file's bytes, so that a saved model is the one that was tested."""

    def __init__(self, content: bytes, name: str) -> None:
        self.file = ModelFile(content, name)
        self.id, self.card = self.file.id, self.file.card
        if self.card.method not in _READERS:
            raise ModelError(
                f"The model {name} uses the method {self.card.method!r}; upgrade TREVI."
            )
        with self.file.reading() as archive:
            if damaged := archive.testzip():
                raise ValueError(f"bad checksum in {damaged}")
            self.classifier = _READERS[self.card.method](self.card.settings, self.file.parts())
            self._hierarchy = Hierarchy(self.card.topics, self.file.taxonomy)
            # Parts that do not fit fail here, not on the wire.
            if self.score([_NOTHING]).margins.shape != (1, len(self.card.topics)):
                raise ValueError("its classifier is for other topics")

    def warm_up(self) -> None:
        """Load any encoder now, so that its absence is no story's fault."""
        word = {"words": ["ready"], "spaces": [False], "lemmas": ["ready"], "pos": ["ADJ"]}
        self.score([Analysis.model_validate(word | {"heads": [0], "deps": ["ROOT"]})])

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.file.content)

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        """The classifier's verdict, with each topic's ancestors implied."""
        return self._implied(self.classifier.score(analyses, whole_batch))

    def identify(
        self, analyses: Sequence[Analysis], whole_batch: bool = False
    ) -> list[list[Topic]]:
        """Each story's topics, best first."""
        direct = self.classifier.score(analyses, whole_batch)
        scores = self._implied(direct)
        found: list[list[Topic]] = [[] for _ in analyses]
        for story, column in np.argwhere(scores.margins > 0):
            topic = self.card.topics[column]
            found[story].append(
                Topic(
                    topic=topic,
                    label=self.card.labels.get(topic),
                    score=round(scores.probabilities[story, column], 4),
                    evidence=self._evidence(direct, story, column),
                )
            )
        return [sorted(topics, key=lambda topic: -topic.score) for topics in found]

    def _implied(self, scores: Scores) -> Scores:
        imply = self._hierarchy.imply
        return Scores(imply(scores.margins), imply(scores.probabilities), scores.vectors)

    def _evidence(self, direct: Scores, story: int, column: int) -> list[Evidence]:
        margins = direct.margins[story]
        if margins[column] > 0:
            return self.classifier.evidence(direct, story, column)
        narrower = max(self._hierarchy.descendants[column], key=lambda below: margins[below])
        return [Evidence(kind="narrower", text=self.card.topics[narrower], weight=1)]


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path} ({error.strerror}); "
            "check the path, or make one with `trevi train`."
        ) from error
    return Model(content, name=os.fspath(path))
