"""What is remembered of a version without its text, and how a query is matched against that."""

import functools
import hashlib
import itertools
from typing import cast

from lstc.data.result import Entity, Result, Topic
from lstc.data.spelling import (
    ARTICLES,
    LEGAL_SUFFIXES,
)
from lstc.data.value import Value
from lstc.query import Query, StoryDocument
from lstc.query.document import FAMILIES
from lstc.query.inspection import is_about_tags, is_about_text, rewritten, unknown
from lstc.query.names import spaced
from lstc.query.planning import condensed
from lstc.query.tree import HasName, Key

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
    untrimmed_names: list[str] | None = None
    countries: list[str] | None = None
    is_hashed: bool | None = None
    source: str | None = None
    storyline: str | None = None
    fields: Fields | None = None
    """Tags from before there were queries lack this, and the source."""

    @classmethod
    def of(cls, result: Result) -> "Tags":
        topics = [topic.model_copy(update={"evidence": []}) for topic in result.topics]
        document = StoryDocument(result)
        pairs = list(itertools.islice(FAMILIES["meta"](document), _MAX_META_VALUES + 1))
        meta = list(map(_hashed_meta, pairs)) if len(pairs) <= _MAX_META_VALUES else None
        fields = Fields(language=document.language, numbers=document.numbers, meta=meta)
        return cls(
            topics=topics,
            entities=result.entities,
            untrimmed_names=result.untrimmed_names,
            countries=result.countries,
            source=result.source or "",
            storyline=result.storyline,
            fields=fields,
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
                "untrimmed_names": self.untrimmed_names,
                "countries": self.countries,
                "source": self.source,
                "storyline": self.storyline,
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
                main=it.main,
            )
            for it in self.entities
        ]
        untrimmed = self.untrimmed_names and list(map(hashed_name, self.untrimmed_names))
        hashed = {"entities": entities, "untrimmed_names": untrimmed, "is_hashed": True}
        return self.model_copy(update=hashed)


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
            case HasName(name, is_main) if is_hashed:
                return HasName(spaced(hashed_name(name)), is_main)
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


def hashed_name(name: str) -> str:
    """Word by word, so that a part of a name still matches. Legal forms give nothing away."""
    return " ".join(
        word
        if word in _LEGAL_FORMS
        else _HASHED + hashlib.blake2s(word.encode(), digest_size=8).hexdigest()
        for word in spaced(name).split()
    )
