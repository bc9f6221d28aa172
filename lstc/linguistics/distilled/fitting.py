"""The multiclass SVM by which both taggers learn from their teacher."""

import warnings

import numpy as np

from lstc.util.arrays import Floats, Integers, Sparse


def fit_svm(
    inputs: Sparse, answers: Integers, classes: int, cost: float, tolerance: float
) -> Floats:
    """The weights, as features by classes. A class with no example never wins."""
    from sklearn.svm import LinearSVC

    weights, seen = np.zeros((inputs.shape[1], classes)), np.unique(answers)
    if len(seen) > 1:  # A pipeline with no tagger gives every word the same empty tag.
        machine = LinearSVC(
            C=cost, multi_class="crammer_singer", tol=tolerance, fit_intercept=False, random_state=0
        )
        with warnings.catch_warnings(action="ignore"):  # That a tiny corpus has many classes.
            fitted = machine.fit(inputs, answers).coef_.T
        # Of two classes, scikit-learn gives only the second one's lead.
        weights[:, seen] = np.hstack([-fitted, fitted]) if len(seen) == 2 else fitted
    weights[:, np.setdiff1d(range(classes), seen)] = weights.min() - 1e-3
    return weights
