"""The delivery server's messages for managing durable subscriptions."""

import hmac
import re
from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import Field

from lstc.data.story import Instant
from trevi.protocol.delivery import Claim, Cursor, Filter, Word
from trevi.protocol.destinations import DestinationFields
from trevi.protocol.message import Done, Request, Value

MAX_A_REQUEST = 500
LinkPath = Literal["alerts/feed.atom", "alerts/unsubscribe"]
_ACCOUNT_PREFIX = re.compile(r"@[^/]+/(?=.)", re.DOTALL)


class SubscriptionRecord(DestinationFields, frozen=True, extra="forbid"):
    """A subscription as a user writes it. With no query and no filter, it takes every story."""

    name: Word
    query: str | None = None
    filter: Filter | None = None
    no_duplicates: bool | None = None
    first_of_storyline: bool | None = None
    paused: bool | None = None
    """None leaves it as it is."""


class Delivered(Value, frozen=True):
    at: Instant
    seq: int
    event: str
    id: str
    source: str | None = None
    title: str = ""
    """Empty once the story is killed, withheld or past retention."""


class SubscriptionInfo(DestinationFields, frozen=True):
    """A durable subscription, and how it is doing."""

    name: str
    query: str | None = None
    filter: Filter | None = None
    no_duplicates: bool | None = None
    first_of_storyline: bool | None = None
    paused: bool = False
    to_dir: str | None = None
    in_settings: bool = False
    atom: str | None = Field(default=None, repr=False)
    """Its feed's address, which needs no token."""
    behind: int
    """The events past its place in the log, whether or not they match."""
    failures: int = 0
    """Since the last success."""
    last_error: str | None = None
    last_error_at: Instant | None = None
    obstacle: str | None = None
    """What the operator must set up or allow before anything is sent."""
    next_digest: Instant | None = None
    """None while no story waits for one."""
    deliveries: list[Delivered] | None = None
    """The latest, newest first. A list of subscriptions leaves them out."""

    def record(self) -> SubscriptionRecord:
        fields = {name: getattr(self, name) for name in SubscriptionRecord.model_fields}
        return SubscriptionRecord(**fields | ({"format": None} if self.to_dir else {}))


class Refusal(Value, frozen=True):
    index: int
    """Of the record, in the request."""
    code: str
    message: str


class Saved(Value, frozen=True):
    refusals: list[Refusal]


class PutSubscriptions(Request[Saved], frozen=True):
    server, method, roles = "delivery", "put_subscriptions", ("subscribe", "admin")
    subscriptions: list[SubscriptionRecord] = Field(max_length=MAX_A_REQUEST)
    replace: bool = False
    from_start: bool = False
    """For those that are new."""
    owner: str | None = None
    """From an admin: the key that may pull the new ones, or an account's, if not its own."""
    restricted: bool = False
    """From an admin: it acts for somebody who is not one."""


class ChangeSubscription(Request[Done], frozen=True):
    server, method, roles = "delivery", "change_subscription", ("subscribe", "admin")
    name: Word
    changes: dict[str, Any]
    """Keys of a record. None removes one."""
    owner: str | None = None
    restricted: bool = False


class SubscriptionDetail(Value, frozen=True):
    subscription: SubscriptionInfo
    claim: Claim
    cursor: Cursor
    link_secret: str = Field(repr=False)
    is_testing: bool = False
    test_error: str | None = None


class GetSubscription(Request[SubscriptionDetail], frozen=True):
    server, method, roles = "delivery", "get_subscription", ("subscribe", "admin")
    name: Word


class SubscriptionPage(Value, frozen=True):
    subscriptions: list[SubscriptionInfo]
    """In order of name, and empty after the last."""


class ListSubscriptions(Request[SubscriptionPage], frozen=True):
    server, method, roles = "delivery", "list_subscriptions", ("subscribe", "admin")
    after: str = ""
    prefix: str = ""
    limit: int = Field(default=MAX_A_REQUEST, ge=1, le=MAX_A_REQUEST)


class SendTest(Request[Done], frozen=True):
    server, method, roles = "delivery", "send_test", ("subscribe", "admin")
    name: Word


class Closed(Value, frozen=True):
    paused: int
    """Those that were not paused already."""


class CloseSubscriptions(Request[Closed], frozen=True):
    """Pause those of a revoked key or account, and give their feeds and links new addresses."""

    server, method, roles = "delivery", "close_subscriptions", ("admin",)
    owner: str | None = None
    account: str | None = None


class OutputRecord(SubscriptionRecord, frozen=True):
    to_dir: str | None = None
    from_start: bool = False


class PutOutputs(Request[Saved], frozen=True):
    """All the outputs of the settings. One that is no longer listed loses only its destination."""

    server, method, roles = "delivery", "put_outputs", ("admin",)
    outputs: list[OutputRecord]
    owner: str


REQUESTS = (
    PutSubscriptions,
    ChangeSubscription,
    GetSubscription,
    ListSubscriptions,
    SendTest,
    CloseSubscriptions,
    PutOutputs,
)


def account_prefix(name: str) -> str:
    """As in `@acme/`. Empty for a name that is in no account."""
    return found[0] if (found := _ACCOUNT_PREFIX.match(name)) else ""


def link_key(secret: str, path: LinkPath) -> str:
    """Each path has its own, so that a forwarded e-mail does not give the feed away."""
    return hmac.digest(secret.encode(), path.encode(), "sha256").hex()[:32]


def link(desk_url: str, path: LinkPath, name: str, secret: str) -> str:
    return f"{desk_url}{path}?{urlencode({'name': name, 'key': link_key(secret, path)})}"
