"""Which events a subscriber's filter passes."""

from collections.abc import Iterable

from lstc.data.result import Entity, Result, Topic
from lstc.data.spelling import name_pieces, with_initials_joined, without_legal_form
from lstc.data.value import Value
from trevi.protocol.delivery import Filter

_TOPIC_KEY, _NAME_KEY = "topic {}", "name {}"


class Tags(Value, frozen=True):
    """All that a filter looks at in one version of a story."""

    topics: list[Topic] = []
    entities: list[Entity] = []

    @classmethod
    def of(cls, result: Result) -> "Tags":
        topics = [topic.model_copy(update={"evidence": []}) for topic in result.topics]
        return cls(topics=topics, entities=result.entities)

    def index_keys(self) -> set[str]:
        """What an index should file this version under. See `Matcher.needs`."""
        topics = _folded(word for it in self.topics for word in (it.topic, it.label))
        names = _spaced(
            name
            for it in self.entities
            for name in (it.text, it.name, it.id, *(it.aliases or ()), *(it.other_ids or ()))
        )
        words = (word for name in names for word in name.split())
        return {*map(_TOPIC_KEY.format, topics), *map(_NAME_KEY.format, words)}


class Matcher:
    """Every condition that is set must hold; a list's holds if any of its items does."""

    def __init__(self, wanted: Filter) -> None:
        self._topics, self._not_topics = _folded(wanted.topics), _folded(wanted.not_topics)
        self._entities, self._not_entities = _spaced(wanted.entities), _spaced(wanted.not_entities)
        self._min_score = wanted.min_score or 0
        self._passes_all = not any(vars(self).values())

    def passes(self, versions: Iterable[Tags]) -> bool:
        """Whether any version so far matches: who got a story gets its correction too."""
        return self._passes_all or any(map(self._matches, list(versions) or [Tags()]))

    def needs(self) -> list[list[list[str]]]:
        """For each condition, its alternatives; a story that passes has all the keys of one."""
        topics = [[_TOPIC_KEY.format(topic)] for topic in self._topics]
        names = [list(map(_NAME_KEY.format, name.split())) for name in _bare(self._entities)]
        return [condition for condition in (topics, names) if condition and all(condition)]

    def _matches(self, tags: Tags) -> bool:
        sure = [topic for topic in tags.topics if topic.score >= self._min_score]
        return (
            (bool(sure) or not self._min_score)
            and (not self._topics or _has_topic(sure, self._topics))
            and (not self._entities or _has_entity(tags.entities, self._entities))
            and not (self._not_topics and _has_topic(tags.topics, self._not_topics))
            and not (self._not_entities and _has_entity(tags.entities, self._not_entities))
        )


def same_filter(one: Filter, other: Filter) -> bool:
    return vars(Matcher(one)) == vars(Matcher(other))


def _has_topic(topics: list[Topic], wanted: frozenset[str]) -> bool:
    return any(wanted & _folded([topic.topic, topic.label]) for topic in topics)


def _has_entity(entities: list[Entity], wanted: frozenset[str]) -> bool:
    """Cataloguing a name only adds ways to ask for it, so that no subscriber loses stories."""
    wanted_bare = _bare(wanted)
    for entity in entities:
        # As written, a name has vague edges: "The Cargill Inc".
        if any(name in text for text in _spaced([entity.text]) for name in wanted):
            return True
        if entity.name:
            names = _spaced([entity.text, entity.name, *(entity.aliases or ())])
            ids = _spaced([entity.id, *(entity.other_ids or ())])
            # Only one side may drop its legal form: "Merck KGaA" is not "Merck Inc".
            if wanted & (names | _bare(names) | ids) or wanted_bare & names:
                return True
    return False


def _folded(words: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word.casefold() for word in words if word)


def _spaced(names: Iterable[str | None]) -> frozenset[str]:
    """Each as its words with a space on both sides, so that only whole words match."""
    return frozenset(f" {' '.join(_words(name)) or name} " for name in _folded(names))


def _words(name: str) -> list[str]:
    pieces = name_pieces(with_initials_joined(name))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def _bare(spaced: frozenset[str]) -> frozenset[str]:
    return frozenset(f" {' '.join(without_legal_form(name.split()))} " for name in spaced)
