"""A sparse matrix of features by topics, laid out for scoring stories quickly."""

import numpy as np

from lstc.util.arrays import Floats, Integers, Sparse

# A feature with weights for this share of the topics gets zeros for the rest.
_DENSE = 1 / 4


class TopicWeights:
    """Most of a story's features are common ones, whose rows are made whole and added at once.

    Numba is loaded only when a story has features, so a model can be checked without it.
    """

    def __init__(self, matrix: Sparse) -> None:
        self._features, self._topics = matrix.shape
        matrix = matrix if matrix.dtype == np.float32 else matrix.astype(float)
        matrix.sum_duplicates()
        own = np.diff(matrix.indptr)
        is_dense = own >= self._topics * _DENSE
        lengths = np.where(is_dense, self._topics, own)
        in_dense, in_sparse = is_dense.repeat(lengths), ~is_dense.repeat(own)
        # Unsigned, so that the loops need not test for negative indices.
        topics, weights = np.zeros(len(in_dense), np.uint32), np.zeros(len(in_dense), matrix.dtype)
        topics[~in_dense], weights[~in_dense] = matrix.indices[in_sparse], matrix.data[in_sparse]
        weights[in_dense] = matrix[is_dense].toarray().ravel()
        self._arrays = np.append(0, lengths.cumsum()).astype(np.uint32), topics, weights

    def sums(self, vectors: Sparse, values: Floats) -> Floats:
        """`vectors @ matrix`, with `values` in place of the vectors' own."""
        if vectors.shape[1] != self._features:
            raise ValueError("its weights are for other features")
        sums = np.zeros((vectors.shape[0], self._topics))
        if len(values):
            from lstc.classifiers.loops import add_products

            starts, features = (
                np.asarray(it, np.int64) for it in (vectors.indptr, vectors.indices)
            )
            add_products(sums, starts, features, values, *self._arrays)
        return sums

    def at(self, features: Integers, topics: Integers) -> Floats:
        """`matrix[features, topics]`."""
        from lstc.classifiers.loops import look_up

        return look_up(np.asarray(features, np.int64), topics, self._topics, *self._arrays)


def load_loops() -> None:
    """Load or compile the loops now, and not for the first story."""
    one, first = Sparse(np.ones((1, 1))), np.zeros(1, np.int64)
    for weights in TopicWeights(one), TopicWeights(one.astype(np.float32)):
        weights.sums(one, one.data)
        weights.at(first, first)
