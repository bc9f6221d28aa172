import subprocess
import sys
from datetime import UTC, datetime

import pytest

from lstc.data.result import Entity, Result, Topic
from lstc.data.story import Story
from lstc.query import (
    EVERYTHING,
    MAX_QUERY_BYTES,
    QueryError,
    QueryIndex,
    StoryDocument,
    filter_query,
    matched,
    necessary,
    needs_tagging,
    parse_query,
    topics_named,
    without_text,
)
from lstc.query.grammar import MAX_DEPTH, MAX_TERMS
from lstc.query.inspection import MAX_MATCHED
from lstc.query.tree import And, Key

STORY = Result(
    title="Ukraine lifts wheat exports",
    body="Black Sea ports reopened, and Cargill Inc said that exporters shipped grain.",
    source="Wire One",
    language="pt-BR",
    meta={
        "urgency": "3",
        "Published": "2026-01-31T23:30:00+00:00",
        "Desk Name": "Commodities",
        "places": ["Odesa", "Kyiv"],
        "rights": {"paid": True},
    },
    received=datetime(2026, 2, 1, 9, tzinfo=UTC),
    topics=[
        Topic(topic="medtop:01", label="Grain trade", score=0.8),
        Topic(topic="ship", score=0.4),
    ],
    entities=[
        Entity(text="Cargill Inc", type="ORG"),
        Entity(text="Merck", type="ORG", name="Merck KGaA", id="Q1", aliases=["EMD"]),
    ],
)


def matches(query, story):
    """The index must agree."""
    query = parse_query(query) if isinstance(query, str) else query
    index = QueryIndex()
    index.add("only", query)
    assert bool(index.match(StoryDocument(story))) == query.matches(StoryDocument(story))
    return query.matches(StoryDocument(story))


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        ("wheat", "WHEAT, at last", "buckwheat wheats"),
        ("AT&T", "at t", "t at"),
        ("covid-19", "Covid 19", "covid19"),
        ("snake", "snake_case é", "snakecase"),
        ("Johnson & Johnson", "Johnson", "John"),
        ("nestle", "Nestlé", "nestles"),
        ("Nestlé", "NESTLE\u0301", "nestl"),
        ("strasse", "Straße", "strase"),
        ("orsted lodz istanbul", "Ørsted Łódź İSTANBUL", "orsted"),
        ("co2 finance", "CO₂ ﬁnance", "co finance"),
        ("КИЇВ", "київ", "києві"),
        ("كتب", "كَتَبَ", "كتاب"),
        ("काम", "काम", "कम"),
        ("東京", "在東京都", "京東"),
        ("東京*", "東京都", "東の京"),
        ("iphone", "新型iPhoneを", "新型iPhonesを"),
        ("ガス", "天然ｶﾞｽ", "カス"),
        ("ข้าว", "ราคาข้าวสูง", "ราคาขาวสูง"),
        ('"black sea"', "the Black\nSea", "black and sea"),
        ("“black sea”", "black sea", "sea black"),
        ('"a b c"', "a b a b c", "a b x b c"),
        ('"and"', "this and that", "sand"),
        ("near", "near here", "nearby"),
        ("10:30", "at 10:30", "30 10"),
        ("export*", "export", "reexport"),
        ("internationali*", "internationalise", "international"),
        ('"export* ban*"', "exporters banned", "exporters are banned"),
        ("aa AND bb", "bb aa", "aa"),
        ("aa bb", "bb aa", "bb"),
        ("aa OR bb", "bb", "cc"),
        ("NOT aa", "bb", "aa"),
        ("NOT NOT aa", "aa", "bb"),
        ("aa NOT bb", "aa", "aa bb"),
        ("aa OR bb cc", "aa", "bb"),
        ("(aa OR bb) cc", "aa cc", "aa"),
        ("NOT aa bb", "bb", "cc"),
        ("aa OR NOT bb", "cc", "bb"),
        ("NOT aa NEAR/0 bb", "aa x bb", "aa bb"),
        ("aa NEAR/2 bb", "aa x x bb", "aa x x x bb"),
        ("aa NEAR/2 bb", "bb x x aa", "bb x x x aa"),
        ("aa NEAR/2 aa", "aa aa", "aa"),
        ('"aa bb" NEAR/1 bb', "aa bb x bb", "aa bb"),
        ('(aa OR "bb cc") NEAR/1 dd*', "dds x bb cc", "dds x x bb cc"),
        ("exact:Apple", "Apple's", "apple APPLE"),
        ('exact:"US Open"', "the US Open", "let us open"),
        ("exact:Nestlé", "Nestle\u0301", "Nestle"),
        ("exact:App*", "Apples", "apples"),
        ("exact:(US OR WHO) NEAR/0 said", "WHO SAID", "who said"),
    ],
)
def test_words_and_operators(query, found, missed):
    assert matches(query, Story(body=found))
    assert matches(query, Story(title=found))
    assert not matches(query, Story(body=missed))


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ("exports black", '"exports black"'),
        ("ukraine NEAR/9 exports", "exports NEAR/9 black"),
        ("title:wheat", "title:ports"),
        ("body:ports", "body:wheat"),
        ('Title:"wheat exp*"', 'title:"black sea"'),
        ("title:(wheat NOT ports)", "title:(wheat ports)"),
        ("body:exact:Black", "exact:title:Black"),
        ("topic:MEDTOP:01", "topic:medtop"),
        ('topic:"grain trade">=0.8', 'topic:"grain trade">=0.81'),
        ("topic:ship>=.4", "topic:ship>=1"),
        ("topic:(oil OR ship)", "topic:(oil ship)"),
        ("name:cargill", "name:ukraine"),
        ('name:"Merck KGaA" name:emd name:Q1', 'name:"Cargill Ltd"'),
        ('source:"wire one"', "source:wire"),
        ("language:pt language:PT_br", "language:pt-PT OR language:p"),
        ("meta.desk_name:commodities", "meta.desk:commodities"),
        ("meta.places:kyiv meta.rights.paid:true", "meta.places:paris"),
        ("urgency:<=3 urgency:3 urgency:>2", "urgency:<3 OR urgency:>3 OR urgency:2"),
        ("words:12 words:>11", "words:>12"),
        ("published:2026-01-31 published:<=2026-01-31", "published:>2026-01-31"),
        ("published:>=2026-01-31T23:30", "published:>=2026-01-31T23:30-01:00"),
        ("received:>2026-01-31", "received:<2026-02-01T09:00Z"),
        (
            'topic:ship AND (ukraine OR "black sea") NEAR/10 export* AND NOT source:blog',
            'topic:ship AND NOT source:"Wire One"',
        ),
    ],
)
def test_parts_and_fields(holds, fails):
    assert matches(holds, STORY)
    assert not matches(fails, STORY)


