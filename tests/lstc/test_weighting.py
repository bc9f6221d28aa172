"""The formulas of section 3.2, against numbers worked out with a calculator."""

import numpy as np
from pytest import approx  # noqa: PT013

from lstc.learning.arrays import Sparse
from lstc.learning.weighting import rocchio

# Features wheat, price, oil. Two grain stories and one on crude.
COUNTS = Sparse(np.array([[2.0, 1, 0], [1, 0, 0], [0, 1, 1]]))
LABELS = np.array([[True, False], [True, False], [False, True]])


def test_rocchio_story_vectors():
    # IDF = ln 1.5, ln 1.5, ln 3. Story 1: (1 + ln 2, 1) / 1.96640.
    # Story 3: (.40547, 1.09861) / 1.17105.
    vectors = rocchio(COUNTS, LABELS).vectors(COUNTS).toarray()
    expected = [[0.86104, 0.50854, 0], [1, 0, 0], [0, 0.34624, 0.93815]]
    assert vectors == approx(np.array(expected), abs=1e-5)


def test_rocchio_profiles():
    # Grain: 16/2 (1.86104, .50854, 0) − 4/1 (0, .34624, .93815), with no weight below 0.
    # Crude: 16/1 (0, .34624, .93815) − 4/2 (1.86104, .50854, 0).
    expected = [[14.8883, 2.6834, 0], [0, 4.5228, 15.0103]]
    assert approx(np.array(expected), abs=1e-3) == rocchio(COUNTS, LABELS).matrix.toarray().T


def test_rocchio_similarity_is_the_plain_product():
    # Story 1: .86104 × 14.8883 + .50854 × 2.6834, and .50854 × 4.5228.
    assert rocchio(COUNTS, LABELS).similarities(COUNTS)[0] == approx([14.184, 2.300], abs=1e-3)
