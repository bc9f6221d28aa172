"""Precision, recall, F1, breakeven and calibration error. Arrays are stories by topics."""

import numpy as np
from numpy.typing import ArrayLike

from lstc.util.arrays import Flags, Floats

_CALIBRATION_BINS = 10

FIGURES = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "micro_precision": "Micro precision",
    "micro_recall": "Micro recall",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
}


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """`part / whole`, or 0 where `whole` is 0."""
    return np.asarray(np.asarray(part) / np.where(np.asarray(whole) > 0, whole, np.inf))


def f1(right: ArrayLike, assigned: ArrayLike, true: ArrayLike) -> Floats:
    return 2 * ratio(right, np.add(assigned, true))


def micro_f1(assigned: Flags, truth: Flags) -> float:
    return float(f1((assigned & truth).sum(), assigned.sum(), truth.sum()))


def averages(right: Floats, assigned: Floats, true: Floats) -> dict[str, Floats]:
    """Micro and macro averages, from counts whose last axis is topics.

    Macro averages leave out topics that are never assigned and never true.
    """
    totals = right.sum(axis=-1), assigned.sum(axis=-1), true.sum(axis=-1)
    occurring = (assigned + true > 0).sum(axis=-1)
    return {
        "micro_f1": f1(*totals),
        "macro_f1": ratio(f1(right, assigned, true).sum(axis=-1), occurring),
        "micro_precision": ratio(totals[0], totals[1]),
        "micro_recall": ratio(totals[0], totals[2]),
        "macro_precision": ratio(ratio(right, assigned).sum(axis=-1), occurring),
        "macro_recall": ratio(ratio(right, true).sum(axis=-1), occurring),
    }


def precision_recall_curve(margins: Floats, truth: Flags, points: int) -> list[tuple[float, float]]:
    """(recall, precision) as the thresholds fall together, at up to this many points."""
    order = np.argsort(-margins, axis=None, kind="stable")[: np.isfinite(margins).sum()]
    ranked, right = margins.ravel()[order], np.cumsum(truth.ravel()[order])
    cuts = np.flatnonzero(np.diff(ranked, append=-np.inf))  # No threshold splits a tie.
    recall = ratio(right[cuts], truth.sum())
    _, first = np.unique(np.ceil(recall * points), return_index=True)
    return [(float(recall[at]), float(right[cuts[at]] / (cuts[at] + 1))) for at in first]


def breakeven(margins: Floats, truth: Flags) -> float:
    """Micro precision where it equals micro recall, as all margins shift by the same amount.

    They are equal when as many topics are assigned as are true. Decisions that tie at that
    point count in proportion, and those that no shift can reach count as wrong.
    """
    wanted = int(truth.sum())
    if wanted == 0:
        return 0.0
    cut = np.partition(margins, -wanted, axis=None)[-wanted]
    above, tied = margins > cut, margins == cut
    from_ties = (wanted - above.sum()) * truth[tied].mean() if np.isfinite(cut) else 0
    return float((truth[above].sum() + from_ties) / wanted)


def calibration_error(probabilities: Floats, right: Flags) -> float:
    """The mean gap between score and accuracy, over ten bands of score weighted by their size."""
    bands = np.minimum((probabilities * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    gaps = np.bincount(bands, weights=probabilities - right)
    return float(np.abs(gaps).sum() / max(len(right), 1))
