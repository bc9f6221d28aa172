import contextlib
import itertools
import math

import pytest

from lstc.data.model_card import Card
from lstc.data.result import Result, Topic
from lstc.grouping.signing import sign
from lstc.grouping.window import warm_up
from tests.servers.stores import PostgresStores, SqliteStores
from trevi.protocol import delivery as messages
from trevi.protocol import parser as parser_messages
from trevi.protocol.delivery import Filter, Stamped
from trevi.protocol.destinations import SendingPolicy
from trevi.protocol.lexical import Catalogue, LiveModel
from trevi.protocol.listener import Peer
from trevi.servers.delivery.archive import Archive
from trevi.servers.delivery.clock import ClockReading
from trevi.servers.delivery.clock_guard import ClockGuard
from trevi.servers.delivery.routing.subscription_store import SubscriptionStore
from trevi.servers.delivery.server import DeliveryServer
from trevi.servers.parser.dispatch import Dispatcher
from trevi.servers.parser.journal import Journal
from trevi.servers.parser.server import ParserServer
from trevi.servers.server_loop import Caller


class Clock:
    now = error = booted_at = 0.0

    def read(self):
        return ClockReading(self.now + self.error, self.now - self.booted_at, str(self.booted_at))

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def scratch_database(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def stores(request, tmp_path):
    """Empty stores. A test of SQLite's files asks for one kind, with `sqlite_only`."""
    if request.param == "sqlite":
        return SqliteStores(tmp_path)
    return PostgresStores(request.getfixturevalue("scratch_database"))


class Delivery:
    def __init__(self, stores, clock):
        self.stores, self.clock, self.stack = stores, clock, contextlib.ExitStack()
        self.stamps, self.policy = itertools.count(), SendingPolicy()
        warm_up()
        self.restart()

    def restart(self, retention=None):
        self.stack.close()
        self.database = database = self.stack.enter_context(self.stores.open("delivery"))
        self.server = DeliveryServer(
            Archive(database),
            SubscriptionStore(database),
            ClockGuard(database, self.clock.read),
            retention,
            policy=lambda: self.policy,
        )

    def deliver(self, id="1", topics=(), stamp=None, overtaken=(), **fields):
        topics = [Topic(topic=topic, label=f"all {topic}", score=0.9) for topic in topics]
        result = Result(id=id, topics=topics, **{"title": "A"} | fields)
        stamp = next(self.stamps) if stamp is None else stamp
        signature = sign(result) if result.body else None
        arrival = Stamped(stamp=stamp, result=result, overtaken=overtaken, signature=signature)
        self.server.call(messages.Deliver(results=[arrival]))

    def do_chores(self):
        while self.server.tick():
            pass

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
def delivery(stores, clock, monkeypatch):
    """No outcome depends on the machine's speed: chores go a step at a time, and pages whole."""
    monkeypatch.setattr("trevi.servers.delivery.loading._SLICE_S", -1)
    monkeypatch.setattr("trevi.servers.delivery.erasure._SLICE_S", -1)
    monkeypatch.setattr("trevi.servers.delivery.routing.log_reader._MAX_PAGE_S", math.inf)
    monkeypatch.setattr("gc.freeze", lambda: None)
    delivery = Delivery(stores, clock)
    with delivery.stack:
        yield delivery


CARD = Card(method="lstc", language="en", pipeline="p", pipeline_version="1", examples=1, topics=[])


def catalogue(model):
    return Catalogue(revision=1, lexicon=3, models={"en": LiveModel(id=model, card=CARD)})


class Parser:
    def __init__(self, stores, clock):
        self.stores, self.clock, self.stack = stores, clock, contextlib.ExitStack()
        self.catalogue = catalogue("m1")
        self.restart()

    def restart(self, max_backlog=10_000, min_free_mb=0):
        self.stack.close()
        self.database = self.stack.enter_context(self.stores.open("parser"))
        self.server = ParserServer(
            Journal(self.database),
            Dispatcher(30, self.clock),
            lambda: self.catalogue,
            default_language="en",
            max_backlog=max_backlog,
            min_free_mb=min_free_mb,
        )

    def feed(self, *ids, **fields):
        stories = [{"id": each, "title": "A", **fields} for each in ids]
        return self.server.call(parser_messages.Feed(stories=stories)).receipts

    def ask(self, stage, request):
        return self.server.answer(request, Caller(Peer(stage.encode(), "key")))

    def lease(self, stage):
        worker = parser_messages.WorkerId(host="h", pid=1)
        lease = self.ask(stage, parser_messages.TakeLease(stage=stage, worker=worker, credit=1_000))
        self.ask(stage, parser_messages.Begin(lease=lease.id))
        return lease

    def work(self, stage):
        lease = self.lease(stage)
        analyses = [None] * len(lease.jobs)
        self.ask(stage, parser_messages.Finish(lease=lease.id, analyses=analyses, lexicon=3))
        return lease.jobs

    def status(self):
        status = self.server.call(parser_messages.GetParserStatus())
        return status.backlog, status.parked


@pytest.fixture
def parser(stores, clock):
    parser = Parser(stores, clock)
    with parser.stack:
        yield parser
