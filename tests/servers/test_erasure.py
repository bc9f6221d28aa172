"""A kill leaves no word of its story's body in any file."""

import random
import re

import pytest

from lstc.data.result import Entity
from lstc.data.story import Story
from lstc.query import filter_query
from tests.servers.stores import sqlite_only
from trevi.desk import index, indexing
from trevi.desk.search import Search
from trevi.protocol.delivery import Correct
from trevi.protocol.parser import Abandon
from trevi.servers.kills import without_quotes
from trevi.servers.parser.queue import MAX_ATTEMPTS
from trevi.servers.storage.sqlite import open_database


def marked_in(folder):
    """The numbers of the words that end in zzNzz. FTS5 may store only a word's end."""
    content = b"".join(file.read_bytes() for file in folder.iterdir())
    return set(map(int, re.findall(rb"zz(\d+)zz", content)))


@pytest.mark.parametrize("seed", range(2))
@sqlite_only
def test_archive_and_index_keep_no_word_of_any_version(delivery, tmp_path, seed):
    delivery.database.execute("PRAGMA synchronous = OFF")
    chance, killed = random.Random(seed), set()
    with open_database(tmp_path / "desk.sqlite", indexing.MIGRATIONS) as database:
        indexer = indexing.Indexer(database)
        terms = delivery.subscribe()
        for turn in range(300):
            story = chance.randrange(80)
            name = Entity(text=f"Zyzz{story}zz Inc", type="ORG")
            text = {
                "body": f"Take {turn}: "
                + f"a{story}zz{story}zz rose. " * chance.choice([1, 30, 400])
            }
            if chance.random() < 0.15:
                delivery.deliver(
                    str(story), status="canceled", **chance.choice([{}, {"body": "-"}])
                )
                killed.add(story)
            elif chance.random() < 0.1:
                delivery.deliver(str(story), embargo="2090-01-01T00:00:00Z", **text)
            elif story not in killed:
                delivery.deliver(
                    str(story), entities=[name], embargo="1970-01-01T00:00:00Z", **text
                )
                if chance.random() < 0.2:
                    delivery.server.call(Correct(id=str(story), add={"grain": None}))
            page = delivery.pull(terms)
            indexer.take(page)
            terms = terms.model_copy(update={"cursor": page.cursor})
        delivery.do_chores()
        indexer.purge()
        assert (found := marked_in(tmp_path))
        assert found & killed == set()


def test_kill_still_finds_who_asked_for_a_name_and_nobody_else(delivery, tmp_path):
    cargill = Entity(text="The Cargill Unit", type="ORG", name="Big Grain Inc", id="Q1")
    with open_database(tmp_path / "desk.sqlite", indexing.MIGRATIONS) as database:
        delivery.deliver(entities=[cargill])
        indexing.Indexer(database).take(page := delivery.pull(delivery.subscribe(from_start=True)))
        delivery.deliver(status="canceled")
        delivery.do_chores()
        delivery.restart()
        indexing.Indexer(database).take(delivery.pull(delivery.subscribe(), cursor=page.cursor))
        for name, count in {"cargill": 1, "Big Grain": 1, "Q1": 1, "Grain": 0, "ADM": 0}.items():
            assert delivery.replay("event", entities=[name]) == [("kill",)] * count
            assert len(delivery.replay("event", not_entities=[name])) == 1 - count
            listing = index.SearchIndex(database).latest(
                Search(filter=filter_query(entities=[name])), None, 9
            )
            assert len(listing.entries) == count


@sqlite_only
def test_journal_keeps_no_parked_or_queued_version(parser, tmp_path):
    parser.feed("1", body="zyzz1zz")
    for _ in range(MAX_ATTEMPTS):
        parser.ask("analyse", Abandon(lease=parser.lease("analyse").id, fault="zyzz2zz broke it"))
    parser.server.tick()
    parser.feed("1", body="zyzz3zz"), parser.feed("other", body="zyzz4zz")
    parser.feed("1", body="zyzz3zz", status="canceled")
    assert [job.story.body for job in parser.work("identify")] == [""]
    parser.server.tick()
    assert marked_in(tmp_path) == {4}
    assert ([job.story.id for job in parser.work("analyse")], parser.status()) == (
        ["other"],
        (1, 0),
    )


@sqlite_only
def test_journal_keeps_no_story_that_is_fed_again_after_its_kill(parser, tmp_path, monkeypatch):
    monkeypatch.setattr("trevi.servers.parser.journal._WAL_KEEPS_TEXT_S", 0)
    parser.server.tick()
    parser.feed("1", body="zyzz1zz")
    parser.work("analyse"), parser.work("identify")
    assert marked_in(tmp_path) == {1}
    parser.server.tick()
    assert marked_in(tmp_path) == set()


def test_scrub_removes_what_sqlite_left_behind(tmp_path):
    with open_database(tmp_path / "old.sqlite", ["CREATE TABLE copy (body)"]) as database:
        database.executescript(
            "PRAGMA secure_delete = OFF; INSERT INTO copy VALUES ('first, zz1zz'), ('zz2zz');"
            "DELETE FROM copy WHERE rowid = 1; PRAGMA wal_checkpoint(TRUNCATE)"
        )
        assert marked_in(tmp_path) == {1, 2}
        database.scrub()
        assert marked_in(tmp_path) == {2}


def test_tombstone_spares_a_newer_entry_in_the_journal(parser):
    parser.feed("1", version="2020"), parser.feed("1", version="2022")
    parser.feed("1", version="2021", status="canceled", wire_rules={"revocable": True})
    parser.work("identify")
    assert [job.story.version for _ in "12" for job in parser.work("analyse")] == ["2022"]


def test_kill_keeps_its_own_words_and_loses_the_storys(delivery):
    body = "The minister took a bribe, a source said."
    kill = Story(title="KILL", body=f"It is unfounded.\n\nIt began: {body}", status="canceled")
    assert without_quotes(kill, [Story(body=body)]).body == "It is unfounded."
    delivery.deliver(body=body), delivery.deliver(body=body, status="canceled")
    assert delivery.replay("event", "title", "body") == [("kill", "", "")]
