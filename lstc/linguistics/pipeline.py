"""The statistical half of analysis: a spaCy pipeline's reading of a story."""

import functools
import hashlib
import json
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from lstc.data.analysis import Analysis
from lstc.data.story import Story
from lstc.errors import PipelineError
from lstc.linguistics.download import locate
from lstc.linguistics.passages import for_tagging, passages

if TYPE_CHECKING:
    from lstc.linguistics.spacy_speedups.reader import Reader

Level = Literal["full", "tags"]

# Raise this when the same text and pipeline would give another parse: it empties the cache.
_REVISION = 2
_BEYOND_TAGS = ["parser", "senter", "ner", "entity_ruler"]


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
    def _reader(self) -> "Reader":
        import spacy

        from lstc.linguistics.spacy_speedups.reader import Reader

        unused = _BEYOND_TAGS if self.level == "tags" else []
        try:
            nlp = spacy.load(self._folder, exclude=unused)
        except (OSError, ValueError, ImportError) as error:
            raise self._unusable(error) from error
        return Reader(nlp)

    def parse(self, story: Story) -> Analysis:
        """Tag and parse one story.

        Stories are never batched together: the shape of a batch changes rounding, and so, now
        and then, a tag. This way a story reads the same in training, offline and served.
        """
        from lstc.linguistics.spacy_speedups.columns import to_columns

        headline = list(passages(story.title))
        texts = [*headline, *passages(story.body)]
        with self._reader.reading(map(for_tagging, texts)) as read:
            return to_columns(
                texts, read, headline_passages=len(headline), parsed=self.level == "full"
            )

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
