"""A reader that uses every speed-up that fits its pipeline."""

from collections.abc import Callable
from typing import Any

from spacy.attrs import IDS
from spacy.language import Language
from spacy.pipeline import Tok2Vec
from spacy.tokens import Doc

from lstc.linguistics.reader import MAX_KEPT_STRINGS, Labels, Reader, Step, stock_step
from lstc.linguistics.spacy_speedups.labels import Labeller
from lstc.linguistics.spacy_speedups.network import LEXICAL, reads_only_lexical, speed_up_networks
from lstc.linguistics.spacy_speedups.taggers import EditTrees, TokenTagger
from lstc.linguistics.spacy_speedups.transitions import NameFinder, Parser

_SPEEDUPS: list[Any] = [Parser, NameFinder, TokenTagger, EditTrees]


class FastReader(Reader):
    def __init__(self, nlp: Language) -> None:
        """This changes `nlp` in place, so nothing else may use it afterwards."""
        super().__init__(nlp)
        self._labeller = Labeller(nlp)
        speed_up_networks(nlp)
        running = [name for name in nlp.pipe_names if name not in self._labeller.replaced]
        self._steps = [_step(nlp.get_pipe(name)) for name in running]
        if all(reads_only_lexical(nlp, name) for name in running):
            _keep_only_lexical(nlp.vocab)
            if all(type(it) is Tok2Vec or _speedup(it) for it in map(nlp.get_pipe, running)):
                self._blas = self._blas.select(user_api=[])  # Nothing that runs calls it.
        if hasattr(nlp.tokenizer, "max_cache_size"):
            nlp.tokenizer.max_cache_size = MAX_KEPT_STRINGS
        for cache in self._lemma_caches:  # What stock spaCy left here would hide a difference.
            cache.clear()

    def _labels(self, doc: Doc) -> list[Labels]:
        return self._labeller(doc)


def _keep_only_lexical(vocab: Any) -> None:
    """spaCy works out two dozen attributes of each new word, such as whether it is like a URL."""
    needed, getters = {IDS[name] for name in LEXICAL}, vocab.lex_attr_getters
    vocab.lex_attr_getters = {key: getter for key, getter in getters.items() if key in needed}


def _step(component: Any) -> Step:
    return speedup(component) if (speedup := _speedup(component)) else stock_step(component)


def _speedup(component: Any) -> Callable[[Any], Step] | None:
    return next((it for it in _SPEEDUPS if it.knows(component)), None)
