"""From similarity scores to probabilities: a logistic curve fitted to held-out stories."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from lstc.classifiers.profile.inference import positive, relative_differences, typical
from lstc.util.arrays import Flags, Floats

# Only a story's likeliest topics are ever shown, so the curve is fitted to those.
_CANDIDATES = 5


@dataclass(frozen=True)
class Calibration:
    """The slopes are shared, so that a rare topic borrows the common ones' examples."""

    unit: Floats
    slopes: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Calibration":
        from sklearn.linear_model import LogisticRegression  # Identifiers never need it.

        unit = typical(relative_differences(own), labels)
        signals = _signals(held_out, unit)
        likeliest = np.argsort(-signals[..., 0], axis=1, kind="stable")[:, :_CANDIDATES]
        stories, topics = np.indices(likeliest.shape)[0].ravel(), likeliest.ravel()
        rarity = np.log(labels.mean(axis=0))
        shared = np.column_stack([signals[stories, topics], rarity[topics]])
        inputs = sparse.hstack([shared, sparse.eye_array(len(unit), format="csr")[topics]])
        # Each case is also given once the other way, lightly, which keeps a small corpus from
        # claiming certainty (Platt's smoothed targets).
        truth = labels[stories, topics]
        doubt = 1 / (np.where(truth, truth.sum(), (~truth).sum()) + 2)
        curve = LogisticRegression(max_iter=1_000).fit(
            sparse.vstack([inputs, inputs]), np.r_[truth, ~truth], np.r_[1 - doubt, doubt]
        )
        slopes, (rarity_slope,), offsets = np.split(curve.coef_[0], [-len(unit) - 1, -len(unit)])
        return cls(unit, slopes, curve.intercept_[0] + rarity_slope * rarity + offsets)

    def probabilities(self, similarities: Floats) -> Floats:
        odds = (_signals(similarities, self.unit) * self.slopes).sum(axis=-1) + self.intercepts
        probabilities: Floats = expit(odds)
        return probabilities

    def to_parts(self) -> dict[str, Any]:
        return {f"calibration/{name}": array for name, array in asdict(self).items()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Calibration":
        calibration = cls(*(parts[f"calibration/{field.name}"] for field in fields(cls)))
        if (calibration.unit != positive(calibration.unit)).any():
            raise ValueError("its calibration would divide by zero")
        return calibration


def _signals(similarities: Floats, unit: Floats) -> Floats:
    """For each story and topic: its strength, and how it stands beside the story's best topic."""
    strength = relative_differences(similarities) / unit
    strength = np.sign(strength) * np.sqrt(np.abs(strength))
    best = similarities.max(axis=1, keepdims=True)
    share = similarities / np.where(best > 0, best, 1)
    return np.stack([strength, strength - strength.max(axis=1, keepdims=True), share], axis=-1)
