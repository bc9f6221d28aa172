"""What an alert would have caught, going by the stories in the index."""

from dataclasses import dataclass, replace

from trevi.desk.index import IndexedStory, SearchIndex, Total
from trevi.desk.search import Search

_EXAMPLES = 6
_DAY_S = 86_400
_DAYS_AVERAGED = 7


@dataclass(frozen=True, slots=True)
class Forecast:
    examples: list[IndexedStory]
    total: Total
    recent: Total
    days: float
    """Those that `recent` covers. A younger archive counts as one day old."""


def forecast(index: SearchIndex, search: Search, now: float) -> Forecast:
    age = (now - (index.earliest() or now)) / _DAY_S
    recent = total = index.total(search)
    if age > _DAYS_AVERAGED:
        recent = index.total(replace(search, since=now - _DAYS_AVERAGED * _DAY_S))
    examples = index.latest(search, None, _EXAMPLES).entries
    return Forecast(examples, total, recent, min(max(age, 1), _DAYS_AVERAGED))
