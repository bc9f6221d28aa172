"""The index, following a real delivery server in this process."""

import random

import pytest

from lstc.data.result import Entity, Evidence, Result, Topic
from trevi.desk import index
from trevi.desk.follower import Follower
from trevi.desk.indexing import MIGRATIONS, Indexer
from trevi.protocol.delivery import Correct, Filter
from trevi.servers.database import open_database
from trevi.servers.delivery.retention import Retention


class Desk:
    def __init__(self, delivery, path, database):
        self.delivery, self.path, self.indexer = delivery, path, Indexer(database)
        self.follower = Follower(self)

    def call(self, request):
        return self.delivery.server.call(request)

    def read(self):
        for _ in range(4):
            self.follower.step(self.indexer, wait=0)
        return index.opened(self.path)

    def ids(self, text="", **wanted):
        with self.read() as found:
            return [it.result.id for it in found.latest(Filter(**wanted), text, None, 500).entries]

    def queue(self):
        with self.read() as found:
            return [entry.result.id for entry in found.least_certain(50)]


@pytest.fixture
def desk(delivery, tmp_path):
    with open_database(path := tmp_path / "desk.sqlite", MIGRATIONS) as database:
        yield Desk(delivery, path, database)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("AT&T", ["phones"]),
        ("at&t's", ["phones"]),
        ("covid-19", ["virus"]),
        ("COVID-19 case", ["virus"]),
        ('"cases rise"', ["virus"]),
        ("“rise cases”", []),
        ("sao paulo", ["virus"]),
        ("NOT", ["plain"]),
        ("title:profit", []),
        ('profit"', ["phones"]),
        ("profit - *", ["phones"]),
        ("profit\0", ["phones"]),
        ("(*)", []),
        ("  ", ["plain", "virus", "phones"]),
    ],
)
def test_any_text_is_an_ordinary_query(desk, delivery, text, found):
    delivery.deliver("phones", title="AT&T's profit")
    delivery.deliver("virus", title="Covid-19 cases rise", body="In São Paulo.")
    delivery.deliver("plain", title="Not at T junction", body="19 had covid")
    assert desk.ids(text) == found


def test_no_query_is_a_syntax_error(desk, delivery):
    delivery.deliver(title="wheat")
    chance = random.Random(1)
    pieces = [*"\"'(){}*^:+-,.\0&“ ", "AND", "OR", "NEAR", "keys", "é", "²"]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 8)))
        assert desk.ids(text + " barley", entities=[text + "x"]) == desk.ids(text + " barley") == []


@pytest.mark.parametrize("status", ["canceled", "withheld"])
def test_a_withdrawn_story_loses_its_text_and_stays_under_its_filter(desk, delivery, status):
    delivery.deliver(topics=["grain"], title="Wheat", body="A libel")
    assert desk.ids("libel") == ["1"]
    delivery.deliver(status=status, title="Wheat", body="A libel")
    assert (desk.ids("libel"), desk.ids("wheat"), desk.queue()) == ([], [], [])
    assert desk.ids(topics=["grain"]) == ["1"]
    with desk.read() as found:
        assert (found.story("", "1").result.status, found.story("", "1").result.body) == (
            status,
            "",
        )


def test_embargoed_copy_comes_only_at_its_time(desk, delivery, clock):
    delivery.deliver(title="Budget", embargo="1970-01-01T00:01:00Z")
    assert desk.ids() == []
    clock.now = 61
    delivery.server.tick()
    with desk.read() as found:
        assert found.story("", "1").released.timestamp() == 61


def test_it_forgets_what_retention_removes(desk, delivery, clock):
    delivery.restart(Retention(seconds=10))
    delivery.deliver("old", title="Wheat")
    clock.now = 8
    delivery.deliver("new", title="Wheat")
    assert desk.ids("wheat") == ["new", "old"]
    clock.now = 12
    delivery.server.tick()
    assert desk.ids("wheat") == desk.ids() == ["new"]
    desk.follower.rebuild()
    assert desk.ids() == ["new"]


