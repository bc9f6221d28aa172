import contextlib
import itertools

import pytest

from lstc.data.result import Result, Topic
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Filter, Stamped
from trevi.protocol.listener import Peer
from trevi.servers.database import open_database
from trevi.servers.delivery.archive import Archive
from trevi.servers.delivery.schema import MIGRATIONS
from trevi.servers.delivery.server import DeliveryServer
from trevi.servers.delivery.subscription_store import SubscriptionStore
from trevi.servers.server_loop import Caller


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


class Delivery:
    def __init__(self, path, clock):
        self.path, self.clock, self.stack = path, clock, contextlib.ExitStack()
        self.stamps = itertools.count()
        self.restart()

    def restart(self, retention=None):
        self.stack.close()
        self.database = database = self.stack.enter_context(open_database(self.path, MIGRATIONS))
        self.server = DeliveryServer(
            Archive(database), SubscriptionStore(database), self.clock, retention
        )

    def deliver(self, id="1", topics=(), stamp=None, overtaken=(), **fields):
        topics = [Topic(topic=topic, label=f"all {topic}", score=0.9) for topic in topics]
        result = Result(id=id, topics=topics, **{"title": "A"} | fields)
        stamp = next(self.stamps) if stamp is None else stamp
        arrival = Stamped(stamp=stamp, result=result, overtaken=overtaken)
        self.server.call(messages.Deliver(results=[arrival]))

    def ask(self, request, key="ours"):
        return self.server.answer(request, Caller(Peer(b"", key)))

    def subscribe(self, key="ours", **terms):
        return self.ask(messages.Subscribe(**terms), key)

    def pull(self, terms, **options):
        return self.ask(messages.Pull(**dict(terms) | options))

    def replay(self, *fields, **wanted):
        events = self.pull(self.subscribe(filter=Filter(**wanted), from_start=True)).events
        return [tuple(getattr(event, field) for field in fields) for event in events]


@pytest.fixture
def delivery(tmp_path, clock):
    delivery = Delivery(tmp_path / "delivery.sqlite", clock)
    with delivery.stack:
        yield delivery
