"""A language's main model, and the named models that run beside it on the same analyses."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lstc.classifiers.taught.classifier import TaughtClassifier
from lstc.data.analysis import Analysis, Rule
from lstc.data.result import Topic
from lstc.data.taxonomy import Taxonomy, fold
from lstc.linguistics.batch import Batch
from lstc.models.assigner import Identified, TopicAssigner, best_first
from lstc.models.model import Model
from lstc.models.overrides import RuleSharer

_log = logging.getLogger(__name__)
_NOTHING = Identified([], [])


class _Member(NamedTuple):
    """One named model, or many taught ones joined."""

    assigner: TopicAssigner
    model: str
    givers: dict[str, str]
    """If they are many, each topic's own model."""

    def signed(self, topics: list[Topic]) -> list[Topic]:
        return [
            it
            if it.model
            else it.model_copy(update={"model": self.givers.get(it.topic, self.model)})
            for it in topics
        ]


class ModelSet:
    """The order of the named models makes no difference to what it gives."""

    def __init__(self, main: Model, named: Iterable[Model] = ()) -> None:
        self.main = main
        others = {it.id: it for it in named if it.id != main.id}
        self._members = _members([others[model] for model in sorted(others)])
        assigners = [main, *(it.assigner for it in self._members)]
        self._sharer = RuleSharer([it.override_rules for it in assigners])
        self._failed: set[str] = set()

    def identify(self, analyses: Sequence[Analysis], whole_batch: bool = False) -> list[Identified]:
        if not self._members:
            return self.main.identify(analyses, whole_batch)
        batch = Batch.of(analyses)
        shares = {at: self._sharer.shares(it.rules) for at, it in enumerate(batch) if it.rules}

        def for_model(number: int) -> Batch:
            ruled = {at: _with_rules(batch[at], own[number]) for at, own in shares.items()}
            return batch.with_analyses(ruled)

        found = [self.main.identify(for_model(0), whole_batch)]
        for number, member in enumerate(self._members, start=1):
            found.append(self._assigned(member, for_model(number), whole_batch))
        return [_merged(*answers) for answers in zip(*found, strict=True)]

    def _assigned(
        self, member: _Member, analyses: list[Analysis], whole_batch: bool
    ) -> list[Identified]:
        try:
            found = member.assigner.assign(analyses, whole_batch)
        except Exception:  # The story still gets the other models' topics.
            if len(analyses) > 1:
                return [self._assigned(member, [it], whole_batch=False)[0] for it in analyses]
            if member.model not in self._failed:
                self._failed.add(member.model)
                _log.exception("The model %s is left out wherever it fails.", member.model)
            return [_NOTHING] * len(analyses)
        return [Identified(member.signed(it.topics), member.signed(it.suppressed)) for it in found]


def _members(models: Sequence[Model]) -> list[_Member]:
    """Taught topics are joined, so that all of them cost one product."""
    members, classifiers = [], []
    labels: dict[str, str] = {}
    givers: dict[str, str] = {}
    taken: set[str] = set()
    for it in models:
        own = set(map(fold, it.card.topics))
        is_flat = not (it.file.taxonomy.concepts or it.file.taxonomy.separator)
        if isinstance(it.classifier, TaughtClassifier) and is_flat and taken.isdisjoint(own):
            classifiers.append(it.classifier)
            taken |= own
            givers |= dict.fromkeys(it.card.topics, it.id)
            labels |= it.card.labels
        else:
            members.append(_Member(it, it.id, {}))
    if givers:
        joined = TaughtClassifier.joined(classifiers)
        assigner = TopicAssigner(joined, list(givers), labels, Taxonomy(), givers)
        members.append(_Member(assigner, "of the taught topics", givers))
    return members


def _with_rules(analysis: Analysis, rules: list[Rule]) -> Analysis:
    return analysis.model_copy(update={"rules": rules or None})


def _merged(main: Identified, *named: Identified) -> Identified:
    if not any(it.topics or it.suppressed for it in named):
        return main
    topics = _best_of(topic for it in (main, *named) for topic in it.topics)
    lost = _best_of(topic for it in (main, *named) for topic in it.suppressed)
    suppressed = best_first(it for code, it in lost.items() if code not in topics)
    if topics or not main.no_topic:
        return Identified(best_first(topics.values()), suppressed)
    return Identified([], suppressed, main.no_topic.model_copy(update={"cause": "rule"}))


def _best_of(topics: Iterable[Topic]) -> dict[str, Topic]:
    """Each topic once, from the model that is surest of it, and spelt as the first one has it."""
    best: dict[str, Topic] = {}
    for it in topics:
        first = best.setdefault(code := fold(it.topic), it)
        if it.score > first.score and it.model != first.model:
            best[code] = it.model_copy(
                update={"topic": first.topic, "label": first.label or it.label}
            )
    return best
