"""What the index knows of a story from all its events so far. No I/O."""

from dataclasses import dataclass, field

from lstc.data.correction import is_by_an_editor
from lstc.data.result import Result
from lstc.data.value import pack
from trevi.connectors.outputs.titles import mark
from trevi.desk.versions import Arrival, Versions
from trevi.servers.tags import Tags

_CERTAINTY_OF_NO_TOPIC = 0.5


@dataclass(frozen=True, slots=True)
class Standing:
    versions: Versions = field(default_factory=Versions)
    certainty: float | None = None
    """Its place in the review queue, or None if it needs no review."""

    def then(self, event: Result, released: float) -> "Standing":
        tags, arrival = self.versions.tags, self.versions.arrival
        if event.status == "usable":
            own = Tags.of(event)
            tags = tags if any(pack(it) == pack(own) for it in tags) else [*tags, own]
        elif event.status == "canceled":
            tags = [it.hashed() for it in tags]
        certainty = certainty_of(event)
        if event.event != "retag":
            topics = [it.topic for it in event.topics]
            arrival = Arrival(event=event.event, released=released, topics=topics)
        elif certainty is not None and not self.versions.is_settled:
            certainty = self.certainty  # It keeps its place while an editor is part-way through.
        versions = Versions(tags=tags, arrival=arrival, is_settled=is_settled(event) or None)
        return Standing(versions, certainty)


def certainty_of(result: Result) -> float | None:
    """That of the weakest topic."""
    if result.status != "usable" or result.reason or is_settled(result):
        return None
    return min((topic.score for topic in result.topics), default=_CERTAINTY_OF_NO_TOPIC)


def is_settled(result: Result) -> bool:
    return bool(result.topics) and all(map(is_by_an_editor, result.topics))


def mark_of(result: Result, arrival: Arrival | None) -> str:
    """A retag that leaves the story with the topics it came with has corrected nothing."""
    if result.event != "retag" or not arrival:
        return mark(result)
    if {it.topic for it in result.topics} != set(arrival.topics):
        return mark(result)
    if is_settled(result):
        return "Confirmed"
    return mark(result.model_copy(update={"event": arrival.event}))
