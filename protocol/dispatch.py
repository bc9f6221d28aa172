"""The delivery server's messages for the dispatcher.

A subscription with a destination is idle until an event matches it. It is then given a turn, whose
number is higher than any before. The dispatcher pulls the turns in order, and reports on each.
A change to the subscription gives it a new turn, which voids the one in hand.
"""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from lstc.data.result import Result
from lstc.data.value import Int64
from trevi.protocol.delivery import Claim, Word
from trevi.protocol.destinations import Destination
from trevi.protocol.message import Done, LongPoll, Request, Value

MAX_A_REQUEST = 200
ATTEMPTS = 3
"""How often a receiver must refuse a story before that is set aside."""


class Pending(Value, frozen=True):
    """An event that waits to be sent. Its text is fetched only then, since it may be killed."""

    seq: Int64
    story: int | None = None
    """A number that the events of one story share. A gap has none."""


class Ticket(Claim, frozen=True):
    turn: Int64


class Backlog(Value, frozen=True):
    events: list[Pending]
    seq: int
    """How far the log was read for them."""


class Turn(Value, frozen=True):
    ticket: Ticket
    query: str | None = None
    destination: Destination
    link_secret: str = Field(repr=False)
    backlog: Backlog
    again: Pending | None = None
    """An event that was set aside, and that an operator has asked to retry."""
    digest_due: bool = False
    test_due: bool = False
    failures: int = 0


class Turns(Value, frozen=True):
    turns: list[Turn]
    last: int
    """The next request's `after`."""


class PullMany(LongPoll[Turns], frozen=True):
    server, method, roles = "delivery", "pull_many", ("admin",)
    after: Int64 = 0


class Peek(Request[Backlog], frozen=True):
    """More of one subscription's backlog."""

    server, method, roles = "delivery", "peek", ("admin",)
    ticket: Ticket
    after: int = Field(ge=0, lt=2**63)


class Wanted(Value, frozen=True):
    ticket: Ticket
    seq: Int64


Instruction = Literal["send", "skip", "void"]


class Fetched(Value, frozen=True):
    instructions: list[Instruction]
    """For the first of those wanted, in order. Ask again for the rest."""
    events: list[Result]
    """Those to send, once each."""


class Fetch(Request[Fetched], frozen=True):
    server, method, roles = "delivery", "fetch", ("admin",)
    wanted: list[Wanted] = Field(max_length=MAX_A_REQUEST)


class Coverage(Value, frozen=True):
    """The other stories of a storyline, whether or not they match the query."""

    stories: int = 0
    sources: list[str] = []
    more_sources: int = 0


class Digest(Value, frozen=True):
    events: list[Result]
    coverage: list[Coverage] = []
    """One for each item that `folded` makes of the events."""


def folded(events: Iterable[Result]) -> list[list[Result]]:
    """What a digest shows: of each storyline its first story, and the others that are no copies."""
    storylines: dict[object, list[Result]] = {}
    for event in events:
        is_gap = event.event == "gap"  # One stands for them all.
        shown = storylines.setdefault("gap" if is_gap else event.storyline or event.seq, [])
        if not (shown and (event.duplicate_of or is_gap)):
            shown.append(event)
    return list(storylines.values())


class GetDigest(Request[Digest], frozen=True):
    server, method, roles = "delivery", "digest", ("admin",)
    ticket: Ticket


class Report(Value, frozen=True):
    ticket: Ticket
    seq: Int64 = 0
    """All events up to this one are dealt with."""
    sent: list[Int64] = []
    """The events that the receiver has taken since the last report."""
    error: Word | None = None
    about: Literal["event", "gone", "digest", "test"] = "event"
    """With `digest`, the events leave the digest. With `gone`, the receiver wants nothing more."""
    dead_letter: Int64 | None = None
    """An event to set aside for `error` or, with no error, one whose retry has succeeded."""
    is_last: bool = False
    """It ends the turn."""


class SendReports(Request[Done], frozen=True):
    server, method, roles = "delivery", "report", ("admin",)
    reports: list[Report] = Field(max_length=MAX_A_REQUEST)


REQUESTS = (PullMany, Peek, Fetch, GetDigest, SendReports)
