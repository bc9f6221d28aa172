"""Names, terms and functional expressions as single units (section 3.1, points 1 and 2)."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lstc.data.analysis import Analysis, Name, Span, Term, claim, clear_of, cutting_none, tokens_of
from lstc.data.lexicon import Entry
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.names import NameCatalogue, outside_longer_names
from lstc.linguistics.lookup.phrases import Phrases, pieces
from lstc.linguistics.lookup.plurals import singulars


class UnitFinder:
    def __init__(self, entries: Iterable[Entry], language: str = "en") -> None:
        self._language = language
        self._catalogue = NameCatalogue()
        self._patterns: list[tuple[re.Pattern[str], str]] = []
        self._terms: Phrases[Entry] = Phrases(inflected_in=language)
        self._functions: Phrases[Entry] = Phrases()
        for entry in entries:
            if entry.kind == "name":
                self._catalogue.add(entry)
            elif entry.kind == "pattern":
                self._patterns.append((re.compile(entry.text), entry.type or ""))
            else:
                (self._terms if entry.kind == "term" else self._functions).add(entry.text, entry)

    def mark(self, batch: Batch) -> Batch:
        """Add the names, terms and functional expressions to parses.

        Where they overlap, the catalogue wins; then patterns, phrases and the pipeline's names.
        """
        batch = self._catalogue.with_names_apart(batch)
        catalogued, phrases = self._catalogue.find(batch), self._phrases(batch)
        marked = {}
        for story, parse in enumerate(batch):
            if story in catalogued or story in phrases or self._patterns:
                names = self._known_names(parse, catalogued.get(story, []))
                marked[story] = _with_units(parse, names, phrases.get(story, []))
        return batch.with_analyses(marked)

    def _known_names(self, parse: Analysis, catalogued: list[Name]) -> list[Name]:
        if not (catalogued or self._patterns):
            return []
        patterned = list(self._patterned(parse))
        standing = clear_of(tokens_of(patterned), parse.names)
        names = outside_longer_names(claim(catalogued, set()), standing, parse)
        return names + claim(patterned, tokens_of(names))

    def _patterned(self, parse: Analysis) -> Iterator[Name]:
        """The matches of the lexicon's patterns that begin and end at token boundaries."""
        for passage in parse.passages() if self._patterns else ():
            text = parse.text(passage.start, passage.stop)
            widths = (len(parse.words[at]) + parse.spaces[at] for at in passage)
            starts = dict(zip(itertools.accumulate(widths, initial=0), passage, strict=False))
            ends = {offset + len(parse.words[at]): at + 1 for offset, at in starts.items()}
            for pattern, name_type in self._patterns:
                for found in pattern.finditer(text):
                    if found[0] and found.start() in starts and found.end() in ends:
                        start, end = starts[found.start()], ends[found.end()]
                        yield Name(
                            start=start, end=end, text=found[0], type=name_type, by_pattern=True
                        )

    def _phrases(self, batch: Batch) -> dict[int, list[Span]]:
        found: dict[int, list[Span]] = defaultdict(list)
        for story, matches in self._terms.find(batch).items():
            found[story] += (
                Term(start=start, end=end, text=it.text, pos=it.pos or "NOUN")
                for start, end, it in matches
                if it.pos == "VERB"
                or not self._conjugates(it.text, batch[story], range(start, end))
            )
        for story, matches in self._functions.find(batch).items():
            found[story] += (Span(start=start, end=end, text=it.text) for start, end, it in matches)
        return found

    def _conjugates(self, term: str, parse: Analysis, tokens: range) -> bool:
        """Whether a word matched only as a verb: "bond issued" is no form of "bond issue"."""
        own = set(pieces(term.casefold()))
        for at in tokens:
            if parse.pos[at] == "VERB":
                word = parse.words[at].casefold()
                # A participle may agree with its noun: "contas vinculadas".
                forms = [word] if at in parse.finite else [word, *singulars(word, self._language)]
                if not any(own.issuperset(pieces(form)) for form in forms):
                    return True
        return False


def _with_units(parse: Analysis, names: list[Name], found: list[Span]) -> Analysis:
    """Settle the overlaps of the lexicon's names, its phrases and the pipeline's names."""
    taken = tokens_of(names)
    guessed = clear_of(taken, parse.names)
    # A phrase replaces a guessed name only whole: "Reserve Bank of India" stays a name.
    whole = cutting_none(found, guessed)
    phrases = sorted(claim(whole, taken), key=_position)
    kept = set(terms := [it for it in phrases if type(it) is Term])
    return parse.model_copy(
        update={
            "names": sorted(names + claim(guessed, taken), key=_position),
            "terms": terms,
            "hidden_terms": [it for it in whole if type(it) is Term and it not in kept],
            "functions": [it for it in phrases if type(it) is Span],
        }
    )


def _position(span: Span) -> int:
    return span.start
