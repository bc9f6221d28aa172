"""What a filter and a query, which travel side by side, ask for together."""

from lstc.query import EVERYTHING, Query, all_of, filter_query, parse_query
from trevi.protocol.delivery import Filter


def query_tree(wanted: Filter, query: str | None) -> Query:
    """Both must hold. Raise QueryError, with the place and the remedy, if the query is bad."""
    options = EVERYTHING if wanted.is_empty() else filter_query(**dict(wanted))
    return options if query is None else all_of([options, parse_query(query)])
