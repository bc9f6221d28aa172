"""Feed a TREVI deployment, and subscribe to it.

    with trevi.Client() as client:
        client.feed([{"id": "1", "title": "Wheat exports rise"}])
        for result in client.subscribe("grain-desk", topics=["grain"]):
            print(result.title)

The names below are the whole public API; the modules are not part of it.
"""

from lstc.errors import StoryError, TreviError
from lstc.result import Result
from lstc.story import Story
from protocol.errors import RefusedError, UnreachableError
from trevi.client import Client
from trevi.subscription import Subscription

__all__ = [
    "Client",
    "RefusedError",
    "Result",
    "Story",
    "StoryError",
    "Subscription",
    "TreviError",
    "UnreachableError",
]
