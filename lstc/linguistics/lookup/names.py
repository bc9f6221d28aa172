"""Find a newsroom's catalogued names in a story."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lstc.data.analysis import Analysis, Mention, Name, tokens_of
from lstc.data.lexicon import Entry
from lstc.data.spelling import (
    ARTICLES,
    LEGAL_SUFFIXES,
    name_pieces,
    unaccented,
    with_initials_joined,
)
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.phrases import Match, Phrases
from lstc.linguistics.lookup.splitting import split_tokens

_HYPHEN = re.compile(r"(?<=[\w.])(-)(?=\w)")
_POSSESSIVES = {"'s", "’s"}


class NameCatalogue:
    def __init__(self) -> None:
        self._spellings: Phrases[tuple[str, Entry]] = Phrases(name_pieces)

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def add(self, entry: Entry) -> None:
        for spelling in [entry.text, *(entry.aliases or ())]:
            # "J.P." is one token and "J. P." is two.
            for form in {with_initials_joined(spelling), spelling.replace(".", ". ")}:
                self._spellings.add(form, (spelling, entry))

    def with_names_apart(self, batch: Batch) -> Batch:
        """Split hyphenated tokens, such as "U.S.-China", so that each known name is a token."""
        cuts: dict[int, dict[int, list[str]]] = defaultdict(dict)
        for story, at in batch.flagged(batch.look_up(self, self._joins_names)) if self else ():
            cuts[story][at] = _HYPHEN.split(batch[story].words[at])
        return batch.with_analyses({it: split_tokens(batch[it], cuts[it]) for it in cuts})

    def _joins_names(self, word: str, *_: str) -> bool:
        if "-" not in word or len(parts := _HYPHEN.split(word)) == 1:
            return False
        known = [part in self._spellings for part in parts[::2]]
        # "Guiné-Bissau" is no mention of "Guiné", but an abbreviation ends at its stop.
        return (all(known) or (any(known) and ".-" in word)) and word not in self._spellings

    def find(self, batch: Batch) -> dict[int, list[Name]]:
        """Every mention of a catalogued name, including overlapping ones, by story."""
        found = self._spellings.find(batch)
        return {story: list(self._mentions(batch[story], found[story])) for story in found}

    @staticmethod
    def _mentions(parse: Analysis, matches: list[Match[tuple[str, Entry]]]) -> Iterator[Name]:
        found = [
            (_mention(parse, start, end, entry), spelling)
            for start, end, (spelling, entry) in matches
            if _has_capitals_of(parse.text(start, end), spelling)
            and _is_unbroken(parse, start, end, spelling)
        ]
        if not found:
            return
        capitals = [it for it in parse.passages() if parse.text(it.start, it.stop).isupper()]
        in_capitals, namelike = set(itertools.chain(*capitals)), _namelike(parse)

        def is_sure(name: Name, spelling: str) -> bool:
            """One word may be a common one: "TARGET" among capitals, or "Para" for "Pará"."""
            doubtful = name.start in in_capitals or _accents(name.text) != _accents(spelling)
            return (
                not doubtful
                or len(name_pieces(spelling)) > 1
                or "." in name.text
                or name.start in namelike
            )

        mentioned = {name.name for name, spelling in found if is_sure(name, spelling)}
        # Of two names that differ only in accents, the one that is written goes first.
        found.sort(key=lambda it: _accents(it[0].text) != _accents(it[1]))
        for name, spelling in found:
            # Capitals hide a name that the body shows; other accents are simply another word.
            if is_sure(name, spelling) or (name.name in mentioned and name.start in in_capitals):
                yield name


def outside_longer_names(
    catalogued: list[Name], guessed: Iterable[Name | Mention], parse: Analysis
) -> list[Name]:
    """Drop catalogued names that are only part of a longer name that a recogniser found.

    "Japan" is dropped from "Bank of Japan", but "Cargill" is kept in "the Cargill Inc".
    """
    if not catalogued:
        return []
    owners = {at: name for name in catalogued for at in range(name.start, name.end)}
    finite, swallowed = set(parse.finite), set[int]()
    for guess in guessed:
        tokens = range(guess.start, guess.end)
        if owners.keys().isdisjoint(tokens):
            continue
        inner = tokens_of(owners[at] for at in tokens if at in owners)
        rest = [parse.words[at] for at in tokens if at not in inner]
        # A guess that cuts a known name, or takes in a headline's verb, has the wrong edges.
        if inner <= set(tokens) and finite.isdisjoint(tokens) and not all(map(_is_trimming, rest)):
            swallowed |= inner
    return [name for name in catalogued if name.start not in swallowed]


def _namelike(parse: Analysis) -> set[int]:
    """The tokens that look like names for a reason other than a capital letter."""
    heads = set(parse.heads)
    transitive = {parse.heads[at] for at, dep in enumerate(parse.deps) if dep in ("dobj", "obj")}
    return tokens_of(parse.names) | {
        at
        for at, (pos, dep) in enumerate(zip(parse.pos, parse.deps, strict=True))
        if pos == "PROPN"
        or any(map(_is_legal_suffix, parse.words[at + 1 : at + 2]))
        # A bare word that acts on something: "TARGET CUTS JOBS".
        or (dep == "nsubj" and at not in heads and parse.heads[at] in transitive)
    }


def _mention(parse: Analysis, start: int, end: int, entry: Entry) -> Name:
    return Name(
        start=start,
        end=end,
        text=parse.text(start, end),
        type=entry.type or "",
        name=entry.text,
        id=entry.id,
        other_ids=entry.other_ids,
        aliases=entry.aliases,
    )


def _has_capitals_of(text: str, spelling: str) -> bool:
    """Whether the text has all the spelling's capitals: "APPLE" has those of "Apple"."""
    pairs = zip("".join(name_pieces(text)), "".join(name_pieces(spelling)), strict=False)
    return not any(wanted.isupper() and written.islower() for written, wanted in pairs)


def _is_unbroken(parse: Analysis, start: int, end: int, spelling: str) -> bool:
    """Whether each comma or stop in the match is in the spelling, or precedes a legal suffix."""
    return all(
        name_pieces(word := parse.words[at])
        or word == "-"
        or (parse.words[at - 1] + word).casefold() in spelling.casefold()
        or _is_legal_suffix(parse.words[at + 1])
        for at in range(start + 1, end - 1)
    )


def _accents(text: str) -> list[str]:
    return [letter for letter in text.casefold() if unaccented(letter) != letter]


def _is_legal_suffix(word: str) -> bool:
    return word.casefold().replace(".", "") in LEGAL_SUFFIXES


def _is_trimming(word: str) -> bool:
    is_punctuation = not any(map(str.isalnum, word))
    return is_punctuation or word.lower() in ARTICLES | _POSSESSIVES or _is_legal_suffix(word)
