"""A batch of analyses as one flat array of integers, which later stages read in place of strings.

Each token is the id of its form: a word with its lemma and part of speech. Whatever a stage needs
to know about a form is worked out once, and kept in a table by that id. Ids depend on what the
process has read before, so nothing may depend on their order, and they never leave the process.
"""

import functools
import itertools
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from lstc.data.analysis import Analysis
from lstc.util.arrays import Flags, Integers
from lstc.util.numbering import Numbering, with_room

Form = tuple[str, str, str]
"""A word, its lemma and its part of speech."""

MAX_FORMS = 100_000
_RECENT = 1 << 18
_BLANK = np.iinfo(np.int64).min
_NO_TABLE = np.empty(0, np.int64)


class Forms:
    """The ids of the forms seen so far, and each stage's table, which goes when the stage does."""

    def __init__(self) -> None:
        self.ids = Numbering[Form]()
        self.tables = weakref.WeakKeyDictionary[object, Integers]()
        self._recent = np.zeros((_RECENT, 2), np.int64)
        """A form's hash and its id, in the row that the hash chooses."""
        self._lock = threading.Lock()

    def is_full(self) -> bool:
        return len(self.ids) > MAX_FORMS

    def encode(self, analyses: Iterable[Analysis]) -> Integers:
        """The ids of the analyses' tokens.

        Most are known by their 64-bit hash, since comparing strings takes several cache misses.
        """
        words, lemmas, pos, hashed = list[str](), list[str](), list[str](), array("q")
        for it in analyses:
            words += it.words
            lemmas += it.lemmas
            pos += it.pos
            # With the length, because Python hashes "ab" and "\u6261" alike.
            keys = zip(it.words, it.lemmas, it.pos, map(len, it.words), strict=True)
            hashed.fromlist(list(map(hash, keys)))
        hashes = np.asarray(hashed)
        with self._lock:
            known, ids = self._recent.take(rows := hashes & (_RECENT - 1), axis=0).T.copy()
            if missed := (known != hashes).nonzero()[0].tolist():
                ids[missed] = self.ids.numbers([(words[at], lemmas[at], pos[at]) for at in missed])
                self._recent[rows[missed]] = np.stack([hashes[missed], ids[missed]], 1)
        return np.asarray(ids)


class Batch(list[Analysis]):
    """Analyses, with the ids of all their tokens in a row. It is never changed in place."""

    _shared = Forms()

    def __init__(self, analyses: Iterable[Analysis], forms: Forms, ids: Integers) -> None:
        super().__init__(analyses)
        self.forms, self.ids = forms, ids
        self.starts: Integers = np.array([0, *itertools.accumulate(len(it.words) for it in self)])
        """Where each story's tokens start, and where the last one's end."""

    @functools.cached_property
    def stories(self) -> Integers:
        """The story of each token."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @functools.cached_property
    def breaks(self) -> Integers:
        """Where each passage starts that is not its story's first."""
        pairs = zip(self.starts.tolist(), self, strict=False)
        return np.array([start + at for start, it in pairs for at in it.breaks], np.int64)

    @classmethod
    def of(cls, analyses: Iterable[Analysis]) -> "Batch":
        """Number the tokens of analyses that spaCy or another process made. A batch has its ids."""
        if isinstance(analyses, Batch):
            return analyses
        if (forms := cls._shared).is_full():
            forms = cls._shared = Forms()
        # Each is numbered as soon as it is drawn, while its strings are in the processor's cache.
        drawn, kept = itertools.tee(analyses)
        return cls(kept, forms, forms.encode(drawn))

    def with_analyses(self, changed: Mapping[int, Analysis]) -> "Batch":
        """A copy in which some stories have other analyses, whose tokens may differ too."""
        if not changed:
            return self
        analyses, ids = self.copy(), self.ids
        for story, analysis in changed.items():
            analyses[story] = analysis
        if recut := [story for story, it in changed.items() if not _same_tokens(it, self[story])]:
            by_story = np.split(ids, self.starts[1:-1])
            for story in recut:
                by_story[story] = self.forms.encode([analyses[story]])
            ids = np.concatenate(by_story)
        return Batch(analyses, self.forms, ids)

    def look_up(self, stage: object, describe: Callable[[str, str, str], int]) -> Integers:
        """`describe(word, lemma, pos)` for every token. A stage must always give the same one."""
        tables, forms = self.forms.tables, self.forms.ids.listed
        table = tables[stage] = with_room(tables.get(stage, _NO_TABLE), len(forms), _BLANK)
        found = table.take(self.ids)
        if new := list(set(self.ids[found == _BLANK].tolist())):
            table[new] = list(itertools.starmap(describe, map(forms.__getitem__, new)))
            found = table.take(self.ids)
        return found

    def flagged(self, tokens: Flags | Integers) -> Iterator[tuple[int, int]]:
        """The story of each token that is not zero, and its place in that story."""
        (places,) = tokens.nonzero()
        stories = self.starts.searchsorted(places, "right") - 1
        return zip(stories.tolist(), (places - self.starts[stories]).tolist(), strict=True)


def batches(analyses: Iterable[Analysis], size: int) -> Iterator[Batch]:
    left = iter(analyses)
    while some := list(itertools.islice(left, size)):
        yield Batch.of(some)


def _same_tokens(one: Analysis, other: Analysis) -> bool:
    return one.words is other.words and one.lemmas is other.lemmas and one.pos is other.pos
