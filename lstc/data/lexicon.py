"""The lexicon: a newsroom's own terms, names, senses and rules on topics."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, StringConstraints, model_validator

from lstc.data.story import primary_language
from lstc.data.value import Value, pack, unpack

Kind = Literal["lemma", "term", "function", "name", "pattern", "sense", "force", "suppress"]
RULES: tuple[Kind, ...] = ("force", "suppress")
BESIDE_SENSES: tuple[Kind, ...] = ("lemma", "term", "function", "name", "pattern", *RULES)
Tag = Literal[
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
]  # fmt: skip


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=500),
    AfterValidator(tidy),
]

# For each kind: the fields that it needs, and those that it may also have.
_FIELDS: dict[Kind, tuple[set[str], set[str]]] = {
    "lemma": ({"lemma"}, {"pos"}),
    "term": (set(), {"pos"}),
    "function": (set(), set()),
    "name": ({"type"}, {"id", "other_ids", "aliases"}),
    "pattern": ({"type"}, set()),
    "sense": ({"pos", "id", "type"}, set()),
    "force": ({"topic"}, set()),
    "suppress": ({"topic"}, set()),
}
WITH_TYPE = {kind for kind, (needed, _) in _FIELDS.items() if "type" in needed}


class Entry(Value, frozen=True):
    """A term, name, pattern, lemma, sense or rule. docs/lexicon.md describes each kind."""

    kind: Kind
    text: Text
    lemma: Text | None = None
    pos: Annotated[Tag, BeforeValidator(lambda tag: str(tag).upper())] | None = None
    type: Text | None = None
    """A name's type, or a sense's semantic class."""
    id: Text | None = None
    other_ids: list[Text] | None = None
    aliases: list[Text] | None = None
    topic: Text | None = None
    """What a rule forces or suppresses: a code or a label."""
    language: Annotated[Text, AfterValidator(primary_language)] | None = None
    """None means every language."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        needed, optional = _FIELDS[self.kind]
        given = {name for name, value in self if value} - {"kind", "text", "language"}
        noun = f"{self.kind} rule" if self.kind in RULES else self.kind
        if missing := needed - given:
            raise ValueError(f"a {noun} needs its {min(missing)!r}")
        if surplus := given - needed - optional:
            raise ValueError(f"a {noun} has no {min(surplus)!r}")
        if self.kind == "lemma" and " " in self.text:
            raise ValueError("a lemma is for one word; make several words a term")
        if self.kind == "pattern":
            try:
                re.compile(self.text)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"the pattern is not a regular expression ({error})") from None
        return self

    @property
    def key(self) -> str:
        """The entry's identity: it replaces an earlier entry with the same key."""
        # A colon in a topic's code must not pass for the one before the text.
        topic = self.topic and self.topic.casefold().replace(":", "%3A")
        variant = self.pos if self.kind == "sense" else topic
        return key_of(self.kind, self.text, self.language, variant)

    def merged(self, later: "Entry") -> "Entry":
        """This entry updated by `later`. A name keeps its earlier ids and aliases."""
        if self.kind != "name":
            return later
        aliases = list(dict.fromkeys([*(self.aliases or ()), *(later.aliases or ())]))
        entry_id, ids = later.id or self.id, [*(self.other_ids or ()), *(later.other_ids or ())]
        others = [other for other in dict.fromkeys(ids) if other != entry_id]
        return later.model_copy(
            update={"id": entry_id, "other_ids": others or None, "aliases": aliases or None}
        )


def key_of(kind: Kind, text: str, language: str | None = None, variant: str | None = None) -> str:
    """Build an entry's key. `variant` is a sense's part of speech, or a rule's topic."""
    spelling = text if kind == "pattern" else text.casefold()
    return f"{kind}:{language or ''}:{variant or ''}:{spelling}"


class Change(Value, frozen=True):
    """An edit to the lexicon: it sets the entry with this key, or removes it if `entry` is None."""

    key: str
    entry: bytes | None = None
    """Packed, as it is stored and held: an ontology's entries are mostly never looked at."""


class Lexicon:
    """A snapshot of entries. Version 0 is the empty lexicon of a new deployment."""

    def __init__(self, entries: Iterable[Entry] = (), version: int = 0) -> None:
        # Packed, since an ontology has 150,000 entries and every parser worker holds them.
        self._packed = {entry.key: pack(entry) for entry in entries}
        self.version = version

    def __iter__(self) -> Iterator[Entry]:
        return (unpack(Entry, packed) for packed in self._packed.values())

    def of_kinds(self, *kinds: Kind) -> Iterator[Entry]:
        prefixes = tuple(f"{kind}:" for kind in kinds)
        return (unpack(Entry, it) for key, it in self._packed.items() if key.startswith(prefixes))

    def count_kinds(self) -> Counter[str]:
        return Counter(key.partition(":")[0] for key in self._packed)

    def get(self, key: str) -> Entry | None:
        packed = self._packed.get(key)
        return unpack(Entry, packed) if packed else None

    def changed(self, changes: Iterable[Change], version: int) -> "Lexicon":
        lexicon = Lexicon(version=version)
        lexicon._packed = self._packed.copy()
        for change in changes:
            lexicon._packed.pop(change.key, None)  # The newest goes last, and so wins a tie.
            if change.entry:
                lexicon._packed[change.key] = change.entry
        return lexicon

    def overlaid(self, newer: "Lexicon") -> "Lexicon":
        lexicon = Lexicon(version=newer.version)
        lexicon._packed = self._packed | newer._packed
        return lexicon
