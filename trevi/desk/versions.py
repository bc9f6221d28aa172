"""The tags of all a story's versions, which a filter looks at. No I/O."""

from lstc.data.result import Event
from lstc.data.value import Value
from lstc.query import Query, StoryDocument
from lstc.query.names import spaced
from lstc.query.tree import HasName, HasTopic
from trevi.servers.tags import Tags, hashed_name


class Arrival(Value, frozen=True):
    """How the latest text came over the wire, before any editor's retag."""

    event: Event
    released: float
    topics: list[str]


class Versions(Value, frozen=True):
    tags: list[Tags] = []
    arrival: Arrival | None = None
    """None if the index never had it."""
    is_settled: bool | None = None
    """Whether editors have given or confirmed every topic of the latest version."""

    def any_matches(self, query: Query) -> bool:
        return any(it.may_match(query) for it in self.tags or [Tags()])


def version_keys(document: StoryDocument) -> set[str]:
    """What to file a version under. Index files hold these, so they must not change."""
    return {f"{family} {value}" for family in ("topic", "name") for value in document[family]}


def version_keys_for(term: HasTopic | HasName) -> list[list[str]]:
    """A version that has the term is filed under all the keys of one of these lists."""
    if isinstance(term, HasTopic):
        return [[f"topic {term.topic}"]]
    once_killed = HasName(spaced(hashed_name(term.name)))
    return [[f"name {key.value}" for key in it.keys] for it in (term, once_killed)]
