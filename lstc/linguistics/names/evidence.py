"""What a name's own words, and the words around each mention, say of its type.

Evidence is counted in votes. One vote is one mention that the pipeline gave that type.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lstc.data.analysis import Analysis
from lstc.data.spelling import LEGAL_SUFFIXES
from lstc.linguistics.names.cues import Cues
from lstc.linguistics.names.spans import UNTYPED, Found, plain
from lstc.linguistics.places.gazetteer import place_kind, population

PERSON, ORGANISATION, PLACE, NATIONALITY = "PERSON", "ORG", "GPE", "NORP"
_FAMILIES = {"PER": PERSON, "LOC": PLACE, "FAC": PLACE}
CERTAIN, _STRONG, _WEAK = 100, 3, 0.6
_TRANSFORMER_VOTES = 4
_DOUBT = 1.3
"""What it takes to make a name of words that no recogniser took for one."""
_MODIFIERS = {"compound", "amod", "poss"}
_LEAST_VOTES = 0.5
_LARGE_CITY = 100_000

Votes = dict[str, float]
Vote = tuple[str, float]


def family(name_type: str) -> str:
    """One type for those that mean the same to a reader, such as GPE and LOC."""
    return _FAMILIES.get(name_type, name_type)


def summed(all_votes: Iterable[Votes]) -> Votes:
    total: Votes = {}
    for votes in all_votes:
        for kind, count in votes.items():
            total[kind] = total.get(kind, 0) + count
    return total


def winner(votes: Votes) -> str:
    kind = max(votes, key=votes.__getitem__, default=UNTYPED)
    return kind if votes.get(kind, 0) >= _LEAST_VOTES else UNTYPED


def is_located(name: Found, analysis: Analysis, cues: Cues) -> bool:
    """Whether it stands where a place does: "in Washington"."""
    return (
        name.start > 0
        and plain(analysis.words[name.start - 1]) in cues.locative
        and analysis.deps[name.end - 1] not in _MODIFIERS
    )


class Evidence:
    def __init__(
        self, analysis: Analysis, mentions: Sequence[Found], cues: Cues, language: str
    ) -> None:
        self._analysis, self._cues, self._language = analysis, cues, language
        self._alone = {it.text.casefold() for it in mentions}
        self._apposed = {
            analysis.heads[at]: analysis.lemmas[at].lower()
            for at, dep in enumerate(analysis.deps)
            if dep == "appos"
        }

    def votes(self, mentions: Sequence[Found]) -> Votes:
        """For the mentions of one spelling."""
        votes: Votes = defaultdict(float)
        weight = 1 if self._analysis.recognised is None else _TRANSFORMER_VOTES
        for mention in mentions:
            if mention.type:
                votes[family(mention.type)] += weight
            for kind, count in (*self._described_as(mention), *self._around(mention)):
                votes[kind] += count
        if not any(mention.type for mention in mentions):
            votes[UNTYPED] = _DOUBT
        for kind, count in self._within(mentions[0]):
            votes[kind] += count * len(mentions) ** 0.5
        return votes

    def _within(self, name: Found) -> Iterator[Vote]:
        words = self._analysis.words[name.start : name.end]
        place = place_kind(name.text, self._language)
        if place in ("country", "demonym"):
            yield (PLACE if place == "country" else NATIONALITY), CERTAIN
        elif place:
            yield PLACE, _STRONG if self._is_well_known_place(name.text) else _WEAK * 2
        if len(words) == 1:
            if words[0].isupper() or not words[0].istitle():
                yield ORGANISATION, _WEAK
        elif plain(words[-1]) in LEGAL_SUFFIXES:
            yield ORGANISATION, CERTAIN
        elif kind := self._cues.heads.get(self._head(list(map(plain, words)))):
            yield family(kind), _STRONG
        elif self._has_surname(name):
            yield PERSON, _STRONG

    def _has_surname(self, name: Found) -> bool:
        """People are called by their last word, and firms by their first."""
        *given, last = name.text.split()
        return (
            0 < len(given) <= 2
            and last.casefold() in self._alone
            and all(it.istitle() or it in self._cues.particles for it in _parts(name.text))
            and not self._is_well_known_place(last)  # "Bayern Munich"
        )

    def _is_well_known_place(self, text: str) -> bool:
        place = place_kind(text, self._language)
        return bool(place) and (place != "city" or population(text, self._language) > _LARGE_CITY)

    def _head(self, words: list[str]) -> str:
        """The noun that says what the name is of: "bank" in "Reserve Bank of India"."""
        if not self._cues.head_is_last:
            return words[0]
        ends = (at for at in range(1, len(words)) if words[at] in self._cues.prepositions)
        last = words[next(ends, len(words)) - 1]
        is_led = self._cues.heads.get(words[0]) == "LOC"  # "Lake Chad"
        return words[0] if is_led and last not in self._cues.heads else last

    def _described_as(self, name: Found) -> Iterator[Vote]:
        """By a noun before it, or in apposition: "coach Ana Silva", "Yukos, an oil firm"."""
        analysis, cues, last = self._analysis, self._cues, name.end - 1
        nouns = {self._apposed.get(last, "")}
        if name.start and analysis.deps[last] not in _MODIFIERS:
            nouns.add(plain(analysis.words[name.start - 1]))
        if nouns & cues.titles or nouns & cues.roles:
            yield PERSON, _STRONG
        if nouns & cues.bodies:
            yield ORGANISATION, _STRONG

    def _around(self, name: Found) -> Iterator[Vote]:
        analysis, cues, last = self._analysis, self._cues, name.end - 1
        before = plain(analysis.words[name.start - 1]) if name.start else ""
        after = analysis.words[name.end : name.end + 3]
        following = plain("".join(after[:1]))
        is_whole = analysis.deps[last] not in _MODIFIERS
        if _is_age(after):
            yield PERSON, _STRONG
        if following[:1].isdigit():  # A row of a table.
            yield PERSON, -_STRONG / 2
        if following in cues.titles or following in cues.roles or following in cues.bodies:
            yield PERSON, -_STRONG / 2  # "Yukos chief"
            yield ORGANISATION, _WEAK
        if after[:2] == [",", "who"]:
            yield PERSON, _WEAK * 2
        if analysis.deps[last] == "nsubj" and analysis.lemmas[analysis.heads[last]] in cues.speech:
            yield PLACE, -1
            yield PERSON, _WEAK
            yield ORGANISATION, _WEAK / 2
        if is_whole and before == "the":
            yield PERSON, -2
        if self._is_neuter(last):
            yield PERSON, -_STRONG
            yield ORGANISATION, _WEAK * 2
        if is_located(name, analysis, cues):
            yield PLACE, _WEAK * 2
        if before == "of" and cues.heads.get(plain(analysis.words[name.start - 2])) == "LOC":
            yield PLACE, _STRONG
        if after[:1] and cues.heads.get(after[0]) == "LOC":
            yield PLACE, _WEAK * 2
        if self._is_dateline(name):
            yield PLACE, _STRONG

    def _is_neuter(self, at: int) -> bool:
        """Whether a subject is "it" right after its verb: "Yukos said it would appeal"."""
        if self._analysis.deps[at] != "nsubj":
            return False
        verb = self._analysis.heads[at]
        after = [it for it in self._analysis.words[verb + 1 : verb + 5] if it != "that"]
        is_empty = "be" in after or "been" in after  # "Merkel said it would be hard."
        return not (is_empty or self._cues.neuter.isdisjoint([*after[:1], "_".join(after[:2])]))

    def _is_dateline(self, name: Found) -> bool:
        opens = name.start == self._analysis.headline_length and name.text.isupper()
        return opens and not {"-", "--", "–", "—"}.isdisjoint(
            self._analysis.words[name.end : name.end + 9]
        )


def _parts(text: str) -> list[str]:
    return text.replace("-", " ").split()


def _is_age(after: list[str]) -> bool:
    return after[::2] == [",", ","] and after[1].isdigit() and len(after[1]) == 2
