"""Build a story's `Result`. Offline commands and the servers both use this."""

from collections.abc import Sequence
from operator import attrgetter

from lstc.data.analysis import Analysis
from lstc.data.result import Result
from lstc.data.story import Story, story_fields
from lstc.linguistics.batch import Batch
from lstc.linguistics.names.entities import names_in
from lstc.linguistics.places.countries import countries_in
from lstc.models.model_set import ModelSet

_STORY_FIELDS = tuple(Story.model_fields)
_story_values = attrgetter(*_STORY_FIELDS)


def tag(
    models: ModelSet,
    stories: Sequence[Story],
    analyses: Sequence[Analysis],
    lexicon: int,
    whole_batch: bool = False,
) -> list[Result]:
    batch, language = Batch.of(analyses), models.main.card.language
    identified = models.identify(batch, whole_batch)
    # No classifier reads these.
    all_names = [names_in(analysis, language) for analysis in batch]
    all_countries = countries_in(batch, [it.for_places for it in all_names], language)
    return [
        Result(
            **dict(zip(_STORY_FIELDS, _story_values(story), strict=True)),
            model=models.main.id,
            lexicon=lexicon,
            topics=found.topics,
            suppressed=found.suppressed or None,
            no_topic=found.no_topic,
            entities=names.entities,
            untrimmed_names=names.untrimmed or None,
            countries=countries or None,
            relations=analysis.relations,
            terms=list({it.text: 0 for it in analysis.terms}) if analysis.terms else None,
            senses=analysis.senses or None,
        )
        for story, analysis, found, names, countries in zip(
            stories, batch, identified, all_names, all_countries, strict=True
        )
    ]


def untagged(story: Story, language: str) -> Result:
    """The result for a kill, a withhold, or a story in a language that has no model."""
    if story.status != "usable":
        return Result(
            **story_fields(story), event="kill" if story.status == "canceled" else "update"
        )
    return Result(**story_fields(story), reason=f"There is no model for the language {language!r}.")
