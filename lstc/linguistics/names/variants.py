"""Which spellings in a story are one name: "Merkel" and "Angela Merkel", "ECB" and its words."""

from collections.abc import Iterator, Mapping, Sequence

from lstc.data.analysis import Analysis
from lstc.data.spelling import LEGAL_SUFFIXES, without_legal_form
from lstc.linguistics.names.cues import Cues
from lstc.linguistics.names.evidence import NATIONALITY, ORGANISATION, PERSON, PLACE, is_located
from lstc.linguistics.names.spans import Found
from lstc.linguistics.names.spellings import Spelling, Words
from lstc.util.memo import Memo

_MOST_WORDS = 16
"""A longer name is a list or a heading, and its parts would be too many to try."""


def fullest_forms(
    spellings: Mapping[Words, Spelling], analysis: Analysis, cues: Cues
) -> dict[Words, list[Words]]:
    """What each short form stands for: one other spelling, or several if that is unclear.

    The longest come first.
    """
    longer = _longer_forms(spellings, analysis, cues)
    longer.update(_spelt_out(spellings, analysis))
    if not longer:
        return longer
    fullest: dict[Words, list[Words]] = {}
    for words in sorted(longer, key=len, reverse=True):
        forms = [
            form for it in longer[words] if len(it) > len(words) for form in fullest.get(it, (it,))
        ]
        if forms:
            fullest[words] = list(dict.fromkeys(forms))
    return fullest


def _longer_forms(
    spellings: Mapping[Words, Spelling], analysis: Analysis, cues: Cues
) -> dict[Words, list[Words]]:
    found: dict[Words, list[Words]] = {}
    # A short form opens with one of the long form's words. Most names fail that quick test.
    openers: dict[str, int] = {}
    for words in spellings:
        openers[words[0]] = openers.get(words[0], 0) + 1
    firsts = openers.keys()
    for words, long in spellings.items():
        if not 1 < len(words) <= _MOST_WORDS:
            continue
        if openers[words[0]] > 1 or not firsts.isdisjoint(words[1:]):
            bare = tuple(without_legal_form(words))
            for form in spellings.keys() & [bare, *_shortened(words, long, cues)]:
                if form != words and _may_be(spellings[form], long, form == bare, analysis, cues):
                    found.setdefault(form, []).append(words)
        initials = _INITIALS[long.mentions[0].text]
        if initials in spellings and _is_acronym(spellings[initials], long):
            found.setdefault(initials, []).append(words)
    return found


def _shortened(words: Words, spelling: Spelling, cues: Cues) -> list[Words]:
    cuts = range(1, len(words))
    if spelling.type == PERSON:
        return [*(words[at:] for at in cuts), words[:1], words[:1] + words[-1:]]
    if spelling.type == ORGANISATION:
        openings = [words[:at] for at in cuts if at == 1 or not _is_parent(words, at, cues)]
        return openings + [words[at:] for at in cuts[:-1]]
    return []


def _is_parent(words: Words, at: int, cues: Cues) -> bool:
    """Whether the first words are a body, and the rest its part: "Deutsche Bank" Securities."""
    is_whole = words[at - 1] in LEGAL_SUFFIXES or cues.heads.get(words[at - 1]) == ORGANISATION
    return is_whole and words[at] not in LEGAL_SUFFIXES and words[at] not in cues.prepositions


def _may_be(
    short: Spelling, long: Spelling, lacks_only_legal_form: bool, analysis: Analysis, cues: Cues
) -> bool:
    """A place is not short for what is named after it: "Paris" for "Paris Club"."""
    if short.is_certain or short.type == long.type:
        return short.type == long.type
    if short.type not in (PLACE, NATIONALITY) or lacks_only_legal_form:
        return True
    return long.type == PERSON and not any(is_located(it, analysis, cues) for it in short.mentions)


def _initials(text: str) -> Words:
    letters = [word[0] for word in text.replace("-", " ").split() if word[0].isupper()]
    return ("".join(letters).lower(),)


_INITIALS = Memo(_initials, 20_000)


def _is_acronym(short: Spelling, long: Spelling) -> bool:
    # "US" has the initials of "US Senate" too, but is known to be a place.
    is_other_thing = short.is_certain and short.type != long.type
    return not is_other_thing and all(it.text.isupper() for it in short.mentions)


def _spelt_out(
    spellings: Mapping[Words, Spelling], analysis: Analysis
) -> Iterator[tuple[Words, list[Words]]]:
    """An acronym in brackets stands for the name before it, even if that is a translation."""
    written, ending_at = analysis.words, dict[int, Words]()
    for words, spelling in spellings.items():
        for it in spelling.mentions if len(words) == 1 and not spelling.is_certain else ():
            if written[it.start - 1] == "(" and _is_acronym_in_brackets(it, written):
                ending_at = ending_at or _by_end(spellings)
                long = ending_at.get(it.start - 1)
                if long and _may_stand_for(words[0], long, spellings[long].type):
                    yield words, [long]


def _by_end(spellings: Mapping[Words, Spelling]) -> dict[int, Words]:
    return {it.end: words for words, spelling in spellings.items() for it in spelling.mentions}


def _may_stand_for(acronym: str, long: Words, kind: str) -> bool:
    """Brackets also hold a person's party, a city's state and a company's stock exchange."""
    is_never_translated = kind == PLACE or long[-1] in LEGAL_SUFFIXES
    return kind != PERSON and (acronym[0] == long[0][0] or not is_never_translated)


def _is_acronym_in_brackets(name: Found, words: Sequence[str]) -> bool:
    return words[name.end : name.end + 1] == [")"] and sum(map(str.isupper, name.text)) > 1
