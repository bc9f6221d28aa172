"""What is remembered of a version without its text, and how a query is matched against that."""

import functools
import hashlib
import itertools
from collections.abc import Iterable
from typing import cast

from lstc.data.result import Entity, Result, Topic
from lstc.data.spelling import (
    ARTICLES,
    LEGAL_SUFFIXES,
    name_pieces,
    with_initials_joined,
    without_legal_form,
)
from lstc.data.value import Value
from lstc.query import Query, StoryDocument
from lstc.query.document import FAMILIES
from lstc.query.inspection import is_about_tags, is_about_text, rewritten, unknown
from lstc.query.names import spaced
from lstc.query.planning import condensed
from lstc.query.tree import HasName, Key
from trevi.protocol.delivery import Filter

_TOPIC_KEY, _NAME_KEY = "topic {}", "name {}"
_HASHED = "0h"
_BLANK = Result()
_MAX_META_VALUES = 200
_LEGAL_FORMS = ARTICLES | LEGAL_SUFFIXES


class Fields(Value, frozen=True):
    language: str | None = None
    numbers: dict[str, float] = {}
    meta: list[int] | None = None
    """A hash of each key with its value, since a value may quote the story. None if too many."""


class Tags(Value, frozen=True):
    """All that a query looks at in one version of a story, except its words."""

    topics: list[Topic] = []
    entities: list[Entity] = []
    is_hashed: bool | None = None
    source: str | None = None
    fields: Fields | None = None
    """Tags from before there were queries lack this, and the source."""

    @classmethod
    def of(cls, result: Result) -> "Tags":
        topics = [topic.model_copy(update={"evidence": []}) for topic in result.topics]
        document = StoryDocument(result)
        pairs = list(itertools.islice(FAMILIES["meta"](document), _MAX_META_VALUES + 1))
        meta = list(map(_hashed_meta, pairs)) if len(pairs) <= _MAX_META_VALUES else None
        fields = Fields(language=result.language, numbers=document.numbers, meta=meta)
        return cls(
            topics=topics, entities=result.entities, source=result.source or "", fields=fields
        )

    def may_match(self, query: Query) -> bool:
        """For a kill or withhold: whether some text would have let this version match."""
        return self._matches(query, excluded=False)

    def must_match(self, query: Query) -> bool:
        """For an update: whether this version matched whatever its text was."""
        return self._matches(query, excluded=True)

    def document(self) -> StoryDocument:
        fields = self.fields or Fields()
        story = _BLANK.model_copy(
            update={
                "topics": self.topics,
                "entities": self.entities,
                "source": self.source,
                "language": fields.language,
            }
        )
        document = StoryDocument(story)
        document["meta"] = set(fields.meta or ())
        document.numbers |= fields.numbers
        return document

    def _matches(self, query: Query, excluded: bool) -> bool:
        has_meta = self.fields is not None and self.fields.meta is not None
        known = self.source is not None, self.fields is not None, has_meta
        return _for_tags(query, excluded, bool(self.is_hashed), *known).matches(self.document())

    def hashed(self) -> "Tags":
        """For a killed story: filters match them as before, but no name can be read."""
        if self.is_hashed:
            return self
        entities = [
            Entity(
                text=hashed_name(it.text),
                type=it.type,
                name=it.name and hashed_name(it.name),
                other_ids=[hashed_name(name) for name in (it.id, *(it.other_ids or ())) if name],
                aliases=list(map(hashed_name, it.aliases or ())),
            )
            for it in self.entities
        ]
        return self.model_copy(update={"entities": entities, "is_hashed": True})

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


@functools.lru_cache(maxsize=64)
def _for_tags(
    query: Query,
    excluded: bool,
    is_hashed: bool,
    has_source: bool,
    has_fields: bool,
    has_meta: bool,
) -> Query:
    def rewrite(condition: Query, excluded: bool) -> Query:
        match condition:
            case HasName(name) if is_hashed:
                return HasName(spaced(hashed_name(name.strip())))
            case Key("source") if has_source:
                return condition
            case Key("meta", pair):
                return Key("meta", _hashed_meta(pair)) if has_meta else unknown(excluded)
        is_known = is_about_tags(condition) or (has_fields and not is_about_text(condition))
        return condition if is_known else unknown(excluded)

    return condensed(rewritten(query, rewrite, excluded))


