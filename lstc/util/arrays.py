"""Array types, and the storage of sparse ones. Rows are stories unless said otherwise."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.int64]
Sparse: TypeAlias = csr_array

_SPARSE_PARTS = ("data", "indices", "indptr")


def entries(row_starts: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """For each entry of some rows of a CSR layout: its row's index in `rows`, and its place."""
    starts = row_starts.take(rows)
    lengths = row_starts[1:].take(rows) - starts
    owners = np.arange(len(rows)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]


def sparse_to_parts(name: str, matrix: Sparse) -> dict[str, Any]:
    return {f"{name}/{part}": getattr(matrix, part) for part in _SPARSE_PARTS}


def sparse_from_parts(name: str, parts: Mapping[str, Any], columns: int) -> Sparse:
    data, indices, starts = (parts[f"{name}/{part}"] for part in _SPARSE_PARTS)
    # SciPy checks the rows only where the last one ends above zero, and crashes on bad ones.
    if starts[-1] != len(data) or (starts[:-1] > starts[1:]).any():
        raise ValueError(f"the rows of {name} are out of order")
    matrix = Sparse((data, indices, starts), shape=(len(starts) - 1, columns))
    matrix.check_format()
    return matrix
