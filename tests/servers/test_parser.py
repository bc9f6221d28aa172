"""The parser server with its real journal, and the test in the place of its workers."""

import random
import time

import pytest

from lstc.data.result import Result
from lstc.data.story import Story
from tests.servers.conftest import Parser, catalogue
from tests.servers.stores import sqlite_only
from trevi.protocol import parser as messages
from trevi.protocol.errors import RefusedError
from trevi.protocol.listener import Peer
from trevi.protocol.proxy import DEFAULT_TIMEOUT_S
from trevi.servers.parser.dispatch import MAX_SILENCE_S, Dispatcher
from trevi.servers.parser.journal import Journal
from trevi.servers.parser.meter import Meter
from trevi.servers.parser.previews import MAX_DRAFTS
from trevi.servers.parser.queue import MAX_ATTEMPTS, Ticket
from trevi.servers.parser.schema import MIGRATIONS
from trevi.servers.server_loop import Caller
from trevi.servers.storage.database import MAX_KEY_BYTES
from trevi.servers.storage.sqlite import open_database


def ids(jobs):
    return [job.story.id for job in jobs]


def test_bad_story_gets_its_own_receipt(parser):
    stories = [{"id": "1", "title": "A"}, {"id": "2"}, "text", {"id": "3", "title": "A"}]
    receipts = parser.server.call(messages.Feed(stories=stories)).receipts
    assert [receipt.id for receipt in receipts] == ["1", None, None, "3"]
    assert "no text" in receipts[1].error


def test_story_stays_in_the_journal_until_it_is_delivered(parser):
    parser.feed("1", "2", "1")
    assert ids(parser.work("analyse")) == ["1", "2"]
    parser.restart()
    assert ids(parser.work("analyse")) == ids(parser.work("identify")) == ["1", "2"]
    parser.restart()
    assert parser.status() == (0, 0)


def test_both_stages_use_the_model_of_the_first_lease(parser):
    parser.feed("1")
    parser.feed("2", language="pt-BR")
    parser.work("analyse")
    parser.catalogue = catalogue("m2")
    jobs = parser.work("identify")
    assert [(job.model, job.language, job.lexicon) for job in jobs] == [
        ("m1", "en", 3),
        (None, "pt", 3),
    ]


def test_stories_wait_for_a_model_and_kills_do_not(parser):
    parser.catalogue = None
    parser.feed("1")
    parser.feed("2", status="canceled")
    assert (ids(parser.work("analyse")), ids(parser.work("identify"))) == ([], ["2"])


def test_versions_of_one_story_go_in_the_order_fed(parser):
    parser.feed("1", version=1)
    parser.feed("1", version=2)
    for version in "12":
        assert [job.story.version for job in parser.work("analyse")] == [version]
        assert parser.work("analyse") == []
        parser.work("identify")


def test_notice_carries_the_headers_of_what_it_overtakes(parser):
    parser.feed("1", "other", version=7, embargo="2030-01-01T00:00:00Z")
    parser.feed("1", status="canceled")
    (kill,) = parser.work("identify")
    assert [(it.version, it.embargo.year) for it in kill.overtaken] == [("7", 2030)]


def test_full_backlog_refuses_stories_but_takes_kills(parser):
    parser.restart(max_backlog=2)
    parser.feed("1", "2")
    with pytest.raises(RefusedError, match="trevi scale"):
        parser.feed("3")
    assert parser.feed("1", status="canceled")[0].id == "1"
    mixed = [{"id": "4", "title": "A"}, {"id": "2", "status": "canceled"}]
    with pytest.raises(RefusedError):
        parser.server.call(messages.Feed(stories=mixed))
    assert ids(parser.work("identify")) == ["1", "2"]


def test_story_is_not_clear_while_a_notice_or_a_later_embargo_waits(parser):
    parser.feed("killed", status="canceled")
    parser.feed("extended", embargo="2999-01-01T00:00:00Z")
    parser.feed("corrected", embargo="2000-01-01T00:00:00Z")
    stories = [("", it) for it in ("killed", "extended", "corrected", "absent")]
    assert parser.server.call(messages.Clear(stories=stories)).stories == stories[2:]


@pytest.mark.parametrize("jump_s", [0, 10**11])
def test_version_carries_the_embargo_that_waits_behind_it(parser, monkeypatch, jump_s):
    parser.feed("1", version=1, embargo="2000-01-01T00:00:00Z")
    parser.feed("1", version=2, embargo="2999-01-01T00:00:00Z")
    parser.feed("1", version=3)
    parser.work("analyse")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + jump_s)
    assert [it.version for it in parser.work("identify")[0].overtaken] == ["2"]


