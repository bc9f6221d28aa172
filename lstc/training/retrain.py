"""Retrain a model with editors' corrections, and test the new one for regressions."""

import contextlib
import hashlib
import itertools
import json
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lstc.classifiers.cross_validation import FOLDS
from lstc.classifiers.registry import config_for
from lstc.data.correction import Correction
from lstc.data.examples import Examples, Progress, no_progress
from lstc.data.lexicon import Lexicon
from lstc.data.story import Story, digest, example_fields, identity
from lstc.data.taxonomy import fold as folded
from lstc.data.value import Value
from lstc.errors import ModelError
from lstc.evaluation.metrics import f1
from lstc.evaluation.significance import bootstrap, tallies
from lstc.models.analyser import analyser_for
from lstc.models.model import Model
from lstc.models.model_file import ModelFile
from lstc.training.train import fitter, learn
from lstc.util.arrays import Flags, Floats

_MARK = "trevi_correction"
"""In an example's `meta`: which correction it came from."""
_ENOUGH_HELD_OUT = 1_000
# A fall counts if it is larger than this, and seen in this share of the bootstrap's resamples.
_OVERALL = 0.01, 0.95
_IN_ONE_TOPIC = 0.1, 0.995  # Stricter, since among many topics some fall by chance.


@dataclass(frozen=True)
class ExampleUpdate:
    """A model's training stories before and after the corrections, without withdrawn stories."""

    before: list[Story]
    after: list[Story]
    new: list[Story]
    """The corrected stories that the model has not learnt as they are now."""
    withdrawn: int
    """How many of the model's examples have since been killed or withheld."""
    held_back: int

    @classmethod
    def of(
        cls,
        live: ModelFile,
        corrections: Sequence[Correction],
        rejected: Iterable[ModelFile] = (),
        elsewhere: Collection[str] = (),
    ) -> "ExampleUpdate":
        """Apply the corrections, except those that only the `rejected` models have learnt.

        The topics in `elsewhere`, which are folded, are left to other models.
        """
        examples = live.examples()
        barred = {_mark_on(it) for model in rejected for it in model.examples()}
        barred -= set(map(_mark_on, examples))
        usable = [
            (whole, part)
            for whole in corrections
            if whole.story.status == "usable" and (part := _own_part(whole, elsewhere))
        ]
        admitted = [
            part for whole, part in usable if not {_mark_of(whole), _mark_of(part)} & barred
        ]
        known = {*live.card.topics, *live.taxonomy.concepts}
        corrected = [story for it in admitted if (story := _example(it, known))]

        gone = [it.story for it in corrections if it.story.status != "usable"]
        before, texts = _without(examples, gone), set(map(_text, corrected))
        kept = [story for story in _without(before, corrected) if _text(story) not in texts]
        learnt = set(map(digest, before))
        return cls(
            before=before,
            after=kept + corrected,
            new=[story for story in corrected if digest(story) not in learnt],
            withdrawn=len(examples) - len(before),
            held_back=len(usable) - len(admitted),
        )

    def yardstick(self) -> list[Story]:
        """The stories to evaluate on: the earlier examples, or the new ones if there are none.

        Measured on each other, consistently bad corrections would look good.
        """
        return _without(self.before, self.new) or self.new


class Comparison(Value, frozen=True):
    """Micro-F1 on the same held-out stories, without the new corrections and with them."""

    stories: int
    before: float
    after: float
    has_fallen: bool
    fallen_topics: list[str]

    @classmethod
    def of(cls, before: Flags, after: Flags, truth: Flags, topics: Sequence[str]) -> "Comparison":
        """Compare the topics that the two models assigned. Arrays are stories by topics."""
        old, new = tallies(before, truth), tallies(after, truth)
        by_topic = _falls(old, new, *_IN_ONE_TOPIC)
        old, new = old.sum(axis=2, keepdims=True), new.sum(axis=2, keepdims=True)
        return cls(
            stories=len(truth),
            before=round(f1(*old.sum(axis=1)).item(), 4),
            after=round(f1(*new.sum(axis=1)).item(), 4),
            has_fallen=bool(by_topic.any() or _falls(old, new, *_OVERALL).any()),
            fallen_topics=list(itertools.compress(topics, by_topic)),
        )


