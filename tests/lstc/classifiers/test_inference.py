import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from sklearn.metrics import f1_score

from lstc.classifiers.decision import best_cut, best_thresholds
from lstc.classifiers.profile.inference import Pcut, Rcut, Rds, Scut, decide
from lstc.classifiers.similarities import relative_differences


def test_equation_2():
    # ((6 − 1) + (6 − 2)) / 2, ((1 − 6) + (1 − 2)) / 2, ((2 − 6) + (2 − 1)) / 2
    assert relative_differences(np.array([[6.0, 1, 2]]))[0] == approx([4.5, -3, -1.5])


def test_equation_3():
    scores = np.array([[5.0, 1], [3, 1], [1, 1], [1, 3]])
    labels = np.array([[1, 0], [1, 0], [0, 1], [0, 1]], bool)
    rule = Rds.fit(scores, scores, labels)
    # M = 4, 2, 0, −2: the mean is 1, the deviation √5, and the best cut is at 1.
    assert (rule.mean[0], rule.deviation[0], rule.alpha[0]) == approx((1, 5**0.5, 0))
    assert list(rule.margins(np.array([[2.1, 1], [1.9, 1]]))[:, 0] > 0) == [True, False]


def test_scut_cuts_each_topic_midway_where_its_f1_is_best():
    scores = np.array([[9.0, 1], [7, 2], [6, 8], [4, 3], [1, 4]])
    labels = np.array([[1, 0], [1, 0], [0, 1], [1, 0], [0, 1]], bool)
    # Topic 1: the top two give F1 4/5, and the top four 6/7. Topic 2: the top two give 1.
    assert Scut.fit(scores, scores, labels).thresholds == approx([2.5, 3.5])


def test_rcut_learns_how_many_topics_a_story_has():
    labels = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], bool)
    rule = Rcut.fit(1.0 + labels, 1.0 + labels, labels)
    assert list(decide(rule, np.array([[0.2, 0.1, 0.3]]))[0] > 0) == [True, False, True]
    assert list(decide(rule, np.array([[0.2, 0, 0]]))[0] > 0) == [True, False, False]


def test_pcut_is_proportional_in_a_batch_and_frozen_outside_one():
    scores = np.array([[8.0, 1], [6, 2], [4, 3], [2, 9]])
    labels = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], bool)
    rule = Pcut.fit(scores, scores, labels)
    assert rule.thresholds == approx([3, 6])  # After the third and after the first.
    batch = np.array([[0.4, 0.3], [0.1, 0.2], [0.3, 0.4], [0.2, 0.1]])
    assert (decide(rule, batch, whole_batch=True) > 0).T.tolist() == [[1, 0, 1, 1], [0, 0, 1, 0]]
    assert not (decide(rule, batch) > 0).any()


def test_topic_with_no_example_takes_no_story():
    assert best_cut(np.array([2.0, 2.0]), np.array([False, False])) == (2, 0)


def test_topic_with_one_example_does_not_take_every_story():
    labels = np.arange(50)[:, None] == 0
    own = np.where(labels, 10.0, 1.0)
    held_out = np.where(labels, 0.0, 1.0)  # With its one example left out, it has no profile.
    assert best_thresholds(own, held_out, labels) == approx([5.5])


@given(st.lists(st.tuples(st.integers(-3, 3), st.booleans()), min_size=1, max_size=12))
def test_best_cut_is_as_good_as_any_threshold(cases):
    scores, truth = np.array([s for s, _ in cases], float), np.array([t for _, t in cases])
    threshold, f1 = best_cut(scores, truth)
    assert f1 == approx(f1_score(truth, scores > threshold, zero_division=0))
    assert f1 == approx(max(f1_score(truth, scores >= cut, zero_division=0) for cut in set(scores)))
