"""Durable subscriptions: who owns each, what it wants, and how far it has got."""

import secrets
from dataclasses import dataclass, field, replace

from lstc.query import Query, QueryError
from trevi.protocol.delivery import Claim, Filter, Pull, Repeats, Skip, Subscribe
from trevi.protocol.destinations import Destination
from trevi.protocol.errors import RefusedError
from trevi.protocol.queries import query_tree

DAMAGED = (
    "The subscription {!r:.100} is damaged in the archive; give its filter or query again "
    "with --replace, which keeps its place if that can be read."
)
_NO_FILTER = Filter()


@dataclass(frozen=True, slots=True)
class Selection:
    """What a reader wants."""

    filter: Filter = _NO_FILTER
    query: str | None = None
    number: int = 0
    """Under which the events after `listed_after` list it; 0 if none does."""
    listed_after: int = 0
    skip: Skip | None = None
    since: int = field(default=0, compare=False)
    """Where its reader began. Only a pull's selection has it."""

    def repeats(self, since: int) -> Repeats | None:
        return Repeats(skip=self.skip, since=since) if self.skip else None

    def repeat_options(self) -> dict[str, bool | None]:
        """`skip`, as a user writes it."""
        return {
            "no_duplicates": self.skip == "duplicates" or None,
            "first_of_storyline": self.skip == "storyline" or None,
        }

    def tree(self) -> Query:
        try:
            return query_tree(self.filter, self.query)
        except QueryError as error:
            raise RefusedError("invalid", str(error)) from None

    def is_written_as(self, other: "Selection") -> bool:
        return self.query == other.query and self.filter == other.filter

    def means(self, other: "Selection") -> bool:
        return self.skip == other.skip and (
            self.is_written_as(other) or self.tree() == other.tree()
        )

    def passes_all(self) -> bool:
        return self.query is None and self.filter.is_empty()


@dataclass(frozen=True, slots=True)
class DurableSubscription:
    name: str
    owner: str
    token: str
    """That of the latest connection, which displaces any before it."""
    selection: Selection
    seq: int
    start: int
    """Where it began to read with this selection."""
    origin: int
    """The earliest place from which it has read, with any selection."""
    link_secret: str
    """From which the addresses of its feed, and of its page to unsubscribe, are made."""
    is_paused: bool = False
    destination: Destination | None = None
    turn: int | None = None
    is_damaged: bool = False

    def reading(self) -> Selection:
        return replace(self.selection, since=self.start)

    @property
    def is_dispatched(self) -> bool:
        """True even if its destination is damaged."""
        return self.turn is not None


def asked_for(request: Subscribe) -> Selection:
    return Selection(request.filter or _NO_FILTER, request.query, skip=request.skip)


def new_token() -> str:
    return secrets.token_hex(8)


def new_link_secret() -> str:
    return secrets.token_hex(16)


def created(name: str, owner: str, wanted: Selection, seq: int) -> DurableSubscription:
    return DurableSubscription(name, owner, new_token(), wanted, seq, seq, seq, new_link_secret())


def reselected(stored: DurableSubscription, wanted: Selection, seq: int) -> DurableSubscription:
    """With this selection, from this place. One that means the same keeps its lists."""
    start = seq
    if not stored.is_damaged and wanted.means(stored.selection):
        wanted = replace(stored.selection, filter=wanted.filter, query=wanted.query)
        start = min(seq, stored.start)
    origin = min(seq, stored.origin)
    return replace(stored, selection=wanted, seq=seq, start=start, origin=origin, is_damaged=False)


def connect(
    stored: DurableSubscription | None, request: Subscribe, key: str, tail: int
) -> DurableSubscription:
    """The subscription as it is once this request has taken it up."""
    name, token = request.name or "", new_token()
    wanted = replace(asked_for(request), listed_after=tail)
    if stored is None:
        return created(name, key, wanted, 0 if request.from_start else tail)
    check_owner(stored, key)
    _check_is_pulled(stored)
    if request.replace:
        seq = 0 if request.from_start else stored.seq
        return replace(reselected(stored, wanted, seq), token=token)
    if stored.is_damaged:
        raise RefusedError("invalid", DAMAGED.format(name))
    if request.skip and request.skip != stored.selection.skip:
        raise RefusedError(
            "conflict",
            f"The subscription {name!r} treats repeats otherwise; change it with --replace, "
            "and give its query again.",
        )
    is_stated = request.filter or request.query is not None
    if is_stated and not replace(wanted, skip=stored.selection.skip).means(stored.selection):
        raise RefusedError("conflict", _conflict(name, stored.selection))
    return replace(stored, token=token)


def selection_for(request: Pull, durable: DurableSubscription | None) -> Selection:
    """The subscription's own, which the lists cover, unless the pull asks for something else."""
    if durable is None:
        repeats = dict(request.repeats or ())
        return Selection(request.filter, request.query, **repeats)
    if durable.is_damaged and not durable.selection.number:
        raise RefusedError("invalid", DAMAGED.format(durable.name))
    own = durable.reading()
    asked = Selection(request.filter, own.query if request.query is None else request.query)
    return own if asked.is_written_as(own) else asked


def _conflict(name: str, stored: Selection) -> str:
    options = stored.filter.model_dump_json(exclude_defaults=True)
    kind, shown = "filter", options
    if stored.query is not None:
        kind = "query"
        shown = f"{stored.query!r:.300}" + f" with {options}" * (not stored.filter.is_empty())
    return (
        f"The subscription {name!r} has another {kind}, {shown}; "
        f"give no {kind} to carry on with that one, or change it with --replace."
    )


def check_owner(stored: DurableSubscription, key: str) -> None:
    if stored.owner != key:
        raise RefusedError(
            "forbidden",
            f"The subscription {stored.name!r} belongs to another key; choose another name.",
        )


def check_access(
    stored: DurableSubscription | None, name: str, key: str, is_admin: bool
) -> DurableSubscription:
    if stored is None:
        raise RefusedError(
            "not_found",
            f"No subscription is named {name!r}; `trevi subscriptions list` shows them.",
        )
    if not is_admin:
        check_owner(stored, key)
    return stored


def _check_is_pulled(stored: DurableSubscription) -> None:
    if stored.is_dispatched:
        raise RefusedError(
            "conflict",
            f"The subscription {stored.name!r} is sent to its destination, so it cannot be pulled; "
            "choose another name, or take its destination away.",
        )


def check_claim(stored: DurableSubscription | None, claim: Claim, key: str) -> DurableSubscription:
    if stored is None or stored.token != claim.token:
        raise RefusedError(
            "displaced",
            f"Another connection has taken over or removed the subscription {claim.name!r}; "
            "give each subscriber a name of its own.",
        )
    check_owner(stored, key)
    _check_is_pulled(stored)
    return stored
