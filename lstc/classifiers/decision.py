"""From the SVMs' decision values to assigned topics and probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.classifiers.calibration import Calibration
from lstc.classifiers.profile.inference import best_thresholds
from lstc.util.arrays import Flags, Floats


@dataclass(frozen=True)
class Verdict:
    thresholds: Floats | None
    """None where every training story has one topic: then the top score wins."""
    calibration: Calibration

    @classmethod
    def fit(cls, own: Floats, held_out: Floats, labels: Flags) -> "Verdict":
        single = (labels.sum(axis=1) == 1).all()
        return cls(
            None if single else best_thresholds(own, held_out, labels),
            Calibration.fit(_similarities(own), _similarities(held_out), labels),
        )

    def margins(self, decisions: Floats) -> Floats:
        return lead(decisions) if self.thresholds is None else decisions - self.thresholds

    def probabilities(self, decisions: Floats) -> Floats:
        return self.calibration.probabilities(_similarities(decisions))

    def to_parts(self) -> dict[str, Any]:
        return {"thresholds": self.thresholds, **self.calibration.to_parts()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Verdict":
        return cls(parts["thresholds"], Calibration.from_parts(parts))


def lead(decisions: Floats) -> Floats:
    """How far each topic is ahead of the best of the others. The first of a tie is just ahead."""
    if decisions.shape[1] == 1:
        return np.zeros_like(decisions)
    stories, best = np.arange(len(decisions)), decisions.argmax(axis=1)
    margins = decisions - decisions[stories, best, None]
    margins[stories, best] = np.maximum(-np.sort(margins, axis=1)[:, -2], 1e-12)
    return np.asarray(margins)


def _similarities(decisions: Floats) -> Floats:
    """Calibration takes scores from zero up."""
    return np.asarray(expit(2 * decisions))