@pytest.mark.parametrize("meta", [None, {"urgency": "flash", "published": "yesterday"}])
@pytest.mark.parametrize(
    "query", ["urgency:<9", "published:<2999-01-01", "received:>2000-01-01", "language:en"]
)
def test_a_story_without_the_value_does_not_match(query, meta):
    assert not matches(query, Story(body="x", meta=meta))
    assert matches(f"NOT {query}", Story(body="x", meta=meta))


@pytest.mark.parametrize(
    ("marked", "remedy"),
    [
        ("wheat ▶and corn", 'AND for the operator, or "and" for the word'),
        ("wheat ▶Or corn", "write OR"),
        ("▶not corn", "write NOT"),
        ("aa ▶near/5 bb", "write NEAR/5"),
        ("aa ▶NEAR bb", "write NEAR/5"),
        ("aa NEAR/1 bb ▶NEAR/1 cc", "only two sides"),
        ("(aa bb) ▶NEAR/1 cc", "each side"),
        ("topic:aa ▶NEAR/1 cc", "each side"),
        ("aa ▶titel:bb", "write title: or meta.titel:"),
        ("▶desk:(aa OR bb)", "meta.desk:"),
        ("▶http://example.com", "in quotes"),
        ('aa ▶"black sea', "never ends"),
        ("aa ▶(bb OR (cc)", "never closed"),
        ("aa▶) bb", "never opened"),
        ("aa ▶AND", "must follow AND"),
        ("(aa ▶OR) bb", "must follow OR"),
        ("aa ▶()", "must follow ("),
        ("aa ▶source:", "must follow source:"),
        ("aa AND ▶OR bb", "must come before OR"),
        ("▶a*", "two characters"),
        ('▶"export b*"', "two characters"),
        ("▶*port", "only end a word"),
        ("▶wom*n", "only end a word"),
        ("▶source:reut*", "whole value"),
        ("apple ▶-juice", "write NOT"),
        ("apple ▶\N{EN DASH}juice", "write NOT"),
        ('"black sea"▶~5', "write a NEAR/5 b"),
        ("wheat ▶W/5 corn", "write a NEAR/5 b"),
        ("wheat ▶urgency<=3", "a colon follows a field"),
        ("▶Topic=grain", "a colon follows a field"),
        ("aa NEAR/5 ▶NOT bb", "a NOT (a NEAR/5 b)"),
        ("title:▶NOT bb", "write NOT title:a"),
        ('apple ▶-"apple juice"', "write NOT"),
        ("aa ▶| bb", "write NOT or OR"),
        ('aa ▶""', "no letter"),
        ("▶topic:grain>=80", "from 0 to 1"),
        ("topic:grain ▶>= 0.8", "no space"),
        ("▶urgency:high", "a number"),
        ("▶published:>31/01/2026", "2026-01-31"),
        ("title:(▶body:aa)", "at once"),
        ("▶", "no words"),
    ],
)
def test_a_mistake_shows_its_place_and_the_remedy(marked, remedy):
    with pytest.raises(QueryError) as refusal:
        parse_query(marked.replace("▶", ""))
    assert refusal.value.position == marked.index("▶")
    assert remedy in str(refusal.value)
    assert marked in str(refusal.value) or marked == "▶"


