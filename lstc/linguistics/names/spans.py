"""Mend the edges of the names that a pipeline found, and add those that it passed over."""

import functools
from collections.abc import Iterator, Sequence
from operator import attrgetter

from lstc.data.analysis import Analysis, Mention, Name, claim, clear_of, cutting_none, tokens_of
from lstc.data.spelling import LEGAL_SUFFIXES
from lstc.linguistics.lookup.names import outside_longer_names
from lstc.linguistics.names.credits import credit_lines
from lstc.linguistics.names.cues import Cues

Found = Name | Mention

UNTYPED = ""
_NEVER_AN_EDGE = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"}
_LONGEST_RUN = 12
_BRACKETS = frozenset('()[]<>:;|“”"')


def is_listed(name: Found) -> bool:
    """Whether it comes from the lexicon, whose edges and type stand."""
    return type(name) is Name and bool(name.name or name.by_pattern)


def with_listed(found: Sequence[Found], analysis: Analysis) -> list[Found]:
    """A tagger's or transformer's names give way to the lexicon's units as a pipeline's do.

    So "Bank of Japan" outlasts a catalogued "Japan", and "European Central Bank" a term in it.
    """
    catalogued = [it for it in analysis.names if it.name]
    patterned = [it for it in analysis.names if it.by_pattern]
    standing = clear_of(tokens_of(patterned), found)
    # A headline's capitals mislead, so only the body's names hide a catalogued one.
    in_body = {it.text.casefold() for it in standing if it.start >= analysis.headline_length}
    sure = [it for it in standing if it.text.casefold() in in_body]
    listed = outside_longer_names(catalogued, sure, analysis) + patterned
    standing = clear_of(tokens_of(listed), standing)
    standing = clear_of(tokens_of(cutting_none(analysis.terms, standing)), standing)
    return sorted([*listed, *standing], key=attrgetter("start"))


@functools.lru_cache(maxsize=20_000)
def plain(word: str) -> str:
    return word.lower().replace(".", "")


