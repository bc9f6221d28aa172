"""Find the place names in stories, and judge from the words around each how surely it is one."""

import functools
from itertools import compress
from typing import NamedTuple

import numpy as np

from lstc.data.analysis import Analysis
from lstc.linguistics.batch import Batch
from lstc.linguistics.places import words
from lstc.linguistics.places.context import DATELINE, Context, Names
from lstc.linguistics.places.gazetteer import gazetteer
from lstc.linguistics.places.place import Place, key_of
from lstc.linguistics.places.readings import Likeliest, Readings
from lstc.linguistics.places.words import Text, WordReader
from lstc.util.arrays import Flags, Floats, Integers
from lstc.util.groups import among
from lstc.util.memo import Memo
from lstc.util.numbering import Numbering

_MOST_TOKENS = 12
_CACHED = 20_000


class Mentions(NamedTuple):
    """A batch's mentions of places, in order. Tokens are numbered through the batch."""

    text: Text
    starts: Integers
    ends: Integers
    readings: list[Readings]
    evidence: Floats
    toponyms: Integers
    """Equal for one story's mentions of one name."""


class MentionFinder:
    def __init__(self, language: str) -> None:
        self._gazetteer, self._reader = gazetteer(language), WordReader(language)
        self._keys = Memo(key_of, _CACHED)
        self._by_key = Memo(self._all_readings, _CACHED)
        self._by_word = Memo[str, Readings](
            lambda word: self._as_written(word, key_of(word)), _CACHED
        )

    def find(self, batch: Batch, names: Names) -> Mentions:
        text = Text(batch, self._reader)
        starts, ends, readings = self._candidates(text)
        stories, roles = batch.stories[starts], words.Words(text.all.bits[starts])
        keys = Numbering[str]()
        numbers = keys.numbers(it.key for it in readings)
        toponyms = stories * len(keys) + numbers

        context = Context(text, starts, ends, Likeliest(readings), names)
        is_long = ends > starts + 1
        is_sure = roles.are(words.COUNTRY) & ~is_long & (starts > text.bodies[stories])
        is_doubtful = ~is_sure & (is_long | ~roles.are(words.TOWN) | context.has_cue())
        is_person = is_doubtful & context.is_person()
        evidence = np.where(is_sure, 0, context.evidence())
        kept = is_sure | (is_doubtful & ~is_person & ~context.is_other_thing())
        # After "Michael Jordan", a bare "Jordan" is the man, and "in Jordan" still the country.
        kept &= ~among(toponyms, toponyms[is_person]) | (evidence == DATELINE) | context.is_located
        readings = list(compress(readings, kept.tolist()))
        return Mentions(text, starts[kept], ends[kept], readings, evidence[kept], toponyms[kept])

    def _candidates(self, text: Text) -> tuple[Integers, Integers, list[Readings]]:
        """The starts, ends and readings of the gazetteer's longest names."""
        batch, (starts,) = text.batch, text.all.are(words.ANY_ROLE).nonzero()
        stories = batch.stories[starts]
        first, after = words.Words(text.all.bits[starts]), text.words(starts + 1, stories)
        may_go_on: Flags = first.are(words.LEADS) & after.are(words.FOLLOWS)
        # Most words that open some name are followed by none of its others.
        asked = may_go_on | ~first.are(words.OPENING)
        offsets = batch.starts[stories]
        columns = stories, offsets, starts - offsets, first.bits, may_go_on
        bounds, found, reached = list[int](), [], 0
        for story, offset, start, bits, is_open in zip(
            *(it[asked].tolist() for it in columns), strict=True
        ):
            if offset + start < reached:
                continue
            analysis = batch[story]
            word = analysis.words[start]
            if is_open and (longest := self._longest(analysis, start)):
                readings, end = self._as_written(word, longest[0]), longest[1]
                reached = offset + end
            elif bits & words.OPENING:
                continue
            elif bits & words.ABBREVIATION and not word.islower():
                readings, end = self._as_abbreviation(analysis.words, start), start + 1
            else:
                readings, end = self._by_word[word], start + 1
            if readings.places:
                bounds += offset + start, offset + end
                found.append(readings)
        starts, ends = np.array(bounds, np.int64).reshape(-1, 2).T
        return starts, ends, found

    def _longest(self, analysis: Analysis, start: int) -> tuple[str, int] | None:
        """The key and end of the longest name of several words that starts here."""
        written, table, keys = analysis.words, self._gazetteer.table, self._keys
        key, found = keys[written[start]], None
        for at in range(start + 1, min(start + _MOST_TOKENS, len(written))):
            word = written[at]
            if word == "-" or (word == "." and len(written[at - 1]) <= 2):
                continue
            key = f"{key} {keys[word]}"
            if key not in table or analysis.opens_passage(at):
                break
            places = self._gazetteer.places[key]
            if places and not (word.islower() and places[0].kind == "city"):
                found = key, at + 1
        return found

    def _as_written(self, first_word: str, key: str) -> Readings:
        if not first_word.islower():
            return self._by_key[key]
        demonyms = (it for it in self._gazetteer.places[key] if it.kind == "demonym")
        return self._readings(key, tuple(demonyms))

    def _as_abbreviation(self, written: list[str], at: int) -> Readings:
        key, is_stopped = self._keys[written[at]], written[at + 1 : at + 2] == ["."]
        follows_name = at > 1 and written[at - 1] in ",-" and written[at - 2][:1].isupper()
        is_one = follows_name and (is_stopped or written[at] in self._reader.abbreviations)
        states = (it for it in self._gazetteer.places[key] if is_one and it.is_abbreviation)
        return self._readings(key, tuple(states))

    def _all_readings(self, key: str) -> Readings:
        return self._readings(key, self._gazetteer.places[key])

    def _readings(self, key: str, places: tuple[Place, ...]) -> Readings:
        return Readings(key, places, key in self._reader.personal, key in self._reader.ordinary)


mention_finder = functools.cache(MentionFinder)