@sqlite_only
def test_nearly_full_disk_refuses_stories_but_takes_kills_and_drains(parser):
    parser.feed("1")
    parser.restart(min_free_mb=10**12)
    with pytest.raises(RefusedError, match="nearly full") as refusal:
        parser.feed("2")
    assert refusal.value.code == "unavailable"
    parser.feed("3", status="canceled")
    parser.work("analyse")
    assert ids(parser.work("identify")) == ["3", "1"]


def test_silent_worker_is_forgotten_unless_it_has_work(parser, clock):
    parser.feed("1")
    parser.lease("analyse"), parser.lease("identify")
    clock.now = MAX_SILENCE_S + 1
    parser.server.tick()
    assert [it.stage for it in parser.server.call(messages.GetParserStatus()).workers] == [
        "analyse"
    ]


def test_analysis_pauses_while_identifiers_are_behind(parser, monkeypatch):
    monkeypatch.setattr("trevi.servers.parser.dispatch.MAX_ANALYSES", 10)
    parser.feed(*range(10))
    parser.work("analyse")
    parser.feed("next")
    assert parser.work("analyse") == []
    parser.lease("identify")  # Those that are being identified wait no longer.
    assert ids(parser.work("analyse")) == ["next"]


def test_parked_story_outlives_a_restart_blocks_nothing_and_can_be_retried(parser):
    parser.feed("1", version=1)
    parser.feed("1", version=2)
    for _ in range(MAX_ATTEMPTS):
        parser.ask("analyse", messages.Abandon(lease=parser.lease("analyse").id, fault="it broke"))
    parser.server.tick()
    assert [job.story.version for job in parser.work("analyse")] == ["2"]
    parser.work("identify")
    parser.restart()
    (parked,) = parser.server.call(messages.ListParked()).stories
    assert (parser.status(), parked.id) == ((0, 1), "1")
    assert "it broke" in parked.reason
    assert parser.server.call(messages.Retry(id="1")).count == 1
    assert (parser.status(), ids(parser.work("analyse"))) == ((1, 0), ["1"])


@pytest.mark.parametrize(("source", "left"), [("ap", ["", "dpa"]), ("", ["ap", "dpa"]), (None, [])])
def test_retry_that_names_a_source_leaves_the_others_parked(parser, source, left):
    parser.feed("1"), parser.feed("1", source="ap"), parser.feed("1", source="dpa")
    while parser.status() != (0, 3):
        parser.ask("analyse", messages.Abandon(lease=parser.lease("analyse").id, fault="it broke"))
        parser.server.tick()
    assert parser.server.call(messages.Retry(id="1", source=source)).count == 3 - len(left)
    assert [it.source for it in parser.server.call(messages.ListParked()).stories] == left


def test_only_as_many_idle_workers_are_woken_as_there_is_work_for(parser):
    def take(peer):
        stage = "analyse" if peer.route[0] % 2 else "identify"
        request = messages.TakeLease(stage=stage, worker={"host": "h", "pid": 1}, credit=9)
        return parser.server.answer(request, Caller(peer, can_wait=True))

    peers = [Peer(bytes([number]), "key") for number in range(128)]
    assert not any(map(take, peers))
    assert not list(parser.server.to_wake(peers))
    parser.feed("1", "2"), parser.feed("3", status="canceled")
    woken = {it.route[0]: ids(take(it).jobs) for it in parser.server.to_wake(peers[2:])}
    assert woken == {3: ["1"], 5: ["2"], 2: ["3"]}


def test_kill_loses_what_it_quotes_of_a_queued_version(parser):
    parser.feed("1", body="Wheat rose.")
    parser.feed("1", body="Unfounded.\nWheat rose.", status="canceled")
    assert [job.story.body for job in parser.work("identify")] == ["Unfounded."]
    assert parser.work("analyse") == []


def test_identifier_outlasts_a_silent_delivery_however_short_the_deadline(clock):
    (dispatcher := Dispatcher(0.1, clock)).admit(Ticket(1, ("", "1"), size=0, urgent=True))
    dispatcher.enlist("a", messages.WorkerId(host="h", pid=1), "identify")
    assert dispatcher.lend("a", 1).allowance_s > DEFAULT_TIMEOUT_S + 1


def test_late_answer_is_ignored(parser, clock):
    parser.feed("1", status="canceled")
    lease = parser.lease("identify")
    clock.now = 1_000
    parser.server.tick()
    parser.ask("identify", messages.Finish(lease=lease.id))
    assert ids(parser.work("identify")) == ["1"]


def test_stamps_rise_even_if_the_clock_goes_back(parser, monkeypatch):
    parser.feed("1", status="canceled")
    (first,) = parser.work("identify")
    monkeypatch.setattr("time.time", lambda: 0)
    parser.restart()
    parser.feed("2", status="canceled")
    assert parser.work("identify")[0].stamp > first.stamp


