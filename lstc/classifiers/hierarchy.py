"""Propagate scores from topics to their ancestors in a taxonomy."""

from collections.abc import Sequence

import numpy as np

from lstc.data.taxonomy import Taxonomy
from lstc.util.arrays import Floats


class Hierarchy:
    def __init__(self, topics: Sequence[str], taxonomy: Taxonomy) -> None:
        columns = {topic: column for column, topic in enumerate(topics)}
        self.descendants: dict[int, list[int]] = {}
        for topic, column in columns.items():
            for ancestor in taxonomy.ancestors(topic):
                if ancestor in columns:  # A retired one is not.
                    self.descendants.setdefault(columns[ancestor], []).append(column)

    def imply(self, scores: Floats) -> Floats:
        """Raise each topic's score to the highest of its descendants', if that is higher."""
        implied = scores.copy()
        for ancestor, below in self.descendants.items():
            implied[:, ancestor] = np.max(scores[:, [ancestor, *below]], axis=1)
        return implied
