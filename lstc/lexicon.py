"""What a newsroom knows about words that the statistical pipeline does not."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import StringConstraints

from lstc.value import Value

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Entry(Value, frozen=True):
    """The word `text` has this lemma, whatever the pipeline says."""

    kind: Literal["lemma"] = "lemma"
    text: Text
    lemma: Text
    pos: str | None = None

    @property
    def key(self) -> str:
        """An entry replaces an earlier one with the same key."""
        return key_of(self.kind, self.text)


def key_of(kind: str, text: str) -> str:
    return f"{kind}:{text.casefold()}"


class Change(Value, frozen=True):
    """Set the entry with this key or, with no entry, remove it."""

    key: str
    entry: Entry | None = None


class Lexicon:
    """A snapshot of entries. Version 0 is the empty lexicon of a new deployment."""

    def __init__(self, entries: Iterable[Entry] = (), version: int = 0) -> None:
        self._entries = {entry.key: entry for entry in entries}
        self.version = version

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def changed(self, changes: Iterable[Change], version: int) -> "Lexicon":
        lexicon = Lexicon(version=version)
        lexicon._entries = self._entries.copy()
        for change in changes:
            if change.entry:
                lexicon._entries[change.key] = change.entry
            else:
                lexicon._entries.pop(change.key, None)
        return lexicon

    def overlaid(self, newer: "Lexicon") -> "Lexicon":
        lexicon = Lexicon(version=newer.version)
        lexicon._entries = self._entries | newer._entries
        return lexicon
