"""Who gets a story: from the stored lists, from the log, and after either has changed."""

import pytest

from lstc.data.result import Entity, Result, Topic
from tests.servers.stores import sqlite_only
from trevi.protocol import delivery as messages
from trevi.protocol.codec import encode_reply
from trevi.protocol.delivery import Filter, Stamped
from trevi.protocol.errors import RefusedError
from trevi.protocol.listener import Peer
from trevi.servers.checksums import seal
from trevi.servers.delivery.retention import Retention
from trevi.servers.delivery.routing.version_search import VersionSearch
from trevi.servers.delivery.schema import MIGRATIONS
from trevi.servers.server_loop import Caller
from trevi.servers.storage.sqlite import open_database
from trevi.servers.tags import Tags

COSTLY = " OR ".join(f"w{number} NEAR/2 sea" for number in range(60))


def read(delivery, terms):
    events, cursor = [], terms.cursor
    while True:
        page = delivery.pull(terms, cursor=cursor)
        events, cursor = events + page.events, page.cursor
        if not page.more:
            return events


def seen(delivery, terms):
    return [(it.id, it.event) for it in read(delivery, terms)]


def without_the_matcher(monkeypatch):
    monkeypatch.setattr(VersionSearch, "passes", lambda *_: pytest.fail("The log was searched."))


def test_pull_reads_the_list_and_gets_only_its_own_kills(delivery, monkeypatch):
    terms = delivery.subscribe(name="farm", query="wheat")
    delivery.deliver("1", title="Wheat rises"), delivery.deliver("2", title="Oil falls")
    delivery.deliver("1", title="Corn rises"), delivery.deliver("2", title="Oil rises")
    delivery.server.call(messages.Correct(id="1", add={"grain": None}))
    without_the_matcher(monkeypatch)
    assert seen(delivery, terms) == [("1", "story"), ("1", "update"), ("1", "retag")]
    delivery.deliver("1", status="canceled"), delivery.deliver("2", status="canceled")
    delivery.do_chores(), delivery.restart()
    assert seen(delivery, terms) == [("1", "kill")]


@pytest.mark.parametrize(
    ("query", "killed"),
    [
        ("anything", "12"),
        ("NOT hushed", "12"),
        ("anything source:ap", "1"),
        ("anything NOT name:Cargill", "2"),
        ('anything name:"Cargill Inc" topic:grain', "1"),
        ("anything meta.slug:hushed urgency:<3 language:pt", "1"),
        ("anything NOT meta.slug:hushed", "2"),
    ],
)
def test_reader_of_erased_text_gets_the_kills_that_pass_the_rest(delivery, query, killed):
    own = {"source": "ap", "language": "pt", "meta": {"slug": "Hushed", "urgency": 1}}
    names = [Entity(text="Cargill Inc", type="ORG")]
    delivery.deliver("1", ["grain"], title="Hushed", entities=names, **own), delivery.deliver("2")
    delivery.deliver("1", status="canceled", source="ap"), delivery.deliver("2", status="canceled")
    delivery.server._archive.eraser.finish()
    replay = delivery.subscribe(query=query, from_start=True)
    assert seen(delivery, replay) == [(story, "kill") for story in killed]
    if file := delivery.database.file:
        assert b"hushed" not in file.read_bytes().lower()


def test_change_applies_from_the_cursor_and_old_stories_keep_their_updates(delivery):
    terms = delivery.subscribe(name="desk", query="wheat")
    delivery.deliver("got", title="Wheat")
    delivery.ask(messages.Ack(claim=terms.claim, cursor=delivery.pull(terms).cursor))
    delivery.deliver("unread", title="Wheat"), delivery.deliver("new", title="Oil")
    with pytest.raises(RefusedError, match=r"another query, 'wheat'.*--replace"):
        delivery.subscribe(name="desk", query="oil")
    terms = delivery.subscribe(name="desk", query="oil", replace=True)
    for story in ("got", "unread", "new"):
        delivery.deliver(story, title="Corrected")
    assert seen(delivery, terms) == [("new", "story"), ("got", "update"), ("new", "update")]


