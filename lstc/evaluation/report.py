"""An evaluation as a self-contained HTML page."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from lstc.data.model_card import Card
from lstc.data.story import Story
from lstc.evaluation.measure import Evaluation, Outcome
from lstc.evaluation.metrics import FIGURES, precision_recall_curve

_TOPIC_CURVES = 12
_POINTS = 150


@dataclass(frozen=True)
class ReportedModel:
    name: str
    card: Card
    outcome: Outcome


def render_report(
    evaluation: Evaluation, entrants: Sequence[ReportedModel], stories: Sequence[Story]
) -> str:
    """Render the page. `entrants` has the evaluated model first, and then any rival."""
    outcomes = [entrant.outcome for entrant in entrants]

    def curves(topics: int | slice) -> list[list[tuple[float, float]]]:
        return [
            precision_recall_curve(it.margins[:, topics], it.truth[:, topics], _POINTS)
            for it in outcomes
        ]

    largest = [quality for quality in evaluation.topics if quality.support][:_TOPIC_CURVES]
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("lstc.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["figure"] = "{:.3f}".format
    return pages.get_template("report.html").render(
        evaluation=evaluation,
        entrants=entrants,
        figures=FIGURES,
        labels=outcomes[0].labels,
        headlines={story.id: story.title or story.body[:100] for story in stories},
        overall=curves(slice(None)),
        by_topic=[(it, curves(outcomes[0].topics.index(it.topic))) for it in largest],
    )