def test_it_starts_over_after_a_restore(desk, delivery):
    delivery.deliver("before")
    assert desk.ids() == ["before"]
    delivery.path = delivery.path.with_name("other.sqlite")
    delivery.restart()
    delivery.deliver("after")
    assert desk.ids() == ["after"]


def test_a_filter_passes_the_stories_that_it_would_on_the_wire(desk, delivery):
    chance = random.Random(3)
    names = ["Cargill Inc", "The Cargill", "AT&T", "U.S.", "US Steel", "Nestlé SA", "nestle", "&"]
    topics = ["grain", "Crude", "all grain", "earn"]
    for version in range(120):
        entities = [
            Entity(text=text, type="ORG", name=chance.choice([None, *names]), id="Q1")
            for text in chance.sample(names, chance.randrange(3))
        ]
        had = chance.sample(topics, chance.randrange(3))
        delivery.deliver(str(chance.randrange(80)), had, entities=entities, version=str(version))
    sizes = set()
    for _ in range(150):
        wanted = {
            field: chance.sample(choices, chance.choice([0, 0, 1, 2]))
            for field, choices in [
                ("topics", [*topics, "CRUDE"]),
                ("not_topics", topics),
                ("entities", [*names, "q1", "cargill", "steel"]),
            ]
        } | {"min_score": chance.choice([None, None, 0.5, 0.95])}
        terms = delivery.subscribe(filter=Filter(**wanted), from_start=True)
        expected = {event.id for event in delivery.pull(terms, limit=1_000).events}
        assert set(desk.ids(**wanted)) == expected, wanted
        sizes.add(len(expected))
    assert len(sizes) > 20


def test_pages_go_on_past_a_long_run_that_the_filter_leaves_out(desk, delivery, monkeypatch):
    monkeypatch.setattr(index, "MAX_SCANNED", 3)
    for number in range(10):
        delivery.deliver(str(number), ["crude"] if 1 < number < 9 else [])
    seen, before = [], 2**62
    with desk.read() as found:
        while before:
            listing = found.latest(Filter(not_topics=["crude"]), "", before, limit=2)
            seen, before = seen + [it.result.id for it in listing.entries], listing.before
    assert seen == ["9", "1", "0"]


def test_the_least_certain_come_first_until_an_editor_has_settled_them(desk, delivery):
    delivery.deliver("sure", ["grain"])
    delivery.deliver("blank")
    delivery.deliver("foreign", reason="There is no model.")
    delivery.deliver("pair", ["grain", "crude"])
    assert desk.queue() == ["blank", "pair", "sure"]
    desk.call(Correct(id="sure", add={"earn": None}))
    desk.call(Correct(id="blank", add={"earn": None}))
    assert desk.queue() == ["sure", "pair"]
    with desk.read() as found:
        found.mark_reviewed("", "sure")
    assert desk.queue() == ["pair"]


def test_related_stories_are_earlier_ones_that_share_the_most(desk, delivery):
    titles = {"both": "Cargill ships wheat", "one": "Wheat falls", "none": "Oil rises"}
    for name, title in (titles | {"this": "Cargill wheat", "later": "Cargill wheat"}).items():
        delivery.deliver(name, title=title)
    desk.call(Correct(id="both", add={"grain": None}))  # It is no later for that.
    clue = Evidence(kind="lemma", text="wheat/NOUN", weight=1)
    tags = [Topic(topic="grain", score=1, evidence=[clue])], [Entity(text="Cargill", type="ORG")]
    with desk.read() as found:
        related = found.related(Result(seq=4, topics=tags[0], entities=tags[1]), limit=5)
    assert [entry.result.id for entry in related] == ["both", "one"]


def test_file_shrinks_with_the_archive(desk, delivery, clock):
    chance = random.Random(1)
    for number in range(40):
        delivery.deliver(str(number), body=chance.randbytes(40_000).hex(" ", 5))
    desk.ids()
    desk.indexer._db.execute("PRAGMA wal_checkpoint")
    full, clock.now = desk.path.stat().st_size, 100
    delivery.restart(Retention(seconds=50))
    delivery.deliver("fresh")
    delivery.server.tick()
    assert desk.ids() == ["fresh"]
    assert desk.path.stat().st_size < full / 5
