"""The index, following a real delivery server in this process."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from lstc.data.result import Entity, Result
from lstc.query import StoryDocument, filter_query, matched, parse_query
from tests.lstc.query import test_properties as generated
from tests.support import ROOT
from trevi.desk import candidates, index, indexing
from trevi.desk.forecast import forecast
from trevi.desk.indexing import MIGRATIONS, Indexer
from trevi.desk.search import Search
from trevi.protocol.delivery import Correct, Filter
from trevi.servers.checksums import DamagedRowError
from trevi.servers.delivery.retention import Retention
from trevi.servers.storage.sqlite import open_database


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("AT&T", ["phones"]),
        ("at&t's", ["phones"]),
        ("covid-19", ["virus"]),
        ("COVID-19 case", ["virus"]),
        ('"cases rise"', ["virus"]),
        ("“rise cases”", []),
        ("sao paulo", ["virus"]),
        ("NOT", ["plain"]),
        ("title:profit", []),
        ('profit"', ["phones"]),
        ("profit - *", ["phones"]),
        ("profit\0", ["phones"]),
        ("(*)", []),
        ("  ", ["plain", "virus", "phones"]),
    ],
)
def test_any_text_is_an_ordinary_query(desk, delivery, text, found):
    delivery.deliver("phones", title="AT&T's profit")
    delivery.deliver("virus", title="Covid-19 cases rise", body="In São Paulo.")
    delivery.deliver("plain", title="Not at T junction", body="19 had covid")
    assert desk.ids(text) == found


def test_no_query_is_a_syntax_error(desk, delivery):
    delivery.deliver(title="wheat")
    chance = random.Random(1)
    pieces = [*"\"'(){}*^:+-,.\0&“ ", "AND", "OR", "NEAR", "keys", "é", "²"]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 8)))
        assert desk.ids(text + " barley", entities=[text + "x"]) == desk.ids(text + " barley") == []


@pytest.mark.parametrize("status", ["canceled", "withheld"])
def test_a_withdrawn_story_loses_its_text_and_stays_under_its_filter(desk, delivery, status):
    delivery.deliver(topics=["grain"], title="Wheat", body="A libel")
    assert desk.ids("libel") == ["1"]
    delivery.deliver(status=status, title="Wheat", body="A libel")
    assert (desk.ids("libel"), desk.ids("wheat"), desk.queue()) == ([], [], [])
    assert desk.ids(topics=["grain"]) == ["1"]
    assert desk.ask("libel OR wheat") == []
    with desk.read() as found:
        for query, count in {"libel topic:grain": 1, "libel topic:crude": 0}.items():
            assert len(every_page(found, Search(parse_query(query), is_feed=True), 9)) == count
    with desk.read() as found:
        assert (found.story("", "1").result.status, found.story("", "1").result.body) == (
            status,
            "",
        )


def test_a_feed_has_the_correction_that_a_search_no_longer_finds(desk, delivery):
    delivery.deliver(topics=["grain"], title="Wheat")
    desk.call(Correct(id="1", remove=["grain"]))
    assert desk.ask("topic:grain") == desk.ask("topic:crude OR corn", is_feed=True) == []
    assert desk.ask("topic:grain OR corn", is_feed=True) == desk.ids(topics=["grain"]) == ["1"]


def test_embargoed_copy_comes_only_at_its_time(desk, delivery, clock):
    delivery.deliver(title="Budget", embargo="1970-01-01T00:01:00Z")
    assert desk.ids() == []
    clock.now = 61
    delivery.do_chores()
    with desk.read() as found:
        assert found.story("", "1").released.timestamp() == 61


def test_it_forgets_what_retention_removes(desk, delivery, clock):
    delivery.restart(Retention(seconds=10))
    delivery.deliver("old", title="Wheat")
    clock.now = 8
    delivery.deliver("new", title="Wheat")
    assert desk.ids("wheat") == ["new", "old"]
    clock.now = 12
    delivery.do_chores()
    assert desk.ids("wheat") == desk.ids() == ["new"]
    desk.follower.rebuild()
    assert desk.ids() == ["new"]


def test_damaged_row_is_never_shown_and_holds_up_no_kill(desk, delivery):
    delivery.deliver("1", title="Wheat")
    assert desk.ids() == ["1"]
    with closing(sqlite3.connect(desk.path)) as database, database:
        (stored,) = database.execute("SELECT result FROM stories").fetchone()
        damaged = stored.replace(b"Wheat", b"Cheat")
        database.execute("UPDATE stories SET result = ?, versions = x'c1'", (damaged,))
    with pytest.raises(DamagedRowError):
        desk.ids()
    delivery.deliver("1", status="canceled")
    delivery.deliver("2", title="Wheat")
    assert desk.ids("wheat") == ["2"]


def test_it_starts_over_after_a_restore(desk, delivery):
    delivery.deliver("before")
    assert desk.ids() == ["before"]
    desk.restore_delivery()
    delivery.deliver("after")
    assert desk.ids() == ["after"]


def test_a_filter_passes_the_stories_that_it_would_on_the_wire(desk, delivery):
    chance = random.Random(3)
    names = ["Cargill Inc", "The Cargill", "AT&T", "U.S.", "US Steel", "Nestlé SA", "nestle", "&"]
    topics = ["grain", "Crude", "all grain", "earn"]
    for version in range(120):
        entities = [
            Entity(text=text, type="ORG", name=chance.choice([None, *names]), id="Q1")
            for text in chance.sample(names, chance.randrange(3))
        ]
        had = chance.sample(topics, chance.randrange(3))
        delivery.deliver(str(chance.randrange(80)), had, entities=entities, version=str(version))
    sizes = set()
    for _ in range(150):
        wanted = {
            field: chance.sample(choices, chance.choice([0, 0, 1, 2]))
            for field, choices in [
                ("topics", [*topics, "CRUDE"]),
                ("not_topics", topics),
                ("entities", [*names, "q1", "cargill", "steel"]),
            ]
        } | {"min_score": chance.choice([None, None, 0.5, 0.95])}
        terms = delivery.subscribe(filter=Filter(**wanted), from_start=True)
        expected = {event.id for event in delivery.pull(terms, limit=1_000).events}
        assert set(desk.ids(**wanted)) == expected, wanted
        sizes.add(len(expected))
    assert len(sizes) > 20


def test_pages_go_on_past_a_long_run_that_the_filter_leaves_out(desk, delivery, monkeypatch):
    monkeypatch.setattr(index, "MAX_SCANNED", 3)
    monkeypatch.setattr(index, "MAX_COUNTED", 4)
    for number in range(10):
        delivery.deliver(str(number), title="apple" if 1 < number < 9 else "Apple")
    search = Search(parse_query("exact:Apple"))
    with desk.read() as found:
        assert [it.id for it in every_page(found, search, limit=2)] == ["9", "1", "0"]
        assert found.total(search) == found.total(search) == (1, 7)
        assert found.total(Search(parse_query("apple NOT pear"))) == (10, 10)


def every_page(found, search, limit):
    results, before = [], 2**62
    while before:
        listing = found.latest(search, before, limit)
        results, before = results + [it.result for it in listing.entries], listing.before
    return results


@pytest.mark.parametrize("seed", range(2))
def test_a_search_gives_the_latest_versions_that_match_offline(desk, delivery, monkeypatch, seed):
    # Words that fold to signs, to several words or to nothing, and a script without spaces.
    odd = ["⑴⑴", "ﷺﷺ", "東京", "京都", "aß", "ass", "ab\u0640"] if seed else []
    monkeypatch.setattr(generated, "WORDS", generated.WORDS + odd)
    fields = ["urgency:<=2", "meta.desk:x", "language:pt", "received:>=1970-01-03", "name:x"]
    monkeypatch.setattr(generated, "FIELDS", generated.FIELDS + [(it, None) for it in fields])
    delivery.database.execute("PRAGMA synchronous = OFF")
    chance, latest = random.Random(seed), {}
    for version in range(150):
        story = generated.story(chance).model_dump(exclude={"id", "topics"}) | {
            "title": " ".join(chance.choices([*generated.WORDS, "\u0640"], k=chance.randint(1, 3))),
            "version": str(version),
            "language": chance.choice([None, "pt-BR", "en"]),
            "meta": {"urgency": chance.choice([1, 3, "nan", "high"]), "desk": chance.choice("xy")},
            "received": f"1970-01-0{chance.randint(1, 4)}T00:00:00Z",
            "status": chance.choices(["usable", "withheld", "canceled"], [18, 1, 1])[0],
        }
        delivery.deliver(str(chance.randrange(20)), chance.sample("xy", 1), **story)
        if chance.random() < 0.2:
            desk.follower.step(desk.indexer, wait=0)
    for event in delivery.pull(delivery.subscribe(from_start=True), limit=1_000).events:
        latest.pop((event.source, event.id), None)
        notice = {} if event.status == "usable" else {"title": "", "body": ""}
        latest[event.source, event.id] = StoryDocument(event.model_copy(update=notice))
    sizes = set()
    with desk.read() as found:
        for text, _ in (generated.query(chance) for _ in range(120)):
            search = Search(query := parse_query(text))
            expected = [it for it in reversed(latest.values()) if query.matches(it)]
            assert [(it.seq, it.matched) for it in every_page(found, search, limit=20)] == [
                (it.story.seq, matched(query, it) or None) for it in expected
            ], text
            assert found.total(search) == (len(expected), len(expected)), text
            sizes.add(len(expected))
    assert len(sizes) > 20


@pytest.mark.parametrize(
    "query",
    [
        " OR ".join([*(f"w{number}" for number in range(9_999)), "wheat"]),
        "(corn OR NOT (oats " * 25 + "x" + "))" * 25 + " wheat",
        f'"{" ".join(["wheat"] * 100)}"',
    ],
    ids=["terms", "depth", "phrase"],
)
def test_a_query_at_the_limits_is_answered(desk, delivery, query):
    delivery.deliver("wanted", body="wheat " * 100)
    delivery.deliver("other", body="barley")
    assert desk.ask(query) == ["wanted"]


def test_a_search_that_runs_out_of_time_still_gives_every_story(desk, delivery, monkeypatch):
    monkeypatch.setattr(candidates, "_LOOKUPS_WITHIN_CPU_S", -1)
    monkeypatch.setattr(index, "_READING_WITHIN_CPU_S", -1)
    for title in ("wheat", "wheat corn", "oats", "more wheat"):
        delivery.deliver(title, title=title)
    search = Search(parse_query("wheat NOT corn"))
    with desk.read() as found:
        assert [it.id for it in every_page(found, search, limit=9)] == ["more wheat", "wheat"]
        assert found.total(search) == (1, 4)


def test_dates_go_by_intake_or_else_by_release(desk, delivery, clock):
    clock.now = 50
    delivery.deliver("undated")
    delivery.deliver("early", received="1970-01-01T00:00:10Z")
    assert desk.found(Search(since=10, until=50)) == ["early"]
    assert desk.found(Search(since=11)) == ["undated"]
    assert desk.ask("a", until=10) == []


def test_the_released_index_keeps_all_it_had_and_answers_while_it_is_filed(tmp_path, monkeypatch):
    def kept(database):
        return [database.execute(f"SELECT * FROM {it}").fetchall() for it in ("stories", "words")]

    monkeypatch.setattr(indexing, "_FILED_A_SLICE", 1)
    released = ROOT / "tests/compatibility/releases/6362ea1/home/data/desk.sqlite"
    with closing(sqlite3.connect(path := shutil.copy(released, tmp_path))) as database:
        before = kept(database)
    searches = [Search(parse_query(it)) for it in ("factory", "NOT factory", "words:>0")]
    searches += [Search(filter=filter_query(min_score=0.01))]
    with open_database(tmp_path / "desk.sqlite", MIGRATIONS) as database:
        indexer, answers = Indexer(database), []
        while not answers or indexer.file_older_stories():
            with index.opened(path) as found:
                answers.append([[it.id for it in every_page(found, s, 9)] for s in searches])
        assert (kept(database), indexing.unfiled_up_to(database)) == (before, 0)
        assert len(candidates.Candidates(database, searches[0]).seqs) == 1
    assert answers == answers[:1] * (len(before[0]) + 1)
    assert answers[0][0] == ["profit"]
    assert all(answers[0])


def test_the_least_certain_come_first_until_an_editor_has_settled_them(desk, delivery):
    delivery.deliver("sure", ["grain"])
    delivery.deliver("blank")
    delivery.deliver("foreign", reason="There is no model.")
    delivery.deliver("pair", ["grain", "crude"])
    assert desk.queue() == ["blank", "pair", "sure"]
    desk.call(Correct(id="sure", add={"earn": None}))
    desk.call(Correct(id="blank", add={"earn": None}))
    assert desk.queue() == ["sure", "pair"]
    with desk.read() as found:
        found.set_certainty(found.story("", "sure").result.seq, None)
    assert desk.queue() == ["pair"]


def test_file_shrinks_with_the_archive(desk, delivery, clock):
    chance = random.Random(1)
    for number in range(40):
        delivery.deliver(str(number), body=chance.randbytes(40_000).hex(" ", 5))
    desk.ids()
    desk.indexer._db.execute("PRAGMA wal_checkpoint")
    full, clock.now = desk.path.stat().st_size, 100
    delivery.restart(Retention(seconds=50))
    delivery.deliver("fresh")
    delivery.do_chores()
    assert desk.ids() == ["fresh"]
    assert desk.path.stat().st_size < full / 5


def test_stemmed_words_are_spelt_out_as_a_query_that_finds_the_same(desk, delivery):
    titles = ["Exporters stopped", "Export stops", "Exported policies", "Expo policy", "A war"]
    titles += [
        "Warnings",
        "AT&T's rates rising",
        "Rate rises",
        "São Paulo: NOT 北京",
        "Possibility",
    ]
    for title in titles:
        delivery.deliver(title, title=title)
    searches = ["exporting", "stop export", "policy", "wars", '"rate rise"', "AT&T", "sao NOT"]
    for words in [*searches, "北京", "possible", "expo*", "title:war", '"rise rate"']:
        with desk.read() as found:
            query = found.as_query(words)
        assert desk.ask(query) == desk.ids(words), query
    with desk.read() as found:
        unseen = parse_query(found.as_query("subsidy ban"))
    assert unseen.matches(StoryDocument(Result(id="1", title="Subsidies banned")))


def test_a_forecast_averages_the_last_week_or_what_there_is_of_it(desk, delivery):
    day, start = 86_400, 1_767_225_600  # 1 January 2026.
    for number in (1, 2, 3):
        delivery.deliver(f"s{number}", title="Wheat", received=f"2026-01-0{number}T00:00Z")
    with desk.read() as found:
        seen = [forecast(found, Search(parse_query("wheat")), start + n * day) for n in (0, 4, 8.5)]
    assert [(it.recent.at_least, it.days) for it in seen] == [(3, 1), (3, 4), (1, 7)]
    assert {it.total for it in seen} == {(3, 3)}
