"""Confidence intervals and significance tests, by seeded resampling of stories."""

import numpy as np

from lstc.evaluation.metrics import averages
from lstc.util.arrays import Flags, Floats

RESAMPLES = 2_000
_AT_ONCE = 100


def tallies(assigned: Flags, truth: Flags) -> Floats:
    """Stack the true positives, the predictions and the labels, each stories by topics."""
    return np.stack([assigned & truth, assigned, truth]).astype(float)


def bootstrap(tally: Floats) -> Floats:
    """The topics' totals in each resample of the stories: three layers of resamples by topics.

    The same stories are always resampled alike, so two models' resamples are paired.
    """
    chance, stories = np.random.default_rng(0), tally.shape[1]
    evenly = np.full(stories, 1 / stories)
    draws = (chance.multinomial(stories, evenly, _AT_ONCE) for _ in range(RESAMPLES // _AT_ONCE))
    return np.concatenate([times @ tally for times in draws], axis=1)


def interval(resampled: Floats) -> tuple[float, float]:
    """The 95% percentile interval."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def paired_p_values(ours: Floats, theirs: Floats) -> dict[str, float]:
    """Approximate randomisation, two-sided, on two models' tallies.

    If the models were equally good, swapping their answers on a random half of the stories would
    often give a difference as large as the one observed.
    """
    chance, exchange = np.random.default_rng(0), theirs - ours
    shape = _AT_ONCE, ours.shape[1]
    swaps = (chance.integers(2, size=shape) for _ in range(RESAMPLES // _AT_ONCE))
    moved = np.concatenate([swapped @ exchange for swapped in swaps], axis=1)
    one, other = ours.sum(axis=1, keepdims=True), theirs.sum(axis=1, keepdims=True)
    observed, by_chance = differences(one, other), differences(one + moved, other - moved)
    return {
        name: float((1 + (abs(by_chance[name]) >= abs(gap) - 1e-12).sum()) / (1 + RESAMPLES))
        for name, gap in observed.items()
    }


def differences(one: Floats, other: Floats) -> dict[str, Floats]:
    theirs = averages(*other)
    return {name: ours - theirs[name] for name, ours in averages(*one).items()}
