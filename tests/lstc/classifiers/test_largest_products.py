import numpy as np
import pytest

from lstc.classifiers.evidence import largest_products
from lstc.util.arrays import Sparse
from tests import plain


@pytest.mark.parametrize("density", [0, 0.05, 0.5, 1])
def test_one_pass_finds_what_each_pair_alone_does(density):
    chance = np.random.default_rng(0)
    vectors, weights = (
        Sparse(chance.integers(-1, 4, shape) * (chance.random(shape) < density) * 1.0)
        for shape in [(6, 30), (30, 4)]
    )
    pairs = list(map(tuple, chance.integers(0, [6, 4], (20, 2)).tolist()))
    alone = [plain.largest(vectors.toarray()[at] * weights.toarray()[:, it]) for at, it in pairs]
    assert largest_products(vectors, weights, pairs) == [
        [(column, pytest.approx(share, abs=1e-4)) for column, share in own] for own in alone
    ]
    assert largest_products(vectors, weights, []) == []
