"""A batch has the effect of its stories one by one, and costs a few statements however large."""

import random

import msgpack
import numpy as np
import pytest

from lstc.data.result import Result
from lstc.data.story import WireRules
from lstc.formats.intake import admit
from lstc.grouping.signing import sign
from tests.servers.conftest import Delivery
from tests.servers.stores import SqliteStores, postgres_only, seeded
from tests.servers.test_alerts import HOOK
from tests.servers.test_grouping import CHESS, FERRY, MORE
from trevi.protocol import codec
from trevi.protocol.delivery import (
    Correct,
    Deliver,
    DeliverPacked,
    FindStory,
    GetDeliveryStatus,
    Pull,
    Stamped,
)
from trevi.protocol.dispatch import Fetch, Ticket, Wanted
from trevi.protocol.errors import RefusedError
from trevi.protocol.listener import Peer
from trevi.protocol.steps import run_to_end
from trevi.protocol.subscriptions import PutSubscriptions, SubscriptionRecord
from trevi.servers.checksums import seal
from trevi.servers.delivery.retention import Retention
from trevi.servers.packing import arrivals
from trevi.servers.server_loop import Caller

TABLES = [
    *("stories", "version_ids", "digests", "awaited", "held", "events", "results", "erasures"),
    *("corrections", "recipients", "grouped", "signatures"),
]


def stamped(stamp, **fields):
    result = Result(**fields)
    return Stamped(stamp=stamp, result=result, signature=sign(result))


def any_version(chance, stamp):
    story, status = str(chance.randrange(25)), chance.choice(["usable"] * 9 + ["withheld"])
    if chance.random() < 0.08:
        rules = WireRules(by_reference=chance.random() < 0.5)
        return stamped(stamp, id=story, source="ap", status="canceled", wire_rules=rules)
    return stamped(
        stamp,
        **chance.choice([{"id": story}, {"id": f"{story}-{stamp}", "shared_id": story}]),
        source=chance.choice(["ap", "ap", "dpa"]),
        status=status,
        version=chance.choice([None, "1", "2"]),
        body=chance.choice([FERRY, CHESS, FERRY + MORE]),
        embargo=chance.choice([None] * 7 + ["1970-01-01T00:01:00Z"]),
    )


def add_hooks(delivery, *queries):
    records = [SubscriptionRecord(name=it, query=it, **HOOK) for it in queries]
    assert not delivery.server.call(PutSubscriptions(subscriptions=records)).refusals


def contents(delivery):
    execute = delivery.database.execute
    tables = {it: sorted(execute(f"SELECT * FROM {it}"), key=lambda row: row[:2]) for it in TABLES}
    turns = execute("SELECT name, seq, turn FROM subscriptions ORDER BY name").fetchall()
    return tables | {"turns": turns, "size": execute("SELECT size FROM log").fetchall()}


@seeded(4)
def test_batches_store_what_single_stories_store_in_sqlite(delivery, clock, tmp_path, seed):
    singly, chance = Delivery(SqliteStores(tmp_path).fresh(), clock), random.Random(seed)
    arrivals = [any_version(chance, stamp) for stamp in range(120)]
    arrivals += arrivals[::10]
    with singly.stack:
        singly.database.execute("PRAGMA synchronous = OFF")
        for each, size in ((delivery, 44), (singly, 1)):
            clock.now = 0
            each.deliver("3", source="ap", stamp=0)
            each.server.call(Correct(id="3", add={"ships": None}))
            add_hooks(each, "ferry", "chess", "ministry")
            with each.database:
                each.database.execute("UPDATE subscriptions SET turn = 0")
            for at in range(0, len(arrivals), size):
                each.server.call(Deliver(results=arrivals[at : at + size]))
        clock.now = 60
        for each in (delivery, singly):
            each.do_chores()
        assert contents(delivery) == contents(singly)
        assert any(original for *_, original in contents(singly)["grouped"])


@pytest.mark.parametrize("part", ["content", "tags"])
@pytest.mark.parametrize("damage", [b"", bytes(4), msgpack.packb({"id": "2"})])
def test_a_packed_result_that_is_not_sealed_is_refused_with_its_batch(delivery, part, damage):
    sound, other = arrivals([stamped(0, id="1"), stamped(1, id="2")])
    other = other.model_copy(update={"result": other.result.model_copy(update={part: damage})})
    with pytest.raises(RefusedError, match="'2' is not sealed"):
        delivery.server.call(DeliverPacked(results=[sound, other]))
    assert delivery.replay("id") == []


def test_delivery_alone_gives_a_result_its_number_kind_and_group(delivery):
    own = {"seq": 9, "event": "retag", "storyline": "s7", "duplicate_of": {"id": "0"}}
    delivery.server.call(Deliver(results=[stamped(0, id="1", **own)]))
    assert delivery.replay(*own) == [(1, "story", "s1", None)]


