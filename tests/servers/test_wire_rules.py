"""What each format's own rules mean, from its bytes to the subscriber."""

import itertools
import time

import pytest

from lstc.data.story import digest, story_fields
from lstc.formats.intake import admit
from lstc.formats.wire.documents import xml_items

EMBARGO = "<embargoed>2090-01-01T00:00:00Z</embargoed>"


def read(xml):
    (record,) = xml_items(iter([xml]))
    return admit(record)


def g2(version, management=""):
    return read(
        f'<newsItem guid="a" version="{version}"><itemMeta>{management}</itemMeta>'
        f"<contentMeta><headline>v{version}</headline></contentMeta></newsItem>"
    )


def atom(inner):
    return read(f'<feed xmlns="http://www.w3.org/2005/Atom"><id>f</id>{inner}</feed>')


def entry(hour):
    updated = f"<updated>2020-01-01T{hour:02}:00:00Z</updated>"
    return atom(f"<entry><id>a</id><title>{hour}</title>{updated}</entry>")


def tombstone(hour):
    return atom(f'<deleted-entry ref="a" when="2020-01-01T{hour:02}:00:00Z"/>')


def rss(title, dates):
    return read(
        f"<rss><channel><item><guid>a</guid><title>{title}</title>{dates}</item></channel></rss>"
    )


def published(day):
    return f"<pubDate>{day} 09:00:00 GMT</pubDate>"


@pytest.fixture
def feed(delivery):
    delivery.stamps = itertools.count(time.time_ns() // 1_000)

    def feed(*stories):
        for story in stories:
            delivery.deliver(**story_fields(story))
        return delivery.replay("event", "title")

    return feed


def test_rules_are_no_part_of_a_digest():
    for story in (g2(2), entry(9), rss("A", published("01 Jan 2020"))):
        assert story.wire_rules
        assert digest(story) == digest(story.model_copy(update={"wire_rules": None}))


@pytest.mark.parametrize("order", [1, -1])
def test_higher_g2_version_with_no_embargo_lifts_it(feed, order):
    assert feed(*[g2(1, EMBARGO), g2(2)][::order]) == [("story", "v2")]


def test_lower_or_equal_g2_version_lifts_nothing(feed):
    assert feed(g2(2, EMBARGO), g2(1), g2(2)) == []


def test_g2_kill_with_no_embargo_gives_no_text_away(feed):
    assert feed(g2(1, EMBARGO), g2(2, '<pubStatus qcode="stat:canceled"/>')) == [("kill", "")]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::3])
@pytest.mark.parametrize(("deleted", "last"), [(10, "11"), (11, ""), (12, "")])
def test_newest_of_entries_and_tombstones_stands_in_any_order(feed, order, deleted, last):
    items = [entry(8), tombstone(9), entry(11), tombstone(deleted)]
    assert feed(*(items[at] for at in order))[-1][1] == last


@pytest.mark.parametrize("order", [1, -1])
def test_kill_that_is_no_tombstone_stays_final(feed, order):
    kills = [tombstone(9), tombstone(10).model_copy(update={"wire_rules": None})]
    assert feed(entry(8), *kills[::order], entry(11)) == [("kill", "")]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (published("01 Jan 2020"), published("02 Jan 2020")),
        (published("01 Jan 2020"), "<updated>2020-01-01T10:00:00Z</updated>"),
        ("<updated>2020-01-01T09:00:00</updated>", "<updated>2020-01-01T10:00:00</updated>"),
        ("<updated>2020-01-01T09:00:00</updated>", "<updated>2020-01-01T10:00:00Z</updated>"),
    ],
)
def test_stale_copy_does_not_overwrite_newer_text(feed, older, newer):
    assert feed(rss("new", newer), rss("stale", older)) == [("story", "new")]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (published("01 Jan 2020"), published("01 Jan 2020")),
        (published("01 Jan 2099"), published("01 Jan 2020")),
        (
            published("01 Jan 2020"),
            published("01 Jan 2020") + "<updated>2020-01-01T05:00</updated>",
        ),
    ],
    ids=["same date", "mistyped year", "local time west of Greenwich"],
)
def test_edit_that_is_not_surely_older_goes_out(feed, first, then):
    assert feed(rss("first", first), rss("edited", then))[-1] == ("update", "edited")
