"""From similarity scores to a decision on each topic (sections 2.2 and 3.3).

Each rule is fitted to two sets of scores for the training stories: their `own`, against the
final profiles, and `held_out` ones, against profiles made without them. It gives margins: a
topic is assigned where its margin is above zero.
"""

from dataclasses import dataclass

import numpy as np

from lstc.classifiers.decision import best_cut, best_thresholds
from lstc.classifiers.profile.config import Inference
from lstc.classifiers.similarities import positive, relative_differences, typical
from lstc.util.arrays import Flags, Floats


@dataclass(frozen=True)
class Scut:
    """One threshold a topic, set for that topic's best F1."""

    thresholds: Floats
    unit: Floats

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Scut":
        return cls(best_thresholds(own, held_out, labels), typical(own, labels))

    def margins(self, similarities: Floats) -> Floats:
        """How far each score is above its threshold, in units of the topic's typical score."""
        return (similarities - self.thresholds) / self.unit


@dataclass(frozen=True)
class Rcut:
    """Each story gets its k best topics.

    Scores are ranked in units of each topic's typical one: Rocchio's profiles are not of one
    length, and by raw scores a topic with a single example outranks the common ones.
    """

    k: Floats
    unit: Floats

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Rcut":
        unit = typical(own, labels)
        threshold, _ = best_cut(-_ranks(held_out / unit, axis=1).ravel(), labels.ravel())
        return cls(np.floor(np.array(-threshold)), unit)

    def margins(self, similarities: Floats) -> Floats:
        return self.k + 0.5 - _ranks(similarities / self.unit, axis=1)


@dataclass(frozen=True)
class Pcut(Scut):
    """Each topic gets its best stories of a batch, in proportion to its size in training.

    A wire is no batch, so `margins` is frozen to the scores at which training was cut.
    """

    shares: Floats

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Pcut":
        # One factor scales every topic's share, and is set for the best micro-F1.
        sizes = labels.sum(axis=0)
        needed = (_ranks(held_out, axis=0) - 0.5) / np.maximum(sizes, 1e-9)
        factor = -best_cut(-needed.ravel(), labels.ravel())[0]
        quotas = np.minimum(np.floor(factor * sizes + 0.5).astype(int), len(labels))
        ranked = -np.sort(-held_out, axis=0)
        ranked = np.vstack([ranked[0] + 1e-9, ranked, ranked[-1] - 1e-9])
        topics = np.arange(len(sizes))
        thresholds = (ranked[quotas, topics] + ranked[quotas + 1, topics]) / 2
        # A topic that scores no held-out story at all would otherwise take any that it scores.
        thresholds = np.where(thresholds > 1e-9, thresholds, best_thresholds(own, own, labels))
        return cls(thresholds, typical(own, labels), factor * sizes / len(labels))

    def batch_margins(self, similarities: Floats) -> Floats:
        quotas = self.shares * len(similarities)
        return 1 - (_ranks(similarities, axis=0) - 0.5) / positive(quotas)


@dataclass(frozen=True)
class Rds:
    """Equation 3: assign topic i where m_hi > E(M^i) − α_i StdDev(M^i)."""

    mean: Floats
    deviation: Floats
    alpha: Floats
    unit: Floats

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Rds":
        """Set each α for the best F1 on the training stories. The paper used its test set."""
        own, held_out = relative_differences(own), relative_differences(held_out)
        mean, deviation = own.mean(axis=0), positive(own.std(axis=0))
        alpha = (mean - best_thresholds(own, held_out, labels)) / deviation
        return cls(mean, deviation, alpha, typical(own, labels))

    def margins(self, similarities: Floats) -> Floats:
        thresholds = self.mean - self.alpha * self.deviation
        return Scut(thresholds, self.unit).margins(relative_differences(similarities))


Rule = Scut | Rcut | Pcut | Rds
RULES: dict[Inference, type[Rule]] = {"rds": Rds, "scut": Scut, "rcut": Rcut, "pcut": Pcut}


def decide(rule: Rule, similarities: Floats, whole_batch: bool = False) -> Floats:
    """The rule's margins, except that no story gets a topic that it shares nothing with."""
    margins_of = rule.batch_margins if whole_batch and isinstance(rule, Pcut) else rule.margins
    margins = margins_of(similarities)
    return np.where(similarities > 0, margins, -np.inf)


def _ranks(scores: Floats, axis: int) -> Floats:
    """The scores' ranks, with 1 for the best."""
    return np.asarray(np.argsort(np.argsort(-scores, axis=axis, kind="stable"), axis=axis) + 1.0)
