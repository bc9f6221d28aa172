"""Cross-validation on the training stories."""

from collections.abc import Callable

import numpy as np

from lstc.util.arrays import Flags, Floats

FOLDS = 5


def out_of_fold(labels: Flags, predict: Callable[[Flags, Flags], Floats]) -> Floats:
    """Stories by topics, each fold's rows from `predict(the other stories, the fold)`."""
    # Dealt out in turn by their rarest topic, so that each fold gets its share of every topic.
    rarest = np.where(labels, labels.sum(axis=0), np.inf).argmin(axis=1)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[np.lexsort((shuffled, rarest))] = np.arange(len(labels)) % FOLDS
    predictions = np.zeros(labels.shape)
    for fold in np.unique(folds):
        predictions[folds == fold] = predict(folds != fold, folds == fold)
    return predictions