class Spans:
    def __init__(self, analysis: Analysis, cues: Cues) -> None:
        self._analysis, self._cues = analysis, cues
        self._words, self._pos = analysis.words, analysis.pos
        self._written = set(analysis.words)

    def mentions(self) -> Sequence[Found]:
        """In order. Those that no recogniser found are `UNTYPED`."""
        analysis = self._analysis
        names = [name for name in analysis.names if is_listed(name)]
        credits = credit_lines(analysis, self._cues)
        if analysis.recognised is not None:
            guessed = [part for name in analysis.recognised for part in self._trimmed(name)]
            return with_listed(claim(guessed, credits), analysis)
        taken = tokens_of([*names, *analysis.terms]) | credits
        guessed = [
            part for name in analysis.names if not is_listed(name) for part in self._trimmed(name)
        ]
        guessed = claim(guessed, set(taken))
        if any(analysis.deps):  # Without the pipeline's names, capitals alone tell too little.
            guessed = self._with_neighbours(guessed, taken)
        return sorted(names + guessed, key=lambda it: it.start)

    def _trimmed(self, name: Name) -> Iterator[Name]:
        """Its parts between brackets and titles, each from its first capital to its last."""
        start = name.start
        for at in range(name.start, name.end + 1):
            if at == name.end or self._divides(at, name):
                edges = [it for it in range(start, at) if self._is_edge(it)]
                if not self._cues.calendar.issuperset(plain(self._words[it]) for it in edges):
                    # A guess that takes in a figure is most often a row of a table.
                    kind = UNTYPED if "NUM" in self._pos[edges[-1] + 1 : at] else name.type
                    part = (edges[0], self._end(edges[-1], at), kind)
                    yield name if part == (name.start, name.end, name.type) else self._name(*part)
                start = at + 1

    def _divides(self, at: int, name: Name) -> bool:
        word = self._words[at]
        if word in _BRACKETS or word == "/":
            return True
        # "King Salman" has a title, and "Burger King" and "King County" have none.
        is_role = name.type == "PERSON" and plain(word) in self._cues.roles
        return (is_role or plain(word) in self._cues.titles) and (
            at + 1 < name.end
            and self._words[at + 1][0].isupper()
            and plain(self._words[name.end - 1]) not in self._cues.heads
            and plain(self._words[name.end - 1]) not in LEGAL_SUFFIXES
            and (at == name.start or name.type != "PERSON")
        )

    def _is_edge(self, at: int) -> bool:
        word = self._words[at]
        if word.islower():
            is_prefix = self._is_hyphen(at + 1) or self._pos[at] == "PROPN"
            return is_prefix and word in self._cues.particles
        if not any(map(str.isalpha, word)) or word.lower() in ("'s", "’s"):
            return False
        is_function_word = self._pos[at] in _NEVER_AN_EDGE and not word.isupper()
        return not (is_function_word or word.lower() in ("the", "a"))

    def _end(self, last: int, limit: int) -> int:
        """A name may end in a part without a capital: "Ban Ki-moon", "COVID-19"."""
        is_joined = last + 3 == limit and self._is_hyphen(last + 1)
        return limit if is_joined and self._pos[last + 2] in ("PROPN", "NOUN", "NUM") else last + 1

    def _is_hyphen(self, at: int) -> bool:
        return self._words[at : at + 1] == ["-"] and not any(self._analysis.spaces[at - 1 : at + 1])

    def _with_neighbours(self, guessed: list[Name], taken: set[int]) -> list[Name]:
        """Join proper nouns that stand in a row into one name, whatever the pipeline left out."""
        start, taken = self._analysis.headline_length, taken | tokens_of(guessed)
        found = [name for name in guessed if name.start >= start] + [
            self._name(at, at + 1, UNTYPED)
            for at, pos in enumerate(self._pos[start:], start)
            if pos == "PROPN" and at not in taken and self._may_be_name(self._words[at])
        ]
        runs: list[list[Name]] = []
        for name in sorted(found, key=lambda it: it.start):
            if runs and self._continues(runs[-1], name):
                runs[-1].append(name)
            else:
                runs.append([name])
        names = []
        for run in runs:
            kinds = [it.type for it in run if it.type] or [UNTYPED]
            kind = kinds[0] if self._is_surname(run[-1]) else kinds[-1]
            names.append(run[0] if len(run) == 1 else self._name(run[0].start, run[-1].end, kind))
        return names + self._in_headline([name for name in guessed if name.start < start], names)

    def _in_headline(self, guessed: list[Name], in_body: list[Name]) -> list[Name]:
        """Where every word of a headline has a capital, a guess counts if the body bears it out."""
        words = [it for it in self._words[: self._analysis.headline_length] if len(it) > 3]
        if not in_body or any(map(str.islower, words)):
            return guessed
        known = {name.text.casefold() for name in in_body}
        return [
            it
            for it in guessed
            if it.type == "GPE"
            or it.text.casefold() in known
            or plain(self._words[it.end - 1]) in LEGAL_SUFFIXES
        ]

    def _may_be_name(self, word: str) -> bool:
        cues, key = self._cues, plain(word)
        return (
            not word.islower()
            and word[0].isalpha()
            and (word.lower() not in self._written or key in cues.heads)
            and not (key in cues.titles or key in cues.roles or key in cues.calendar)
        )

    def _continues(self, run: list[Name], second: Name) -> bool:
        first = run[-1]
        if self._analysis.opens_passage(second.start) or len(run) >= _LONGEST_RUN:
            return False
        if second.start != first.end + self._is_hyphen(first.end):
            return not (first.type or second.type) and self._is_linked(run, second.start)
        # "Texan Ana Silva" is two names, and so is "Paris-Berlin".
        if first.type in ("NORP", "GPE", "LOC"):
            return not second.type and plain(self._words[second.start]) in self._cues.heads
        if first.type and second.type:
            is_alike = first.type == second.type or self._is_surname(second)
            return first.type in ("PERSON", "PER") and is_alike
        return second.type not in ("NORP", "GPE")

    def _is_surname(self, name: Name) -> bool:
        """After a given name, by its particle: "el-Sissi"."""
        return self._words[name.start] in self._cues.particles

    def _is_linked(self, run: list[Name], at: int) -> bool:
        """By a particle: "Lula da Silva", and "Banco do Brasil", which opens with its head noun."""
        return (
            at == run[-1].end + 1
            and self._words[at - 1] in self._cues.particles
            and (
                self._analysis.deps[at].startswith("flat")
                or plain(self._words[run[0].start]) in self._cues.heads
            )
        )

    def _name(self, start: int, end: int, kind: str) -> Name:
        return Name(start=start, end=end, text=self._analysis.text(start, end), type=kind)
