"""A pipeline's tokenizer alone, applied to one whitespace-separated chunk at a time."""

import contextlib
import functools
import re
import string
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lstc.errors import PipelineError
from lstc.linguistics.download import locate
from lstc.util.memo import Memo

if TYPE_CHECKING:
    from spacy.language import Language

_FIGURE = re.compile(r"[0-9\W]+")
_OPENERS, _CLOSERS = '(<"“«', ')>"”».,;:!?'
_LETTERS = re.compile(r"[^\W\d_]+")
_ROMAN = re.compile("[IVXLCDM]+|[ivxlcdm]+")  # Some languages keep an ordinal's full stop.
# Not before a last apostrophe, which Danish keeps only after s, x and z.
_ASCII_WORD = re.compile(r"\b[A-Za-z]{3,}\b(?!'(?!\w))")
_AFFIX_SEARCHES = "prefix_search", "suffix_search", "infix_finditer"
_ZEDS = str.maketrans(string.ascii_letters, "z" * 26 + "Z" * 26)
_NINES = str.maketrans("012345678", "9" * 9)
_CACHED_SHAPES = 10_000


class Tokenizer:
    def __init__(self, pipeline: str) -> None:
        self._folder = locate(pipeline)
        self._by_shape = Memo(self._ask_spacy, _CACHED_SHAPES)
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Lock the tokenizer, and enter a memory zone so that spaCy frees new words afterwards."""
        with self._lock, self._nlp.memory_zone():
            yield

    def cuts(self, run: str) -> list[slice]:
        """The slices of the tokens in a text that has no spaces."""
        shape = self._shape(run)
        return self._by_shape[shape] if shape else self._ask_spacy(run)

    def _shape(self, run: str) -> str | None:
        """A stand-in that is tokenised the same way, if there is one: "9,999" for "1,234"."""
        if not self._has_rules:
            return None
        if len(word := run.lstrip(_OPENERS).rstrip(_CLOSERS)) > 2 and word.isalpha():
            letter = "z" if word[-1].islower() else "Z" if word.isupper() else None
            if letter and word not in self._special_words and not _ROMAN.fullmatch(word):
                return run.replace(word, letter * len(word))
        elif _FIGURE.fullmatch(run):
            shape = run.translate(_NINES)
            is_special = self._special_figures and self._special_figures.search(f"{run} {shape}")
            return None if is_special else shape
        return None if self._matches_whole_tokens else _ASCII_WORD.sub(self._stand_in, run)

    def _stand_in(self, found: re.Match[str]) -> str:
        """For a word inside a run such as "Bonn-based", unless the tokenizer has a rule for it."""
        word = found[0]
        is_special = word in self._special_words or word.lower() in self._words_in_patterns
        return word if is_special or _ROMAN.fullmatch(word) else word.translate(_ZEDS)

    @functools.cached_property
    def _matches_whole_tokens(self) -> bool:
        """Whether it keeps some compounds whole by patterns of their words, as for French."""
        return getattr(self._nlp.tokenizer, "token_match", None) is not None

    @functools.cached_property
    def _words_in_patterns(self) -> set[str]:
        """Such as the units after a number, and Catalan's clitics."""
        searches = (getattr(self._nlp.tokenizer, name) for name in _AFFIX_SEARCHES)
        patterns = " ".join(it.__self__.pattern for it in searches if it)
        return set(_LETTERS.findall(patterns.lower()))

    @functools.cached_property
    def _has_rules(self) -> bool:
        """Whether the tokenizer is rule-based. Shapes do not work for dictionary-based ones."""
        import spacy

        return type(self._nlp.tokenizer) is spacy.tokenizer.Tokenizer

    @property
    def _exceptions(self) -> Iterable[str]:
        return getattr(self._nlp.tokenizer, "rules", None) or ()

    @functools.cached_property
    def _special_figures(self) -> re.Pattern[str] | None:
        """A pattern for the numbers among the tokenizer's exceptions, such as Danish "31."."""
        exceptions = filter(_FIGURE.fullmatch, self._exceptions)
        figures = [re.escape(it) for it in exceptions if any(map(str.isdigit, it))]
        return re.compile("|".join(figures)) if figures else None

    @functools.cached_property
    def _special_words(self) -> set[str]:
        """The words among the tokenizer's exceptions, such as "cannot" and "Corp."."""
        return set(_LETTERS.findall(" ".join(self._exceptions)))

    def _ask_spacy(self, run: str) -> list[slice]:
        return [slice(token.idx, token.idx + len(token)) for token in self._nlp.tokenizer(run)]

    @functools.cached_property
    def _nlp(self) -> "Language":
        import spacy

        try:
            components = spacy.util.load_config(self._folder / "config.cfg")["nlp"]["pipeline"]
            nlp = spacy.load(self._folder, exclude=[*components, "vocab"])
        except (OSError, ValueError, KeyError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise PipelineError(
                f"Cannot load the tokenizer of the spaCy pipeline in {self._folder} "
                f"({cause:.200}); delete that folder and install the pipeline again."
            ) from error
        # Working these out is much of what a new word costs, and none is read here.
        nlp.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]
        return nlp


@functools.cache
def shared_tokenizer(pipeline: str) -> Tokenizer:
    """The pipeline's tokenizer, loaded once in each process."""
    return Tokenizer(pipeline)
