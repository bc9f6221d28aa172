"""How good a classifier's decisions are. Arrays are stories by topics."""

import numpy as np

from lstc.learning.arrays import Flags, Floats

_CALIBRATION_BINS = 10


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
