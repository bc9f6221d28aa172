"""From a classifier's scores to a story's topics: rules, ancestors and evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.interface import Classifier, Scores
from lstc.data.analysis import Analysis
from lstc.data.result import Evidence, NoTopic, Topic
from lstc.data.taxonomy import Taxonomy
from lstc.models.overrides import FORCED_MARGIN, OverrideRules, Overrides

_NEAREST = 3
_LEAST_NEAR = 0.01


class Identified(NamedTuple):
    """The topics assigned to a story, and those that rules suppressed, each best first."""

    topics: list[Topic]
    suppressed: list[Topic]
    no_topic: NoTopic | None = None


class TopicAssigner:
    """A classifier with its topics and rules."""

    def __init__(
        self,
        classifier: Classifier,
        topics: Sequence[str],
        labels: Mapping[str, str],
        taxonomy: Taxonomy,
        givers: Mapping[str, str] | None = None,
    ) -> None:
        self._givers = givers or {}  # Each topic's model, if the classifier joins several.
        self.classifier, self._topics, self._labels = classifier, topics, labels
        self.override_rules = OverrideRules(topics, taxonomy)
        self._hierarchy = Hierarchy(topics, taxonomy)
        self._columns = {topic: column for column, topic in enumerate(topics)}

    def score(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> Scores:
        """The scores of the model's own topics, after the rules, and with ancestors implied."""
        direct = self.classifier.score(analyses, whole_batch)
        return self._implied(self._under(self.rulings(analyses), direct))

    def rulings(self, analyses: Sequence[Analysis]) -> dict[int, Overrides]:
        """The overrides of each story that matches a rule, by its index in `analyses`."""
        return {
            at: self.override_rules.overrides(it.rules)
            for at, it in enumerate(analyses)
            if it.rules
        }

    def identify(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> list[Identified]:
        found, ruled = self._decided(analyses, whole_batch)
        return [
            it if it.topics else it._replace(no_topic=self._why_none(ruled, story, it.suppressed))
            for story, it in enumerate(found)
        ]

    def assign(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> list[Identified]:
        """Like `identify`, without the cost of saying why a story has no topic."""
        return self._decided(analyses, whole_batch)[0]

    def _decided(
        self, analyses: Sequence[Analysis], whole_batch: bool
    ) -> tuple[list[Identified], Scores]:
        direct = self.classifier.score(analyses, whole_batch)
        given = self._assigned(direct, range(len(analyses)))
        found = [Identified(best_first(topics), []) for topics in given]
        ruled = self._under(by_story := self.rulings(analyses), direct)
        if by_story:
            left = self._assigned(ruled, by_story)
            for (story, overrides), topics in zip(by_story.items(), left, strict=True):
                forced = {it.topic for it in overrides.forced}
                kept = overrides.forced + [it for it in topics if it.topic not in forced]
                suppressed = self.override_rules.suppressed(overrides, given[story], kept)
                found[story] = Identified(best_first(kept), best_first(suppressed))
        return found, ruled

    def _why_none(self, scores: Scores, story: int, suppressed: list[Topic]) -> NoTopic:
        # A method that compares only embeddings has no features to know.
        start, end = scores.vectors.indptr[story : story + 2]
        if not suppressed and scores.vectors.shape[1] and start == end:
            return NoTopic(cause="no_known_words")
        probabilities, nearest = scores.probabilities[story].round(4), []
        for column in np.argsort(-probabilities, kind="stable")[:_NEAREST].tolist():
            code, score = self._topics[column], probabilities.item(column)
            if score >= _LEAST_NEAR:
                nearest.append(Topic(topic=code, label=self._labels.get(code), score=score))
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
            code = self._topics[pair[1]]
            assigned[pair[0]].append(
                Topic(
                    topic=code,
                    label=self._labels.get(code),
                    score=probabilities.item(pair),
                    evidence=evidence[pair] if pair in evidence else self._narrower(direct, *pair),
                    model=self._givers.get(code),
                )
            )
        return list(assigned.values())

    def _implied(self, scores: Scores) -> Scores:
        imply = self._hierarchy.imply
        return Scores(imply(scores.margins), imply(scores.probabilities), scores.vectors)

    def _narrower(self, direct: Scores, story: int, column: int) -> list[Evidence]:
        margins = direct.margins[story]
        narrower = max(self._hierarchy.descendants[column], key=lambda below: margins[below])
        return [Evidence(kind="narrower", text=self._topics[narrower], weight=1)]


def best_first(topics: Iterable[Topic]) -> list[Topic]:
    return sorted(topics, key=lambda topic: -topic.score)
