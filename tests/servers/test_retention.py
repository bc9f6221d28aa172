"""What retention removes, what it must not, and what the archive costs as it grows."""

from lstc.data.result import Result, Topic
from tests.servers.stores import sqlite_only
from trevi.protocol.delivery import Ack, Deliver, Filter, GetDeliveryStatus, Stamped
from trevi.servers.delivery.retention import Retention


def follow(delivery, terms):
    """Every event from the terms' cursor to the tail."""
    events, page = [], None
    while not page or page.more:
        page = delivery.pull(terms, cursor=page.cursor if page else terms.cursor)
        events += page.events
    return events


def brief(events):
    return [(it.seq, it.event, it.title) for it in events]


def test_only_those_who_missed_something_are_told_of_a_gap(delivery, clock):
    delivery.restart(Retention(seconds=100))
    behind = delivery.subscribe(name="behind")
    delivery.deliver("1"), delivery.deliver("2")
    current = delivery.subscribe(name="current")
    clock.now = 50
    delivery.deliver("3")
    clock.now = 101
    delivery.do_chores()
    delivery.restart()
    assert brief(follow(delivery, behind)) == [(2, "gap", ""), (3, "story", "A")]
    assert brief(follow(delivery, current)) == [(3, "story", "A")]


def test_kills_corrections_and_repeats_outlive_retention(delivery, clock):
    delivery.restart(Retention(seconds=100))
    for story in "123":
        delivery.deliver(story, ["grain"])
    grain, crude = (delivery.subscribe(filter=Filter(topics=[it])) for it in ("grain", "crude"))
    delivery.deliver("1", status="canceled", title="Libellous")
    delivery.deliver("4", ["grain"])
    clock.now = 101
    delivery.do_chores()
    delivery.deliver("1", ["grain"], version="2")
    delivery.deliver("2", ["earn"], title="Corrected")
    delivery.deliver("3", ["grain"])
    assert brief(follow(delivery, grain)) == [
        (4, "kill", ""),
        (5, "gap", ""),
        (6, "update", "Corrected"),
    ]
    assert brief(follow(delivery, crude)) == [(5, "gap", "")]


def test_size_limit_keeps_the_newest_and_gives_room_back(delivery):
    def pages():
        database = delivery.database
        return database.execute("PRAGMA page_count").fetchone()[0] if database.file else 0

    for number in range(100):
        delivery.deliver(str(number), body="x" * 40_000)
    before = pages()
    delivery.restart(Retention(size=405_000))
    delivery.do_chores()
    events = follow(delivery, delivery.subscribe(from_start=True))
    assert [it.id for it in events] == ["gap-90", *map(str, range(90, 100))]
    assert pages() <= before / 4  # PostgreSQL gives room back by itself.


def test_embargoed_copy_is_kept_until_its_time_has_run(delivery, clock):
    delivery.restart(Retention(seconds=1))
    delivery.deliver(embargo="1970-01-01T01:00:00Z")
    for clock.now in (1_000, 3_600):
        delivery.do_chores()
    assert delivery.replay("event") == [("story",)]


@sqlite_only
def test_a_larger_archive_and_more_subscribers_cost_a_story_no_more(delivery):
    """Work is counted in steps of SQLite's virtual machine, which a scan would multiply."""

    def grow(stories, subscribers):
        topics = [Topic(topic="grain", score=1)]
        results = [Result(id=f"{stories}-{it}", title="A", topics=topics) for it in range(stories)]
        delivery.server.call(Deliver(results=[Stamped(stamp=0, result=it) for it in results]))
        wanted = Filter(topics=["grain"])
        return [
            delivery.subscribe(name=f"{stories}-{it}", filter=wanted) for it in range(subscribers)
        ]

    def steps_to_route(story, subscribers):
        steps = []
        delivery.database.set_progress_handler(lambda: steps.append(1), 1)
        delivery.deliver(story, ["grain"])
        delivery.do_chores()
        for terms in subscribers:
            page = delivery.pull(terms)
            assert [it.id for it in page.events] == [story]
            delivery.ask(Ack(claim=terms.claim, cursor=page.cursor))
        delivery.database.set_progress_handler(None, 1)
        return len(steps)

    delivery.restart(Retention(seconds=100, size=10**9))
    small = steps_to_route("a", grow(200, 10))
    assert steps_to_route("b", grow(2_000, 10)) <= 1.1 * small
    assert steps_to_route("c", grow(1, 100)) <= 10 * small
    assert len(delivery.server.call(GetDeliveryStatus()).subscriptions) == 120
