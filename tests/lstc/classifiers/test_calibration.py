import numpy as np

from lstc.classifiers.similarities import calibrate
from lstc.evaluation.metrics import calibration_error


def noisy_stories(seed, count=4_000):
    chance = np.random.default_rng(seed)
    labels = np.eye(4, dtype=bool)[chance.choice(4, count, p=[0.5, 0.3, 0.15, 0.05])]
    return chance.gamma(2, 1, labels.shape) + 2 * labels, labels


def calibrated(scores, labels, fresh):
    scale, calibration = calibrate(scores, scores, labels)
    return calibration.probabilities(scale.signals(fresh))


def test_scores_are_probabilities_on_fresh_stories():
    scores, labels = noisy_stories(1)
    fresh, truth = noisy_stories(2)
    probabilities = calibrated(scores, labels, fresh)
    assert calibration_error(probabilities.ravel(), truth.ravel()) < 0.03
    assert probabilities[truth].mean() > 2 * probabilities[~truth].mean()


def test_a_few_perfect_examples_give_no_certainty():
    labels = np.eye(2, dtype=bool)[[0, 1, 0, 1]]
    scores = 1 + 9.0 * labels
    assert calibrated(scores, labels, scores).max() < 0.9
