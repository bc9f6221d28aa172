"""The decision: which topics a story's scores earn it, and how thresholds are chosen."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lstc.util.arrays import Flags, Floats

_log = logging.getLogger(__name__)

# A topic that held-out stories support less well than this is cut on the training stories' own
# scores. With an example or two, its held-out threshold is near zero and takes every story.
MIN_HELD_OUT_F1 = 0.3


@dataclass(frozen=True)
class Decision:
    thresholds: Floats | float | None
    """One a topic, or one for all. With None, the top score wins."""
    always: bool = False
    """Whether the top score is assigned even below its threshold."""

    def margins(self, scores: Floats) -> Floats:
        """Above zero where a topic is assigned."""
        margins = lead(scores) if self.thresholds is None else scores - self.thresholds
        if not self.always:
            return margins
        is_top = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        return np.where(is_top, np.maximum(margins, 1e-9), margins)

    def to_parts(self) -> dict[str, Any]:
        return {"thresholds": self.thresholds}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], always: bool = False) -> "Decision":
        return cls(parts["thresholds"], always)


def is_single_label(labels: Flags) -> bool:
    return bool((labels.sum(axis=1) == 1).all())


def lead(decisions: Floats) -> Floats:
    """How far each topic is ahead of the best of the others. The first of a tie is just ahead."""
    if decisions.shape[1] == 1:
        return np.zeros_like(decisions)
    stories, best = np.arange(len(decisions)), decisions.argmax(axis=1)
    margins = decisions - decisions[stories, best, None]
    margins[stories, best] = np.maximum(-np.sort(margins, axis=1)[:, -2], 1e-12)
    return np.asarray(margins)


def best_thresholds(own: Floats, held_out: Floats, labels: Flags) -> Floats:
    """Each topic's threshold, from the out-of-fold scores, or from `own` if those are poor."""
    thresholds = []
    for topic, truth in enumerate(labels.T):
        threshold, f1 = best_cut(held_out[:, topic], truth)
        thresholds.append(threshold if f1 >= MIN_HELD_OUT_F1 else best_cut(own[:, topic], truth)[0])
    return np.array(thresholds)


def best_cut(scores: Floats, truth: Flags) -> tuple[float, float]:
    """The threshold with the best F1, midway between two scores, and that F1."""
    if not truth.any():
        return float(scores.max()), 0.0
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    below = np.append(ranked[1:], ranked[-1] - 1e-9)
    f1 = 2 * np.cumsum(truth[order]) / (np.arange(1, len(ranked) + 1) + truth.sum())
    f1[ranked == below] = -1  # No threshold falls between equal scores.
    best = f1.argmax()
    return float(ranked[best] + below[best]) / 2, float(f1[best])


def cut_for(scores: Floats, truth: Flags, precision: float | None, recall: float | None) -> float:
    """The lowest threshold that keeps this precision, or else the highest that has this recall."""
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    right, ranked = np.cumsum(truth[order]), scores[order]
    name, wanted = ("precision", precision) if precision else ("recall", recall or 0)
    reached = right / (np.arange(1, len(right) + 1) if precision else truth.sum())
    if not len(reached):
        return 0
    if (best := reached.max()) < wanted:
        _log.warning(
            "No threshold gives held-out stories a %s of %s; taking %.3f, the best.",
            name,
            wanted,
            best,
        )
    enough = np.flatnonzero(reached >= min(wanted, best))
    at = enough[-1 if precision else 0]
    return float(ranked[at : at + 2].mean() - 1e-9)
