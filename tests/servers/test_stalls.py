"""Long work goes in steps, and none of it is quadratic. Costs are counts, not times."""

import msgpack
import pytest

from lstc.data.result import Entity, Result
from lstc.data.value import unpack
from trevi.protocol import codec
from trevi.protocol.delivery import Deliver, Filter, GetDeliveryStatus, Page, Pull, Stamped
from trevi.protocol.errors import RefusedError
from trevi.protocol.listener import Peer
from trevi.protocol.parser import Feed
from trevi.protocol.steps import run_to_end
from trevi.servers.delivery.retention import Retention
from trevi.servers.parser.queue import Ticket, WorkQueue
from trevi.servers.server_loop import Caller
from trevi.servers.tags import Tags


def deliver_all(delivery, results):
    stamped = [Stamped(stamp=next(delivery.stamps), result=it) for it in results]
    delivery.server.call(Deliver(results=stamped))


def take(number):
    return Result(id="blog", title=str(number), entities=[Entity(text=f"N{number}", type="ORG")])


def test_each_version_of_a_live_blog_is_matched_once(delivery, monkeypatch):
    tried, document = [], Tags.document
    monkeypatch.setattr(Tags, "document", lambda tags: tried.append(1) or document(tags))
    deliver_all(delivery, map(take, range(300)))
    terms = delivery.subscribe(filter=Filter(entities=["N301"]), from_start=True)
    pages = [delivery.pull(terms)]
    for number in range(300, 303):
        deliver_all(delivery, [take(number)])
        pages.append(delivery.pull(terms, cursor=pages[-1].cursor))
    assert [it.title for page in pages for it in page.events] == ["301", "302"]
    assert len(tried) < 320
    assert delivery.replay("title", entities=["N301"]) == [("301",), ("302",)]


def started_replay(delivery):
    request = Pull(**dict(delivery.subscribe(from_start=True)))
    next(steps := delivery.server.answering(request, Caller(Peer(b"", "ours"))))
    return lambda: unpack(Page, run_to_end(steps).content)


def test_kill_between_two_steps_of_a_pull_is_obeyed(delivery):
    delivery.deliver("1"), delivery.deliver("2")
    finish = started_replay(delivery)
    delivery.deliver("1", status="canceled"), delivery.deliver("2", status="canceled")
    delivery.do_chores()
    assert [it.event for it in finish().events] == ["kill", "kill"]


def test_retention_between_two_steps_of_a_pull_is_a_gap_and_no_damage(delivery, clock):
    delivery.restart(Retention(seconds=1))
    delivery.deliver("1"), delivery.deliver("2")
    finish = started_replay(delivery)
    clock.now = 2
    delivery.do_chores()
    page = finish()
    events = page.events + delivery.pull(delivery.subscribe(), cursor=page.cursor).events
    assert [it.id for it in events] == ["gap-2"]
    assert not delivery.server.call(GetDeliveryStatus()).damaged


def test_embargoes_go_without_a_rest_and_pass_those_that_must_wait(delivery, clock):
    deliver_all(delivery, (Result(id=str(it), embargo="1970-01-01T00:01:00Z") for it in range(450)))
    delivery.server._cleared = lambda due: [it for it in due if int(it[1]) >= 150]
    clock.now = 60
    delivery.do_chores()
    assert delivery.server.call(GetDeliveryStatus()).embargoed == 150


def test_story_full_of_numbers_is_taken(parser):
    story = {"title": "A", "meta": {"whole": [7] * 400_000, "parts": [0.5] * 100}}
    (receipt,) = parser.server.call(Feed(stories=[story])).receipts
    assert receipt.error is None


def test_large_story_lets_small_ones_pass_for_a_minute():
    queue, second = WorkQueue(lambda size: 1, clock=lambda: 0), 10**6
    for at, size in [(0, 400_000), (1, 2_000), (59, 2_000), (61, 2_000)]:
        queue.put(Ticket(at * second, ("", str(at)), size))
    lent = [queue.lend(holder, credit=1).tickets[0].stamp // second for holder in range(4)]
    assert lent == [1, 59, 0, 61]


def test_large_frame_is_decoded_in_steps_to_the_same_message():
    request = Feed(stories=[{"title": "A" * 100_000, "n": [1, {"b": None}]}] * 20 + [[], "x"])
    frame = codec.encode_request(1, request)
    assert len(list(codec.decoding(frame))) > 20
    assert codec.decode(frame).request({"feed": Feed}) == request
    for bad in (frame[:-1], frame + b"\x00", msgpack.packb({1: frame})):
        with pytest.raises(RefusedError, match="not one msgpack map"):
            codec.decode(bad)
