"""Names for the arrays that learning passes around. Rows are stories unless said otherwise."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = csr_array