def test_values_that_share_a_field_may_have_colons():
    shared = parse_query("topic:(medtop:02000000 OR medtop:04000000>=0.5)")
    assert shared == parse_query("topic:medtop:02000000 OR topic:medtop:04000000>=0.5")


def nested(depth):
    return "NOT title:(aa OR bb " * depth + "wheat" + ")" * depth


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (nested, MAX_DEPTH),
        (lambda count: " OR ".join(["wheat", *(f"w{n}" for n in range(1, count))]), MAX_TERMS),
        (lambda size: "wheat".ljust(size), MAX_QUERY_BYTES),
    ],
)
def test_a_query_works_up_to_each_limit_and_is_refused_past_it(make, limit):
    query = parse_query(make(limit))
    assert matches(query, STORY)
    assert matches(without_text(query), STORY)
    assert matches(necessary(query), STORY)
    assert query == parse_query(make(limit))
    with pytest.raises(QueryError, match=f"{limit:,}"):
        parse_query(make(limit + 1))


def test_long_runs_of_prefixes_do_not_nest():
    assert matches("NOT " * 2_000 + "title:" * 2_000 + "wheat", STORY)


def marked_by(query, story):
    found = matched(parse_query(query), StoryDocument(story))
    return [(it.term, it.field, getattr(story, it.field)[it.start : it.end]) for it in found]


def test_matched_gives_places_in_the_text_as_it_was_written():
    story = Story(title="🌾 Straße: Cafe\u0301 exports", body="ﬁne  Black\n Sea, 東京都")
    assert marked_by('東京 "black sea" export* café', story) == [
        ("café", "title", "Cafe\u0301"),
        ("export*", "title", "exports"),
        ("black sea", "body", "Black\n Sea"),
        ("東京", "body", "東京"),
    ]


def test_matched_lists_only_what_made_the_story_match():
    story = Story(body="AA x x aa bb cc")
    assert marked_by("aa NEAR/0 bb", story) == [("aa", "body", "aa"), ("bb", "body", "bb")]
    assert marked_by("(aa zz) OR cc OR NOT bb", story) == [("cc", "body", "cc")]
    assert marked_by("aa zz", story) == []
    assert len(marked_by("aa", Story(body="aa " * 2 * MAX_MATCHED))) == MAX_MATCHED


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ("wheat NOT corn words:>200", True),
        ("wheat source:ap", True),
        ("wheat source:afp", False),
        ("wheat OR source:afp", True),
        ("NOT (wheat source:ap)", True),
        ("NOT (wheat OR source:ap)", False),
    ],
)
def test_a_kill_without_text_is_judged_by_the_other_conditions(query, passes):
    kill = Result(id="1", source="ap", status="canceled")
    assert matches(without_text(parse_query(query)), kill) == passes


def test_what_a_query_asks_for():
    query = parse_query("wheat topic:Grain>=0.5 NOT topic:oil urgency:1")
    assert topics_named(query) == {"grain", "oil"}
    assert necessary(query) == And((parse_query("wheat"), Key("topic", "grain")))
    assert necessary(parse_query("wheat OR NOT corn")) is EVERYTHING
    assert all(map(needs_tagging, [query, parse_query("NOT name:x"), filter_query(min_score=0.1)]))
    assert not needs_tagging(parse_query("wheat source:ap words:>1"))


@pytest.mark.parametrize(
    ("passes", "fails"),
    [
        ({}, {"topics": ["oil"]}),
        ({"topics": ["oil", "GRAIN TRADE"]}, {"topics": ["ship"], "entities": ["Shell"]}),
        ({"min_score": 0.8}, {"min_score": 0.9}),
        ({"topics": ["ship"], "min_score": 0.4}, {"topics": ["ship"], "min_score": 0.5}),
        ({"not_topics": ["oil"]}, {"not_topics": ["ship"], "min_score": 0.5}),
        ({"entities": ["The EMD Corp"]}, {"entities": ["The Cargill Corp"]}),
        ({"not_entities": ["Carg"]}, {"not_entities": ["Shell", "cargill"]}),
    ],
)
def test_filter_options_are_queries(passes, fails):
    assert matches(filter_query(**passes), STORY)
    assert not matches(filter_query(**fails), STORY)


def test_filters_that_mean_the_same_are_equal():
    one = filter_query(topics=["a", "B"], entities=["Nestlé S.A."], min_score=0)
    assert one == filter_query(topics=["b", "A", "a"], entities=["nestle sa"])
    assert one != filter_query(topics=["a"], entities=["nestle sa"])
    assert filter_query() is EVERYTHING


def test_results_leave_out_what_is_unset():
    assert not {"received", "matched"} & Result(body="x").to_record().keys()


def test_the_library_loads_no_numerical_or_linguistic_package():
    check = "import sys, lstc.query; assert not {'spacy', 'numpy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)
