"""What a word is, as far as places go, as the bits of one number."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lstc.linguistics.batch import Batch
from lstc.linguistics.places.gazetteer import gazetteer
from lstc.linguistics.places.place import key_of
from lstc.linguistics.places.wordlists import keys_in, listed, word_lists
from lstc.util.arrays import Flags, Integers

_BITS = (1 << at for at in range(31))

# What a word can be by itself.
OPENING = next(_BITS)  # Only the first word of a name.
TOWN = next(_BITS)  # A place, if something near it says so.
ABBREVIATION = next(_BITS)  # A state, if it follows a name.
NAME = next(_BITS)  # A place, unless something near it says not.
COUNTRY = next(_BITS)
ANY_ROLE = OPENING | TOWN | ABBREVIATION | NAME | COUNTRY

LEADS, FOLLOWS = next(_BITS), next(_BITS)  # In some name of several words.
BEFORE_PLACE, MAY_PRECEDE_PLACE, AFTER_PLACE = next(_BITS), next(_BITS), next(_BITS)
BEFORE_LANGUAGE, AFTER_PERSON, STREET = next(_BITS), next(_BITS), next(_BITS)
WORDLIKE, LONG, LOWER = next(_BITS), next(_BITS), next(_BITS)
UPPER, TITLE, CAPITALISED = next(_BITS), next(_BITS), next(_BITS)
COMMA, LIKE_A_COMMA, STOP, DASH = next(_BITS), next(_BITS), next(_BITS), next(_BITS)
PROPER, NOMINAL, GRAMMAR = next(_BITS), next(_BITS), next(_BITS)

_OBSCURE = 100_000  # Below this prominence, a bare word is more often a surname or a noun.
_SIGNS = dict.fromkeys(["--", "–", "—", "(", ":", "_"], DASH)
_SIGNS |= {"-": DASH | FOLLOWS, ".": STOP | FOLLOWS, ",": COMMA}
_BY_POS = dict.fromkeys(["ADP", "AUX", "DET", "PART", "PRON", "SCONJ"], GRAMMAR)
_BY_POS |= {"PROPN": PROPER | NOMINAL, "NOUN": NOMINAL, "ADJ": NOMINAL, "CCONJ": NOMINAL | GRAMMAR}


@dataclass(slots=True)
class Words:
    """Some tokens' bits. Where there is no token, there are none."""

    bits: Integers

    def are(self, any_of: int) -> Flags:
        return (self.bits & any_of).astype(bool)


class WordReader:
    def __init__(self, language: str) -> None:
        self._gazetteer = gazetteer(language)
        self._lower_case_demonyms = word_lists(language).get("lower_case_demonyms", False)
        self.abbreviations = {
            spelling
            for line in word_lists("en")["states"].values()
            for short in listed(line.partition("|")[2])
            for spelling in (short, short.upper())
        }
        compass = keys_in("compass", language)
        # ISO 3166 has regions called "Central" and "West", and leaves most of them untranslated.
        self._never_alone = keys_in("never_alone", language) | compass | keys_in("compass", "en")
        self.personal = keys_in("personal", language) | keys_in("personal", "en")
        self.ordinary = keys_in("ordinary", language)
        self._by_key = defaultdict(int, {",": LIKE_A_COMMA})
        for bits, keys in {
            BEFORE_PLACE | MAY_PRECEDE_PLACE: keys_in("before_place", language) | compass,
            MAY_PRECEDE_PLACE: keys_in("may_precede_place", language),
            AFTER_PLACE: keys_in("after_place", language),
            BEFORE_LANGUAGE: keys_in("before_language", language),
            AFTER_PERSON: keys_in("after_person", language),
            STREET: keys_in("streets", language),
        }.items():
            for key in keys:
                self._by_key[key] |= bits

    def describe(self, word: str, _lemma: str, pos: str) -> int:
        """The word's bits, below a hash that ignores case."""
        bits = _BY_POS.get(pos, 0)
        if word[:1].isdigit():  # Half of a wire's new words.
            return bits | WORDLIKE | FOLLOWS | TITLE * word.istitle()
        key, lower = key_of(word), word.lower()
        bits |= self._by_key.get(key, 0) | _SIGNS.get(word, 0) | LONG * (len(key) > 3)
        if key:
            bits |= WORDLIKE | FOLLOWS * (key.partition(" ")[0] in self._gazetteer.later_words)
        if word == lower:
            bits |= LOWER
        else:
            bits |= UPPER * word.isupper() | TITLE * word.istitle()
        if word[:1].isupper():
            bits |= CAPITALISED | (self._role(word, key) if key in self._gazetteer.table else 0)
        elif self._lower_case_demonyms and key in self._gazetteer.demonyms:
            bits |= self._role(word, key)
        return zlib.crc32(lower.encode("utf-8", "replace")) << 31 | bits

    def _role(self, word: str, key: str) -> int:
        leads = LEADS * (key in self._gazetteer.openings)
        if word in self.abbreviations or f"{word}." in self.abbreviations:
            return leads | ABBREVIATION
        places = self._gazetteer.places[key]
        if not places or places[0].is_abbreviation or key in self._never_alone:
            return leads | OPENING
        if places[0].kind == "country":
            if len(key) <= 3 and not word.isupper():
                return leads | OPENING  # "US" is a country, and "Us" is not.
            is_doubtful = key in self.personal or key in self.ordinary or word.islower()
            return leads | (NAME if is_doubtful else COUNTRY)
        if len(key) <= 2:
            return leads | OPENING
        return leads | (TOWN if places[0].prominence < _OBSCURE else NAME)


class Text:
    """A batch's tokens, numbered through all its stories."""

    def __init__(self, batch: Batch, reader: WordReader) -> None:
        self.batch, self.all = batch, Words(batch.look_up(reader, reader.describe))
        self.bodies = batch.starts[:-1] + np.array([it.headline_length for it in batch], np.int64)

    def words(self, at: Integers, stories: Integers) -> Words:
        starts = self.batch.starts
        is_there = (starts[stories] <= at) & (at < starts[stories + 1])
        return Words(self.all.bits.take(at, mode="clip") * is_there)

    def spellings(self, tokens: Integers | Flags) -> Integers:
        """Equal for tokens of one story that are the same word, in any case."""
        return (self.batch.stories[tokens] << 32) + (self.all.bits[tokens] >> 31)
