"""The lexical server's messages: the lexicon and the published models."""

from pydantic import Field

from lstc.card import Card
from lstc.lexicon import Change, Entry
from protocol.backup import BackUp
from protocol.message import Done, LongPoll, Request, Value

PART_BYTES = 4 * 2**20


class LiveModel(Value, frozen=True):
    id: str
    card: Card


class Catalogue(Value, frozen=True):
    revision: int
    """Grows with every publication and every change to the lexicon."""
    lexicon: int
    models: dict[str, LiveModel]
    """By language."""
    log: str = ""
    """A restore renews it, since the lexicon's versions are then counted again."""


class GetCatalogue(LongPoll[Catalogue], frozen=True):
    server, method, roles = "lexical", "catalogue", ("worker", "subscribe", "admin")
    known: int | None = None
    """Wait for a revision other than this one."""


class ModelPart(Value, frozen=True):
    data: bytes
    parts: int


class GetModelPart(Request[ModelPart], frozen=True):
    server, method, roles = "lexical", "model_part", ("worker", "admin")
    model: str
    part: int = Field(ge=0, lt=2**31)


class PutModelPart(Request[Done], frozen=True):
    server, method, roles = "lexical", "put_model_part", ("admin",)
    model: str
    part: int = Field(ge=0, lt=2**31)
    data: bytes = Field(max_length=PART_BYTES)


class Publish(Request[LiveModel], frozen=True):
    """Make the model whose parts were put the live one for its language."""

    server, method, roles = "lexical", "publish", ("admin",)
    model: str


class LexiconChanges(Value, frozen=True):
    changes: list[Change]
    position: int
    more: bool
    version: int
    """Once there is no more, the changes so far add up to this version."""


class GetLexiconChanges(Request[LexiconChanges], frozen=True):
    server, method, roles = "lexical", "lexicon_changes", ("worker", "admin")
    after: int = Field(default=0, ge=0, lt=2**63)


class Edited(Value, frozen=True):
    version: int
    changed: int


class EditLexicon(Request[Edited], frozen=True):
    server, method, roles = "lexical", "edit_lexicon", ("admin",)
    add: list[Entry] = []
    remove: list[str] = []
    """The keys of entries."""


class BackUpLexical(BackUp, frozen=True):
    server = "lexical"


REQUESTS = (
    GetCatalogue,
    GetModelPart,
    PutModelPart,
    Publish,
    GetLexiconChanges,
    EditLexicon,
    BackUpLexical,
)
