"""The delivery server's messages: results go into its log, and subscribers pull them."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from lstc.data.correction import Correction, Undo
from lstc.data.limits import MAX_NAME_LENGTH, check_admitted
from lstc.data.result import Result
from lstc.data.signature import Signature
from lstc.data.story import Instant, Story
from trevi.protocol.backup import BackUp
from trevi.protocol.message import Done, LongPoll, Request, Value

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000)]
Words = Annotated[list[Word], Field(max_length=2_000)]


class Header(Value, frozen=True):
    """What delivery must know of a version even before it arrives."""

    stamp: int = Field(ge=0, lt=2**63)
    version: str | None = Field(default=None, max_length=1_000)
    embargo: Instant | None = None
    dated: Instant | None = None


class Stamped(Value, frozen=True):
    stamp: int = Field(ge=0, lt=2**63)
    result: Result
    overtaken: list[Header] = []
    """Versions still queued or parked: those fed before this one, and any under embargo."""
    signature: Signature | None = None
    """With none, it is a copy of nothing, and starts a storyline."""

    @field_validator("result")
    @classmethod
    def _was_admitted(cls, result: Result) -> Result:
        check_admitted(result)
        return result


class Deliver(Request[Done], frozen=True):
    server, method, roles = "delivery", "deliver", ("worker",)
    results: list[Stamped]


class PackedResult(Story, frozen=True):
    """A result in the forms that delivery stores. Its own fields are only those that rules read."""

    version: str | None = Field(default=None, max_length=MAX_NAME_LENGTH)
    digest: str
    content: bytes
    """Sealed, without the fields that delivery sets."""
    tags: bytes
    """Sealed."""


class Arrival(Value, frozen=True):
    """Like `Stamped`."""

    stamp: int = Field(ge=0, lt=2**63)
    result: PackedResult
    overtaken: list[Header] = []
    signature: Signature | None = None


class DeliverPacked(Request[Done], frozen=True):
    """Like `Deliver`, but the worker has done the packing, since workers can be added."""

    server, method, roles = "delivery", "deliver_packed", ("worker",)
    results: list[Arrival]


class Filter(Value, frozen=True, extra="forbid"):
    """Which stories a subscriber wants. The empty filter passes all.

    Unknown fields are refused: to ignore a condition would be to send the wrong stories.
    """

    topics: Words = []
    """Any of these, by code or by label."""
    entities: Words = []
    """Any of these, by name or by catalogue id."""
    not_topics: Words = []
    not_entities: Words = []
    min_score: float | None = Field(default=None, ge=0, le=1)
    """The least score of one of `topics` or, if none are given, of any topic."""

    def is_empty(self) -> bool:
        return not any(vars(self).values())


class Cursor(Value, frozen=True):
    log: str
    seq: int = Field(ge=0, lt=2**63)


class Claim(Value, frozen=True):
    """One connection's hold on a durable subscription."""

    name: str
    token: str


Skip = Literal["duplicates", "storyline"]
"""What a reader wants left out: the copies of a story that it was sent, or all its storyline."""


def skip_for(no_duplicates: bool | None, first_of_storyline: bool | None) -> Skip | None:
    """Copies share their storyline, so the second includes the first."""
    return "storyline" if first_of_storyline else "duplicates" if no_duplicates else None


class Repeats(Value, frozen=True):
    skip: Skip
    since: int = Field(ge=0, lt=2**63)
    """Where the reader began. It was sent nothing up to there."""


class Subscribed(Value, frozen=True):
    filter: Filter
    cursor: Cursor
    claim: Claim | None = None
    query: str | None = None
    """A server from before there were queries ignores one, and leaves this out."""
    repeats: Repeats | None = None
    """Likewise, for `skip`."""


class Subscribe(Request[Subscribed], frozen=True):
    server, method, roles = "delivery", "subscribe", ("subscribe",)
    name: Word | None = None
    filter: Filter | None = None
    query: str | None = None
    skip: Skip | None = None
    """With no filter, query or skip, a durable subscription keeps what it has stored."""
    from_start: bool = False
    replace: bool = False


class Page(Value, frozen=True):
    events: list[Result]
    cursor: Cursor
    """Past these events, and past those that the filter left out."""
    more: bool
    """Whether the log goes on past the cursor."""
    again: Result | None = None
    """An event that was set aside, and that an operator has asked to retry."""
    released: list[float] = []
    """When each of the events was, in Unix time."""
    horizon: int = 0
    """Retention has removed the stories up to this event. A copy of the log should follow."""


class Pull(LongPoll[Page], frozen=True):
    server, method, roles = "delivery", "pull", ("subscribe",)
    cursor: Cursor
    filter: Filter = Filter()
    query: str | None = None
    """None, with a claim, stands for the subscription's own."""
    repeats: Repeats | None = None
    """With a claim, the subscription's own is used."""
    claim: Claim | None = None
    limit: int = Field(default=100, ge=1, le=1_000)
    retries: bool = False


class Ack(Request[Done], frozen=True):
    server, method, roles = "delivery", "ack", ("subscribe",)
    claim: Claim
    cursor: Cursor


class Withdrawn(Value, frozen=True):
    withdrawn: bool


class IsWithdrawn(Request[Withdrawn], frozen=True):
    """For a subscriber that has sat on an event: has a kill or withhold followed it?"""

    server, method, roles = "delivery", "withdrawn", ("subscribe",)
    cursor: Cursor


