"""Relative differences between a story's similarities to the topics, and their calibration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lstc.classifiers.calibration import Calibration, fit_logistic
from lstc.util.arrays import Flags, Floats, Sparse

_CANDIDATES = 5  # Only a story's likeliest topics are ever shown, so the curve is fitted to those.


@dataclass(frozen=True)
class SimilarityScale:
    """Turns similarities, which are scores from zero up, into signals for a `Calibration`."""

    unit: Floats
    """Each topic's typical relative difference."""

    def signals(self, similarities: Floats) -> list[Floats]:
        """A topic's strength, and how its strength and similarity stand to the story's best."""
        strength = relative_differences(similarities) / self.unit
        strength = np.sign(strength) * np.sqrt(np.abs(strength))
        best = similarities.max(axis=1, keepdims=True)
        share = similarities / np.where(best > 0, best, 1)
        return [strength, strength - strength.max(axis=1, keepdims=True), share]

    def to_parts(self) -> dict[str, Any]:
        return {"calibration/unit": self.unit}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "SimilarityScale":
        if ((unit := parts["calibration/unit"]) != positive(unit)).any():
            raise ValueError("its calibration would divide by zero")
        return cls(unit)


def calibrate(own: Floats, held_out: Floats, labels: Flags) -> tuple[SimilarityScale, Calibration]:
    """Fit the scale and the calibration. Topics share their slopes, which helps the rare ones."""
    scale = SimilarityScale(typical(relative_differences(own), labels))
    signals, rarity = scale.signals(held_out), np.log(labels.mean(axis=0))
    likeliest = np.argsort(-signals[0], axis=1, kind="stable")[:, :_CANDIDATES]
    stories, topics = np.indices(likeliest.shape)[0].ravel(), likeliest.ravel()
    shared = [np.ones(len(topics)), rarity[topics], *(it[stories, topics] for it in signals)]
    own_offsets = sparse.eye_array(len(rarity), format="csr")[topics]
    inputs = Sparse(sparse.hstack([np.column_stack(shared), own_offsets]))
    fitted = fit_logistic(
        inputs,
        labels[stories, topics],
        penalty=np.r_[0, np.ones(inputs.shape[1] - 1)],
        tolerance=1e-4 * len(topics),
    )
    (intercept, by_rarity), slopes, offsets = np.split(fitted, [2, len(shared)])
    intercepts = intercept + by_rarity * rarity + offsets
    return scale, Calibration(np.outer(slopes, np.ones(len(rarity))), intercepts)


def relative_differences(similarities: Floats) -> Floats:
    """LSTC's equation 2: m_hi, the mean of s_hi − s_hj over the other topics j."""
    topics = similarities.shape[1]
    if topics == 1:
        return similarities
    totals = similarities.sum(axis=1, keepdims=True)
    differences: Floats = (topics * similarities - totals) / (topics - 1)
    return differences


def typical(scores: Floats, labels: Flags) -> Floats:
    """Each topic's mean score over its own examples."""
    return positive(np.abs((scores * labels).sum(axis=0)) / np.maximum(labels.sum(axis=0), 1))


def positive(divisors: Floats) -> Floats:
    return np.where(divisors > 1e-12, divisors, 1.0)
