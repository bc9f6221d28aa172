"""What the words around a name tell of whether it is a place, for many names at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lstc.data.analysis import Analysis, Mention, Name
from lstc.linguistics.places import words
from lstc.linguistics.places.readings import Likeliest
from lstc.linguistics.places.words import Text, Words
from lstc.util.arrays import Flags, Floats, Integers
from lstc.util.groups import among

Names = Sequence[Sequence[Name | Mention]]
"""Each story's, in order. No two overlap."""

# Evidence is in powers of ten of prominence: with 1 more, a town counts as one ten times its size.
DATELINE = 2.0
_TYPED_AS_PLACE = 0.5
_PLACE_WORD = 0.7
_SEVERAL_WORDS = 0.3
_INSIDE_A_NAME = -1.0
_ALSO_A_PERSON = -0.7
_CASE_TELLS_NOTHING = -0.7
_COMMON_WORD = -2.5

_DATELINE_PASSAGES = 3  # A byline or a summary may come first.
_PLACE, _PERSON = 1, 2
_TYPES = {"GPE": _PLACE, "LOC": _PLACE, "PERSON": _PERSON, "PER": _PERSON}


class Context:
    """Tests on names, each from one of the tokens `starts` up to one of `ends`."""

    def __init__(
        self, text: Text, starts: Integers, ends: Integers, place: Likeliest, names: Names
    ) -> None:
        self._text, self._starts, self._place = text, starts, place
        stories = text.batch.stories[starts]
        self._before, self._first, self._after, self._further = (
            text.words(at, stories) for at in (starts - 1, starts, ends, ends + 1)
        )
        self._is_one_word = ends == starts + 1
        self._into_body = starts - text.bodies[stories]
        self._opens_passage = among(starts, text.batch.breaks)
        self.is_located = self._before.are(words.BEFORE_PLACE)

        name_starts, name_ends, types = _covering(text, starts, names)
        self._typed_as_place: Flags = types == _PLACE
        self._typed_as_person: Flags = types == _PERSON
        self._ends_name = name_ends == ends
        self._is_whole_name = self._ends_name & (name_starts == starts)

        opens = self._opens_passage | (self._into_body == 0)
        self._is_dateline: Flags = opens & self._after.are(words.COMMA | words.DASH)
        for at in np.flatnonzero(self._is_dateline).tolist():
            analysis, offset = text.batch[stories[at]], text.batch.starts[stories[at]]
            self._is_dateline[at] = _is_dateline(analysis, starts[at] - offset, ends[at] - offset)

    def has_cue(self) -> Flags:
        """Whether anything at all suggests that a name of one word is a place."""
        return (
            self._after.are(words.AFTER_PLACE)
            | self._before.are(words.MAY_PRECEDE_PLACE)
            | self._typed_as_place
            | (self._after.are(words.LIKE_A_COMMA) & self._further.are(words.CAPITALISED))
            | self._is_dateline
        )

    def is_person(self) -> Flags:
        before, after, place = self._before, self._after, self._place
        personal, obscure = place.is_personal, ~place.is_famous
        return _first_that_holds(
            (~personal & place.is_plain, False),  # Taggers take many a country for a person.
            (self._typed_as_person, personal | ~self._is_whole_name | obscure),
            (self._typed_as_place & self._is_whole_name, False),
            ((self._into_body < 0) | ~(personal | place.is_city), False),
            (self.is_located | after.are(words.AFTER_PLACE), False),
            (obscure & after.are(words.AFTER_PERSON), ~before.are(words.MAY_PRECEDE_PLACE)),
            (_is_proper(before) & ~self._opens_passage, personal | (obscure & ~_is_proper(after))),
            otherwise=personal & after.are(words.TITLE),
        )

    def is_other_thing(self) -> Flags:
        """Whether it is a street, a language, or a common word with a capital."""
        before, first, after, place = self._before, self._first, self._after, self._place
        is_modifier = after.are(words.WORDLIKE) & after.are(words.NOMINAL)
        # "TURKEY PRICES RISE" is about the bird, if the body writes "turkey".
        has_to_be_capital = (self._into_body <= 0) | before.are(words.STOP) | self._opens_passage
        in_lower_case = self._text.spellings(self._text.all.are(words.LOWER))
        is_common = among(self._text.spellings(self._starts), in_lower_case)
        return _first_that_holds(
            (after.are(words.STREET) & after.are(words.TITLE), True),
            (place.is_demonym, before.are(words.BEFORE_LANGUAGE) & ~is_modifier),
            (~self._is_one_word | place.is_abbreviation, False),
            (~place.is_country & first.are(words.GRAMMAR), True),
            otherwise=has_to_be_capital & first.are(words.LONG) & is_common,
        )

    def evidence(self) -> Floats:
        first, after, place = self._first, self._after, self._place
        in_body, is_long = self._into_body >= 0, ~self._is_one_word
        is_area = place.is_region & (is_long | place.is_famous)
        own = _COMMON_WORD * place.is_ordinary
        evidence = own + _TYPED_AS_PLACE * (self._typed_as_place & self._ends_name)
        evidence += _first_that_holds(
            (after.are(words.AFTER_PLACE), _PLACE_WORD),
            (in_body & _is_proper(after), _INSIDE_A_NAME * ~is_area),
            (self.is_located, _PLACE_WORD),
            otherwise=_ALSO_A_PERSON * place.is_personal,
        )
        evidence += _SEVERAL_WORDS * is_long
        evidence += _first_that_holds(
            (~in_body | first.are(words.UPPER), _CASE_TELLS_NOTHING),
            otherwise=_COMMON_WORD * ~(is_long | first.are(words.PROPER) | place.is_famous),
        )
        return _first_that_holds(
            (self._is_dateline, DATELINE), (place.is_plain, own), otherwise=evidence
        )


def _first_that_holds(*cases: tuple[Flags, Any], otherwise: NDArray[Any]) -> NDArray[Any]:
    """An `if` with its `elif`s and `else`, for each row. It costs half of `np.select`."""
    for condition, answer in reversed(cases):
        otherwise = np.where(condition, answer, otherwise)
    return otherwise


def _covering(text: Text, tokens: Integers, names: Names) -> Integers:
    """The starts, ends and types of the places and persons that the tokens are in, or else −1."""
    numbers = [-1] * 3
    for offset, some in zip(text.batch.starts.tolist(), names, strict=False):
        for it in some:
            if it.type in _TYPES:
                numbers += offset + it.start, offset + it.end, _TYPES[it.type]
    table = np.array(numbers).reshape(-1, 3).T
    last = table[0].searchsorted(tokens, "right") - 1
    return np.asarray(table[:, last * (tokens < table[1][last])])


def _is_proper(some: Words) -> Flags:
    return some.are(words.PROPER) & some.are(words.TITLE)


def _is_dateline(analysis: Analysis, start: int, end: int) -> bool:
    """For a name before a comma or a dash."""
    if start != analysis.headline_length and start not in analysis.breaks[:_DATELINE_PASSAGES]:
        return False
    if analysis.words[end] == ",":
        return analysis.words[start].isupper()
    return analysis.spaces[end - 1]