def test_a_corrected_story_keeps_its_kind_of_event_past_retention(delivery, clock):
    delivery.restart(Retention(seconds=10))
    delivery.deliver("1")
    delivery.server.call(Correct(id="1", add={"crude": None}))
    delivery.deliver("1", version="2")
    clock.now = 11
    delivery.do_chores()
    assert delivery.server.call(FindStory(id="1")).result.event == "update"


def test_meta_may_hold_subclasses_of_text_and_numbers(delivery):
    meta = {"score": np.float64(0.5), "desk": np.str_("news"), "rank": type("Rank", (int,), {})(2)}
    assert admit({"title": "A", "meta": meta}).meta == meta
    request = Deliver(results=[stamped(0, id="1", meta=meta)])
    sent = codec.decode(codec.encode_request(1, request)).request({"deliver": Deliver})
    delivery.server.call(request)
    assert delivery.replay("meta") == [(sent.results[0].result.meta,)] == [(meta,)]


def test_statements_do_not_grow_with_a_batch(delivery, monkeypatch):
    readers = [delivery.subscribe(name="all"), delivery.subscribe(name="sea", query="ferry")]
    add_hooks(delivery, "chess")
    statements, execute = [], delivery.database.execute
    counting = lambda *arguments: statements.append(1) or execute(*arguments)  # noqa: E731
    monkeypatch.setattr(delivery.database, "execute", counting)

    def cost(size, version):
        statements.clear()
        ids = [f"{size}-{it}" for it in range(size)]
        results = [stamped(0, id=it, version=version, body=FERRY) for it in ids]
        delivery.server.call(Deliver(results=results))
        for at, terms in enumerate(readers):
            page = delivery.pull(terms)
            assert [it.id for it in page.events] == ids
            readers[at] = terms.model_copy(update={"cursor": page.cursor})
        return len(statements)

    cost(1, "1")
    for version in "12":  # New stories, and then their updates.
        assert cost(64, version) <= cost(2, version) + 1 < 50


@pytest.mark.parametrize("fields", [{}, {"meta": {"seq": 9}, "version": "2", "source": "ap"}])
def test_a_stored_event_is_sent_just_as_a_decoded_one(delivery, fields):
    """Its map has a longer header from 16 entries, and a row from the release has no seq."""

    def sent():
        pull = Pull(**dict(delivery.subscribe(from_start=True)))
        reply = run_to_end(delivery.server.answering(pull, Caller(Peer(b"", "ours"))))
        return msgpack.unpackb(codec.encode_reply(1, reply))["result"]

    more = {"model": "m", "lexicon": 1, "language": "en", "reason": "r", "countries": ["NO"]}
    for count in range(len(more) + 1):
        delivery.deliver(str(count), **fields, **dict(list(more.items())[:count]))
    page = delivery.pull(delivery.subscribe(from_start=True))
    assert sent() == page.to_record()
    with delivery.database:
        rows = [(seal(it.model_copy(update={"seq": 0})), it.seq) for it in page.events]
        delivery.database.executemany("UPDATE results SET result = ? WHERE seq = ?", rows)
    assert sent() == page.to_record()


@postgres_only
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_batch_cut_off_at_its_commit_is_stored_once(
    delivery, postgres, monkeypatch, is_committed
):
    terms = delivery.subscribe(name="sea", query="ferry")
    batch = Deliver(results=[stamped(0, id=it, body=FERRY) for it in "12"])
    database, news = delivery.database, delivery.server.news()
    end = type(database).__exit__

    def cut_off(*arguments):
        if is_committed:
            end(*arguments)
        postgres.execute(
            f"SELECT pg_terminate_backend({database.connection.info.backend_pid}, 9000)"
        )
        database.execute("SELECT 1")

    with monkeypatch.context() as patch:
        patch.setattr(type(database), "__exit__", cut_off)
        with pytest.raises(database.errors):
            delivery.server.call(batch)
    with pytest.raises(database.errors):
        delivery.server.call(batch)
    assert delivery.server.news() != news  # The loop asks, and could not handle an error there.
    delivery.restart()
    delivery.server.call(batch)
    events = delivery.pull(terms).events
    assert [(it.seq, it.id, it.storyline) for it in events] == [(1, "1", "s1"), (2, "2", "s1")]
    assert delivery.server.call(GetDeliveryStatus()).parked == 0


@postgres_only
def test_a_replaced_server_does_not_call_its_successors_events_stale(delivery, postgres):
    """A subscriber would take that for a restore, and go on from the end of the log."""
    terms, database = delivery.subscribe(), delivery.database
    postgres.execute(f"SELECT pg_terminate_backend({database.connection.info.backend_pid}, 9000)")
    with pytest.raises(database.errors):
        delivery.pull(terms, cursor=terms.cursor.model_copy(update={"seq": 1}))
    wanted = Wanted(ticket=Ticket(name="hook", token="t", turn=1), seq=1)
    with pytest.raises(database.errors):
        delivery.server.call(Fetch(wanted=[wanted]))
