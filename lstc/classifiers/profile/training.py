"""Train LSTC, with the paper's "pre-analysis" (section 5) for the choices that are left open."""

import functools
import logging
from collections.abc import Iterable
from typing import NamedTuple, get_args

from lstc.classifiers.cross_validation import FOLDS, out_of_fold
from lstc.classifiers.hierarchy import Hierarchy
from lstc.classifiers.interface import Trained, TrainingSet
from lstc.classifiers.profile.classifier import ProfileClassifier
from lstc.classifiers.profile.config import Inference, ProfileConfig, Weighting
from lstc.classifiers.profile.feature_selection import select
from lstc.classifiers.profile.features import bag_of
from lstc.classifiers.profile.inference import RULES, decide
from lstc.classifiers.similarities import calibrate
from lstc.classifiers.vocabulary import Bag, Vocabulary
from lstc.classifiers.weighting import Profiles, iwf, rocchio, smart
from lstc.errors import ModelError
from lstc.evaluation.metrics import micro_f1
from lstc.util.arrays import Flags, Floats

_log = logging.getLogger(__name__)
_WEIGHTINGS = {"rocchio": rocchio, "iwf": iwf, "smart": smart}


def fit_lstc(data: TrainingSet, config: ProfileConfig) -> Trained:
    labels = data.labels()
    bags = (bag_of(analysis, config) for analysis in data.analyses())
    trainer = Trainer(bags, labels, config, data.hierarchy())
    if not trainer.vocabulary.features:
        raise ModelError(
            "The pipeline finds no noun, verb or adjective in the stories; "
            "use a --pipeline with a tagger, for the stories' language."
        )
    if config.weighting and config.inference:
        return Trained(trainer.fit(config.weighting, config.inference), data.examples.topics)
    _explain(trials := trainer.pre_analysis())
    return Trained(trainer.fit(trials[0].weighting, trials[0].inference), data.examples.topics)


class Trial(NamedTuple):
    weighting: Weighting
    inference: Inference
    micro_f1: float


class Trainer:
    """One set of training stories, on which any pairing can be tried or fitted."""

    def __init__(
        self, bags: Iterable[Bag], labels: Flags, config: ProfileConfig, hierarchy: Hierarchy
    ) -> None:
        self.vocabulary, self.counts = Vocabulary.learn(bags)
        self._labels = labels
        self._config = config
        self._hierarchy = hierarchy
        self._scored = functools.cache(self._score)

    def pre_analysis(self) -> list[Trial]:
        """Cross-validate each pairing that the config allows. The best comes first."""
        config = self._config
        trials = [
            Trial(weighting, inference, self._cross_validate(weighting, inference))
            for weighting in ([config.weighting] if config.weighting else get_args(Weighting))
            for inference in ([config.inference] if config.inference else get_args(Inference))
        ]
        return sorted(trials, key=lambda trial: -trial.micro_f1)

    def fit(self, weighting: Weighting, inference: Inference) -> ProfileClassifier:
        profiles, own, held_out = self._scored(weighting)
        return ProfileClassifier(
            self._config.model_copy(update={"weighting": weighting, "inference": inference}),
            self.vocabulary,
            profiles,
            RULES[inference].fit(own, held_out, self._labels),
            *calibrate(own, held_out, self._labels),
        )

    def _cross_validate(self, weighting: Weighting, inference: Inference) -> float:
        """Each fold is judged with profiles and with thresholds from the other folds."""
        _, own, held_out = self._scored(weighting)

        def margins(rest: Flags, fold: Flags) -> Floats:
            rule = RULES[inference].fit(own[rest], held_out[rest], self._labels[rest])
            return self._hierarchy.imply(decide(rule, held_out[fold]))

        return micro_f1(out_of_fold(self._labels, margins) > 0, self._labels)

    def _score(self, weighting: Weighting) -> tuple[Profiles, Floats, Floats]:
        """The profiles, and the stories' own and held-out similarities."""

        def profiles_of(stories: Flags | slice) -> Profiles:
            counts, labels = self.counts[stories], self._labels[stories]
            if self._config.selection:  # Within each fold, or it would see the held-out labels.
                counts = select(counts, labels, self._config.selection, self._config.max_features)
            return _WEIGHTINGS[weighting](counts, labels)

        profiles = profiles_of(slice(None))
        held_out = out_of_fold(
            self._labels, lambda rest, fold: profiles_of(rest).similarities(self.counts[fold])
        )
        return profiles, profiles.similarities(self.counts), held_out


def _explain(trials: list[Trial]) -> None:
    _log.info("Micro-F1 in %d-fold cross-validation on the training stories:", FOLDS)
    for weighting in dict.fromkeys(trial.weighting for trial in trials):
        row = sorted((it.inference, it.micro_f1) for it in trials if it.weighting == weighting)
        _log.info("  %-8s %s", weighting, "  ".join(f"{rule} {f1:.3f}" for rule, f1 in row))
    best, second = trials[:2]
    _log.info(
        "Chose %s with %s: it is %.3f ahead of %s with %s.",
        *(best.weighting, best.inference, best.micro_f1 - second.micro_f1),
        *(second.weighting, second.inference),
    )
