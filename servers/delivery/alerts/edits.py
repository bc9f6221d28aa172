"""What a subscription becomes when somebody adds or changes it. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from trevi.protocol.delivery import Filter, skip_for
from trevi.protocol.destinations import (
    ADDRESS_FIELDS,
    Destination,
    DestinationFields,
    SendingPolicy,
)
from trevi.protocol.errors import RefusedError, first_fault
from trevi.protocol.signing import new_secret
from trevi.protocol.subscriptions import OutputRecord, SubscriptionRecord, account_prefix
from trevi.servers.delivery.routing.subscriptions import (
    DAMAGED,
    DurableSubscription,
    Selection,
    created,
    reselected,
)

_SUITED = {
    "webhook": {"secret", "format"},
    "email": {"digest", "template"},
    "notify": {"digest", "template"},
}


@dataclass(frozen=True, slots=True)
class Author:
    owner: str
    """The key that owns what they add."""
    is_restricted: bool
    is_admin: bool
    """One who is restricted as well acts for an account."""
    policy: SendingPolicy


def saved(
    stored: DurableSubscription | None,
    record: SubscriptionRecord,
    author: Author,
    tail: int,
    from_start: bool,
) -> DurableSubscription:
    """One that exists keeps its place and its webhook's secret."""
    if account_prefix(record.name) and not author.is_admin:
        raise RefusedError("forbidden", "A name like @account/name is a token's; choose another.")
    skip = skip_for(record.no_duplicates, record.first_of_storyline)
    wanted = Selection(record.filter or Filter(), record.query, listed_after=tail, skip=skip)
    earlier = stored.destination if stored else None
    destination = _destination(record, earlier, author)
    if stored is None:
        it = created(record.name, author.owner, wanted, 0 if from_start else tail)
    elif destination and not stored.is_dispatched:
        # Under a new number, since the lists leave out a subscriber who pulls everything.
        it = replace(stored, selection=wanted, start=stored.seq, is_damaged=False)
    else:
        it = reselected(stored, wanted, stored.seq)
    is_paused = it.is_paused if record.paused is None else record.paused
    it = replace(it, destination=destination, is_paused=is_paused)
    if author.is_admin and author.is_restricted:  # Or a key that took the name first could read it.
        it = replace(it, owner=author.owner)
    is_listed = earlier and earlier.in_settings and not isinstance(record, OutputRecord)
    if stored and is_listed:
        if not is_same(it, stored):
            raise RefusedError(
                "conflict",
                f"{record.name!r} is an output in settings.json; change it there, and restart.",
            )
        return replace(stored, is_paused=is_paused)
    return it


def is_same(one: DurableSubscription, other: DurableSubscription) -> bool:
    return _as_written(one) == _as_written(other)


def changed(stored: DurableSubscription, changes: Mapping[str, Any]) -> SubscriptionRecord:
    """A new address takes the place of the old one, and of the options that do not suit it."""
    if stored.is_damaged:
        raise RefusedError("invalid", DAMAGED.format(stored.name))
    if changes.get("name", stored.name) != stored.name:
        raise RefusedError("invalid", "A subscription cannot be renamed; add another.")
    fields = _as_written(stored)
    if kinds := changes.keys() & set(ADDRESS_FIELDS):
        given = [kind for kind in ADDRESS_FIELDS if changes.get(kind)]
        if given or any(fields[kind] for kind in kinds):
            unsuited = DestinationFields.model_fields.keys() - (
                _SUITED[given[0]] if given else set()
            )
            fields |= dict.fromkeys(unsuited)
    try:
        return SubscriptionRecord.model_validate(fields | dict(changes))
    except ValidationError as error:
        raise RefusedError("invalid", f"Cannot change it: {first_fault(error)}.") from None


def _as_written(it: DurableSubscription) -> dict[str, Any]:
    fields = {name: getattr(it.destination, name, None) for name in DestinationFields.model_fields}
    if it.destination and it.destination.to_dir:
        fields["format"] = None  # No record can name a folder.
    fields |= it.selection.repeat_options()
    return fields | {"name": it.name, "query": it.selection.query, "filter": it.selection.filter}


def _destination(
    record: SubscriptionRecord, earlier: Destination | None, author: Author
) -> Destination | None:
    fields = {name: getattr(record, name) for name in DestinationFields.model_fields}
    if isinstance(record, OutputRecord):
        fields |= {"to_dir": record.to_dir, "in_settings": True}
    if not any(fields.values()):
        return None
    if record.webhook and not record.secret:
        fields["secret"] = (earlier and earlier.secret) or new_secret()
    is_known = earlier is not None and earlier.address() == record.address()
    is_restricted = earlier.is_restricted if earlier and is_known else author.is_restricted
    try:
        destination = Destination(**fields, is_restricted=is_restricted)
    except ValidationError as error:
        raise RefusedError("invalid", f"Cannot save it: {first_fault(error)}.") from None
    if not is_known and (refusal := author.policy.refusal(destination)):
        raise RefusedError("forbidden", refusal)
    return destination
