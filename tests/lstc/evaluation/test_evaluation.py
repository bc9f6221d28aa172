import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import binomtest
from sklearn.metrics import f1_score, precision_score, recall_score

from lstc.evaluation.measure import Outcome, compare, measure
from lstc.evaluation.metrics import breakeven, calibration_error, precision_recall_curve


def outcome(margins, truth):
    ids = [str(number) for number in range(len(truth))]
    return Outcome(
        ids, list("abcd")[: truth.shape[1]], {}, margins, np.full(truth.shape, 0.5), truth
    )


def one_topic_a_story(right):
    """Every story is on topic a, and is given a where it is right and b where not."""
    given = np.where(np.array(right)[:, None], [1.0, -1], [-1, 1])
    return outcome(given, np.tile([True, False], (len(given), 1)))


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_scikit_learn(seed):
    chance = np.random.default_rng(seed)
    truth = chance.random((60, 4)) < 0.3
    margins = truth + chance.normal(-0.5, 0.6, truth.shape)
    found = measure(outcome(margins, truth))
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


def test_bootstrap_interval_is_the_binomial_one():
    # 320 of 400: 0.8 ± 1.96 √(0.8 × 0.2 / 400).
    found = measure(one_topic_a_story([True] * 320 + [False] * 80))
    assert found.intervals["micro_f1"] == approx((0.7608, 0.8392), abs=0.005)


def test_paired_test_is_the_sign_test_where_that_applies():
    ours = one_topic_a_story([True] * 50 + [True] * 14 + [False] * 6)
    theirs = one_topic_a_story([True] * 50 + [False] * 14 + [True] * 6)
    found = compare(ours, theirs)["micro_f1"]
    assert (found.ours, found.theirs) == approx((64 / 70, 56 / 70))
    assert found.p_value == approx(binomtest(14, 20).pvalue, abs=0.02)
    same = compare(ours, ours)["micro_f1"]
    assert (same.p_value, same.interval) == (1, (0, 0))


def test_confusions_pair_what_was_missed_with_what_was_given():
    (worst,) = measure(one_topic_a_story([True, False, False])).confusions
    assert (worst.missed, worst.given, worst.stories, worst.examples) == ("a", "b", 2, ["1", "2"])


def test_curve_passes_ties_together_and_stops_at_what_cannot_be_assigned():
    margins, truth = np.array([4, 2, 2, 1, -np.inf]), np.array([1, 1, 0, 1, 1], bool)
    curve = precision_recall_curve(margins, truth, points=100)
    assert np.array(curve) == approx(np.array([(1 / 4, 1), (2 / 4, 2 / 3), (3 / 4, 3 / 4)]))
