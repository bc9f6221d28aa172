"""Labelled stories, as training and evaluation use them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from lstc.data.analysis import Analysis
from lstc.data.story import Story, is_readable
from lstc.data.taxonomy import Taxonomy
from lstc.errors import ModelError
from lstc.util.arrays import Flags

_log = logging.getLogger(__name__)

Progress = Callable[[Iterator[Analysis], int], Iterable[Analysis]]
"""Wraps a run of analyses, given their number, to show how far it has got."""


def no_progress(analyses: Iterator[Analysis], total: int) -> Iterator[Analysis]:
    return analyses


class Examples:
    """The stories that are labelled, in the given language, and neither killed nor withheld."""

    def __init__(self, stories: Iterable[Story], language: str, taxonomy: Taxonomy) -> None:
        given = list(stories)
        self.stories = [
            story
            for story in given
            if story.source_topics is not None and is_readable(story, language)
        ]
        self._topics = [taxonomy.topics_for(story.source_topics or ()) for story in self.stories]
        self.topics = sorted({topic for topics in self._topics for topic in topics})
        if given and not self.stories:
            raise ModelError(
                f"No usable story in the language {language!r} has a topic; "
                "give each a list of 'topics', and train with a --pipeline for their language."
            )
        if left_out := len(given) - len(self.stories):
            _log.warning(
                "Left out %d stories that are unlabelled, withdrawn or not in the language %r.",
                *(left_out, language),
            )

    def truth(self, topics: Sequence[str]) -> Flags:
        """The label matrix, stories by `topics`. `topics` must include every story's labels."""
        columns = {topic: column for column, topic in enumerate(topics)}
        truth = np.zeros((len(self.stories), len(topics)), bool)
        for row, own in enumerate(self._topics):
            truth[row, [columns[topic] for topic in own]] = True
        return truth
