import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import f1_score, precision_score, recall_score

from lstc.learning.evaluation import measure
from lstc.learning.metrics import breakeven, calibration_error


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_scikit_learn(seed):
    chance = np.random.default_rng(seed)
    truth = chance.random((60, 4)) < 0.3
    margins = truth + chance.normal(-0.5, 0.6, truth.shape)
    found = measure(list("abcd"), {}, margins, np.full(truth.shape, 0.5), truth)
    assert found.micro_f1 == approx(f1_score(truth, margins > 0, average="micro"))
    assert found.macro_f1 == approx(f1_score(truth, margins > 0, average="macro"))
    assert found.micro_precision == approx(precision_score(truth, margins > 0, average="micro"))
    assert found.micro_recall == approx(recall_score(truth, margins > 0, average="micro"))


@pytest.mark.parametrize(
    ("margins", "expected"),
    [([4, 3, 2, 1], 1 / 2), ([4, 1, 3, 2], 1), ([4, 1, 1, 1], 2 / 3), ([4, *[-np.inf] * 3], 1 / 2)],
)
def test_breakeven(margins, expected):
    assert breakeven(np.array([margins], float), np.array([[1, 0, 1, 0]], bool)) == approx(expected)


def test_calibration_error():
    # One band says 0.9 and is right half the time; the other says 0.25 and never is.
    error = calibration_error(np.array([0.9, 0.9, 0.25]), np.array([True, False, False]))
    assert error == approx((2 * 0.4 + 0.25) / 3)
