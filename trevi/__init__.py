"""Feed a TREVI deployment, and subscribe to it.

    with trevi.Client() as client:
        client.feed([{"id": "1", "title": "Wheat exports rise"}])
        for result in client.subscribe("grain-desk", topics=["grain"]):
            print(result.title)

The names below are the whole public API; the modules are not part of it.
"""

from lstc.data.result import Entity, Result, Topic
from lstc.data.story import Story
from lstc.errors import StoryError, TreviError
from trevi.client.client import Client
from trevi.client.manager import SubscriptionManager
from trevi.client.subscription import Subscription
from trevi.protocol.errors import RefusedError, UnreachableError
from trevi.protocol.subscriptions import SubscriptionInfo

__all__ = [
    "Client",
    "Entity",
    "RefusedError",
    "Result",
    "Story",
    "StoryError",
    "Subscription",
    "SubscriptionInfo",
    "SubscriptionManager",
    "Topic",
    "TreviError",
    "UnreachableError",
]
