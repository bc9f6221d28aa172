"""Add, list, change and remove durable subscriptions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from lstc.errors import TreviError, first_fault
from trevi.protocol import subscriptions as messages
from trevi.protocol.delivery import Ack, Cursor, Filter, Page, Pull, Unsubscribe
from trevi.protocol.errors import RefusedError
from trevi.protocol.message import Reply, Request
from trevi.protocol.proxy import Servers
from trevi.protocol.retry import wait_until
from trevi.protocol.subscriptions import SubscriptionDetail, SubscriptionInfo, SubscriptionRecord

_TESTED_WITHIN_S = 40
_MAX_BATCH_CHARACTERS = 200_000  # Within what a subscriber's key may send, in any script.
_OPERATORS_REMEDY = re.compile(r";[^;]*`(?:trevi|pip) [^;]*$")


class SubscriptionManager:
    """From `Client.subscriptions`. Each change takes effect at once.

    With an `account`, it sees only the names that begin `@account/`, and shows them without that.
    """

    def __init__(
        self, servers: Servers, owner: str | None = None, account: str | None = None
    ) -> None:
        self._servers, self._owner = servers, owner
        self._prefix = f"@{account}/" if account else ""

    def add(
        self, name: str, query: str | None = None, *, from_start: bool = False, **fields: Any
    ) -> SubscriptionInfo:
        """The `fields` are `webhook`, `email` or `notify`; and `digest`, `template`, `format`,
        `secret`, `filter`, `no_duplicates`, `first_of_storyline` and `paused`. With no destination,
        `Client.subscribe(name)` pulls it.
        """
        record = self._record({"name": name, "query": query, **fields})
        for refusal in self._put([record], replace=False, from_start=from_start):
            raise self._refusal(refusal.code, refusal.message)
        return self.show(name)

    def put(self, records: Iterable[Mapping[str, Any]]) -> Iterator[TreviError | None]:
        """Add or replace many, as it is iterated over. For each, it gives None or the refusal."""
        for batch in _batches(records):
            outcomes: list[TreviError | None] = [None] * len(batch)
            valid: dict[int, SubscriptionRecord] = {}
            for at, fields in enumerate(batch):
                try:
                    valid[at] = self._record(fields)
                except TreviError as error:
                    outcomes[at] = error
            places = [*valid]
            for refusal in self._put([*valid.values()], replace=True, from_start=False):
                outcomes[places[refusal.index]] = self._refusal(refusal.code, refusal.message)
            yield from outcomes

    def list(self, after: str = "") -> Iterator[SubscriptionInfo]:
        """In order of name, from the one that follows `after`."""
        while page := self._listed(after, "", messages.MAX_A_REQUEST):
            yield from page
            after = page[-1].name

    def page(
        self, after: str, prefix: str, limit: int
    ) -> tuple[Sequence[SubscriptionInfo], str | None]:
        """Some whose names begin with `prefix` and, if there are more, the next `after`."""
        page = self._listed(after, prefix, limit)
        return page, page[-1].name if page and self._listed(page[-1].name, prefix, 1) else None

    def show(self, name: str) -> SubscriptionInfo:
        """With its last deliveries."""
        return self._shown(self._detail(name).subscription)

    def change(self, name: str, **changes: Any) -> SubscriptionInfo:
        """Set these fields, and keep the others and its place. None removes one."""
        request = messages.ChangeSubscription(
            name=self._stored(name),
            changes=changes,
            owner=self._owner,
            restricted=bool(self._prefix),
        )
        self._call(request)
        return self.show(name)

    def pause(self, name: str) -> SubscriptionInfo:
        """Its stories wait until it is resumed."""
        return self.change(name, paused=True)

    def resume(self, name: str) -> SubscriptionInfo:
        return self.change(name, paused=False)

    def remove(self, name: str) -> None:
        self._call(Unsubscribe(name=self._stored(name)))

    def test(self, name: str) -> None:
        """Have a test message sent to its destination, and raise if that fails."""
        if obstacle := self.show(name).obstacle:
            raise RefusedError("conflict", obstacle)
        self._call(messages.SendTest(name=self._stored(name)))
        if not wait_until(lambda: not self._detail(name).is_testing, _TESTED_WITHIN_S):
            raise self._refusal(
                "undelivered", "The test still waits to be sent; see `trevi logs dispatcher`."
            )
        if error := self._detail(name).test_error:
            raise self._refusal("undelivered", f"The test failed: {error.removesuffix('.')}.")

    def pull(self, name: str, limit: int, after: Cursor | None = None) -> Page:
        """What it has not acknowledged, or what follows `after`. This displaces no subscriber."""
        it = self._detail(name)
        wanted = it.subscription.filter or Filter()
        return self._call(
            Pull(claim=it.claim, cursor=after or it.cursor, filter=wanted, limit=limit)
        )

    def ack(self, name: str, cursor: Cursor) -> None:
        self._call(Ack(claim=self._detail(name).claim, cursor=cursor))

    def _call(self, request: Request[Reply]) -> Reply:
        try:
            return self._servers.call(request)
        except RefusedError as error:
            raise self._refusal(error.code, error.message) from None

    def _refusal(self, code: str, message: str) -> RefusedError:
        remedy = "check the name" if code == "not_found" else "ask the operator"
        return RefusedError(code, self._worded(message, remedy))

    def _worded(self, message: str, remedy: str = "ask the operator") -> str:
        """An account's holder knows neither its prefix nor the operator's commands."""
        if not self._prefix:
            return message
        unprefixed = re.sub(f"(?<=['\"]){re.escape(self._prefix)}", "", message, count=1)
        return _OPERATORS_REMEDY.sub(f"; {remedy}.", unprefixed)

    def _listed(self, after: str, prefix: str, limit: int) -> Sequence[SubscriptionInfo]:
        request = messages.ListSubscriptions(
            after=after and self._prefix + after, prefix=self._prefix + prefix, limit=limit
        )
        return [*map(self._shown, self._call(request).subscriptions)]

    def _detail(self, name: str) -> SubscriptionDetail:
        return self._call(messages.GetSubscription(name=self._stored(name)))

    def _put(
        self, records: Iterable[SubscriptionRecord], replace: bool, from_start: bool
    ) -> Iterable[messages.Refusal]:
        request = messages.PutSubscriptions(
            subscriptions=[*records],
            replace=replace,
            from_start=from_start,
            owner=self._owner,
            restricted=bool(self._prefix),
        )
        return self._call(request).refusals

    def _record(self, fields: Mapping[str, Any]) -> SubscriptionRecord:
        try:
            name = self._stored(str(fields.get("name") or ""))
            return SubscriptionRecord.model_validate({**fields, "name": name})
        except ValidationError as error:
            raise RefusedError("invalid", f"Cannot save it: {first_fault(error)}.") from None

    def _stored(self, name: str) -> str:
        if not 0 < len(name.strip()) <= 1_000 - len(self._prefix):
            raise RefusedError("invalid", "A subscription needs a name, of under 1,000 characters.")
        return self._prefix + name.strip()

    def _shown(self, info: SubscriptionInfo) -> SubscriptionInfo:
        shown = {
            "name": info.name.removeprefix(self._prefix),
            "obstacle": info.obstacle and self._worded(info.obstacle),
            "last_error": info.last_error and self._worded(info.last_error),
        }
        return info.model_copy(update=shown)


def split_account(stored_name: str) -> tuple[str | None, str]:
    """The account that a subscription is in, if any, and its name there."""
    prefix = messages.account_prefix(stored_name)
    return prefix[1:-1] or None, stored_name.removeprefix(prefix)


def _batches(records: Iterable[Mapping[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    batch: list[Mapping[str, Any]] = []
    size = 0
    for record in records:
        length = sum(len(str(it)) for it in record.values())
        if batch and (
            len(batch) == messages.MAX_A_REQUEST or size + length > _MAX_BATCH_CHARACTERS
        ):
            yield batch
            batch, size = [], 0
        batch.append(record)
        size += length
    if batch:
        yield batch
