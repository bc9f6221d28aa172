"""Find the subscriptions that ask for a topic which the live models do not give."""

from trevi.protocol.delivery import ListWantedTopics
from trevi.protocol.lexical import FindMissingTopics
from trevi.protocol.proxy import Servers

_TOPICS_NAMED = 5

Missing = dict[str, list[str]]
"""For each topic, the languages whose stories do not get it."""


def missing_topics(lexical: Servers, delivery: Servers) -> dict[str, Missing]:
    """By name, for each subscription that is starved of any; of many that want a topic, a few."""
    wanted = delivery.call(ListWantedTopics()).subscriptions
    missing = lexical.call(FindMissingTopics(topics=sorted(wanted))).languages if wanted else {}
    starved: dict[str, Missing] = {}
    for topic, languages in missing.items():
        for name in wanted[topic]:
            starved.setdefault(name, {})[topic] = languages
    return dict(sorted(starved.items()))


def describe(subscription: str, missing: Missing) -> str:
    named = [f"{topic!r} ({', '.join(languages)})" for topic, languages in missing.items()]
    rest = f" and {more:,} more" if (more := len(named[_TOPICS_NAMED:])) else ""
    return (
        f"The subscription {subscription!r} asks for topics that the live model lacks: "
        f"{', '.join(named[:_TOPICS_NAMED])}{rest}. "
        "Publish one that has them, or change the filter."
    )
