import pytest

from tests.faults.ledger import Ledger


def event(story, seq, *topics):
    return {"id": story, "seq": seq, "topics": [{"topic": topic} for topic in topics]}


@pytest.fixture
def ledger():
    """Of a run in which all went well, provided that the poison is parked."""
    ledger = Ledger({"all": None, "farm": "grain"})
    stories = [{"id": name, "meta": {}} for name in ("wheat", "oil", "corn")]
    stories.insert(0, {"id": "poison", "meta": {"poison": "kills"}})
    ledger.offer(stories)
    ledger.acknowledge(stories[:-1])  # Corn's acknowledgement never came, so it may go either way.
    ledger.receive("all", event("wheat", 1, "grain"))
    ledger.receive("all", event("oil", 2, "crude"))
    ledger.receive("farm", event("wheat", 1, "grain"))
    return ledger


def breaches(ledger):
    return ledger.judge(parked={"poison"}).breaches


def test_a_good_run_has_no_breaches(ledger):
    assert breaches(ledger) == {}


def test_a_story_is_owed_to_each_subscriber_that_it_matches(ledger):
    ledger.acknowledge([{"id": "corn"}])
    assert breaches(ledger) == {"lost to all": {"corn"}}
    ledger.receive("all", event("corn", 3, "grain"))
    assert breaches(ledger) == {"lost to farm": {"corn"}}


def test_a_filter_must_not_leak(ledger):
    ledger.receive("farm", event("oil", 2, "crude"))
    assert breaches(ledger) == {"sent to farm unasked": {"oil"}}


def test_all_the_poison_and_nothing_else_is_parked(ledger):
    assert ledger.judge(parked={"oil"}).breaches == {
        "parked though harmless": {"oil"},
        "poisoned but not parked": {"poison"},
    }


def test_an_event_has_one_number(ledger):
    ledger.receive("all", event("oil", 3, "crude"))
    assert breaches(ledger) == {"numbered twice": {"oil"}}


def test_a_number_has_one_event(ledger):
    ledger.receive("farm", event("corn", 2, "grain"))
    assert breaches(ledger) == {"sequence numbers used twice": {2}}


def test_only_what_was_not_acknowledged_may_come_again(ledger):
    ledger.rewind("all", 1)
    ledger.receive("all", event("oil", 2, "crude"))
    assert (breaches(ledger), ledger.judge({"poison"}).redelivered) == ({}, 1)
    ledger.receive("farm", event("wheat", 1, "grain"))
    assert breaches(ledger) == {"out of order, or sent again once acknowledged": {"wheat"}}
