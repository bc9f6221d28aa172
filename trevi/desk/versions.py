"""The tags of all a story's versions, which a filter looks at. No I/O."""

from lstc.data.result import Result
from lstc.data.value import Value
from lstc.query import Query, StoryDocument
from lstc.query.names import spaced
from lstc.query.tree import And, HasName, HasTopic, Not, Or
from trevi.servers.delivery.matching import Tags, _hashed


class Versions(Value, frozen=True):
    tags: list[Tags] = []

    def any_matches(self, query: Query) -> bool:
        return any(
            (_with_hashed_names(query) if it.is_hashed else query).matches(_document(it))
            for it in self.tags or [Tags()]
        )


def version_keys(tags: Tags) -> set[str]:
    """What to file a version under. Index files hold these, so they must not change."""
    document = _document(tags)
    return {f"{family} {value}" for family in ("topic", "name") for value in document[family]}


def version_keys_for(term: HasTopic | HasName) -> list[list[str]]:
    """A version that has the term is filed under all the keys of one of these lists."""
    if isinstance(term, HasTopic):
        return [[f"topic {term.topic}"]]
    once_killed = HasName(spaced(_hashed(term.name)))
    return [[f"name {key.value}" for key in it.keys] for it in (term, once_killed)]


def _document(tags: Tags) -> StoryDocument:
    return StoryDocument(Result(id="-", topics=tags.topics, entities=tags.entities))


def _with_hashed_names(query: Query) -> Query:
    match query:
        case HasName(name):
            return HasName(spaced(_hashed(name)))
        case Not(operand):
            return Not(_with_hashed_names(operand))
        case And(operands) | Or(operands):
            return type(query)(tuple(map(_with_hashed_names, operands)))
    return query
