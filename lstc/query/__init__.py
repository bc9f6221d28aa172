"""The query language: its parser, its one matcher, and an index of many queries. No I/O.

A query is parsed into a tree, which is asked about a `StoryDocument`, one version of a story:

    parse_query('wheat NEAR/5 "black sea"').matches(StoryDocument(story))
"""

from lstc.query.document import StoryDocument
from lstc.query.filters import filter_query
from lstc.query.grammar import MAX_QUERY_BYTES, QueryError
from lstc.query.index import QueryIndex
from lstc.query.inspection import (
    matched,
    necessary,
    needs_tagging,
    reads_text,
    topics_named,
    topics_wanted,
    without_text,
)
from lstc.query.parser import parse_query
from lstc.query.tree import EVERYTHING, Query, all_of

__all__ = [
    "EVERYTHING",
    "MAX_QUERY_BYTES",
    "Query",
    "QueryError",
    "QueryIndex",
    "StoryDocument",
    "all_of",
    "filter_query",
    "matched",
    "necessary",
    "needs_tagging",
    "parse_query",
    "reads_text",
    "topics_named",
    "topics_wanted",
    "without_text",
]