def _hashed_meta(pair: object) -> int:
    text = str.join("\0", cast(tuple[str, str], pair))
    return int.from_bytes(hashlib.blake2s(text.encode(), digest_size=7).digest())


class Matcher:
    """Every condition that is set must hold; a list's holds if any of its items does."""

    def __init__(self, wanted: Filter) -> None:
        self._topics, self._not_topics = _folded(wanted.topics), _folded(wanted.not_topics)
        self._entities, self._not_entities = _Names(wanted.entities), _Names(wanted.not_entities)
        self._min_score = wanted.min_score or 0
        self.passes_all = not any(_meaning(wanted))

    def passes(self, versions: Iterable[Tags]) -> bool:
        """Whether any version so far matches: who got a story gets its correction too."""
        return self.passes_all or any(map(self._matches, list(versions) or [Tags()]))

    def needs(self) -> list[list[list[str]]]:
        """For each condition, its alternatives; a story that passes has all the keys of one."""
        topics = [[_TOPIC_KEY.format(topic)] for topic in self._topics]
        bare = self._entities.bare | self._entities.hashed.bare
        names = [list(map(_NAME_KEY.format, name.split())) for name in bare]
        return [condition for condition in (topics, names) if condition and all(condition)]

    def _matches(self, tags: Tags) -> bool:
        sure = [topic for topic in tags.topics if topic.score >= self._min_score]
        return (
            (bool(sure) or not self._min_score)
            and (not self._topics or _has_topic(sure, self._topics))
            and (not self._entities.spaced or self._entities.are_in(tags))
            and not (self._not_topics and _has_topic(tags.topics, self._not_topics))
            and not (self._not_entities.spaced and self._not_entities.are_in(tags))
        )


def _meaning(it: Filter) -> tuple[object, ...]:
    topics, names = (it.topics, it.not_topics), (it.entities, it.not_entities)
    return *map(_folded, topics), *map(_spaced, names), it.min_score or 0


def _has_topic(topics: list[Topic], wanted: frozenset[str]) -> bool:
    return any(wanted & _folded([topic.topic, topic.label]) for topic in topics)


class _Names:
    """A filter's names. To look for them costs the same however many they are."""

    def __init__(self, names: Iterable[str]) -> None:
        self.spaced = _spaced(names)
        self.bare = _bare(self.spaced)
        self._lengths = {len(name.split()) for name in self.spaced}

    @functools.cached_property
    def hashed(self) -> "_Names":
        return _Names(map(hashed_name, self.spaced))

    def are_in(self, tags: Tags) -> bool:
        return any(map((self.hashed if tags.is_hashed else self)._match, tags.entities))

    def _match(self, entity: Entity) -> bool:
        """Cataloguing a name only adds ways to ask for it, so that no subscriber loses stories."""
        # As written, a name has vague edges: "The Cargill Inc".
        words = _with_spaces(entity.text.casefold()).split()
        for length in self._lengths:
            for start in range(len(words) - length + 1):
                if f" {' '.join(words[start : start + length])} " in self.spaced:
                    return True
        if not entity.name:
            return False
        names = _spaced([entity.text, entity.name, *(entity.aliases or ())])
        ids = _spaced([entity.id, *(entity.other_ids or ())])
        # Only one side may drop its legal form: "Merck KGaA" is not "Merck Inc".
        return bool(self.spaced & (names | _bare(names) | ids) or self.bare & names)


def _folded(words: Iterable[str | None]) -> frozenset[str]:
    return frozenset(word.casefold() for word in words if word)


def _spaced(names: Iterable[str | None]) -> frozenset[str]:
    """Each as its words with a space on both sides, so that only whole words match."""
    return frozenset(map(_with_spaces, _folded(names)))


@functools.lru_cache(maxsize=20_000)
def _with_spaces(name: str) -> str:
    return f" {' '.join(_words(name)) or name} "


def hashed_name(name: str) -> str:
    """Word by word, so that a part of a name still matches. Legal forms give nothing away."""
    return " ".join(
        word
        if word in _LEGAL_FORMS
        else _HASHED + hashlib.blake2s(word.encode(), digest_size=8).hexdigest()
        for word in _with_spaces(name.casefold()).split()
    )


def _words(name: str) -> list[str]:
    pieces = name_pieces(with_initials_joined(name))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def _bare(spaced: frozenset[str]) -> frozenset[str]:
    return frozenset(f" {' '.join(without_legal_form(name.split()))} " for name in spaced)
