"""What the routes share: the running desk, and the parameters of a filter."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BeforeValidator, Field

from trevi.deploy.home import Home
from trevi.desk import index
from trevi.desk.follower import Follower
from trevi.desk.monitor import Monitor
from trevi.desk.server_pool import ServerPool
from trevi.protocol.delivery import Filter


@dataclass(frozen=True, slots=True)
class Desk:
    home: Home
    link: ServerPool
    follower: Follower
    monitor: Monitor
    stopping: Callable[[], bool]

    def index(self) -> contextlib.AbstractContextManager[index.SearchIndex]:
        return index.opened(self.home.desk_index)


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


def _any_of(description: str) -> object:
    return Query(description=f"{description} Repeat it for several.", max_length=50)


_Names = list[Annotated[str, Field(max_length=1_000)]]
# A form sends its empty fields too.
_Score = Annotated[
    Annotated[float, Field(ge=0, le=1)] | None, BeforeValidator(lambda it: it or None)
]


async def _filter(
    topic: Annotated[_Names, _any_of("A topic's code or label.")] = [],  # noqa: B006
    entity: Annotated[_Names, _any_of("A name, or its catalogue id.")] = [],  # noqa: B006
    not_topic: Annotated[_Names, _any_of("A topic to leave out.")] = [],  # noqa: B006
    not_entity: Annotated[_Names, _any_of("A name to leave out.")] = [],  # noqa: B006
    min_score: Annotated[_Score, Query(description="The topic's least score, 0 to 1.")] = None,
) -> Filter:
    def given(names: list[str]) -> list[str]:
        return [name for name in names if name.strip()]

    return Filter(
        topics=given(topic),
        entities=given(entity),
        not_topics=given(not_topic),
        not_entities=given(not_entity),
        min_score=min_score,
    )


TheDesk = Annotated[Desk, Depends(_desk)]
Wanted = Annotated[Filter, Depends(_filter)]
Search = Annotated[
    str, Query(max_length=300, description='Words and "phrases" that must all be in the story.')
]
Before = Annotated[int | None, Query(ge=1, lt=2**63, description="Only events before this one.")]
