"""What one store could hold and the other not: odd text, long keys and large numbers."""

import random

import pytest

from tests.servers.stores import postgres_only
from trevi.protocol import delivery as messages
from trevi.protocol.errors import RefusedError
from trevi.protocol.subscriptions import ListSubscriptions, PutSubscriptions, SubscriptionRecord


def incompressible(size):
    """Of that many bytes."""
    return "".join(map(chr, random.Random(0).sample(range(0x20000, 0x2A000), size // 4)))


def test_any_text_is_a_key(delivery):
    odd = ["a", "a\0", "a\1", "a\0b", "B", "é", "'?$1%s"]
    for text in odd:
        delivery.deliver(text, [text], source=text, version=text)
        delivery.server.call(messages.Correct(id=text, add={text + "!": None}))
    assert delivery.replay("id", "source")[::2] == [(text, text) for text in odd]
    assert delivery.server.call(messages.FindStory(id="a\0")).added == sorted(t + "!" for t in odd)


def test_subscriptions_are_listed_in_one_order_whatever_the_locale(delivery):
    names = ["b", "B", "a-b", "a b", "ab", "é", "z", "\U0001f4f0", "\uffee"]
    for name in names:
        delivery.subscribe(name=name)
    listed = delivery.ask(ListSubscriptions()).subscriptions
    assert [it.name for it in listed] == sorted(names)


def test_stamps_and_times_keep_every_digit(delivery, clock):
    clock.now = 1_800_000_000.25
    delivery.server.call(messages.ConfirmClock())
    delivery.deliver(title="New", stamp=2**62 + 1, embargo="2027-01-15T08:00:00.5Z")
    delivery.deliver(title="Old", stamp=2**62)
    delivery.do_chores()
    assert delivery.replay("title") == []
    clock.now += 0.25
    delivery.do_chores()
    page = delivery.pull(delivery.subscribe(from_start=True))
    assert ([it.title for it in page.events], page.released) == (["New"], [clock.now])


def test_the_longest_keys_fit_every_index(delivery):
    terms = delivery.subscribe(name=incompressible(2_600))
    delivery.deliver(incompressible(1_300), source=incompressible(1_300))
    page = delivery.pull(terms)
    delivery.ask(messages.SetAside(claim=terms.claim, cursor=page.cursor, reason="No."))
    assert delivery.server.call(messages.RetryRefused()).count == 1


@postgres_only
def test_a_key_too_long_to_index_is_refused_and_is_no_outage(delivery):
    long = incompressible(3_000)
    with pytest.raises(RefusedError, match="2,600 bytes"):
        delivery.subscribe(name=long)
    with pytest.raises(RefusedError, match="2,600 bytes"):
        delivery.deliver(long)
    records = [SubscriptionRecord(name=name, query="wheat") for name in (long, "farm")]
    (refusal,) = delivery.ask(PutSubscriptions(subscriptions=records)).refusals
    assert (refusal.index, refusal.code) == (0, "invalid")
    assert [it.name for it in delivery.ask(ListSubscriptions()).subscriptions] == ["farm"]
