"""A pipeline's own tokenizer, asked only once about each run of characters between spaces."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from lstc.errors import PipelineError
from lstc.linguistics.fast import CACHED_WORDS
from lstc.linguistics.fetching import locate
from lstc.linguistics.passages import for_tagging

if TYPE_CHECKING:
    from spacy.language import Language


class Tokens(NamedTuple):
    """Of one passage."""

    words: list[str]
    spaces: list[bool]
    for_tagging: list[str]


class Tokenizer:
    def __init__(self, pipeline: str) -> None:
        self._folder = locate(pipeline)
        self._cut = functools.lru_cache(CACHED_WORDS)(self._ask_spacy)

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
        nlp.vocab.lex_attr_getters = {}  # Most of what a new word costs, and none is read here.
        return nlp

    def tokenize(self, passages: Iterable[str]) -> list[Tokens]:
        with self._nlp.memory_zone():  # Or every new word stays in the vocabulary for ever.
            return list(map(self._tokens, passages))

    def _tokens(self, passage: str) -> Tokens:
        text = for_tagging(passage)
        runs = list(map(self._cut, text.split(" ")))
        words = list(itertools.chain.from_iterable(runs))
        spaces = [False] * len(words)
        for end in itertools.accumulate(map(len, runs)):
            spaces[end - 1] = True
        return Tokens(words if text is passage else list(_like(words, passage)), spaces, words)

    def _ask_spacy(self, run: str) -> tuple[str, ...]:
        doc = self._nlp.tokenizer(run)
        if len(doc) == 1:
            return (run,)
        return tuple(run[token.idx : token.idx + len(token)] for token in doc)


@functools.cache
def shared_tokenizer(pipeline: str) -> Tokenizer:
    """One copy a process, however many models use it."""
    return Tokenizer(pipeline)


def _like(words: list[str], passage: str) -> Iterator[str]:
    """The passage, cut where the words of its lowered copy are."""
    text, ends = passage.replace(" ", ""), itertools.accumulate(map(len, words), initial=0)
    return (text[start:end] for start, end in itertools.pairwise(ends))
