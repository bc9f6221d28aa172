"""The compiled loops of `topic_weights.py`, over the arrays of CSR matrices.

A row of weights that is as long as there are topics has them all, in order.
"""

import numpy as np
from numpy.typing import NDArray

from lstc.util.arrays import Floats, Integers
from lstc.util.compiled import compiled

Indices = NDArray[np.uint32]


@compiled
def add_products(
    sums: Floats,
    story_starts: Integers,
    features: Integers,
    values: Floats,
    starts: Indices,
    topics: Indices,
    weights: Floats,
) -> None:
    for story in range(len(sums)):
        own = sums[story]
        for at in range(story_starts[story], story_starts[story + 1]):
            feature, value = features[at], values[at]
            start, end = starts[feature], starts[feature + 1]
            if end - start == len(own):
                row = weights[start:end]
                for topic in range(len(own)):
                    own[topic] += value * row[topic]
            else:
                for place in range(start, end):
                    own[topics[place]] += value * weights[place]


@compiled
def look_up(
    features: Integers,
    wanted: Integers,
    width: int,
    starts: Indices,
    topics: Indices,
    weights: Floats,
) -> Floats:
    found = np.zeros(len(features))
    for at, feature in enumerate(features):
        start, end = starts[feature], starts[feature + 1]
        if end - start == width and wanted[at] < width:
            found[at] = weights[start + wanted[at]]
        else:
            for place in range(start, end):
                if topics[place] == wanted[at]:
                    found[at] = weights[place]
    return found
