"""Names, terms and functional expressions as single units (section 3.1, points 1 and 2)."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from lstc.analysis import Analysis, Name, Span, Term, tokens_of
from lstc.lexicon import Entry
from lstc.linguistics.phrases import Phrases, pieces

S = TypeVar("S", bound=Span)


class UnitFinder:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._catalogue: Phrases[tuple[str, Entry]] = Phrases()
        self._patterns: list[tuple[re.Pattern[str], str]] = []
        self._terms: Phrases[Entry] = Phrases()
        self._functions: Phrases[Entry] = Phrases()
        for entry in entries:
            if entry.kind == "name":
                for spelling in [entry.text, *(entry.aliases or ())]:
                    self._catalogue.add(spelling, (spelling, entry))
            elif entry.kind == "pattern":
                self._patterns.append((re.compile(entry.text), entry.type or ""))
            else:
                (self._terms if entry.kind == "term" else self._functions).add(entry.text, entry)

    def mark(self, parse: Analysis) -> Analysis:
        """Where units overlap, the catalogue wins; then patterns, phrases and the pipeline."""
        taken: set[int] = set()
        names = _claim(self._catalogued(parse), taken) + _claim(self._patterned(parse), taken)
        guessed = [name for name in parse.names if taken.isdisjoint(tokens_of([name]))]
        # A phrase replaces a guessed name only whole: "Reserve Bank of India" stays a name.
        inside = {at for name in guessed for at in range(name.start + 1, name.end)}
        whole = (it for it in self._phrases(parse) if inside.isdisjoint((it.start, it.end)))
        phrases = sorted(_claim(whole, taken), key=_position)
        names += _claim(guessed, taken)
        return parse.model_copy(
            update={
                "names": sorted(names, key=_position),
                "terms": [phrase for phrase in phrases if isinstance(phrase, Term)],
                "functions": [phrase for phrase in phrases if not isinstance(phrase, Term)],
            }
        )

    def _catalogued(self, parse: Analysis) -> Iterator[Name]:
        for start, end, (spelling, entry) in self._catalogue.find(parse):
            if _has_capitals_of(text := parse.text(start, end), spelling):
                known = {"type": entry.type or "", "name": entry.text}
                yield Name(start=start, end=end, text=text, id=entry.id, **known)

    def _patterned(self, parse: Analysis) -> Iterator[Name]:
        """The matches that begin and end where tokens do."""
        for passage in parse.passages() if self._patterns else ():
            text = parse.text(passage.start, passage.stop)
            widths = (len(parse.words[at]) + parse.spaces[at] for at in passage)
            starts = dict(zip(itertools.accumulate(widths, initial=0), passage, strict=False))
            ends = {offset + len(parse.words[at]): at + 1 for offset, at in starts.items()}
            for pattern, name_type in self._patterns:
                for found in pattern.finditer(text):
                    if found[0] and found.start() in starts and found.end() in ends:
                        start, end = starts[found.start()], ends[found.end()]
                        yield Name(start=start, end=end, text=found[0], type=name_type)

    def _phrases(self, parse: Analysis) -> Iterator[Span]:
        for start, end, entry in self._terms.find(parse, inflected=True):
            yield Term(start=start, end=end, text=entry.text, pos=entry.pos or "NOUN")
        for start, end, entry in self._functions.find(parse):
            yield Span(start=start, end=end, text=entry.text)


def _claim(spans: Iterable[S], taken: set[int]) -> list[S]:
    """Keep, longest first, the spans whose tokens are still free."""
    kept = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if taken.isdisjoint(tokens := range(span.start, span.end)):
            taken.update(tokens)
            kept.append(span)
    return kept


def _has_capitals_of(text: str, spelling: str) -> bool:
    """So "Apple" is found in "APPLE" but not in "apple", and "CAT" is not found in "Cat"."""
    pairs = zip("".join(pieces(text)), "".join(pieces(spelling)), strict=False)
    return not any(wanted.isupper() and written.islower() for written, wanted in pairs)


def _position(span: Span) -> int:
    return span.start
