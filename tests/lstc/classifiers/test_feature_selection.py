import numpy as np
from pytest import approx  # noqa: PT013
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from lstc.classifiers.profile.feature_selection import merits, select
from lstc.util.arrays import Sparse

# The first feature tells the topic, the second leans to it, and the third is everywhere.
COUNTS = Sparse(np.array([[3.0, 1, 1], [1, 1, 1], [0, 1, 1], [0, 0, 1]]))
LABELS = np.array([[True], [True], [False], [False]])


def test_document_frequency():
    assert list(merits(COUNTS, LABELS, "df")) == [2, 3, 4]


def test_chi_square():
    # N (AD − BC)² / ((A + B)(C + D)(A + C)(B + D)): 4 × 16 / 16, and 4 × 4 / 12.
    assert merits(COUNTS, LABELS, "chi2") == approx([4, 4 / 3, 0])


def test_information_gain():
    # H = ln 2. The second leaves ¾ H(⅔, ⅓) = ¾ × .63651.
    assert merits(COUNTS, LABELS, "ig") == approx([0.69315, 0.21576, 0], abs=1e-5)


def test_several_topics_agree_with_scipy_and_scikit_learn():
    chance = np.random.default_rng(0)
    present, labels = chance.random((50, 1)) < 0.4, chance.random((50, 3)) < 0.3
    tables = [
        np.histogram2d(present[:, 0], topic, bins=2, range=[[0, 1]] * 2)[0] for topic in labels.T
    ]
    counts = Sparse(present.astype(float))
    chi2 = max(chi2_contingency(table, correction=False).statistic for table in tables)
    gain = sum(mutual_info_score(present[:, 0], topic) for topic in labels.T)
    assert (merits(counts, labels, "chi2")[0], merits(counts, labels, "ig")[0]) == approx(
        (chi2, gain)
    )


def test_selection_empties_the_other_columns():
    assert select(COUNTS, LABELS, "chi2", keep=1).sum(axis=0).tolist() == [4, 0, 0]
