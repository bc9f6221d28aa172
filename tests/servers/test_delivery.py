"""The delivery server with its real archive."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.data.result import Entity, Result, Topic
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Cursor, Filter, Header, Stamped
from trevi.protocol.errors import RefusedError
from trevi.servers.delivery.rules import Standing, judge


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def test_repeat_is_dropped_even_after_a_restart_and_a_newer_text(delivery):
    delivery.deliver(title="A")
    delivery.deliver(title="B")
    delivery.restart()
    delivery.deliver(title="A", model="another")
    assert delivery.replay("seq", "event", "title") == [(1, "story", "A"), (2, "update", "B")]


def test_story_is_its_source_and_its_id(delivery):
    delivery.deliver(source="ap")
    delivery.deliver(source="pa")
    assert delivery.replay("event") == [("story",), ("story",)]


def test_revisions_with_their_own_ids_are_one_story_by_their_shared_id(delivery):
    delivery.deliver(id="a:1", shared_id="a", version="1")
    delivery.deliver(id="a:2", shared_id="a", version="2")
    assert delivery.replay("id", "event") == [("a:1", "story"), ("a:2", "update")]
    delivery.deliver(id="a:3", shared_id="a", version="3", status="withheld")
    assert delivery.replay("id", "shared_id", "title") == [("a:3", "a", "")]


@pytest.mark.parametrize(("older", "newer"), [("9", "10"), ("1.25", "1.5"), ("rev9", "rev10")])
def test_older_version_that_comes_late_is_not_delivered(delivery, older, newer):
    delivery.deliver(version=newer)
    delivery.deliver(version=older)
    assert delivery.replay("version") == [(newer,)]


def test_stamp_orders_what_has_no_version(delivery):
    delivery.deliver(title="later", stamp=9)
    delivery.deliver(title="earlier", stamp=8)
    assert delivery.replay("title") == [("later",)]


@given(st.permutations([(version, stamp) for version in (2, 10, 11) for stamp in (1, 2)]))
def test_released_versions_only_ever_rise(arrivals):
    standing, released = Standing(), []
    for version, stamp in arrivals:
        decision = judge(
            standing, Stamped(stamp=stamp, result=Result(id="1", version=str(version))), 0
        )
        standing = decision.standing
        released += [(version, stamp)] if decision.release else []
    assert released == sorted(released)
    assert released[-1] == (11, 2)


def test_filter_follows_a_story_that_once_matched(delivery):
    delivery.deliver(version="1", topics=["crude"])
    delivery.deliver(version="2", topics=["grain"])
    delivery.deliver(version="3", topics=["earn"])
    delivery.deliver(id="other", topics=["earn"])
    assert delivery.replay("version", topics=["grain"]) == [("2",), ("3",)]
    assert delivery.replay("version", topics=["ALL Grain", "ship"]) == [("2",), ("3",)]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"entities": ["ibm"]}, "ab"),
        ({"entities": ["International Business Machines"]}, "ab"),
        ({"entities": ["Business Machines"]}, ""),
        ({"entities": ["bank of england"]}, "bc"),
        ({"entities": ["Eng"]}, ""),
        ({"entities": ["IBM"], "topics": ["crude"]}, "b"),
        ({"not_topics": ["grain"]}, "cd"),
        ({"topics": ["grain", "crude"], "not_entities": ["Bank of England"]}, "a"),
        ({"topics": ["grain"], "min_score": 0.5}, "a"),
        ({"min_score": 0.5}, "ab"),
        ({"not_topics": ["grain"], "min_score": 0.5}, ""),
    ],
)
def test_filter_mixes_topics_names_exclusions_and_a_least_score(delivery, wanted, expected):
    ibm = Entity(text="Big Blue", type="ORG", name="International Business Machines", id="IBM")
    bank = Entity(text="The Bank of England", type="ORG")
    for story, scores, entities in [
        ("a", {"grain": 0.9}, [ibm]),
        ("b", {"grain": 0.4, "crude": 0.8}, [ibm, bank]),
        ("c", {"crude": 0.3}, [bank]),
        ("d", {}, []),
    ]:
        topics = [Topic(topic=topic, score=score) for topic, score in scores.items()]
        result = Result(id=story, topics=topics, entities=entities)
        delivery.server.call(messages.Deliver(results=[Stamped(stamp=1, result=result)]))
    assert "".join(story for (story,) in delivery.replay("id", **wanted)) == expected


@pytest.mark.parametrize(
    ("wanted", "text", "passes"),
    [
        ("Big Grain", "Cargill Inc", True),
        ("Cargill", "Cargill Inc", True),
        ("Cargill", "Big Grain", True),
        ("Big Grain Corp.", "Big Grain", True),
        ("cárgill, inc.", "Big Grain", True),
        ("Q1", "Big Grain", True),
        ("Grain", "Big Grain", True),
        ("Grain", "Cargill Inc", False),
        ("Cargill GmbH", "Cargill Inc", False),
    ],
)
def test_catalogue_only_adds_ways_to_ask_for_a_name(delivery, wanted, text, passes):
    known = {"name": "Cargill Inc", "id": "CRG", "other_ids": ["Q1"], "aliases": ["Big Grain"]}
    result = Result(id="a", entities=[Entity(text=text, type="ORG", **known)])
    delivery.server.call(messages.Deliver(results=[Stamped(stamp=1, result=result)]))
    assert bool(delivery.replay("id", entities=[wanted])) == passes


def test_notice_does_not_let_an_excluded_story_through(delivery):
    delivery.deliver(version="1", topics=["sport"])
    delivery.deliver(version="2", status="withheld")
    delivery.deliver(version="3", topics=["sport"])
    assert delivery.replay("version", not_topics=["sport"]) == []


def test_kill_reaches_who_got_the_story_and_it_stays_dead(delivery):
    delivery.deliver(version="2", topics=["grain"])
    delivery.deliver(version="1", status="canceled", title="")
    delivery.deliver(version="3", topics=["grain"])
    assert delivery.replay("seq", "event", topics=["grain"]) == [(2, "kill")]
    assert delivery.replay("event", topics=["crude"]) == []


def test_embargoed_copy_waits_unnumbered_and_only_its_last_version_goes(delivery, clock):
    delivery.deliver(version="1", embargo=at(100))
    delivery.deliver(version="2")
    delivery.deliver(id="free")
    delivery.restart()
    clock.now = 99.9
    delivery.do_chores()
    assert delivery.replay("id") == [("free",)]
    clock.now = 100
    delivery.do_chores()
    assert delivery.replay("seq", "event", "version")[1:] == [(2, "story", "2")]


def test_kill_of_embargoed_copy_gives_none_of_it_away(delivery, clock):
    delivery.deliver(title="secret", embargo=at(100))
    delivery.deliver(title="secret", status="canceled")
    clock.now = 100
    delivery.do_chores()
    assert delivery.replay("event", "title") == [("kill", "")]


def test_withheld_story_is_hidden_until_a_usable_version_comes(delivery):
    delivery.deliver(id="never out", status="withheld")
    delivery.deliver(version="1")
    delivery.deliver(version="2", status="withheld", title="secret")
    assert delivery.replay("event", "status", "title") == [("update", "withheld", "")]
    delivery.deliver(version="3")
    assert delivery.replay("event", "version") == [("update", "2"), ("update", "3")]


def test_notice_fed_back_is_a_repeat(delivery):
    delivery.deliver(title="first")
    delivery.deliver(title="first", status="withheld")
    delivery.deliver(title="corrected")
    delivery.deliver(title="", status="withheld")
    assert delivery.replay("title") == [("",), ("corrected",)]


@pytest.mark.parametrize("notice", ["canceled", "withheld"])
@pytest.mark.parametrize("version", [None, "2", "3"])
def test_notice_that_overtakes_a_version_acts_as_if_it_had_followed(
    delivery, clock, notice, version
):
    delivery.deliver(version="1", stamp=1)
    overtaken = [Header(stamp=2, version="2", embargo=at(100))]
    delivery.deliver(title="secret", status=notice, version=version, stamp=3, overtaken=overtaken)
    delivery.deliver(title="secret", version="2", embargo=at(100), stamp=2)
    clock.now = 100
    delivery.do_chores()
    assert delivery.replay("status", "title") == [(notice, "")]


def test_older_withhold_does_not_stop_the_version_that_it_overtakes(delivery):
    overtaken = [Header(stamp=1, version="2")]
    delivery.deliver(status="withheld", version="1", stamp=2, overtaken=overtaken)
    delivery.deliver(version="2", stamp=1)
    assert delivery.replay("event", "version") == [("story", "2")]


def test_parked_versions_embargo_holds_until_it_is_lifted(delivery, clock):
    clock.now, parked = 50, [Header(stamp=1, embargo=at(100))]
    delivery.deliver(title="2", stamp=2, overtaken=parked)
    assert delivery.replay("title") == []
    delivery.deliver(title="3", stamp=3, overtaken=parked, embargo=at(0))
    delivery.deliver(title="4", stamp=4, overtaken=parked)
    assert delivery.replay("title") == [("3",), ("4",)]


def test_named_subscription_starts_at_the_tail_and_resumes_from_its_ack(delivery):
    delivery.deliver(id="before", topics=["grain"])
    terms = delivery.subscribe(name="desk", filter=Filter(topics=["grain"]))
    for story, topic in [("a", "grain"), ("b", "crude"), ("c", "grain")]:
        delivery.deliver(id=story, topics=[topic])
    page = delivery.pull(terms, limit=1)
    assert ([event.id for event in page.events], page.more) == (["a"], True)
    delivery.ask(messages.Ack(claim=terms.claim, cursor=page.cursor))
    delivery.ask(messages.Ack(claim=terms.claim, cursor=terms.cursor))  # A late one moves nothing.
    delivery.restart()
    again = delivery.subscribe(name="desk", from_start=True)
    assert [event.id for event in delivery.pull(again).events] == ["c"]


def refusal_of(call, *arguments, **options):
    with pytest.raises(RefusedError) as refusal:
        call(*arguments, **options)
    return refusal.value.code


def test_another_filter_needs_replace(delivery):
    delivery.subscribe(name="desk", filter=Filter(topics=["a", "b"]))
    delivery.subscribe(name="desk", filter=Filter(topics=["B", "a"]))
    other = Filter(topics=["c"])
    assert refusal_of(delivery.subscribe, name="desk", filter=other) == "conflict"
    assert delivery.subscribe(name="desk", filter=other, replace=True).filter == other


def test_second_connection_displaces_the_first(delivery):
    first, second = delivery.subscribe(name="desk"), delivery.subscribe(name="desk")
    assert refusal_of(delivery.pull, first) == "displaced"
    assert delivery.pull(second).events == []


def test_subscription_belongs_to_its_key(delivery):
    terms = delivery.subscribe(name="desk")
    for request in (
        messages.Subscribe(name="desk", replace=True),
        messages.Ack(claim=terms.claim, cursor=terms.cursor),
        messages.Unsubscribe(name="desk"),
    ):
        assert refusal_of(delivery.ask, request, key="theirs") == "forbidden"


def test_cursor_from_another_log_or_the_future_is_refused(delivery):
    terms = delivery.subscribe()
    for cursor in (Cursor(log="other", seq=0), Cursor(log=terms.cursor.log, seq=1)):
        assert refusal_of(delivery.pull, terms, cursor=cursor) == "stale_cursor"