def test_stored_query_holds_for_a_client_that_knows_only_filters(delivery):
    delivery.subscribe(name="farm", query="wheat")
    delivery.deliver("1", title="Wheat"), delivery.deliver("2", title="Oil")
    page = delivery.pull(delivery.subscribe(name="farm"), query=None)
    assert [it.id for it in page.events] == ["1"]


def test_bad_query_is_refused_and_changes_nothing(delivery):
    terms = delivery.subscribe(name="farm", query="wheat")
    for request in (
        messages.Subscribe(name="farm", query="wheat and corn", replace=True),
        messages.Pull(cursor=terms.cursor, query="wheat and corn"),
    ):
        with pytest.raises(RefusedError, match=r"character 7.*write AND") as refusal:
            delivery.ask(request)
        assert refusal.value.code == "invalid"
    assert delivery.pull(terms).events == []


def test_update_finds_its_readers_after_retention(delivery, clock, monkeypatch):
    delivery.restart(Retention(seconds=10))
    terms = delivery.subscribe(name="farm", query="wheat")
    delivery.deliver("1", title="Wheat"), delivery.deliver("1", title="Corn")
    delivery.deliver("2", title="Oil")
    clock.now = 11
    delivery.do_chores()
    assert delivery.database.execute("SELECT seq FROM recipients ORDER BY seq").fetchall() == [
        (2,),
        (3,),
    ]
    delivery.deliver("1", title="Rye"), delivery.deliver("2", title="Gas")
    assert seen(delivery, delivery.subscribe(query="wheat", from_start=True)) == [("gap-3", "gap")]
    without_the_matcher(monkeypatch)
    assert seen(delivery, terms) == [("gap-3", "gap"), ("1", "update")]


@pytest.mark.parametrize(
    "harm", [("UPDATE recipients SET numbers = ?", [b"\t\0\0\0"]), ("DELETE FROM recipients",)]
)
def test_damaged_list_loses_nothing(delivery, harm):
    terms = delivery.subscribe(name="farm", query="wheat")
    delivery.deliver("1", title="Wheat"), delivery.deliver("2", title="Oil")
    with delivery.database:
        delivery.database.execute(*harm)
    delivery.restart()
    delivery.deliver("1", title="Corn"), delivery.deliver("2", title="Gas")
    assert seen(delivery, terms) == [("1", "story"), ("1", "update")]


def test_damaged_query_is_not_read_as_everything(delivery):
    terms = delivery.subscribe(name="farm", query="wheat")
    with delivery.database:
        delivery.database.execute("UPDATE subscriptions SET query = ?", [b"\0"])
    delivery.restart()
    delivery.deliver("1", title="Wheat"), delivery.deliver("2", title="Oil")
    with pytest.raises(RefusedError, match="damaged"):
        delivery.pull(terms, query=None)
    terms = delivery.subscribe(name="farm", query="wheat", replace=True)
    assert seen(delivery, terms) == [("1", "story")]


def test_failed_commit_leaves_no_list_behind(delivery):
    terms = delivery.subscribe(name="farm", query="wheat")
    with delivery.database:  # The third event will collide with it.
        delivery.database.execute("INSERT INTO results VALUES (3, ?)", [b""])
    stories = [Result(title=title) for title in ("Oil", "Wheat", "Gas")]
    with pytest.raises(delivery.database.errors):
        delivery.ask(messages.Deliver(results=[Stamped(stamp=0, result=it) for it in stories]))
    assert delivery.pull(terms).cursor.seq == 0
    delivery.deliver("1", title="Wheat"), delivery.deliver("2", title="Oil")
    assert seen(delivery, terms) == [("1", "story")]


