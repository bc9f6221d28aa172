"""Seeded queries and stories over a few words, so that most of the ways to differ are met."""

import itertools
import random

import pytest

from lstc.data.result import Entity, Result, Topic
from lstc.query import (
    QueryError,
    QueryIndex,
    StoryDocument,
    matched,
    necessary,
    parse_query,
    without_text,
)

WORDS = ["ab", "Ab", "abc", "ábc", "cd", "CD", "ef", "abcdefghi", "abcdefghj"]
PARTS = ("title", "body")


def story(chance):
    title, body = (" ".join(chance.choices(WORDS, k=chance.randint(0, most))) for most in (3, 9))
    return Result(
        title=title,
        body=body,
        source=chance.choice(["x", "y", None]),
        topics=[Topic(topic=it, score=chance.random()) for it in "xy" if chance.random() < 0.5],
        entities=[Entity(text=it, type="ORG") for it in "xy" if chance.random() < 0.5],
    )


def phrase(chance, parts):
    """Its text, and a naive function from a story to its places."""
    words = [it + chance.choice(["", "", "*"]) for it in chance.choices(WORDS, k=3)]
    words, exact = words[: chance.choice([1, 1, 1, 2, 2, 3])], chance.random() < 0.2

    def same(asked, found):
        if not exact:
            asked, found = (it.lower().replace("á", "a") for it in (asked, found))
        return found.startswith(asked[:-1]) if asked.endswith("*") else found == asked

    def places(story):
        return [
            (part, at, at + len(words))
            for part in parts
            for found in [getattr(story, part).split()]
            for at in range(len(found) - len(words) + 1)
            if all(map(same, words, found[at:]))
        ]

    return f'{"exact:" * exact}"{" ".join(words)}"', places


def near(chance, parts):
    gap = chance.randint(0, 3)
    sides = [[phrase(chance, parts) for _ in range(chance.randint(1, 2))] for _ in range(2)]

    def holds(story):
        left, right = ([it for _, places in side for it in places(story)] for side in sides)
        return any(
            a[0] == b[0] and 0 <= max(a[1] - b[2], b[1] - a[2]) <= gap for a in left for b in right
        )

    left, right = (" OR ".join(text for text, _ in side) for side in sides)
    return f"({left}) NEAR/{gap} ({right})", holds


FIELDS = [
    ("source:x", lambda story: story.source == "x"),
    ("topic:x", lambda story: any(it.topic == "x" for it in story.topics)),
    ("topic:y>=0.5", lambda story: any(it.topic == "y" and it.score >= 0.5 for it in story.topics)),
    ("name:y", lambda story: any(it.text == "y" for it in story.entities)),
    ("words:>4", lambda story: len(story.body.split()) > 4),
]


def query(chance, depth=3, parts=PARTS):
    """Its text, and a naive function from a story to whether it matches."""
    kind = chance.choice(["phrase", "phrase", "near", "field", *["AND", "OR", "NOT", "in"] * depth])
    if kind == "field":
        return chance.choice(FIELDS)
    if kind in ("phrase", "near"):
        return (phrase if kind == "phrase" else near)(chance, parts)
    if kind == "in":
        text, holds = query(chance, depth - 1, [part := chance.choice(parts)])
        return f"{part}:({text})", holds
    texts, tests = zip(*(query(chance, depth - 1, parts) for _ in range(2)), strict=True)
    if kind == "NOT":
        return f"NOT ({texts[0]})", lambda story: not tests[0](story)
    joined = all if kind == "AND" else any
    return f"({f' {kind} '.join(texts)})", lambda story: joined(it(story) for it in tests)


def test_the_matcher_equals_a_naive_reference():
    chance = random.Random(1)
    documents = [StoryDocument(story(chance)) for _ in range(40)]
    for text, holds in (query(chance) for _ in range(300)):
        parsed = parse_query(text)
        for document in documents:
            assert parsed.matches(document) == bool(holds(document.story)), (text, document.story)


def test_looser_queries_pass_every_story_that_matches():
    chance = random.Random(2)
    for _ in range(1_000):
        parsed, result = parse_query(query(chance)[0]), story(chance)
        if parsed.matches(StoryDocument(result)):
            erased = result.model_copy(update={"title": "", "body": ""})
            assert necessary(parsed).matches(StoryDocument(result))
            assert without_text(parsed).matches(StoryDocument(erased))


def test_each_matched_place_holds_its_term():
    chance, checked = random.Random(3), 0
    for _ in range(500):
        parsed, result = parse_query(query(chance)[0]), story(chance)
        for it in matched(parsed, StoryDocument(result)):
            place = getattr(result, it.field)[it.start : it.end]
            assert len(place.split(" ")) == len(it.term.split())
            assert parse_query(f'"{it.term}"').matches(StoryDocument(Result(body=place)))
            checked += 1
    assert checked > 100


@pytest.mark.parametrize("seed", range(3))
def test_the_index_equals_the_matcher_while_queries_come_and_go(seed, monkeypatch):
    monkeypatch.setattr("lstc.query.frequencies._HALVED_EVERY", 64)
    chance, index, queries = random.Random(seed), QueryIndex(), {}
    for _ in range(400):
        name = chance.randrange(60)
        if chance.random() < 0.7:
            queries[name] = parse_query(query(chance)[0])
            index.add(name, queries[name])
        else:
            queries.pop(name, None)
            index.remove(name)
        document = StoryDocument(story(chance))
        expected = sorted(name for name, it in queries.items() if it.matches(document))
        assert sorted(index.match(document)) == expected
    assert dict(index) == queries
    for name in queries:
        index.remove(name)
    assert not any(index.candidates(StoryDocument(story(chance))) for _ in range(20))


@pytest.mark.parametrize("text", ["said AND zinc", "zinc AND said", "said NEAR/3 zinc"])
def test_a_query_moves_to_its_rarest_term(text):
    index, common = QueryIndex(), StoryDocument(Result(body="she said"))
    index.add("zinc", parse_query(text))
    for _ in range(4):
        index.match(common)
    assert not index.candidates(common)
    assert index.match(StoryDocument(Result(body="zinc, she said"))) == ["zinc"]


@pytest.mark.parametrize("text", ["said AND zinc", "zinc AND said"])
def test_a_sample_files_a_query_well_from_the_start(text):
    index = QueryIndex(sample=[common := StoryDocument(Result(body="she said"))])
    index.add("zinc", parse_query(text))
    assert not index.candidates(common)


def test_any_text_is_a_query_or_a_mistake():
    pieces = [
        *'()"“*:-|&<>=/ \0\ud800é東\u0301{}1',
        *("ab", " AND ", " OR ", " NOT ", " NEAR/2 ", "title:", "exact:", "topic:", "name:"),
        *("meta.", "words:", "published:", "0001-01-01", "source:", "language:"),
    ]
    chance, outcomes = random.Random(4), set()
    for size, _ in itertools.product(range(8), range(1_000)):
        try:
            index = QueryIndex()
            index.add("any", parse_query("".join(chance.choices(pieces, k=size))))
            outcomes.add(len(index.match(StoryDocument(Result(body="ab 1")))))
        except QueryError as error:
            outcomes.add(str(error).encode()[-1:])
    assert outcomes == {0, 1, b"."}