class Retrainer:
    """Trains a model with the live model's settings, adding a deployment's lexicon to its own.

    At the level `fast` the live model's taggers are kept: corrections are to topics, not to words.
    """

    def __init__(self, live: ModelFile, overlay: Lexicon | None = None) -> None:
        self._card, self._taxonomy = live.card, live.taxonomy
        self._fit = fitter(config_for(live.card.method, {}).model_validate(live.card.settings))
        self._analyser = analyser_for(live, overlay)

    def train(self, stories: Iterable[Story], progress: Progress = no_progress) -> Model:
        examples = Examples(stories, self._card.language, self._taxonomy)
        return learn(examples, self._taxonomy, self._analyser, self._fit, progress)

    def compare(self, update: ExampleUpdate) -> Comparison | None:
        """Cross-validate with and without the corrections. None if there are too few stories.

        The live model has seen its examples, so both sides are trained afresh without each fold.
        """
        before: list[set[str]] = []
        after: list[set[str]] = []
        truth: list[set[str]] = []
        for fold in _folds(update.yardstick()):
            try:
                old, new = self._answers(update.before, fold), self._answers(update.after, fold)
            except ModelError:  # Without this fold, there is nothing left to tell apart.
                continue
            before += old
            after += new
            truth += [set(self._taxonomy.topics_for(it.source_topics or ())) for it in fold]
            if len(truth) >= _ENOUGH_HELD_OUT:
                break
        # Older examples do not say whether a new topic applies, so it cannot be wrong on them.
        topics = sorted(set(self._card.topics).union(*truth))

        def flags(stories: list[set[str]]) -> Flags:
            return np.array([[topic in own for topic in topics] for own in stories])

        names = [self._taxonomy.label(topic) or topic for topic in topics]
        return Comparison.of(flags(before), flags(after), flags(truth), names) if truth else None

    def _answers(self, examples: Iterable[Story], fold: Sequence[Story]) -> list[set[str]]:
        """Train without the fold's texts, and predict the fold's topics."""
        held_out = set(map(_text, fold))
        with _quietly():
            model = self.train(story for story in examples if _text(story) not in held_out)
        margins = model.score(list(self._analyser.analyse_corpus(fold))).margins
        return [{model.card.topics[at] for at in np.flatnonzero(row > 0)} for row in margins]


def _own_part(correction: Correction, elsewhere: Collection[str]) -> Correction | None:
    """Without other models' topics. None if the editors spoke of those alone."""
    own = {
        field: [it for it in getattr(correction, field) if folded(it) not in elsewhere]
        for field in ("topics", "added", "removed")
    }
    if (correction.added or correction.removed) and not (own["added"] or own["removed"]):
        return None
    return correction.model_copy(update=own)


def _example(correction: Correction, known: set[str]) -> Story | None:
    """A correction as a training story, without unknown topics that no editor added."""
    topics = [it for it in correction.topics if it in known or it in correction.added]
    if correction.topics and not topics:
        return None
    fields = example_fields(correction.story)
    return Story(**fields, source_topics=sorted(topics), meta={_MARK: _mark_of(correction)})


def _mark_of(correction: Correction) -> str:
    """A hash of the story's identity and corrected topics. A new version keeps the hash."""
    content = json.dumps([identity(correction.story), sorted(correction.topics)])
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _mark_on(example: Story) -> str:
    return str((example.meta or {}).get(_MARK, ""))


def _without(examples: Iterable[Story], stories: Iterable[Story]) -> list[Story]:
    """The examples without earlier corrections of these stories.

    Only corrections are dropped, since an archive's ids may match the wire's by chance.
    """
    identities = set(map(identity, stories))
    return [it for it in examples if not (_mark_on(it) and identity(it) in identities)]


def _text(story: Story) -> tuple[str, str]:
    return story.title, story.body


def _folds(stories: Sequence[Story]) -> list[list[Story]]:
    """Split the stories into folds stratified by topic, dropping repeated texts."""
    distinct = {_text(story): story for story in stories}.values()
    dealt = sorted(distinct, key=lambda story: (sorted(story.source_topics or ()), digest(story)))
    return [dealt[start::FOLDS] for start in range(min(FOLDS, len(dealt)))]


def _falls(old: Floats, new: Floats, tolerance: float, confidence: float) -> Flags:
    """For each column of the tallies, whether F1 fell significantly and beyond `tolerance`."""
    fall = f1(*old.sum(axis=1)) - f1(*new.sum(axis=1))
    is_lower = f1(*bootstrap(new)) < f1(*bootstrap(old))
    return np.asarray((fall > tolerance) & (is_lower.mean(axis=0) >= confidence))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silence the trial models' logs, whose figures could be mistaken for the comparison's."""
    log = logging.getLogger("lstc")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
