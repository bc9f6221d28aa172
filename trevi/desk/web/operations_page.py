"""The operators' page."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse

from trevi.admin import parked
from trevi.desk.web.context import TheDesk
from trevi.desk.web.frame import Framed
from trevi.protocol.delivery import Refused
from trevi.protocol.errors import TreviError
from trevi.protocol.parser import ParkedStory

_PARKED_SHOWN = 50
_LEAST_SPAN_S = 60
_ARGUMENTS = re.compile(r"\(.*", re.DOTALL)

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, slots=True)
class Chart:
    points: list[tuple[float, float]]
    """In a box of 100 by 100, from its top left."""
    peak: float
    minutes: int


@router.get("/operations")
def operations(desk: TheDesk, frame: Framed) -> Response:
    status, samples = frame.reading.status, frame.reading.history.samples
    stories: list[tuple[ParkedStory | Refused, str]] = []
    with contextlib.suppress(TreviError):  # The frame says which server is down.
        # No more than were counted, so that a server that is frozen is not asked.
        count = min((status and status.parked) or 0, _PARKED_SHOWN)
        listed = itertools.islice(parked.listed(desk.link), count)
        stories.extend((it, _reason(it)) for it in listed)
    times = [sample.at for sample in samples]
    return frame.show(
        "operations",
        reading=frame.reading,
        rates=_chart(times, [sample.rate for sample in samples]),
        backlogs=_chart(times, [sample.backlog for sample in samples]),
        parked=stories,
        indexed=desk.follower.seq,
    )


@router.post("/operations/retry")
def retry(desk: TheDesk, id: Annotated[str | None, Form()] = None) -> Response:
    parked.retry(desk.link, id)
    return RedirectResponse("/operations", 303)


@router.post("/operations/rebuild")
def rebuild(desk: TheDesk) -> Response:
    desk.follower.rebuild()
    return RedirectResponse("/operations", 303)


def _reason(story: ParkedStory | Refused) -> str:
    """An exception's arguments may quote the story, which may be under embargo."""
    return _ARGUMENTS.sub("", story.reason) if isinstance(story, ParkedStory) else story.reason


def _chart(times: Sequence[float], values: Sequence[float]) -> Chart:
    span, peak = max(times[-1] - times[0] if times else 0, _LEAST_SPAN_S), max(values, default=0)
    points = [
        (round(100 - 100 * (times[-1] - at) / span, 1), round(100 - 100 * value / (peak or 1), 1))
        for at, value in zip(times, values, strict=True)
    ]
    return Chart(points, peak, round(span / 60))
