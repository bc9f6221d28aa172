"""A trained model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.interface import Scores
from lstc.classifiers.registry import METHODS, method_named
from lstc.data.analysis import NOTHING, Analysis
from lstc.data.result import Evidence, NoTopic, Topic
from lstc.errors import ModelError
from lstc.models.model_file import ModelFile
from lstc.models.overrides import FORCED_MARGIN, OverrideRules, Overrides
from lstc.util.atomic import write_atomically

_NEAREST = 3
_LEAST_NEAR = 0.01


class Identified(NamedTuple):
    """The topics assigned to a story, and those that rules suppressed, each best first."""

    topics: list[Topic]
    suppressed: list[Topic]
    no_topic: NoTopic | None = None


class Model:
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
            self.classifier = method.load(config, self.file.classifier_parts())
            self._hierarchy = Hierarchy(self.card.topics, self.file.taxonomy)
            self._override_rules = OverrideRules(self.card.topics, self.file.taxonomy)
            self._columns = {topic: column for column, topic in enumerate(self.card.topics)}
            # Parts that do not fit fail here, not on the wire.
            if self.score([NOTHING]).margins.shape != (1, len(self.card.topics)):
                raise ValueError("its classifier is for other topics")

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str]]:
        """Pickle as the model file's bytes, so that a pickle depends on no internal class."""
        return Model, (self.file.content, self.id)

    def warm_up(self) -> None:
        """Load the encoder, if any, so that a failure to load is not blamed on a story."""
        word = {"words": ["ready"], "spaces": [False], "lemmas": ["ready"], "pos": ["ADJ"]}
        self.score([Analysis.model_validate(word | {"heads": [0], "deps": ["ROOT"]})])

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.file.content)

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        """The scores of the model's own topics, after the rules, and with ancestors implied."""
        direct = self.classifier.score(analyses, whole_batch)
        return self._implied(self._under(self.rulings(analyses), direct))

    def rulings(self, analyses: Sequence[Analysis]) -> dict[int, Overrides]:
        """The overrides of each story that matches a rule, by its index in `analyses`."""
        return {
            at: self._override_rules.overrides(it.rules)
            for at, it in enumerate(analyses)
            if it.rules
        }

    def identify(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> list[Identified]:
        direct = self.classifier.score(analyses, whole_batch)
        given = self._assigned(direct, range(len(analyses)))
        found = [Identified(_best_first(topics), []) for topics in given]
        ruled = self._under(by_story := self.rulings(analyses), direct)
        if by_story:
            left = self._assigned(ruled, by_story)
            for (story, overrides), topics in zip(by_story.items(), left, strict=True):
                forced = {it.topic for it in overrides.forced}
                kept = overrides.forced + [it for it in topics if it.topic not in forced]
                suppressed = self._override_rules.suppressed(overrides, given[story], kept)
                found[story] = Identified(_best_first(kept), _best_first(suppressed))
        return [
            it if it.topics else it._replace(no_topic=self._why_none(ruled, story, it.suppressed))
            for story, it in enumerate(found)
        ]

    def _why_none(self, scores: Scores, story: int, suppressed: list[Topic]) -> NoTopic:
        # A method that compares only embeddings has no features to know.
        if not suppressed and scores.vectors.shape[1] and not scores.vectors[[story]].nnz:
            return NoTopic(cause="no_known_words")
        probabilities, nearest = scores.probabilities[story].round(4), []
        for column in np.argsort(-probabilities, kind="stable")[:_NEAREST].tolist():
            code, score = self.card.topics[column], probabilities.item(column)
            if score >= _LEAST_NEAR:
                nearest.append(Topic(topic=code, label=self.card.labels.get(code), score=score))
        if suppressed:
            return NoTopic(cause="rule", nearest=nearest)
        is_rejected = np.isneginf(scores.margins[story]).all()
        return NoTopic(cause="unfamiliar" if is_rejected else "below_threshold", nearest=nearest)

    def _under(self, by_story: Mapping[int, Overrides], direct: Scores) -> Scores:
        """Apply overrides to the scores. Ancestors come later, so a suppressed topic adds none."""
        if not by_story:
            return direct
        margins, probabilities = direct.margins.copy(), direct.probabilities.copy()
        for story, overrides in by_story.items():
            forced = self._columns_of(it.topic for it in overrides.forced)
            margins[story, forced], probabilities[story, forced] = FORCED_MARGIN, 1
            barred = self._columns_of(overrides.barred)
            margins[story, barred], probabilities[story, barred] = -np.inf, 0
        return replace(direct, margins=margins, probabilities=probabilities)

    def _columns_of(self, topics: Iterable[str]) -> list[int]:
        return [self._columns[topic] for topic in topics if topic in self._columns]

    def _assigned(self, direct: Scores, stories: Iterable[int]) -> list[list[Topic]]:
        scores = self._implied(direct)
        assigned: dict[int, list[Topic]] = {story: [] for story in stories}
        places = np.argwhere(scores.margins > 0).tolist()
        pairs = [(story, column) for story, column in places if story in assigned]
        own = [pair for pair in pairs if direct.margins[pair] > 0]
        evidence = dict(zip(own, self.classifier.evidence(direct, own), strict=True))
        probabilities = scores.probabilities.round(4)
        for pair in pairs:
            code = self.card.topics[pair[1]]
            assigned[pair[0]].append(
                Topic(
                    topic=code,
                    label=self.card.labels.get(code),
                    score=probabilities.item(pair),
                    evidence=evidence[pair] if pair in evidence else self._narrower(direct, *pair),
                )
            )
        return list(assigned.values())

    def _implied(self, scores: Scores) -> Scores:
        imply = self._hierarchy.imply
        return Scores(imply(scores.margins), imply(scores.probabilities), scores.vectors)

    def _narrower(self, direct: Scores, story: int, column: int) -> list[Evidence]:
        margins = direct.margins[story]
        narrower = max(self._hierarchy.descendants[column], key=lambda below: margins[below])
        return [Evidence(kind="narrower", text=self.card.topics[narrower], weight=1)]


def _best_first(topics: list[Topic]) -> list[Topic]:
    return sorted(topics, key=lambda topic: -topic.score)


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path} ({error.strerror}); "
            "check the path, or make one with `trevi train`."
        ) from error
    return Model(content, name=os.fspath(path))