@sqlite_only
def test_stamps_rise_from_an_emptied_journal_of_the_first_format(stores, clock):
    with open_database(stores.folder / "parser.sqlite", MIGRATIONS[:1]) as old, old:
        old.execute("INSERT INTO journal VALUES (?, '', '', '', '', '', 0, '', '')", (2**62,))
        old.execute("DELETE FROM journal")
    with (parser := Parser(stores, clock)).stack:
        parser.feed("1")
        assert parser.work("analyse")[0].stamp == 2**62 + 1


def test_a_restore_parks_what_was_under_embargo(parser):
    parser.feed("open"), parser.feed("embargoed", embargo="2001-01-01T00:00:00Z")
    assert Journal(parser.database).park_embargoed([Story(id="held")], "2000", "restored") == 2
    parser.restart()
    assert ids(parser.work("analyse")) == ["open"]


def wide(size, seed):
    """Text of that many bytes, which does not compress."""
    return "".join(map(chr, random.Random(seed).choices(range(0x20000, 0x2A000), k=size // 4)))


@pytest.mark.parametrize("long", ["id", "shared_id"])
def test_ids_that_postgres_cannot_index_are_refused_alone(parser, stores, long):
    story = {"id": "1", "shared_id": "s", "source": wide(1_000, 1), "title": "A"}
    story["embargo"] = "2999-01-01T00:00:00.123456Z"
    stories = [story | {long: wide(MAX_KEY_BYTES - 1_000 + over, 2)} for over in (4, 0)]
    over, fitting = parser.server.call(messages.Feed(stories=stories)).receipts
    if stores.kind == "postgres":
        assert ("shorten" in over.error, fitting.error, parser.status()) == (True, None, (1, 0))
    else:
        assert parser.status() == (2, 0)


def test_a_feed_of_several_statements_keeps_its_order_and_its_overtaken_versions(parser):
    names = [f"{number}\0\\" for number in range(300)]
    parser.feed(*names, version=1), parser.feed(*names, *names, status="withheld")
    notices = parser.work("identify")
    assert ids(notices) == names
    assert {tuple(it.version for it in job.overtaken) for job in notices} == {("1",)}


def preview(parser, asker="asker", can_wait=True):
    request = messages.Preview(story={"id": "draft", "title": "A"})
    return parser.server.answer(request, Caller(Peer(asker.encode(), "key"), can_wait=can_wait))


def test_a_preview_goes_first_and_alone_and_is_not_journalled(parser):
    with pytest.raises(RefusedError, match="No parser-worker"):
        preview(parser)
    parser.lease("analyse"), parser.lease("identify")
    parser.feed("1", "2")
    assert preview(parser) is None
    assert [(job.story.id, job.draft) for job in parser.work("analyse")] == [("draft", True)]
    assert len(parser.work("analyse")) == 2
    lease = parser.lease("identify")
    assert (len(lease.jobs), preview(parser)) == (1, None)
    parser.ask("identify", messages.Finish(lease=lease.id, preview=Result(id="tagged")))
    assert preview(parser).result.id == "tagged"
    parser.restart()
    assert parser.status() == (2, 0)


def test_a_preview_that_fails_is_tried_once_and_not_parked(parser):
    parser.lease("analyse"), parser.lease("identify")
    preview(parser)
    parser.ask("analyse", messages.Abandon(lease=parser.lease("analyse").id, fault="it broke"))
    parser.server.tick()
    with pytest.raises(RefusedError, match="it broke"):
        preview(parser)
    assert (parser.lease("analyse").jobs, parser.status()) == ([], (0, 0))


def test_previews_that_nobody_waits_for_are_bounded(parser):
    parser.lease("analyse"), parser.lease("identify")
    for _ in range(MAX_DRAFTS):
        with pytest.raises(RefusedError, match="in time"):
            preview(parser, can_wait=False)
    with pytest.raises(RefusedError, match="under way"):
        preview(parser)


def test_the_meter_times_stories_and_stalls(clock):
    meter = Meter(clock)
    clock.now = 100
    assert (meter.flow(0, None).stalled_s, meter.flow(1, None).stalled_s) == (0, 100)
    meter.count_delivered([99_995_000, 98_000_000])
    flow = meter.flow(1, None)
    counts = dict(zip(messages.LATENCY_BOUNDS_S, flow.latencies, strict=False))
    assert (counts[0.01], counts[2.5], flow.delivered, flow.stalled_s) == (1, 1, 2, 0)


@sqlite_only
def test_journal_shrinks_once_the_backlog_has_gone(parser):
    parser.feed(*map(str, range(60)), body="word " * 20_000)
    full = parser.database.file.stat().st_size
    while parser.work("analyse"):
        parser.work("identify")
    parser.server.tick(), parser.server.tick()
    assert parser.database.file.stat().st_size < full / 4
