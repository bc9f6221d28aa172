"""Resolve each story's place names by each other, and rank the countries that they lie in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lstc.data.analysis import Analysis
from lstc.linguistics.batch import Batch
from lstc.linguistics.places.context import Names
from lstc.linguistics.places.mentions import Mentions, mention_finder
from lstc.linguistics.places.place import FAMOUS, Place
from lstc.linguistics.places.readings import AREAS, PLACE_ROW, Readings
from lstc.linguistics.places.words import COMMA
from lstc.util.arrays import Floats, Integers
from lstc.util.groups import Groups

# How sure a place is: the logarithm of its prominence, plus its best mention's evidence.
_SURE = 5.7
_SURE_IF_ALONE = 4.2  # For the best guess, where no country is sure.
_NOISE = 3.5  # Below this, a name has no say at all.
_QUALIFIED = 3.0  # The evidence of "Paris, Texas".
_NEIGHBOURS = 1.0  # And of another place in the same state.

# How many times likelier a reading is, if all the story's other places agree with it.
_SAME_COUNTRY = 15
_LOCAL_NEWS = 300  # If they are small places of its country.
_SAME_STATE = 1000
_AMONG_COUNTRIES = 10  # For each country named beyond the first: Georgia beside Russia and the US.
_DOUBT = 0.3  # So that one faint place does not speak for a whole story.

_HEADLINE = 3  # A mention there counts as so many.


class _Toponyms(NamedTuple):
    """Each is all the mentions of a name, which is taken to mean one place throughout a story."""

    stories: Integers
    readings: list[Readings]
    evidence: Floats
    weights: Floats


def countries_in(analyses: Sequence[Analysis], names: Names, language: str) -> list[list[str]]:
    """Each story's ISO 3166-1 alpha-2 codes, the most prominent first. `names` may be empty."""
    found: list[list[str]] = [[] for _ in analyses]
    mentions = mention_finder(language).find(Batch.of(analyses), names)
    if not mentions.readings:
        return found
    toponyms = _toponyms(mentions)
    countries, sureness = _resolved(toponyms)
    kept = (countries != AREAS[""]) & (sureness > _NOISE)
    stories, countries = toponyms.stories[kept], countries[kept]
    by_country = Groups((stories << 32) + countries)
    sureness, weights = by_country.maxima(sureness[kept]), by_country.sums(toponyms.weights[kept])
    by_story = Groups(stories := stories[by_country.firsts])
    least = np.clip(by_story.maxima(sureness), _SURE_IF_ALONE, _SURE)[by_story.numbers]
    order = np.argsort(-weights, kind="stable")
    order = order[(sureness >= least)[order]]
    codes = map(AREAS.listed.__getitem__, countries[by_country.firsts[order]].tolist())
    for story, code in zip(stories[order].tolist(), codes, strict=True):
        found[story].append(code)
    return found


def _toponyms(mentions: Mentions) -> _Toponyms:
    text, starts, ends, readings, evidence, keys = mentions
    stories = text.batch.stories[starts]
    is_pair = (starts[1:] == ends[:-1] + 1) & text.words(ends, stories).are(COMMA)[:-1]
    for at in np.flatnonzero(is_pair & (stories[1:] == stories[:-1])).tolist():
        town, area = readings[at : at + 2]
        if fitting := _inside(town.places, area.places):
            readings[at : at + 2] = map(Readings, (town.key, area.key), fitting)
            evidence[at : at + 2] = _QUALIFIED
        elif _is_village(town.places[0], area.places[0]):
            readings[at] = Readings(town.key, area.places[:1])
    offsets, lengths = text.batch.starts[stories], np.diff(text.batch.starts)[stories]
    weights = np.where(starts < text.bodies[stories], _HEADLINE, 2 - (starts - offsets) / lengths)
    same = Groups(keys)
    narrowest = same.best(-np.array([len(it.places) for it in readings], float))
    chosen = list(map(readings.__getitem__, narrowest.tolist()))
    return _Toponyms(stories[same.firsts], chosen, same.maxima(evidence), same.sums(weights))


def _is_list(first: Place, second: Place) -> bool:
    """As in "Amsterdam, New York and Tokyo"."""
    return first.kind == second.kind == "country" or (
        second.kind == "city" and min(first.prominence, second.prominence) >= FAMOUS
    )


def _inside(towns: tuple[Place, ...], areas: tuple[Place, ...]) -> list[tuple[Place, ...]] | None:
    """The readings of the two names in "Paris, Texas" that fit together."""
    for outer in () if _is_list(towns[0], areas[0]) else areas:
        if outer.kind in ("country", "region") and outer.country:
            inside = tuple(
                it
                for it in towns
                if it.kind == "city" and it.country == outer.country
                if outer.state in ("", it.state)
            )
            if inside:
                return [inside, (outer,)]
    return None


def _is_village(named: Place, beside: Place) -> bool:
    """Whether it is one that the gazetteer lacks, in the state that follows its name."""
    is_state = beside.kind == "region" and bool(beside.state)
    is_listed = named.kind != "city" or named.prominence >= FAMOUS
    return not _is_list(named, beside) and (beside.is_abbreviation or (is_state and not is_listed))


def _resolved(toponyms: _Toponyms) -> tuple[Integers, Floats]:
    """The country of each name's likeliest reading, and how sure that is."""
    places = np.frombuffer(b"".join(map(Readings.rows, toponyms.readings)), PLACE_ROW)
    counts = np.array([len(it.places) for it in toponyms.readings])
    by_name = Groups(np.arange(len(counts)).repeat(counts))
    firsts, names, prominence = by_name.firsts, by_name.numbers, places["prominence"]
    sureness = places["log_prominence"] + toponyms.evidence[names]
    says = np.clip((sureness[firsts] - _NOISE) / (_SURE - _NOISE), 0, 1)
    others = (np.bincount(toponyms.stories, says)[toponyms.stories] - says + _DOUBT)[names]
    in_country, in_state, local, countries = _support(places, toponyms.stories[names], says[names])

    has_state, is_country = places["has_state"] > 0, places["is_country"] > 0
    likelihood = 1 + _SAME_COUNTRY * (in_country / others) ** 2
    likelihood += _LOCAL_NEWS * (local / others) ** 2
    likelihood += _SAME_STATE * (in_state / others) ** 2
    likelihood += _AMONG_COUNTRIES * np.maximum(0, countries - 1) * (is_country & ~has_state)

    # A name that is sure, and far ahead of its namesakes, needs no context.
    runner_up = np.where(counts > 1, prominence.take(firsts + 1, mode="clip"), 0)
    is_settled = (prominence[firsts] > runner_up * _SAME_STATE) & (sureness[firsts] >= _SURE)
    may_win = ~is_settled[names] & ((in_country >= 0.01) | is_country)
    may_win[firsts] = True
    best = by_name.best(prominence * likelihood * may_win)
    neighbours = _NEIGHBOURS * np.minimum(1, in_state[best]) * ~is_settled
    return places["areas"][best, 0], sureness[best] + neighbours


def _support(places: NDArray[Any], stories: Integers, says: Floats) -> Floats:
    """For each of a place's areas, how many of the story's other names lie there."""
    own = places["chances"] * says[:, None]
    _, areas = np.unique((stories[:, None] << 32) + places["areas"], return_inverse=True)
    totals = np.bincount(areas.ravel(), (own * places["is_first"]).ravel())
    return np.asarray(totals[areas.reshape(own.shape)] - own).T
