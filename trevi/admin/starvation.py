"""Find the subscriptions that ask for a topic which the live models do not give."""

from collections.abc import Iterable

from trevi.protocol.delivery import SubscriptionStatus
from trevi.protocol.lexical import FindMissingTopics
from trevi.protocol.proxy import Servers

_TOPICS_NAMED = 5

Missing = dict[str, list[str]]
"""For each topic, the languages whose stories do not get it."""


def missing_topics(
    lexical: Servers, subscriptions: Iterable[SubscriptionStatus]
) -> dict[str, Missing]:
    """By name, for each subscription that is starved of any."""
    wanted = {it.name: it.filter.topics for it in subscriptions}
    missing: Missing = {}
    if topics := sorted(set().union(*wanted.values())):
        missing = lexical.call(FindMissingTopics(topics=topics)).languages
    return {
        name: starved
        for name, topics in wanted.items()
        if (starved := {topic: missing[topic] for topic in topics if topic in missing})
    }


def describe(subscription: str, missing: Missing) -> str:
    named = [f"{topic!r} ({', '.join(languages)})" for topic, languages in missing.items()]
    rest = f" and {more:,} more" if (more := len(named[_TOPICS_NAMED:])) else ""
    return (
        f"The subscription {subscription!r} asks for topics that the live model lacks: "
        f"{', '.join(named[:_TOPICS_NAMED])}{rest}. "
        "Publish one that has them, or change the filter."
    )
