"""The formulas of section 3.2, against numbers worked out with a calculator."""

import numpy as np
from pytest import approx  # noqa: PT013

from lstc.classifiers.weighting import iwf, rocchio, smart
from lstc.util.arrays import Sparse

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


def test_iwf():
    # N = 6 and F = 3, 2, 1, so IWF² = ln² 2, ln² 3, ln² 6 = .48045, 1.20695, 3.21040.
    # Story 1 is (.96091, 1.20695, 0), of length 1.54274.
    # Grain is (1.44136, 1.20695, 0), of length 1.87996; crude (0, 1.20695, 3.21040), of 3.42978.
    # Equation 1: 2.84174 / (1.54274 × 1.87996), and 1.45673 / (1.54274 × 3.42978).
    profiles = iwf(COUNTS, LABELS)
    assert profiles.feature_weights == approx([0.48045, 1.20695, 3.21040], abs=1e-5)
    assert profiles.similarities(COUNTS)[0] == approx([0.97981, 0.27531], abs=1e-4)


def test_smart():
    # Wheat and price have one IDF, so story 1 is along (2, 1, 0), and grain along (3, 1, 0).
    # Crude is story 3. The cosines are 7 / √50 and .34624 / √5.
    assert smart(COUNTS, LABELS).similarities(COUNTS)[0] == approx([0.98995, 0.15484], abs=1e-4)
