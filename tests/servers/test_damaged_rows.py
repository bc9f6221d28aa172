"""One damaged row stops nothing else, and is never passed over in silence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.data.story import Story
from lstc.data.value import pack
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Filter
from trevi.protocol.errors import RefusedError
from trevi.protocol.parser import ListParked
from trevi.servers.checksums import DamagedRowError, seal, unseal
from trevi.servers.delivery.damage import damaged_rows
from trevi.servers.delivery.retention import Retention
from trevi.servers.parser import journal

STORY = Story(id="1", title="A", body="Wheat rose.", meta={"n": 1})


def damage(server, table, column, old, new=b"\xff"):
    """Change one byte in the first row that has these."""
    cursor = server.database.execute(f"SELECT *, {column} FROM {table} ORDER BY 1")
    rows, key_column = cursor.fetchall(), cursor.description[0][0]
    if isinstance(rows[0][-1], str):  # PostgreSQL's text is always valid UTF-8.
        old, new = old.decode(), "\n" if server.database.file is None else "\udcff"
    key, *_, stored = next(row for row in rows if old in row[-1])
    changed = stored.replace(old, new + old[1:], 1)
    if new == "\udcff":
        changed = changed.encode(errors="surrogateescape")
    with server.database:
        query = f"UPDATE {table} SET {column} = ? WHERE {key_column} = ?"
        server.database.execute(query, (changed, key))
    server.restart()


def parked(delivery):
    return [it.id for it in delivery.server.call(messages.ListRefused()).stories]


@given(st.integers(0, len(seal(STORY)) - 1), st.integers(0, 255))
def test_no_changed_byte_is_read_as_another_story(at, byte):
    stored = bytearray(seal(STORY))
    stored[at] = byte
    try:
        read = unseal(Story, bytes(stored))
    except DamagedRowError:
        read = STORY
    assert read == STORY == unseal(Story, pack(STORY))


@pytest.mark.parametrize("byte", [b"\xff", b"C"])
def test_journal_row_is_parked_and_feeding_it_again_mends_it(parser, byte):
    parser.feed(*"012", body="Wheat")
    with parser.database as database:
        (stored,) = database.execute("SELECT story FROM journal WHERE id = '0'").fetchone()
        changed = stored.replace(b"Wheat", byte + b"heat")
        database.execute("UPDATE journal SET story = ? WHERE id = '0'", (changed,))
    assert len(list(journal.damaged_rows(parser.database))) == 1
    parser.work("analyse")
    assert [job.story.id for job in parser.work("identify")] == ["1", "2"]
    (listed,) = parser.server.call(ListParked()).stories
    assert (listed.id, "damaged" in listed.reason) == ("0", True)
    parser.feed("0", body="Wheat")
    assert ([job.story.body for job in parser.work("analyse")], parser.status()) == (
        ["Wheat"],
        (1, 0),
    )


def test_archived_story_is_a_gap_until_it_is_fed_again(delivery):
    delivery.deliver("1", body="Wheat"), delivery.deliver("2")
    damage(delivery, "results", "result", b"Wheat")
    assert len(list(damaged_rows(delivery.database))) == 1
    assert (delivery.replay("event"), parked(delivery)) == ([("gap",), ("story",)], ["1"])
    delivery.deliver("1", body="Wheat")
    assert (delivery.replay("body")[-1], parked(delivery)) == (("Wheat",), [])


def test_damaged_kill_still_kills_and_does_not_stop_retention(delivery, clock):
    delivery.deliver("1", status="canceled", title="Wheat"), delivery.deliver("2")
    damage(delivery, "results", "result", b"Wheat")
    assert delivery.replay("event", "id") == [("kill", "1"), ("story", "2")]
    delivery.restart(Retention(seconds=1))
    clock.now = 2
    delivery.do_chores()
    assert (delivery.pull(delivery.subscribe()).horizon, parked(delivery)) == (2, [])


def test_damaged_tags_are_taken_from_the_result(delivery):
    delivery.deliver("1", ["grain"]), delivery.deliver("2", ["crude"])
    damage(delivery, "events", "tags", b"grain")
    assert delivery.replay("id", topics=["grain"]) == [("1",)]
    assert (delivery.replay("id", topics=["crude"]), parked(delivery)) == ([("2",)], ["1"])


def test_damaged_embargoed_copy_holds_back_no_other(delivery, clock):
    for story in "12":
        delivery.deliver(story, body="Wheat", embargo="1970-01-01T00:01:00Z")
    damage(delivery, "held", "result", b"Wheat")
    clock.now = 60
    delivery.do_chores()
    assert (delivery.replay("id"), parked(delivery)) == ([("2",)], ["1"])
    delivery.deliver("1", body="Wheat", embargo="1970-01-01T00:01:00Z")
    assert (delivery.replay("id"), parked(delivery)) == ([("2",), ("1",)], [])


@pytest.mark.parametrize("column", ["decision", "topics", "result"])
def test_damaged_correction_stops_neither_its_story_nor_the_others(delivery, column):
    for story in "12":
        delivery.deliver(story)
        delivery.server.call(messages.Correct(id=story, add={"crude": None}))
    damage(delivery, "corrections", column, b"crude")
    listed = delivery.server.call(messages.ListCorrections()).corrections
    assert ([it.story.id for it in listed], parked(delivery)) == (["2"], ["1"])
    assert "crude" in delivery.server.call(messages.FindStory(id="2")).added
    delivery.deliver("1", title="B")
    assert delivery.replay("title")[-1] == ("B",)
    delivery.server.call(messages.Correct(id="1", add={"ship": None}))
    assert parked(delivery) == []


def test_damaged_subscription_is_named_and_keeps_its_place_when_replaced(delivery):
    grain = Filter(topics=["grain"])
    delivery.deliver("before", ["grain"])
    delivery.subscribe(name="desk", filter=grain), delivery.subscribe(name="web")
    delivery.deliver("after", ["grain"])
    damage(delivery, "subscriptions", "filter", b"grain", b"b")
    (warning,) = delivery.server.call(messages.GetDeliveryStatus()).damaged
    assert [warning] == list(damaged_rows(delivery.database))
    with pytest.raises(RefusedError, match="'desk' is damaged"):
        delivery.subscribe(name="desk")
    for terms in ({"name": "web"}, {"name": "desk", "filter": grain, "replace": True}):
        assert [it.id for it in delivery.pull(delivery.subscribe(**terms)).events] == ["after"]
