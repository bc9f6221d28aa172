"""Analyse a story: parse it, and add the lexicon's terms, names, senses and rules."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lstc.data.analysis import Analysis, N, tokens_of
from lstc.data.config import AnalysisLevel
from lstc.data.lexicon import RULES, Entry, Kind, Lexicon, key_of
from lstc.data.result import Sense
from lstc.data.story import Story
from lstc.linguistics.batch import Batch, batches
from lstc.linguistics.corpus import parse_corpus
from lstc.linguistics.distilled.model import DistilledModel
from lstc.linguistics.distilled.parsing import parse_fast
from lstc.linguistics.download import portable_name
from lstc.linguistics.functional import functional_expressions
from lstc.linguistics.lookup.rules import RuleFinder
from lstc.linguistics.lookup.units import UnitFinder
from lstc.linguistics.names.transformer import Transformer, chosen_transformer
from lstc.linguistics.pipeline import Level, Pipeline, shared_pipeline
from lstc.linguistics.relations import relations

_HAVE_SENSES = {"NOUN", "VERB", "ADJ", "ADV"}
_STORIES_A_STEP = 64  # Enough to share NumPy's overheads, and few enough to show progress.


class Analyser:
    """Turns stories into analyses. With a distilled model, it uses only spaCy's tokenizer.

    With a transformer, each analysis also gets that one's names, as `recognised`.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        lexicon: Lexicon,
        distilled: DistilledModel | None = None,
        transformer: Transformer | None = None,
    ) -> None:
        self.pipeline = pipeline
        self.distilled = distilled
        self.transformer = transformer
        self.level: AnalysisLevel = "fast" if distilled else pipeline.level
        self.lexicon = lexicon
        self._lemmas = {entry.text.casefold(): entry for entry in self.entries("lemma")}
        self._common = {key for key, it in self._lemmas.items() if it.pos not in (None, "PROPN")}
        self._units = UnitFinder(
            self.entries("term", "function", "name", "pattern"), pipeline.language
        )
        self._rules = RuleFinder(self.entries(*RULES), pipeline.language)
        self._has_senses = any(lexicon.of_kinds("sense"))
        # No bound method: that cycle would keep a replaced lexicon until a full collection.
        look_up = functools.partial(_look_up_sense, lexicon, pipeline.language)
        self.sense = functools.lru_cache(maxsize=20_000)(look_up)

    @classmethod
    def for_pipeline(
        cls, name: str, overlay: Lexicon | None, level: Level = "full", names: str | None = None
    ) -> "Analyser":
        """An analyser whose lexicon is the built-in functional expressions plus `overlay`."""
        pipeline = shared_pipeline(portable_name(name), level)
        lexicon = functional_expressions(pipeline.language).overlaid(overlay or Lexicon())
        return cls(pipeline, lexicon, transformer=chosen_transformer(names, pipeline.language))

    def entries(self, *kinds: Kind) -> Iterator[Entry]:
        """The lexicon's entries of these kinds that apply to the pipeline's language."""
        languages = (None, self.pipeline.language)
        return (entry for entry in self.lexicon.of_kinds(*kinds) if entry.language in languages)

    def warm_up(self) -> None:
        """Load the pipeline now, so that loading does not count as a story's time."""
        self.analyse(Story(title="Ready."))

    def analyse(self, story: Story) -> Analysis:
        return self.analyse_batch([story])[0]

    def analyse_batch(self, stories: Sequence[Story]) -> Batch:
        """Analyse in this process, without the disk cache. No story affects another's analysis."""
        if self.distilled:
            batch = self.complete(parse_fast(self.pipeline.name, self.distilled, stories))
        else:
            batch = self.complete(Batch.of(list(map(self.pipeline.parse, stories))))
        if not self.transformer:
            return batch
        return batch.with_analyses(dict(enumerate(map(self.transformer.recognise, batch))))

    def analyse_corpus(self, stories: Sequence[Story]) -> Iterator[Analysis]:
        """Like `analyse_batch`, but in parallel and with the disk cache, except at level `fast`."""
        return itertools.chain.from_iterable(self.analyse_in_batches(stories, _STORIES_A_STEP))

    def analyse_in_batches(self, stories: Sequence[Story], size: int) -> Iterator[Batch]:
        """Like `analyse_corpus`, in batches that a classifier need not number again."""
        if self.distilled:
            parts = (stories[at : at + size] for at in range(0, len(stories), size))
            parses = map(functools.partial(parse_fast, self.pipeline.name, self.distilled), parts)
            done = map(self.complete, parses)
        else:
            done = map(self.complete, batches(parse_corpus(self.pipeline, stories), size))
        if not self.transformer:
            return done
        return batches(self.transformer.recognise_corpus(itertools.chain.from_iterable(done)), size)

    def complete(self, parses: Batch) -> Batch:
        """Add the lexicon's matches and the relations to parses.

        This is a separate step, so that cached parses stay valid when the lexicon changes.
        """
        batch = self._units.mark(self._with_lemma_entries(parses))
        found: dict[int, dict[str, object]] = defaultdict(dict)
        for story, rules in self._rules.find(batch).items():
            found[story]["rules"] = rules
        if self.distilled and self.distilled.names:
            for story, names in enumerate(self.distilled.names.find(batch)):
                found[story]["tagged_names"] = self._proper(names, batch[story])
        for story, analysis in enumerate(batch):
            if self.level == "full":
                found[story]["relations"] = relations(analysis)
            if self._has_senses:
                found[story]["senses"] = self._senses(analysis)
        return batch.with_analyses({it: batch[it].model_copy(update=found[it]) for it in found})

    def _with_lemma_entries(self, batch: Batch) -> Batch:
        if not self._lemmas:
            return batch
        has_entry = batch.look_up(self, lambda word, *_: word.casefold() in self._lemmas)
        stories = {story for story, _ in batch.flagged(has_entry)}
        return batch.with_analyses({story: self._relemmatised(batch[story]) for story in stories})

    def _relemmatised(self, parse: Analysis) -> Analysis:
        lemmas, pos = list(parse.lemmas), list(parse.pos)
        for at, word in enumerate(parse.words):
            if entry := self._lemmas.get(word.casefold()):
                lemmas[at], pos[at] = entry.lemma or word, entry.pos or pos[at]
        names = self._proper(parse.names, parse)
        return parse.model_copy(update={"lemmas": lemmas, "pos": pos, "names": names})

    def _proper(self, names: list[N], parse: Analysis) -> list[N]:
        """Without those whose words are all declared common."""
        if not (common := self._common):
            return names
        words = parse.words
        return [it for it in names if not {*map(str.casefold, words[it.start : it.end])} <= common]

    def _senses(self, analysis: Analysis) -> list[Sense]:
        """The sense of each distinct content word and term. A term with none uses its words'."""
        known = [term for term in analysis.terms if self.sense(term.text, term.pos)]
        skipped = tokens_of([*analysis.names, *analysis.functions, *known])
        words = [(term.text, term.pos) for term in known] + [
            (lemma.lower(), pos)
            for at, (lemma, pos) in enumerate(zip(analysis.lemmas, analysis.pos, strict=True))
            if pos in _HAVE_SENSES and at not in skipped
        ]
        return [sense for word in dict.fromkeys(words) if (sense := self.sense(*word))]


def _look_up_sense(lexicon: Lexicon, language: str, lemma: str, pos: str) -> Sense | None:
    # An entry for every language is the user's own, and so goes before an ontology's.
    for scope in (None, language):
        if entry := lexicon.get(key_of("sense", lemma, scope, pos)):
            sense, semantic_class = entry.id or "", entry.type or ""
            return Sense(lemma=lemma, pos=pos, sense=sense, semantic_class=semantic_class)
    return None
