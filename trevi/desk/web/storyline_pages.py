"""The pages of top stories, of a storyline, and of a story's copies.

One whose stories are all gone is empty, and no error: an open page must drop what was killed.
"""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Response

from trevi.desk import storylines
from trevi.desk.index import Listing
from trevi.desk.web.context import DEFAULT_HOURS, Before, Hours, TheDesk
from trevi.desk.web.frame import Framed

_STORIES_A_PAGE = 50
_TOP_STORIES = 20
_SPANS_IN_HOURS = (1, 6, 24, 72)

router = APIRouter(include_in_schema=False)


@router.get("/top")
def top(desk: TheDesk, frame: Framed, hours: Hours = DEFAULT_HOURS) -> Response:
    with desk.index() as index:
        ranked = storylines.top(index, time.time() - hours * 3_600, _TOP_STORIES)
    return frame.show("top", ranked=ranked, hours=hours, spans=sorted({*_SPANS_IN_HOURS, hours}))


@router.get("/storyline")
def storyline(
    desk: TheDesk, frame: Framed, id: Annotated[str, Query(max_length=100)], before: Before = None
) -> Response:
    with desk.index() as index:
        found = storylines.storyline(index, id)
        listing = storylines.timeline(index, id, before, _STORIES_A_PAGE)
    return frame.show("storyline", id=id, storyline=found, listing=listing, before=before)


@router.get("/story/copies")
def copies(
    desk: TheDesk, frame: Framed, id: str, source: str = "", before: Before = None
) -> Response:
    listing = Listing([], None)
    with desk.index() as index:
        if entry := index.story(source, id):
            listing = storylines.copies(index, entry.result, before, _STORIES_A_PAGE)
    return frame.show("copies", story={"id": id, "source": source}, listing=listing, before=before)