@sqlite_only
def test_subscription_from_before_the_lists_carries_on_from_its_cursor(delivery):
    delivery.stack.close()
    delivery.database.file.unlink()
    with open_database(delivery.database.file, MIGRATIONS[:1]) as old, old:
        for seq, topic in enumerate(["grain", "grain", "crude"], start=1):
            story = Result(id=str(seq), title=topic, topics=[Topic(topic=topic, score=1)])
            old.execute(
                "INSERT INTO stories VALUES (?1, '', ?1, NULL, 0, 'usable', NULL, 1)", [seq]
            )
            tags = seal(Tags(topics=story.topics))
            old.execute("INSERT INTO events VALUES (?1, ?1, 0, 'usable', ?2)", (seq, tags))
            old.execute("INSERT INTO results VALUES (?, ?)", (seq, seal(story)))
        wanted = seal(Filter(topics=["grain"]))
        old.execute("INSERT INTO subscriptions VALUES ('farm', 'ours', '', ?, 1)", [wanted])
    delivery.restart()
    other = delivery.subscribe(name="other", query="topic:earn")
    delivery.deliver("1"), delivery.deliver("3"), delivery.deliver("4", ["grain"])
    farm = delivery.subscribe(name="farm")
    assert seen(delivery, farm) == [("2", "story"), ("1", "update"), ("4", "story")]
    assert seen(delivery, other) == []


def test_costly_query_is_left_to_its_own_pulls_and_goes_in_steps(delivery, monkeypatch):
    terms = delivery.subscribe(name="greedy", query=COSTLY)
    with monkeypatch.context() as patch:
        patch.setattr("lstc.query.tree.Near.matches", lambda *_: pytest.fail("It held up release."))
        delivery.deliver("1", title="w1 a b c sea"), delivery.deliver("2", title="w59 sea")
    steps = delivery.server.answering(messages.Pull(**dict(terms)), Caller(Peer(b"", "ours")))
    assert len(list(steps)) > 2 * 60
    assert seen(delivery, terms) == [("2", "story")]


def test_waiting_pull_sleeps_through_other_peoples_stories(delivery):
    pull = messages.Pull(**dict(delivery.subscribe(name="farm", query="wheat")))
    caller = Caller(Peer(b"", "ours"), can_wait=True)
    delivery.deliver("1", title="Oil")
    assert delivery.server.answer(pull, caller) is None
    delivery.deliver("2", title="Wheat")
    assert [it.id for it in delivery.server.answer(pull, caller).events] == ["2"]


def test_changes_while_the_index_loads_are_kept(delivery, monkeypatch):
    for name in "abc":
        delivery.subscribe(name=name, query="wheat")
    monkeypatch.setattr("trevi.servers.delivery.routing.router._LOADED_A_STEP", 1)
    delivery.restart()
    assert delivery.server.tick()
    changed = [delivery.subscribe(name=name, query="oil", replace=True) for name in "ac"]
    delivery.deliver("1", title="Wheat"), delivery.deliver("2", title="Oil")
    assert [seen(delivery, terms) for terms in changed] == [[("2", "story")]] * 2
    assert seen(delivery, delivery.subscribe(name="b")) == [("1", "story")]


def test_status_lists_the_furthest_behind_and_pages_through_the_rest(delivery, monkeypatch):
    monkeypatch.setattr("trevi.servers.delivery.server._SUBSCRIPTIONS_SHOWN", 2)
    for name in "dcba":
        delivery.subscribe(name=name, query=f"topic:{name} NOT topic:sport")
        delivery.deliver(name)

    def listed(after):
        return [
            it.name for it in delivery.ask(messages.GetDeliveryStatus(after=after)).subscriptions
        ]

    assert list(map(listed, [None, "", "b", "d"])) == [["c", "d"], ["a", "b"], ["c", "d"], []]
    assert delivery.ask(messages.GetDeliveryStatus()).subscription_count == 4
    delivery.ask(messages.Unsubscribe(name="b"))
    wanted = delivery.ask(messages.ListWantedTopics()).subscriptions
    assert wanted == {name: [name] for name in "acd"}


def test_status_fits_a_frame_however_long_the_filters(delivery):
    for name in range(20):
        delivery.subscribe(name=str(name), filter=Filter(topics=["x" * 1_000] * 2_000))
    assert encode_reply(1, delivery.ask(messages.GetDeliveryStatus()))


def test_received_is_the_time_of_intake_through_a_restart(parser, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 86_400.0)
        parser.feed("1")
    parser.restart()
    parser.feed("1")
    parser.work("analyse")
    assert [it.received.isoformat() for it in parser.work("identify")] == [
        "1970-01-02T00:00:00+00:00"
    ]
