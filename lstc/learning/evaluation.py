"""A model's measured quality on labelled stories."""

from collections.abc import Sequence

import numpy as np

from lstc.learning.arrays import Flags, Floats
from lstc.learning.metrics import breakeven, calibration_error
from lstc.value import Value


class TopicQuality(Value, frozen=True):
    topic: str
    label: str | None = None
    precision: float
    recall: float
    f1: float
    support: int
    """The stories that have the topic."""
    assigned: int


class Evaluation(Value, frozen=True):
    stories: int
    micro_f1: float
    macro_f1: float
    """Over the topics that some story has or was given."""
    micro_precision: float
    micro_recall: float
    breakeven: float
    calibration_error: float
    """Over the topics that were assigned."""
    topics: list[TopicQuality]


def measure(
    topics: Sequence[str], labels: dict[str, str], margins: Floats, scores: Floats, truth: Flags
) -> Evaluation:
    assigned = margins > 0
    right, given, support = (assigned & truth).sum(axis=0), assigned.sum(axis=0), truth.sum(axis=0)
    qualities = [
        TopicQuality(
            topic=topics[at],
            label=labels.get(topics[at]),
            precision=ratio(right[at], given[at]),
            recall=ratio(right[at], support[at]),
            f1=ratio(2 * right[at], given[at] + support[at]),
            support=support[at],
            assigned=given[at],
        )
        for at in np.argsort(-support, kind="stable")
        if support[at] or given[at]
    ]
    return Evaluation(
        stories=len(truth),
        micro_f1=ratio(2 * right.sum(), given.sum() + support.sum()),
        macro_f1=ratio(sum(quality.f1 for quality in qualities), len(qualities)),
        micro_precision=ratio(right.sum(), given.sum()),
        micro_recall=ratio(right.sum(), support.sum()),
        breakeven=breakeven(margins, truth),
        calibration_error=calibration_error(scores[assigned], truth[assigned]),
        topics=qualities,
    )


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
