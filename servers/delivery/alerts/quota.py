"""How many subscriptions somebody who is not an admin may have."""

from trevi.protocol.errors import RefusedError
from trevi.protocol.subscriptions import account_prefix
from trevi.servers.delivery.alerts.edits import Author
from trevi.servers.delivery.routing.subscription_store import SubscriptionStore
from trevi.servers.delivery.routing.subscriptions import DurableSubscription


class Quota:
    """For one step of a request. It counts what it has admitted, which may not be stored yet."""

    def __init__(self, store: SubscriptionStore, author: Author) -> None:
        self._store, self._author = store, author
        self._names: dict[str, set[str]] = {}
        """By account's prefix. The key's own have none."""

    def admit(self, it: DurableSubscription, stored: DurableSubscription | None) -> None:
        """A first destination counts as adding, since `subscribe` itself has no limit."""
        is_added = stored is None or (it.destination and not stored.is_dispatched)
        if not (is_added and self._author.is_restricted):
            return
        names, most = self._held(account_prefix(it.name)), self._author.policy.max_subscriptions
        if len(names) + (it.name not in names) > most:
            raise RefusedError(
                "forbidden",
                f"The limit is {most:,} subscriptions; remove one, or ask the operator for more.",
            )
        names.add(it.name)

    def _held(self, prefix: str) -> set[str]:
        if prefix not in self._names:
            self._names[prefix] = set(
                self._store.names_in_account(prefix)
                if prefix
                else self._store.names_of_key(self._author.owner)
            )
        return self._names[prefix]
