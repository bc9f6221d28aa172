"""Lemmas from rules on endings, with a list of the words that the rules get wrong."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter

K = TypeVar("K")
V = TypeVar("V")

_ENDINGS = [*(slice(-length, None) for length in range(6, 0, -1)), slice(0)]  # Longest first.
_LEAST_WORDS = 2  # A rule that only one word follows is an exception.


class Edit(NamedTuple):
    """A rewrite of a word into its lemma: for "Cities", lower it and replace "ies" by "y"."""

    lower: bool
    old: str
    new: str

    @classmethod
    def between(cls, word: str, lemma: str) -> "Edit":
        lower = lemma == lemma.lower()
        word = word.lower() if lower else word
        shared = len(os.path.commonprefix([word, lemma]))  # noqa: RUF071 (letters, not folders)
        return cls(lower, word[shared:], lemma[shared:])

    def apply(self, word: str) -> str:
        word = word.lower() if self.lower else word
        return (word.removesuffix(self.old) + self.new if word.endswith(self.old) else "") or word


class Lemmatiser:
    def __init__(self, rules: dict[str, Edit], exceptions: dict[str, str]) -> None:
        self._rules, self._exceptions = rules, exceptions
        self._by_kind: dict[str, dict[str, Edit]] = defaultdict(dict)
        for key, edit in rules.items():
            kind, _, ending = key.partition("-")
            self._by_kind[kind][ending] = edit

    @classmethod
    def learn(cls, tokens: Iterable[tuple[str, str, str]]) -> "Lemmatiser":
        """Learn from (word, tag, lemma). Each distinct word counts once, as new words are rare."""
        lemmas = _commonest(((word, tag), lemma) for word, tag, lemma in tokens)
        votes = (
            (f"{_kind(word, tag)}-{word.lower()[ending]}", edit)
            for (word, tag), lemma in lemmas.items()
            for edit in [Edit.between(word, lemma)]
            for ending in _ENDINGS[-1 - len(word.lower()) :]
        )
        ruled = cls(_commonest(votes, _LEAST_WORDS), {})
        exceptions = {
            f"{tag} {word}": lemma
            for (word, tag), lemma in lemmas.items()
            if ruled.lemma(word, tag) != lemma
        }
        return cls(ruled._rules, exceptions)

    def lemma(self, word: str, tag: str) -> str:
        if lemma := self._exceptions.get(f"{tag} {word}"):
            return lemma
        if rules := self._by_kind.get(_kind(word, tag)):
            lower = word.lower()
            for ending in _ENDINGS[-1 - len(lower) :]:
                if edit := rules.get(lower[ending]):
                    return edit.apply(word)
        return word

    def to_parts(self) -> dict[str, Any]:
        return {"endings": self._rules, "lemmas": self._exceptions}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Lemmatiser":
        return cls(
            TypeAdapter(dict[str, Edit]).validate_python(parts["endings"]),
            TypeAdapter(dict[str, str]).validate_python(parts["lemmas"]),
        )


def _kind(word: str, tag: str) -> str:
    """What a rule's key has before its ending, as in "NOUN X-ies" for "Cities"."""
    return f"{tag} {'x' if word == word.lower() else 'X'}"


def _commonest(pairs: Iterable[tuple[K, V]], least: int = 1) -> dict[K, V]:
    """Each key's commonest value, if that occurs often enough."""
    counts: dict[K, dict[V, int]] = defaultdict(dict)
    for (key, value), count in Counter(pairs).items():
        if count >= least:
            counts[key][value] = count
    return {key: max(values, key=values.__getitem__) for key, values in counts.items()}
