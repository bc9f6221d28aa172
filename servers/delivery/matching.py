"""Which events a subscriber's filter passes."""

from collections.abc import Iterable

from lstc.result import Entity, Result, Topic
from lstc.value import Value
from protocol.delivery import Filter


class Tags(Value, frozen=True):
    """All that a filter looks at in one version of a story."""

    topics: list[Topic] = []
    entities: list[Entity] = []

    @classmethod
    def of(cls, result: Result) -> "Tags":
        topics = [topic.model_copy(update={"evidence": []}) for topic in result.topics]
        return cls(topics=topics, entities=result.entities)


class Matcher:
    def __init__(self, wanted: Filter) -> None:
        self._topics = _folded(wanted.topics)

    def passes(self, versions: Iterable[Tags]) -> bool:
        """Whether any version so far matches: who got a story gets its correction too."""
        return not self._topics or any(map(self._matches, versions))

    def _matches(self, tags: Tags) -> bool:
        return any(self._topics & _folded([topic.topic, topic.label]) for topic in tags.topics)


def same_filter(one: Filter, other: Filter) -> bool:
    return vars(Matcher(one)) == vars(Matcher(other))


def _folded(words: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word.casefold() for word in words if word)
