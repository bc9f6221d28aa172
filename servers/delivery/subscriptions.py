"""Durable subscriptions: who owns each, what it wants, and how far it has got."""

import secrets
from dataclasses import dataclass, replace

from trevi.protocol.delivery import Claim, Filter, Subscribe
from trevi.protocol.errors import RefusedError
from trevi.servers.delivery.damage import SUBSCRIPTION
from trevi.servers.delivery.matching import same_filter


@dataclass(frozen=True, slots=True)
class DurableSubscription:
    name: str
    owner: str
    token: str
    """That of the latest connection, which displaces any before it."""
    filter: Filter
    seq: int
    is_damaged: bool = False


def connect(
    stored: DurableSubscription | None, request: Subscribe, key: str, tail: int
) -> DurableSubscription:
    """The subscription as it is once this request has taken it up."""
    name, token, wanted = request.name or "", secrets.token_hex(8), request.filter or Filter()
    if stored is None:
        return DurableSubscription(name, key, token, wanted, 0 if request.from_start else tail)
    check_owner(stored, key)
    if request.replace:
        return DurableSubscription(
            name, key, token, wanted, 0 if request.from_start else stored.seq
        )
    if stored.is_damaged:
        raise RefusedError("invalid", SUBSCRIPTION.format(name))
    if request.filter and not same_filter(request.filter, stored.filter):
        raise RefusedError(
            "conflict",
            f"The subscription {name!r} has another filter, "
            f"{stored.filter.model_dump_json(exclude_defaults=True)}; "
            "give no filter to carry on with that one, or change it with --replace.",
        )
    return replace(stored, token=token)


def check_owner(stored: DurableSubscription, key: str) -> None:
    if stored.owner != key:
        raise RefusedError(
            "forbidden",
            f"The subscription {stored.name!r} belongs to another key; choose another name.",
        )


def check_claim(stored: DurableSubscription | None, claim: Claim, key: str) -> DurableSubscription:
    if stored is None or stored.token != claim.token:
        raise RefusedError(
            "displaced",
            f"Another connection has taken over or removed the subscription {claim.name!r}; "
            "give each subscriber a name of its own.",
        )
    check_owner(stored, key)
    return stored
