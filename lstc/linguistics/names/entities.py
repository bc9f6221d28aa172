"""Turn a story's mentions into entities: one type for each name, its full form, and its rank."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lstc.data.analysis import Analysis, Mention, Name
from lstc.data.result import Entity
from lstc.linguistics.names.cues import Cues, cues_for
from lstc.linguistics.names.evidence import PERSON, PLACE, summed
from lstc.linguistics.names.prominence import Named, main_names
from lstc.linguistics.names.spans import Found, is_listed
from lstc.linguistics.names.spellings import (
    WORDS_OF,
    Spelling,
    Words,
    shows_tagged_names,
    spellings_in,
    type_of,
)
from lstc.linguistics.names.variants import fullest_forms
from lstc.util.memo import Memo

_SHARED_FIELDS = Entity.model_fields.keys() & Name.model_fields.keys()
# Half of a story's entities are the same as in some recent story, and all are immutable.
_ENTITIES = Memo[tuple[str, str, str | None, bool | None], Entity](
    lambda it: Entity(text=it[0], type=it[1], full_name=it[2], main=it[3]), 5_000
)


class Names(NamedTuple):
    entities: list[Entity]
    """One for each distinct text, in order."""
    mentions: list[Found]
    """In order, with their decided types."""
    untrimmed: list[str]
    """The texts of the pipeline's names that no entity has."""
    for_places: Sequence[Found]
    """The mentions whose types help to find countries. The distilled tagger's do not."""
    candidates: Sequence[Found]
    """The mentions before their types were decided, with those that then had none."""


def names_in(analysis: Analysis, language: str) -> Names:
    if not (analysis.tagged_names or analysis.names or analysis.recognised or any(analysis.deps)):
        return Names([], [], [], [], [])
    cues = cues_for(language)
    found, spellings = spellings_in(analysis, cues, language)
    names = _joined(spellings, analysis, cues)
    main, decided = main_names(names, analysis), {}
    for at, name in enumerate(names):
        full_name = _full_name(name.mentions) if len(name.mentions) > 1 else None
        for words in name.variants:
            decided[words] = name.type, full_name, at in main or None
    entities: dict[str, Entity] = {}
    mentions = []
    for mention in found:
        text = mention.text
        if not (decision := decided.get(WORDS_OF[text])):
            continue
        kind, full_name, is_main = decision
        if mention.type != kind and not is_listed(mention):
            mention = Mention(mention.start, mention.end, text, kind)
        mentions.append(mention)
        key = text.casefold()
        if key not in entities or (entities[key].text.isupper() and not text.isupper()):
            entities[key] = (
                _listed_entity(mention, full_name, is_main)
                if is_listed(mention)
                else _ENTITIES[text, kind, full_name, is_main]
            )
    if shows_tagged_names(analysis):
        return Names(list(entities.values()), mentions, [], analysis.names, found)
    untrimmed = _untrimmed(analysis, entities)
    return Names(list(entities.values()), mentions, untrimmed, mentions, found)


def _joined(spellings: dict[Words, Spelling], analysis: Analysis, cues: Cues) -> list[Named]:
    """Each name, with all its variants."""
    shortened = fullest_forms(spellings, analysis, cues)
    for words, fullest in shortened.items():
        own = spellings[words]
        if len(fullest) > 1:  # With two Silvas, "Silva" is a person, and neither's variant.
            own.votes = summed(spellings[it].votes for it in (words, *fullest))
            own.shown_type = type_of(own.mentions, own.votes)
        elif spellings[fullest[0]].type == PERSON:
            own.votes.pop(PLACE, None)  # Many a surname is a town too.
    names: dict[Words | str, Named] = {}
    has_listed, joined = bool(analysis.names), {}
    for words in sorted(spellings, key=len, reverse=True):
        own, fullest = spellings[words], shortened.get(words, [])
        root = fullest[0] if len(fullest) == 1 else words
        key = (has_listed and _catalogued(own.mentions + spellings[root].mentions)) or root
        if name := names.get(key):
            name.variants.append(words)
            name.mentions = name.mentions + own.mentions
            joined[key] = name
        else:
            names[key] = Named([words], own.mentions, own.shown_type)
    for name in joined.values():
        name.type = type_of(name.mentions, summed([spellings[it].votes for it in name.variants]))
    return [it for it in names.values() if it.type]


def _full_name(mentions: list[Found]) -> str | None:
    if len({it.text.casefold() for it in mentions}) == 1:
        return None
    fullest = max(mentions, key=lambda it: (len(it.text), not it.text.isupper()))
    return _catalogued(mentions) or fullest.text


def _catalogued(mentions: Iterable[Found]) -> str | None:
    for it in mentions:
        if type(it) is Name and it.name:
            return it.name
    return None


def _listed_entity(mention: Found, full_name: str | None, is_main: bool | None) -> Entity:
    own = {field: getattr(mention, field) for field in _SHARED_FIELDS}
    return Entity(**own, full_name=full_name, main=is_main)


def _untrimmed(analysis: Analysis, entities: dict[str, Entity]) -> list[str]:
    if not analysis.names:
        return []
    found = {it.text.casefold(): it.text for it in analysis.names}
    return [text for key, text in found.items() if key not in entities]
