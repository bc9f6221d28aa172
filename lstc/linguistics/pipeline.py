"""The statistical half of analysis: a spaCy pipeline's reading of a story."""

import functools
import hashlib
import json
from collections.abc import Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from lstc.analysis import Analysis, Name
from lstc.errors import PipelineError
from lstc.linguistics.fetching import locate
from lstc.linguistics.passages import for_tagging, passages
from lstc.story import Story

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

Level = Literal["full", "tags"]

# Raise this when the same text and pipeline would give another parse: it empties the cache.
_REVISION = 2
_QUANTITIES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
_BEYOND_TAGS = ["parser", "senter", "ner", "entity_ruler"]
_MAX_CACHED_LEMMAS = 20_000


class Pipeline:
    """A spaCy pipeline. Loading takes seconds, so it waits until there is text to parse.

    At the level `tags` it gives lemmas and POS alone: every token is its own head.
    """

    def __init__(self, name: str, level: Level = "full") -> None:
        self.name = name
        self.level: Level = level
        self._folder = locate(name)
        try:
            meta = json.loads((self._folder / "meta.json").read_bytes())
            self.language: str = meta["lang"]
            self.version: str = meta["version"]
        except (OSError, ValueError, KeyError) as error:
            raise self._unusable(error) from error

    @functools.cached_property
    def fingerprint(self) -> str:
        """Changes whenever the parses could."""
        state = hashlib.sha256(f"{_REVISION} {version('spacy')}".encode())
        if self.level != "full":
            state.update(self.level.encode())
        for file in sorted(self._folder.rglob("*")):
            if file.is_file():
                with file.open("rb") as content:
                    state.update(hashlib.file_digest(content, "sha256").digest())
        return state.hexdigest()

    @functools.cached_property
    def nlp(self) -> "Language":
        import spacy

        unused = _BEYOND_TAGS if self.level == "tags" else []
        try:
            return spacy.load(self._folder, exclude=unused)
        except (OSError, ValueError, ImportError) as error:
            raise self._unusable(error) from error

    def parse(self, story: Story) -> Analysis:
        """Tag and parse one story.

        Stories are never batched together: the shape of a batch changes rounding, and so, now
        and then, a tag. This way a story reads the same in training, offline and served.
        """
        headline = list(passages(story.title))
        texts = [*headline, *passages(story.body)]
        with self.nlp.memory_zone():  # Or every new word stays in the vocabulary for ever.
            docs = self.nlp.pipe(map(for_tagging, texts), batch_size=16)
            analysis = _to_columns(zip(texts, docs, strict=True), len(headline))
        self._trim_lemma_caches()
        return analysis if self.level == "full" else analysis.model_copy(update={"finite": []})

    def _trim_lemma_caches(self) -> None:
        # Memory zones do not cover the rule lemmatizer's own cache.
        for _, component in self.nlp.pipeline:
            cache = getattr(component, "cache", None)
            if isinstance(cache, dict) and len(cache) > _MAX_CACHED_LEMMAS:
                cache.clear()

    def _unusable(self, error: Exception) -> PipelineError:
        cause = str(error).strip().partition("\n")[0]
        return PipelineError(
            f"Cannot load the spaCy pipeline in {self._folder} ({cause:.200}); "
            "delete that folder and install the pipeline again."
        )


def shared_pipeline(name: str, level: Level = "full") -> Pipeline:
    """One copy a process, however many models use it."""
    return _shared(name, level)


_shared = functools.cache(Pipeline)  # Behind a function, so that a default level is the same key.


def _to_columns(parsed: Iterable[tuple[str, "Doc"]], headline_passages: int) -> Analysis:
    words: list[str] = []
    spaces, lemmas, pos, heads, deps, names = [], [], [], [], [], []
    finite, starts, headline_length = [], [], 0
    for number, (text, doc) in enumerate(parsed):
        offset = len(words)
        starts.append(offset)
        for token in doc:
            words.append(text[token.idx : token.idx + len(token)])
            spaces.append(bool(token.whitespace_) or token.i == len(doc) - 1)
            lemmas.append(token.lemma_ or token.text)
            pos.append(token.pos_)
            heads.append(offset + token.head.i)
            deps.append(token.dep_)
            if pos[-1] in ("VERB", "AUX") and "VerbForm=Fin" in token.morph:
                finite.append(offset + token.i)
        names += [
            Name(
                start=offset + span.start,
                end=offset + span.end,
                type=span.label_,
                text=text[span.start_char : span.end_char],
            )
            for span in doc.ents
            if span.label_ not in _QUANTITIES
        ]
        if number < headline_passages:
            headline_length = len(words)
    return Analysis(
        words=words,
        spaces=spaces,
        lemmas=lemmas,
        pos=pos,
        heads=heads,
        deps=deps,
        finite=finite,
        breaks=starts[1:],
        headline_length=headline_length,
        names=names,
    )
