"""Subscriptions, as a terminal shows them."""

from collections.abc import Iterable
from datetime import datetime
from urllib.parse import urlsplit

from trevi.cli.tables import RollingTable, cell, show_table, wanted_by
from trevi.protocol.subscriptions import SubscriptionInfo


def show_subscriptions(subscriptions: Iterable[SubscriptionInfo]) -> None:
    table = RollingTable(Name=3, Query=6, Destination=5, State=3)
    for it in subscriptions:
        state = _state(it)
        table.show(
            cell(it.name, "bold"),
            cell(wanted_by(it)[:300]),
            cell(", ".join(filter(None, [_destination(it), it.digest]))),
            cell(state, "red" if it.failures or it.obstacle else ""),
        )


def show_subscription(it: SubscriptionInfo) -> None:
    facts = {
        "Query": wanted_by(it),
        "Leaves out": (it.first_of_storyline and "all but a storyline's first")
        or (it.no_duplicates and "duplicates"),
        "Destination": it.address() or _destination(it),
        "Digest": it.digest,
        "Next digest": _time(it.next_digest),
        "Template": it.template,
        "Format": it.format,
        "Secret": it.secret,
        "Atom": it.atom,
        "State": _state(it),
        "Waits because": it.obstacle,
        "Last error": it.last_error and f"{_time(it.last_error_at)}: {it.last_error}",
    }
    show_table(["Subscription", ""], [("Name", it.name), *(it for it in facts.items() if it[1])])
    if it.deliveries:
        print()
        rows = [(_time(at.at), at.event, at.id, at.title) for at in it.deliveries]
        show_table(["Sent", "Event", "Id", "Headline"], rows)


def without_secrets(it: SubscriptionInfo) -> SubscriptionInfo:
    hidden = {"secret": None, "atom": None, "notify": it.notify and _destination(it)}
    return it.model_copy(update=hidden)


def _destination(it: SubscriptionInfo) -> str:
    """Without what may be a secret."""
    if it.notify:
        return f"{it.notify.partition('://')[0]}://…"
    return (it.webhook and urlsplit(it.webhook).hostname) or it.email or it.to_dir or "pulled"


def _state(it: SubscriptionInfo) -> str:
    marks = {"paused": it.paused, "failing": it.failures, "blocked": it.obstacle}
    marks[f"{it.behind:,} behind"] = it.behind
    return ", ".join(word for word, holds in marks.items() if holds) or "up to date"


def _time(at: datetime | None) -> str | None:
    return f"{at.astimezone():%Y-%m-%d %H:%M %Z}" if at else None
