"""From similarity scores to a decision on each topic (section 3.3)."""

from dataclasses import dataclass

import numpy as np

from lstc.learning.arrays import Flags, Floats

# A topic that held-out stories support less well than this is cut on the training stories' own
# scores. With an example or two, its held-out threshold is near zero and takes every story.
MIN_HELD_OUT_F1 = 0.3


def relative_differences(similarities: Floats) -> Floats:
    """Equation 2: m_hi, the mean of s_hi − s_hj over the other topics j."""
    topics = similarities.shape[1]
    if topics == 1:
        return similarities
    totals = similarities.sum(axis=1, keepdims=True)
    differences: Floats = (topics * similarities - totals) / (topics - 1)
    return differences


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
        """How far each score is above its threshold, in units of the topic's typical score."""
        thresholds = self.mean - self.alpha * self.deviation
        return (relative_differences(similarities) - thresholds) / self.unit


def best_thresholds(own: Floats, held_out: Floats, labels: Flags) -> Floats:
    thresholds = []
    for topic, truth in enumerate(labels.T):
        threshold, f1 = best_cut(held_out[:, topic], truth)
        thresholds.append(threshold if f1 >= MIN_HELD_OUT_F1 else best_cut(own[:, topic], truth)[0])
    return np.array(thresholds)


def best_cut(scores: Floats, truth: Flags) -> tuple[float, float]:
    """The threshold with the best F1, midway between two scores, and that F1."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    below = np.append(ranked[1:], ranked[-1] - 1e-9)
    f1 = 2 * np.cumsum(truth[order]) / (np.arange(1, len(ranked) + 1) + truth.sum())
    f1[ranked == below] = -1  # No threshold falls between equal scores.
    best = f1.argmax()
    return float(ranked[best] + below[best]) / 2, float(f1[best])


def typical(scores: Floats, labels: Flags) -> Floats:
    """Each topic's mean score over its own examples."""
    return positive(np.abs((scores * labels).sum(axis=0)) / np.maximum(labels.sum(axis=0), 1))


def positive(divisors: Floats) -> Floats:
    return np.where(divisors > 1e-12, divisors, 1.0)
