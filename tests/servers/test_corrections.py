"""Editors' corrections in the delivery server."""

from datetime import UTC, datetime

import pytest

from lstc.data.result import Topic
from trevi.protocol.delivery import (
    Correct,
    Cursor,
    FindStory,
    ListCorrections,
    ListRefused,
    SetAside,
)
from trevi.protocol.errors import RefusedError
from trevi.servers.delivery.retention import Retention

LATER = datetime.fromtimestamp(100, UTC)


def correct(delivery, id="1", add=(), remove=(), **fields):
    request = Correct(id=id, add=dict.fromkeys(add), remove=list(remove), **fields)
    return delivery.server.call(request)


def log(delivery, **wanted):
    events = delivery.replay("event", "title", "topics", **wanted)
    return [(event, title, [it.topic for it in topics]) for event, title, topics in events]


def stored(delivery):
    corrections = delivery.server.call(ListCorrections()).corrections
    return [(it.story.status, it.story.title, it.topics) for it in corrections]


def test_retag_reaches_those_who_got_the_story_and_those_who_now_match(delivery):
    delivery.deliver(topics=["grain", "trade"])
    added, kept = correct(delivery, add=["crude"], remove=["grain"]).result.topics
    assert (added.score, added.evidence[0].kind, kept.score) == (1, "editor", 0.9)
    story, retag = ("story", "A", ["grain", "trade"]), ("retag", "A", ["crude", "trade"])
    assert log(delivery, topics=["grain"]) == [story, retag]
    assert log(delivery, topics=["crude"]) == [retag]
    assert log(delivery, topics=["earn"]) == []


def test_editor_outranks_a_rule(delivery):
    delivery.deliver(suppressed=[Topic(topic="crude", score=0.5)])
    result = correct(delivery, add=["crude"]).result
    assert ([it.topic for it in result.topics], result.suppressed) == (["crude"], None)


def test_repeat_sends_nothing_and_a_second_correction_builds_on_the_first(delivery):
    delivery.deliver(topics=["grain"])
    first = correct(delivery, add=["crude", "ship"], remove=["grain"])
    again = correct(delivery, add=["ship", "crude"], remove=["grain"])
    assert (first.retagged, again.retagged, again.result) == (True, False, first.result)
    correct(delivery, add=["grain"], remove=["ship"])
    assert [topics for *_, topics in log(delivery)[1:]] == [["crude", "ship"], ["crude", "grain"]]
    assert stored(delivery) == [("usable", "A", ["crude", "grain"])]


def test_decision_holds_for_later_versions_whose_other_topics_are_not_learnt(delivery):
    delivery.deliver(topics=["grain"])
    correct(delivery, add=["crude"], remove=["grain"])
    assert not correct(delivery, remove=["earn"]).retagged
    delivery.restart()
    delivery.deliver(title="B", topics=["grain", "earn", "ship"])
    assert log(delivery)[2:] == [("update", "B", ["crude", "ship"])]
    assert stored(delivery) == [("usable", "B", ["crude"])]


@pytest.mark.parametrize(("status", "words"), [("canceled", "killed"), ("withheld", "withheld")])
def test_withdrawn_story_loses_its_text_and_cannot_be_corrected(delivery, status, words):
    delivery.deliver(title="Libel")
    correct(delivery, add=["crude"])
    delivery.deliver(title="Withdrawn", status=status)
    assert stored(delivery) == [(status, "", ["crude"])]
    for request in (FindStory(id="1"), Correct(id="1", add={"ship": None})):
        with pytest.raises(RefusedError, match=words):
            delivery.server.call(request)
    assert [title for _, title, _ in log(delivery, topics=["crude"])] in ([""], ["Withdrawn"])


def test_withheld_story_comes_back_corrected_once_its_embargo_ends(delivery, clock):
    delivery.deliver()
    correct(delivery, add=["crude"])
    delivery.deliver(status="withheld")
    delivery.deliver(title="B", embargo=LATER)
    with pytest.raises(RefusedError, match="embargo"):
        correct(delivery, add=["ship"])
    assert stored(delivery) == [("withheld", "", ["crude"])]
    clock.now = 100
    delivery.do_chores()
    assert log(delivery)[-1] == ("update", "B", ["crude"])
    assert stored(delivery) == [("usable", "B", ["crude"])]


def test_embargoed_text_is_never_retagged(delivery):
    delivery.deliver("unseen", embargo=LATER)
    with pytest.raises(RefusedError, match="embargo"):
        correct(delivery, "unseen", add=["crude"])
    delivery.deliver(title="Public")
    delivery.deliver(title="Secret", embargo=LATER)
    assert correct(delivery, add=["crude"]).result.title == "Public"
    assert stored(delivery) == [("usable", "Public", ["crude"])]


def test_corrected_text_outlives_retention(delivery, clock):
    delivery.restart(Retention(seconds=10))
    delivery.deliver("1"), delivery.deliver("2")
    correct(delivery, "1", add=["crude"])
    clock.now = 11
    delivery.do_chores()
    with pytest.raises(RefusedError, match="retention"):
        correct(delivery, "2", add=["crude"])
    correct(delivery, "1", add=["ship"])
    assert stored(delivery) == [("usable", "A", ["crude", "ship"])]
    terms = delivery.subscribe()
    (retag,) = delivery.pull(terms, cursor=Cursor(log=terms.cursor.log, seq=3)).events
    assert (retag.event, retag.title) == ("retag", "A")


def test_story_is_found_by_its_source_or_by_a_versions_id(delivery):
    delivery.deliver(source="ap"), delivery.deliver(), delivery.deliver("a:2", shared_id="a")
    with pytest.raises(RefusedError, match="--source: '', 'ap'"):
        correct(delivery, add=["crude"])
    with pytest.raises(RefusedError, match="'pa' has no story"):
        correct(delivery, add=["crude"], source="pa")
    with pytest.raises(RefusedError, match="No story"):
        correct(delivery, "9", add=["crude"])
    assert correct(delivery, add=["crude"], source="").result.source is None
    assert [correct(delivery, it, add=["ship"]).retagged for it in ("a:2", "a")] == [True, False]
    assert delivery.server.call(FindStory(id="a")).added == ["crude", "ship"]


def test_retag_takes_the_place_of_a_copy_that_was_set_aside(delivery):
    terms = delivery.subscribe(name="hook")
    delivery.deliver()
    delivery.ask(
        SetAside(claim=terms.claim, cursor=(page := delivery.pull(terms)).cursor, reason="no")
    )
    correct(delivery, add=["crude"])
    assert delivery.server.call(ListRefused()).stories == []
    assert [it.title for it in delivery.pull(terms, cursor=page.cursor).events] == ["A"]


def test_corrections_come_in_pages(delivery, monkeypatch):
    monkeypatch.setattr("trevi.servers.delivery.correction_store._MAX_PAGE_BYTES", 1)
    for story in "12":
        delivery.deliver(story)
        correct(delivery, story, add=["crude"])
    pages = [delivery.server.call(ListCorrections(after=after)) for after in range(3)]
    assert [(len(it.corrections), it.position) for it in pages] == [(1, 1), (1, 2), (0, 2)]
