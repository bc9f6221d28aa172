"""A subscriber's filter options, as a query."""

import math
from collections.abc import Iterable

from lstc.query.names import spaced
from lstc.query.tree import HasName, HasTopic, Query, Range, all_of, any_of, negated


def filter_query(
    *,
    topics: Iterable[str] = (),
    entities: Iterable[str] = (),
    not_topics: Iterable[str] = (),
    not_entities: Iterable[str] = (),
    min_score: float | None = None,
) -> Query:
    """Every option that is given must hold; a list holds if any of its items does.

    `min_score` is that of one of `topics` or, with none, of any topic. Filters that differ only in
    order, repeats or spelling give equal queries.
    """
    wanted: list[Query] = []
    if any_topic := _topics(topics, min_score or 0):
        wanted.append(any_of(any_topic))
    elif min_score:
        wanted.append(Range("score", min_score, math.inf))
    if any_name := _names(entities):
        wanted.append(any_of(any_name))
    return all_of([*wanted, negated(any_of([*_topics(not_topics, 0), *_names(not_entities)]))])


def _topics(topics: Iterable[str], min_score: float) -> list[Query]:
    return [HasTopic(topic, min_score) for topic in sorted(set(map(str.casefold, topics)))]


def _names(names: Iterable[str]) -> list[Query]:
    return [HasName(name) for name in sorted(set(map(spaced, names)))]