class SetAside(Request[Done], frozen=True):
    server, method, roles = "delivery", "set_aside", ("subscribe",)
    claim: Claim
    cursor: Cursor
    """The event's own."""
    reason: Word | None = None
    """None says that its retry has succeeded."""


class Refused(Value, frozen=True):
    stamp: int
    subscription: str
    source: str
    id: str
    reason: str


class Refusals(Value, frozen=True):
    stories: list[Refused]


class ListRefused(Request[Refusals], frozen=True):
    server, method, roles = "delivery", "parked", ("admin",)
    after: int = Field(default=0, ge=0, lt=2**63)


class Retried(Value, frozen=True):
    count: int


class RetryRefused(Request[Retried], frozen=True):
    server, method, roles = "delivery", "retry", ("admin",)
    id: str | None = None
    source: str | None = None
    subscription: str | None = None
    """For each of the three, None means any."""


class Found(Value, frozen=True):
    result: Result
    added: list[str]
    """Every topic that editors have added to any story, so that they spell a new one alike."""


class FindStory(Request[Found], frozen=True):
    """The latest result of a story that may be corrected."""

    server, method, roles = "delivery", "find", ("admin",)
    id: Word
    source: str | None = Field(default=None, max_length=1_000)
    """None means any, if only one has the id. A story with no source has the empty one."""


class Corrected(Value, frozen=True):
    result: Result
    retagged: bool
    """False if the story already had these topics, so that no event was released."""
    undo: Undo | None = None
    """None if nothing changed, or if this was itself an undo."""


class Correct(Request[Corrected], frozen=True):
    server, method, roles = "delivery", "correct", ("admin",)
    id: Word
    source: str | None = Field(default=None, max_length=1_000)
    add: dict[Word, Word | None] = Field(default={}, max_length=2_000)
    """Codes, each with its label. Delivery knows no taxonomy, and so implies nothing."""
    remove: list[Word] = Field(default=[], max_length=20_000)
    undo: Undo | None = None
    """As the reply to the story's last correction gave it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if both := self.add.keys() & self.remove:
            raise ValueError(f"{min(both)!r:.60} is both added and removed")
        if self.undo and (self.add or self.remove):
            raise ValueError("an undo adds and removes nothing else")
        return self


class Corrections(Value, frozen=True):
    corrections: list[Correction]
    """Empty after the last."""
    position: int


class ListCorrections(Request[Corrections], frozen=True):
    server, method, roles = "delivery", "corrections", ("admin",)
    after: int = Field(default=0, ge=0, lt=2**63)


class Latest(Value, frozen=True):
    stories: list[Result]
    """Newest first, without their tags. There may be none, and yet more before them."""
    before: int | None = None
    """None after the oldest."""


class ListLatest(Request[Latest], frozen=True):
    """The latest version of each story that subscribers may read now."""

    server, method, roles = "delivery", "latest", ("admin",)
    before: int | None = Field(default=None, ge=0, lt=2**63)


class WithdrawnStories(Value, frozen=True):
    stories: list[tuple[str, str]]


class FindWithdrawn(Request[WithdrawnStories], frozen=True):
    """Which of these stories, each a source and an id, stand killed or withheld."""

    server, method, roles = "delivery", "withdrawn_stories", ("admin",)
    stories: list[tuple[str, str]] = Field(max_length=2_000)


class Unsubscribe(Request[Done], frozen=True):
    server, method, roles = "delivery", "unsubscribe", ("subscribe", "admin")
    name: Annotated[str, StringConstraints(strip_whitespace=True)]


class SubscriptionStatus(Value, frozen=True):
    name: str
    filter: Filter
    seq: int
    query: str | None = None
    """Its first 1,000 characters."""


class Failing(Value, frozen=True):
    """A subscription whose destination keeps failing."""

    name: str
    error: str
    paused: bool = False


class DeliveryStatus(Value, frozen=True):
    tail: Cursor
    embargoed: int
    parked: int
    subscriptions: list[SubscriptionStatus]
    """In order of name. If they are many, only some: see `GetDeliveryStatus.after`."""
    subscription_count: int | None = None
    clock: str | None = None
    """Why the server's clock is in doubt, so that embargoes and retention are held."""
    damaged: list[str] | None = None
    """The first few of the rows that were found damaged."""
    failing: list[Failing] = []
    """The first few."""
    failing_count: int = 0


class GetDeliveryStatus(Request[DeliveryStatus], frozen=True):
    server, method, roles = "delivery", "status", ("admin",)
    after: str | None = None
    """List the subscriptions whose names follow this one, and not those furthest behind."""


class WantedTopics(Value, frozen=True):
    subscriptions: dict[str, list[str]]
    """For each topic, the names of some of the durable subscriptions that ask for it."""


class ListWantedTopics(Request[WantedTopics], frozen=True):
    server, method, roles = "delivery", "wanted_topics", ("admin",)


class ConfirmClock(Request[Done], frozen=True):
    """The server's clock is right, however it has jumped."""

    server, method, roles = "delivery", "confirm_clock", ("admin",)


class BackUpDelivery(BackUp, frozen=True):
    server = "delivery"


REQUESTS = (
    Deliver,
    DeliverPacked,
    Subscribe,
    Pull,
    Ack,
    IsWithdrawn,
    SetAside,
    ListRefused,
    RetryRefused,
    FindStory,
    Correct,
    ListCorrections,
    ListLatest,
    FindWithdrawn,
    Unsubscribe,
    GetDeliveryStatus,
    ListWantedTopics,
    ConfirmClock,
    BackUpDelivery,
)
