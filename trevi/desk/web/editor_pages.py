"""The editors' pages."""

import contextlib
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from lstc.data.analysis import Analysis
from lstc.data.result import Result
from lstc.data.story import Story
from lstc.data.value import unpack
from lstc.formats.intake import admit
from lstc.query import QueryError
from trevi.client.corrections import correct
from trevi.desk import storylines
from trevi.desk.highlighting import as_written, highlighted, with_matches
from trevi.desk.index import IndexedStory
from trevi.desk.search import with_matched
from trevi.desk.web.context import (
    Before,
    Desk,
    QueryText,
    Since,
    Stemmed,
    TheDesk,
    Until,
    Wanted,
    parsed,
    search_for,
)
from trevi.desk.web.frame import Framed
from trevi.desk.web.rendering import address
from trevi.protocol.errors import TreviError
from trevi.protocol.parser import Previewed

_STORIES_A_PAGE = 50
_REVIEWED_A_PAGE = 20
_RELATED = 5
_MAX_OFFERED = 20
_MAX_ANALYSED_AGAIN = 50_000  # Characters. To open a story must not cost a worker seconds.
_HIGHLIGHT_WITHIN_S = 2
_INDEXED_WITHIN_S = 2

router = APIRouter(include_in_schema=False)
Text = Annotated[str, Form()]
Topics = Annotated[list[str], Form(default_factory=list)]
Listed = Annotated[
    list[Annotated[int, Field(ge=1, lt=2**63)]],
    Query(default_factory=list, max_length=_REVIEWED_A_PAGE),
]


@router.get("/")
def wire(
    desk: TheDesk,
    frame: Framed,
    wanted: Wanted,
    query: QueryText = "",
    q: Stemmed = "",
    since: Since = "",
    until: Until = "",
    copies: bool = False,
    before: Before = None,
) -> Response:
    asked = {
        "query": query,
        "q": q,
        "since": since,
        "until": until,
        "topic": wanted.topics,
        "entity": wanted.entities,
        "not_topic": wanted.not_topics,
        "not_entity": wanted.not_entities,
        "min_score": wanted.min_score,
    }
    form = {"asked": asked, "copies": copies}
    try:
        search = search_for(wanted, query, q, since, until)
    # Shown beside the form, so that the query is not lost.
    except QueryError as error:
        return frame.show("mistake", status_code=422, error=error, at=error.position, **form)
    except HTTPException as error:
        return frame.show("mistake", status_code=422, error=error.detail, at=None, **form)
    folded = replace(search, skip=None if copies else "duplicates")
    with desk.index() as index:
        listing, total = index.latest(folded, before, _STORIES_A_PAGE), index.total(search)
    return frame.show("wire", listing=listing, total=total, before=before, **form)


@router.get("/story")
def story(
    desk: TheDesk, frame: Framed, id: str, source: str = "", query: QueryText = ""
) -> Response:
    entry = _entry(desk, source, id)
    if entry.result.status != "usable":
        return frame.show("withdrawn", entry=entry)
    with desk.index() as index:
        relatives = storylines.relatives(index, entry.result, _RELATED)
    analysis = as_written(entry.result)
    is_short = len(entry.result.body) <= _MAX_ANALYSED_AGAIN
    if entry.result.topics and is_short and frame.reading.health.ok:
        # Evidence is in lemmas, and only a worker knows which words have them.
        with contextlib.suppress(TreviError):
            analysis = _analysis(desk.link.preview(entry.result, _HIGHLIGHT_WITHIN_S))
    return frame.show(
        "story",
        entry=entry,
        copy=with_matches(
            highlighted(analysis, entry.result.topics), with_matched(entry.result, parsed(query))
        ),
        relatives=relatives,
        offered=_offered(entry.result, frame.topics(), relatives.related),
    )


@router.get("/story/version")
def version(desk: TheDesk, frame: Framed, id: str, source: str = "") -> Response:
    """What an open story asks for, to learn that it or a relative has been killed or changed."""
    with desk.index() as index:
        entry = index.story(source, id)
        relatives = entry and storylines.relatives(index, entry.result, _RELATED)
    return frame.show("version", entry=entry, relatives=relatives)


@router.post("/story")
def correct_story(
    desk: TheDesk,
    id: Text,
    add: Topics,
    remove: Topics,
    source: Text = "",
    then: Annotated[Literal["story", "review"], Form()] = "story",
) -> Response:
    _correct(desk, source, id, add, remove)
    back = "/review" if then == "review" else address("/story", id=id, source=source) + "#tags"
    return RedirectResponse(back, 303)


@router.get("/review")
def review(desk: TheDesk, frame: Framed) -> Response:
    with desk.index() as index:
        return frame.show("review", entries=index.least_certain(_REVIEWED_A_PAGE))


@router.get("/review/changes")
def changes(desk: TheDesk, frame: Framed, seq: Listed) -> Response:
    """What an open queue asks for. The rest of it stays put, under the editor's hand."""
    with desk.index() as index:
        return frame.show("changes", changed=[it for it in seq if not index.has(it)])


@router.post("/review")
def finish_review(desk: TheDesk, id: Text, confirm: Topics, source: Text = "") -> Response:
    """The topics to confirm are those that the editor saw, and none if the story is skipped."""
    if confirm:
        _correct(desk, source, id, confirm, [])
    with desk.index() as index:
        index.mark_reviewed(source, id)
    return RedirectResponse("/review", 303)


@router.get("/try")
def blank_draft(frame: Framed) -> Response:
    return frame.show("try", draft=Story(), languages=list(frame.reading.models))


@router.post("/try")
def try_draft(
    desk: TheDesk, frame: Framed, title: Text = "", body: Text = "", language: Text = ""
) -> Response:
    draft = Story(title=title, body=body, language=language or None)
    shown = {"draft": draft, "languages": list(frame.reading.models)}
    try:
        previewed = desk.link.preview(admit(draft))
    except TreviError as error:  # Shown beside the form, so that the text is not lost.
        return frame.show("try", status_code=422, error=str(error), **shown)
    copy = highlighted(_analysis(previewed), previewed.result.topics)
    return frame.show("try", result=previewed.result, copy=copy, **shown)


def _entry(desk: Desk, source: str, story_id: str) -> IndexedStory:
    with desk.index() as index:
        if entry := index.story(source, story_id):
            return entry
    raise HTTPException(
        404, "The desk has no such story; it may be on its way, or past the archive's retention."
    )


def _analysis(previewed: Previewed) -> Analysis:
    packed = previewed.analysis
    return unpack(Analysis, packed) if packed else as_written(previewed.result)


def _correct(desk: Desk, source: str, story_id: str, add: list[str], remove: list[str]) -> None:
    corrected = correct(desk.link, story_id, source, add, remove)
    desk.follower.wait_for(corrected.result.seq, _INDEXED_WITHIN_S)


def _offered(result: Result, known: dict[str, str], related: list[IndexedStory]) -> dict[str, str]:
    """The topics that one click adds: all of a small model's, or else those of its storyline."""
    if len(known) > _MAX_OFFERED:
        topics = [topic for entry in related for topic in entry.result.topics][:_MAX_OFFERED]
        known = {topic.topic: topic.label or topic.topic for topic in topics}
    had = {topic.topic for topic in result.topics}
    return {code: name for code, name in known.items() if code not in had}
