"""What the name tagger knows of a word, wherever it stands."""

import itertools
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from struct import Struct
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import TypeAdapter

from lstc.data.analysis import Analysis
from lstc.data.spelling import LEGAL_SUFFIXES
from lstc.linguistics.batch import Forms
from lstc.linguistics.names.cues import cues_for
from lstc.linguistics.places.gazetteer import gazetteer
from lstc.linguistics.places.place import Place, key_of
from lstc.util.arrays import Integers
from lstc.util.numbering import with_room

T = TypeVar("T")

GAP = ""
"""The word that stands around each passage."""

_LEAST_STORIES = 2  # What only one story has stands in for what training never saw.
_SIGNS = frozenset('-.,"(:&')
_BEFORE_A_SENTENCE = frozenset([GAP, ".", '"', "“", "?", "!", ":"])
_GRAMMAR = frozenset(["ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"])
_CASELESS = "caseless"
_NATIONAL = ("country", "demonym")
_LISTS = "credits", "agencies", "locative", "particles", "bodies", "roles", "calendar", "titles"


class Traits(NamedTuple, Generic[T]):
    word: T
    case: T
    kind: T
    """Its case, and its class among a few. There are few enough kinds to weigh them in pairs."""
    use: T
    """Its usual part of speech, when it is written in lower case."""
    cue: T
    place: T
    start: T
    end: T


CAPITAL = 1
"""It has a capital, or is of a script without case that training saw."""
PROSE = 2
"""It would have a capital in a headline, and has none."""
PARTICLE, PREPOSITION, HYPHEN, BEFORE_A_SENTENCE = 4, 8, 16, 32
OPENS_PLACE = 64
"""Some name in the gazetteer begins with it."""
FLAG_BITS = 8

SIGNATURE = len(Traits._fields)
"""A word's row has its traits' numbers, and then its flags below a hash that ignores case."""
_NO_ROWS = np.empty((0, SIGNATURE + 1), np.int64)
_ROW = Struct(f"{SIGNATURE + 1}q")
_UNSEEN = itertools.repeat(0)


class Describer:
    """Numbers words' traits. A value that training did not see is number 0."""

    def __init__(self, language: str, uses: dict[str, str], values: Traits[list[str]]) -> None:
        self._language, self._uses, self._values = language, uses, values
        self.sizes = [len(it) + 1 for it in values]
        numbers = (dict(zip(it, itertools.count(1))) for it in values)
        self._numbers: Traits[dict[str, int]] = Traits._make(numbers)
        cues = self._cues = cues_for(language)
        self._classes = {word: name for name in _LISTS for word in getattr(cues, name)}
        self._classes |= {**cues.heads, **dict.fromkeys(LEGAL_SUFFIXES, "legal")}
        self._figure = self._packed("9")

    @classmethod
    def learn(cls, analyses: Sequence[Analysis], language: str) -> "Describer":
        # Ordered, unlike sets, so that the same stories give the same model.
        distinct = (dict.fromkeys(zip(it.words, it.pos, strict=True)) for it in analyses)
        tagged = Counter(itertools.chain.from_iterable(distinct))
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, pos), stories in tagged.items():
            if word.islower():
                uses[word][pos] = stories
        usual = {
            word: it.most_common(1)[0][0]
            for word, it in uses.items()
            if it.total() >= _LEAST_STORIES
        }
        untrained = cls(language, usual, Traits._make([] for _ in Traits._fields))
        seen = [Counter[str]() for _ in Traits._fields]
        for word, stories in Counter(w for it in analyses for w in {GAP, *it.words}).items():
            for counts, value in zip(seen, untrained._describe(word)[0], strict=True):
                counts[value] += stories
        common = (sorted(it for it in counts if counts[it] >= _LEAST_STORIES) for counts in seen)
        return cls(language, usual, Traits._make(common))

    def table(self, forms: Forms, ids: Integers) -> tuple[Integers, Integers]:
        """A row for each form's id, of which those of `ids` are filled in; and their signatures."""
        listed = forms.ids.listed
        table = forms.tables[self] = with_room(forms.tables.get(self, _NO_ROWS), len(listed), -1)
        cells = ids * table.shape[1] + SIGNATURE
        if new := list(set(ids[table.take(cells) < 0].tolist())):
            rows = b"".join([self._row(listed[it][0]) for it in new])
            table[new] = np.frombuffer(rows, np.int64).reshape(len(new), -1)
        return table, table.take(cells)

    def place_number(self, text: str) -> int:
        """The number of the trait `place`, for a name of several words."""
        place = gazetteer(self._language).likeliest[text] if text else None
        return self._numbers.place.get(_place_class(place), 0)

    def _row(self, word: str) -> bytes:
        return self._figure if _is_figure(word) else self._packed(word)

    def _packed(self, word: str) -> bytes:
        traits, flags = self._describe(word)
        signature = zlib.crc32(word.lower().encode("utf-8", "replace")) << FLAG_BITS | flags
        return _ROW.pack(*map(dict.get, self._numbers, traits, _UNSEEN), signature)

    def _describe(self, word: str) -> tuple[tuple[str, ...], int]:
        """Its traits, in the order of `Traits`, and its flags."""
        if _is_figure(word):
            return ("9", "9", "9", "", "", "", "", ""), 0
        lower = word.lower()
        use, cue = self._uses.get(lower, ""), self._classes.get(lower.replace(".", ""), "")
        if word.islower():
            is_particle, is_link = word in self._cues.particles, word in self._cues.prepositions
            kind = "particle" if is_particle else "preposition" if is_link else "x"
            flags = PROSE * (len(word) > 3) + PARTICLE * is_particle + PREPOSITION * is_link
            return (word, "x", kind, use, cue, "", "", ""), flags
        if not (word.isalpha() or any(map(str.isalpha, word))):
            case = word if word in _SIGNS or word == GAP else "?"
            flags = HYPHEN * (word == "-") + BEFORE_A_SENTENCE * (word in _BEFORE_A_SENTENCE)
            return (word, case, case, "", "", "", "", ""), flags
        case = _case(word)
        places = gazetteer(self._language)
        opens_place = key_of(word) in places.table
        place = _place_class(places.most_prominent(word)) if opens_place else ""
        common = "grammar" if use in _GRAMMAR else use and "common"
        kind = f"{case} {cue or (place if place in _NATIONAL else common)}"
        traits = word.upper(), case, kind, "X" + use, "X" + cue, place, lower[:3], lower[-3:]
        may_be_name = case != _CASELESS or case in self._numbers.case
        return traits, CAPITAL * may_be_name + OPENS_PLACE * opens_place

    def to_parts(self) -> dict[str, Any]:
        return {"uses": self._uses, "traits": self._values}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any], language: str) -> "Describer":
        uses = TypeAdapter(dict[str, str]).validate_python(parts["uses"])
        values = TypeAdapter(list[list[str]]).validate_python(parts["traits"])
        return cls(language, uses, Traits._make(values))


def _case(word: str) -> str:
    """Of a word that has letters, and is not in lower case."""
    if word == word.lower():
        return _CASELESS
    return "X" if word.isupper() else "Xx" if word.istitle() else "xX"


def _is_figure(word: str) -> bool:
    return word[:1].isdigit() and word[-1].isdigit()


def _place_class(place: Place | None) -> str:
    """Its kind; and for a region or a city, its prominence as a power of ten."""
    if place is None or place.kind in _NATIONAL:
        return place.kind if place else ""
    return f"{place.kind}{min(int(math.log10(place.prominence)), 6)}"
