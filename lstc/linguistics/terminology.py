"""Suggest multi-word terms from an archive: noun phrases whose words often occur together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lstc.data.analysis import Analysis, tokens_of

MAX_WORDS = 4
# A phrase that nearly always stands inside a longer one is only a fragment of that.
_FRAGMENT_SHARE = 0.8
_LETTERS = {"NOUN": "N", "ADJ": "A", "ADP": "P"}
# Germanic noun phrases end in their head ("crude oil"); Romance ones begin with it.
_HEAD_LAST = re.compile("A*N+")
_HEAD_FIRST = re.compile("N(A|P?N)+")
_HEAD_FIRST_LANGUAGES = {"ca", "es", "fr", "it", "pt", "ro"}

Lemmas = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    stories: int
    score: float


def suggest_terms(
    analyses: Iterable[Analysis], language: str, min_stories: int
) -> list[Suggestion]:
    """Suggest terms, best first, scored by document frequency times the Dice coefficient."""
    from spacy.util import get_lang_class

    head_first = language in _HEAD_FIRST_LANGUAGES
    stop_words = get_lang_class(language).Defaults.stop_words  # They make "last year" no term.
    word_stories: Counter[str] = Counter()
    phrase_stories: Counter[Lemmas] = Counter()
    spellings: dict[Lemmas, Counter[tuple[bool, str]]] = defaultdict(Counter)
    for analysis in analyses:
        lemmas = [lemma.lower() for lemma in analysis.lemmas]
        found = set()
        for start, end in _candidates(analysis, _HEAD_FIRST if head_first else _HEAD_LAST):
            found.add(phrase := tuple(lemmas[start:end]))
            head = start if head_first else end - 1
            uninflected = analysis.words[head].lower() == lemmas[head]
            spellings[phrase][uninflected, analysis.text(start, end).lower()] += 1
        word_stories.update(set(lemmas))
        phrase_stories.update(found)

    fragments = {
        part
        for phrase, stories in phrase_stories.items()
        for part in _parts(phrase)
        if stories >= _FRAGMENT_SHARE * phrase_stories[part]
    }
    suggestions = []
    for phrase, stories in phrase_stories.items():
        if stories >= min_stories and phrase not in fragments and phrase[0] not in stop_words:
            dice = 2 * stories / (word_stories[phrase[0]] + word_stories[phrase[-1]])
            # The uninflected spelling, where there is one, also matches the inflected.
            (_, text), _ = max(spellings[phrase].items(), key=lambda it: (it[0][0], it[1]))
            suggestions.append(Suggestion(text, stories, round(stories * dice, 2)))
    return sorted(suggestions, key=lambda it: (-it.score, it.text))


def _candidates(analysis: Analysis, shape: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    taken = tokens_of(analysis.units())
    letters = "".join(
        _LETTERS.get(pos, "-") if at not in taken and word.isalpha() and len(word) > 1 else "-"
        for at, (word, pos) in enumerate(zip(analysis.words, analysis.pos, strict=True))
    )
    for passage in analysis.passages():
        for start in passage:
            # What follows a number is a measure ("5 mln dlrs"), not a subject.
            if letters[start] in "AN" and not (start and analysis.pos[start - 1] == "NUM"):
                ends = range(start + 2, min(start + MAX_WORDS, passage.stop) + 1)
                yield from ((start, end) for end in ends if shape.fullmatch(letters, start, end))


def _parts(phrase: Lemmas) -> Iterator[Lemmas]:
    for length in range(2, len(phrase)):
        yield from (phrase[at : at + length] for at in range(len(phrase) - length + 1))
