"""A trained model."""

import os
from pathlib import Path

from lstc.classifiers.registry import METHODS, method_named
from lstc.classifiers.topic_weights import load_loops
from lstc.data.analysis import NOTHING, Analysis
from lstc.errors import ModelError
from lstc.linguistics.places.mentions import mention_finder
from lstc.models.assigner import TopicAssigner
from lstc.models.model_file import ModelFile
from lstc.util.atomic import write_atomically


class Model(TopicAssigner):
    """A classifier with its topics and rules. It is always read from a model file's bytes."""

    def __init__(self, content: bytes, name: str) -> None:
        self.file = ModelFile(content, name)
        self.id, self.card = self.file.id, self.file.card
        if self.card.method not in METHODS:
            raise ModelError(
                f"The model {name} uses the method {self.card.method!r}; upgrade TREVI."
            )
        method = method_named(self.card.method)
        with self.file.reading() as archive:
            if damaged := archive.testzip():
                raise ValueError(f"bad checksum in {damaged}")
            config = method.config.model_validate(self.card.settings)
            classifier = method.load(config, self.file.classifier_parts())
            super().__init__(classifier, self.card.topics, self.card.labels, self.file.taxonomy)
            # Parts that do not fit fail here, not on the wire.
            if self.score([NOTHING]).margins.shape != (1, len(self.card.topics)):
                raise ValueError("its classifier is for other topics")

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str]]:
        """Pickle as the model file's bytes, so that a pickle depends on no internal class."""
        return Model, (self.file.content, self.id)

    def warm_up(self) -> None:
        """Load all that scoring needs, so that no story is blamed for that time or fault."""
        mention_finder(self.card.language)
        if self.card.method == "svm":
            load_loops()
        word = {"words": ["ready"], "spaces": [False], "lemmas": ["ready"], "pos": ["ADJ"]}
        self.score([Analysis.model_validate(word | {"heads": [0], "deps": ["ROOT"]})])

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.file.content)


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path} ({error.strerror}); "
            "check the path, or make one with `trevi train`."
        ) from error
    return Model(content, name=os.fspath(path))
