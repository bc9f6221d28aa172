"""Group a story's mentions by their words, and give each group the type that it alone suggests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lstc.data.analysis import Analysis
from lstc.data.names import kind_of
from lstc.data.spelling import LEGAL_SUFFIXES, name_pieces
from lstc.linguistics.names.cues import Cues
from lstc.linguistics.names.evidence import (
    CERTAIN,
    NATIONALITY,
    ORGANISATION,
    PLACE,
    Evidence,
    Votes,
    family,
    winner,
)
from lstc.linguistics.names.spans import Found, Spans, is_listed, with_listed
from lstc.linguistics.places.gazetteer import place_kind
from lstc.util.memo import Memo

Words = tuple[str, ...]

_NATIONAL: dict[str | None, str] = {"country": PLACE, "demonym": NATIONALITY}


@dataclass(slots=True)
class Spelling:
    """The mentions that have the same words."""

    mentions: list[Found]
    votes: Votes
    shown_type: str
    """The lexicon's type, or the recogniser's own word for `type`. Empty if it is no name."""
    type: str
    is_certain: bool


def words_in(text: str) -> Words:
    return tuple(name_pieces(text.casefold())) or (text,)


WORDS_OF = Memo(words_in, 20_000)


def shows_tagged_names(analysis: Analysis) -> bool:
    """Whether it has the distilled tagger's names, and no transformer's to show in their place."""
    return analysis.tagged_names is not None and analysis.recognised is None


def spellings_in(
    analysis: Analysis, cues: Cues, language: str
) -> tuple[Sequence[Found], dict[Words, Spelling]]:
    """The mentions in order, and their spellings."""
    if not shows_tagged_names(analysis):
        mended = Spans(analysis, cues).mentions()
        evidence = Evidence(analysis, mended, cues, language)
        return mended, {
            words: _voted(some, evidence.votes(some)) for words, some in _grouped(mended).items()
        }
    tagged = analysis.tagged_names or []
    if not (analysis.names or analysis.terms):
        return tagged, _tagged(tagged, language)
    spellings = _tagged(found := with_listed(tagged, analysis), language)
    for words in {WORDS_OF[it.text] for it in found if is_listed(it)}:
        own = spellings[words]
        if not kind_of(type_of(own.mentions, own.votes)):  # The tagger says how it is shortened.
            guesses = _tagged((it for it in tagged if WORDS_OF[it.text] == words), language)
            own.votes = guesses.get(words, own).votes
        spellings[words] = _voted(own.mentions, own.votes)
    return found, spellings


def type_of(mentions: Sequence[Found], votes: Votes) -> str:
    """The lexicon's type, or the winner in the pipeline's own word for it: GPE or LOC."""
    for it in mentions:
        if is_listed(it):
            return it.type
    kind = winner(votes)
    own = [it.type for it in mentions if family(it.type) == kind]
    return max(own, key=own.count) if len(set(own)) > 1 else own[0] if own else kind


def _grouped(mentions: Iterable[Found]) -> dict[Words, list[Found]]:
    groups: dict[Words, list[Found]] = {}
    for it in mentions:
        groups.setdefault(WORDS_OF[it.text], []).append(it)
    return groups


def _voted(mentions: list[Found], votes: Votes) -> Spelling:
    shown = type_of(mentions, votes)
    # A newsroom's own type, such as MINISTER, does not say how the name is shortened.
    kind = family(shown) if kind_of(shown) else winner(votes)
    is_certain = any(map(is_listed, mentions)) or votes.get(kind, 0) > CERTAIN / 2
    return Spelling(mentions, votes, shown, kind, is_certain)


def _tagged(mentions: Iterable[Found], language: str) -> dict[Words, Spelling]:
    """The tagger has weighed the evidence. Among variants, it is surest of the longest."""
    spellings: dict[Words, Spelling] = {}
    for it in mentions:
        if known := spellings.get(words := WORDS_OF[it.text]):
            known.mentions.append(it)
            continue
        kind, certain = family(it.type), None
        if len(words) > 1 and words[-1] in LEGAL_SUFFIXES:
            certain = ORGANISATION
        elif len(words) == 1 or kind in (PLACE, NATIONALITY):
            certain = _NATIONAL.get(place_kind(it.text, language))
        if certain:
            shown = it.type if certain == kind else certain
            spellings[words] = Spelling([it], {certain: CERTAIN}, shown, certain, True)
        else:
            spellings[words] = Spelling([it], {kind: len(words)}, it.type, kind, False)
    return spellings
