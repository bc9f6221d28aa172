"""A pipeline's tokenizer alone, applied to one whitespace-separated chunk at a time."""

import contextlib
import functools
import re
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from lstc.errors import PipelineError
from lstc.linguistics.download import locate
from lstc.util.memo import Memo

if TYPE_CHECKING:
    from spacy.language import Language

_FIGURE = re.compile(r"[0-9\W]+")
_WORD = re.compile(r"""([(<"“«]?)([^\W\d_]{3,})([)>"”».,;:!?]*)""")
_LETTERS = re.compile(r"[^\W\d_]+")
_ROMAN = re.compile("[IVXLCDM]+|[ivxlcdm]+")  # Some languages keep an ordinal's full stop.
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
        if found := _WORD.fullmatch(run):
            before, word, after = found.groups()
            letter = "z" if word[-1].islower() else "Z" if word.isupper() else None
            if letter and word not in self._special_words and not _ROMAN.fullmatch(word):
                return before + letter * len(word) + after
        if not _FIGURE.fullmatch(run):
            return None
        shape = run.translate(_NINES)
        return None if self._special_figures.search(f"{run} {shape}") else shape

    @functools.cached_property
    def _has_rules(self) -> bool:
        """Whether the tokenizer is rule-based. Shapes do not work for dictionary-based ones."""
        import spacy

        return type(self._nlp.tokenizer) is spacy.tokenizer.Tokenizer

    @property
    def _exceptions(self) -> Iterable[str]:
        return getattr(self._nlp.tokenizer, "rules", None) or ()

    @functools.cached_property
    def _special_figures(self) -> re.Pattern[str]:
        """A pattern for the numbers among the tokenizer's exceptions, such as Danish "31."."""
        exceptions = filter(_FIGURE.fullmatch, self._exceptions)
        figures = [re.escape(it) for it in exceptions if any(map(str.isdigit, it))]
        return re.compile("|".join(figures) or "(?!)")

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
