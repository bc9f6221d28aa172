import numpy as np
import pytest

from lstc.linguistics.spacy_speedups.layers import Linear, Maxout


def numbers(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("rows", [0, 1, 5, 6, 7, 100])
@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (7, 33), (96, 64)])
def test_linear_layer_is_a_product_and_a_bias(rows, inputs, outputs):
    given, weights, bias = numbers(rows, inputs), numbers(outputs, inputs), numbers(outputs)
    found = Linear(weights, bias)(given)[:, :outputs]
    np.testing.assert_allclose(found, given @ weights.T + bias, atol=1e-4)


@pytest.mark.parametrize("rows", [3, 50, 51, 120])
def test_maxout_over_windows_is_the_plain_formula(rows):
    given, weights, bias = numbers(rows, 10), numbers(10, 3, 30), numbers(10, 3)
    scale, shift = numbers(2, 10)
    windows = np.hstack([given[:-2], given[1:-1], given[2:]])
    best = (np.einsum("ri,opi->rop", windows, weights) + bias).max(axis=2)
    normal = (best - best.mean(axis=1, keepdims=True)) / best.std(axis=1, keepdims=True)
    found = Maxout(weights, bias, scale, shift)(given)
    np.testing.assert_allclose(found, normal * scale + shift, atol=1e-4)


def test_row_is_rounded_alike_in_any_company():
    layer, given = Maxout(numbers(96, 3, 96), numbers(96, 3), *numbers(2, 96)), numbers(61, 96)
    assert layer(given).tobytes() == b"".join(layer(row[np.newaxis]).tobytes() for row in given)
