"""A reader that uses every speed-up that fits its pipeline."""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from lstc.linguistics.reader import MAX_KEPT_STRINGS, Labels, Reader, Step, stock_step
from lstc.linguistics.spacy_speedups.labels import Labeller
from lstc.linguistics.spacy_speedups.network import speed_up_networks
from lstc.linguistics.spacy_speedups.taggers import EditTrees, TokenTagger
from lstc.linguistics.spacy_speedups.transitions import Transitions


class FastReader(Reader):
    def __init__(self, nlp: Language) -> None:
        """This changes `nlp` in place, so nothing else may use it afterwards."""
        super().__init__(nlp)
        self._labeller = Labeller(nlp)
        speed_up_networks(nlp)
        self._steps = [
            _step(it) for name, it in nlp.pipeline if name not in self._labeller.replaced
        ]
        if hasattr(nlp.tokenizer, "max_cache_size"):
            nlp.tokenizer.max_cache_size = MAX_KEPT_STRINGS
        for cache in self._lemma_caches:  # What stock spaCy left here would hide a difference.
            cache.clear()

    def _labels(self, doc: Doc) -> list[Labels]:
        return self._labeller(doc)


def _step(component: Any) -> Step:
    for speedup in (Transitions, TokenTagger, EditTrees):
        if speedup.knows(component):
            return speedup(component)
    return stock_step(component)
