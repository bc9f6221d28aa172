"""Evaluate a model's answers on labelled stories."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lstc.data.value import Value
from lstc.evaluation import metrics, significance
from lstc.util.arrays import Flags, Floats

_CONFUSIONS_SHOWN = 12
_EXAMPLES_SHOWN = 3

Interval = tuple[float, float]


@dataclass(frozen=True)
class Outcome:
    """A model's predictions for some stories, and the true labels. Arrays are stories by topics."""

    ids: Sequence[str]
    topics: Sequence[str]
    labels: Mapping[str, str]
    margins: Floats
    probabilities: Floats
    truth: Flags

    @property
    def tally(self) -> Floats:
        return significance.tallies(self.margins > 0, self.truth)


class TopicQuality(Value, frozen=True):
    topic: str
    label: str | None = None
    precision: float
    recall: float
    f1: float
    f1_interval: Interval
    support: int
    """The stories that have the topic."""
    assigned: int


class Confusion(Value, frozen=True):
    """Stories that missed one topic and wrongly got another."""

    missed: str
    given: str
    stories: int
    examples: list[str]


class Difference(Value, frozen=True):
    ours: float
    theirs: float
    interval: Interval
    """Of ours less theirs."""
    p_value: float


class Evaluation(Value, frozen=True):
    stories: int
    micro_f1: float
    macro_f1: float
    micro_precision: float
    micro_recall: float
    macro_precision: float
    macro_recall: float
    breakeven: float
    calibration_error: float
    """Over the topics that were assigned."""
    intervals: dict[str, Interval]
    comparison: dict[str, Difference] | None = None
    topics: list[TopicQuality]
    confusions: list[Confusion]


def measure(outcome: Outcome, rival: Outcome | None = None) -> Evaluation:
    """Compute the metrics, and compare with a `rival` outcome on the same stories and topics."""
    tally, assigned = outcome.tally, outcome.margins > 0
    totals, resampled = tally.sum(axis=1), significance.bootstrap(tally)
    return Evaluation(
        stories=len(outcome.ids),
        **{name: float(figure) for name, figure in metrics.averages(*totals).items()},
        breakeven=metrics.breakeven(outcome.margins, outcome.truth),
        calibration_error=metrics.calibration_error(
            outcome.probabilities[assigned], outcome.truth[assigned]
        ),
        intervals={
            name: significance.interval(figures)
            for name, figures in metrics.averages(*resampled).items()
        },
        comparison=compare(outcome, rival) if rival else None,
        topics=_topic_qualities(outcome, totals, resampled),
        confusions=_confusions(outcome),
    )


def compare(outcome: Outcome, rival: Outcome) -> dict[str, Difference]:
    ours, theirs = outcome.tally, rival.tally
    gaps = significance.differences(significance.bootstrap(ours), significance.bootstrap(theirs))
    return {
        name: Difference(
            ours=metrics.averages(*ours.sum(axis=1))[name],
            theirs=metrics.averages(*theirs.sum(axis=1))[name],
            interval=significance.interval(gaps[name]),
            p_value=p_value,
        )
        for name, p_value in significance.paired_p_values(ours, theirs).items()
    }


def _topic_qualities(outcome: Outcome, totals: Floats, resampled: Floats) -> list[TopicQuality]:
    qualities = []
    for at, topic in enumerate(outcome.topics):
        right, assigned, true = totals[:, at]
        if assigned or true:
            draws = resampled[:, resampled[1:, :, at].any(axis=0), at]  # Those with the topic.
            qualities.append(
                TopicQuality(
                    topic=topic,
                    label=outcome.labels.get(topic),
                    precision=metrics.ratio(right, assigned),
                    recall=metrics.ratio(right, true),
                    f1=metrics.f1(right, assigned, true),
                    f1_interval=significance.interval(metrics.f1(*draws)),
                    support=true,
                    assigned=assigned,
                )
            )
    return sorted(qualities, key=lambda quality: -quality.support)


def _confusions(outcome: Outcome) -> list[Confusion]:
    assigned = outcome.margins > 0
    missed, wrong = outcome.truth & ~assigned, assigned & ~outcome.truth
    stories: dict[tuple[str, str], list[str]] = defaultdict(list)
    for story, topic in np.argwhere(missed):
        for instead in np.flatnonzero(wrong[story]).tolist():
            stories[outcome.topics[topic], outcome.topics[instead]].append(outcome.ids[story])
    worst = sorted(stories.items(), key=lambda pair: -len(pair[1]))[:_CONFUSIONS_SHOWN]
    return [
        Confusion(missed=topic, given=instead, stories=len(ids), examples=ids[:_EXAMPLES_SHOWN])
        for (topic, instead), ids in worst
    ]
