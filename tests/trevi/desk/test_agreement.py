"""One query matches the same versions live, in a replay, in a search and offline."""

import random

import pytest

from lstc.data.result import Entity, Result, Topic
from lstc.query import QueryIndex, StoryDocument, matched, parse_query
from tests.servers.test_routing import COSTLY, read
from trevi.desk.search import Search
from trevi.protocol import delivery as messages
from trevi.protocol.delivery import Stamped

WORDS = ["wheat", "Wheat", "corn", "export", "exports", "black", "sea", "the", "oil", "ban"]
FIELDS = [
    *("topic:grain", "topic:crude>=0.5", "name:Cargill", 'name:"Acme Inc"', "source:ap"),
    *("language:pt", "meta.desk:farm", "urgency:<=2", "words:>4", "received:>=2026-01-02"),
]


def any_query(rng, depth=2):
    word = rng.choice
    if depth and rng.random() < 0.7:
        operands = [any_query(rng, depth - 1) for _ in range(2)]
        return f"({word([' AND ', ' OR ', ' NOT ']).join(operands)})"
    return word(
        [
            *(word(WORDS), word(FIELDS), word(FIELDS), f"NOT {word(WORDS)}", "exp*"),
            *(f'"{word(WORDS)} {word(WORDS)}"', f"title:{word(WORDS)}", "exact:Wheat"),
            f"{word(WORDS)} NEAR/1 {word(WORDS)}",
            f"({COSTLY} OR {word(WORDS)} NEAR/0 {word(WORDS)})",
        ]
    )


def any_version(rng, number):
    return Result(
        id=str(story := rng.randrange(25)),
        source=["ap", "afp", None][story % 3],
        version=str(number),
        title=" ".join(rng.choices(WORDS, k=2)),
        body=" ".join(rng.choices(WORDS, k=rng.randrange(8))),
        language=rng.choice(["pt-BR", "en", None]),
        meta={"desk": rng.choice(["farm", "sport"]), "urgency": rng.randrange(5)},
        received=f"2026-01-0{rng.randint(1, 3)}T12:00:00Z",
        topics=[Topic(topic=rng.choice(["grain", "crude"]), score=rng.random())],
        entities=[Entity(text=rng.choice(["Cargill", "Acme Inc", "Bunge"]), type="ORG")],
    )


@pytest.mark.parametrize("seed", range(3))
def test_live_replay_search_and_offline_agree(delivery, desk, monkeypatch, seed):
    monkeypatch.setattr("trevi.servers.delivery.routing.recipients._PAIRS_A_GENERATION", 300)
    rng = random.Random(seed)
    queries = [any_query(rng) for _ in range(24)]
    versions = [any_version(rng, number) for number in range(40)]
    live = []
    for batch in range(2):  # The later half meets stories that began before it did.
        for query in queries[batch::2]:
            live.append((query, delivery.subscribe(name=str(len(live)), query=query)))
        half = versions[20 * batch : 20 * batch + 20]
        delivery.server.call(messages.Deliver(results=[Stamped(stamp=0, result=it) for it in half]))
        if seed == batch:
            delivery.restart()

    for version in rng.sample(versions, 5):
        correction = messages.Correct(id=version.id, add={"grain": None}, remove=["crude"])
        if (answer := delivery.server.call(correction)).retagged:
            versions.append(answer.result)
    assert any(it.event == "retag" for it in versions)

    offline = QueryIndex()  # As `trevi match` does.
    for query in queries:
        offline.add(query, parse_query(query))
    documents = dict(enumerate(map(StoryDocument, versions), start=1))
    matches = {seq: offline.match(document) for seq, document in documents.items()}
    latest = {document.story.id: seq for seq, document in documents.items()}

    wanted = {}
    for query, terms in live:
        tree, events, wanted[query] = offline[query], [], set()
        for seq, document in documents.items():
            if query in matches[seq]:
                wanted[query].add(document.story.id)
            if document.story.id in wanted[query]:
                events.append((seq, matched(tree, document) or None))
        replay = delivery.subscribe(query=query, from_start=True)
        for reader in (terms, replay):
            owed = [it for it in events if it[0] > reader.cursor.seq]
            assert [(it.seq, it.matched) for it in read(delivery, reader)] == owed, query
        with desk.read() as index:
            found = [it.result for it in index.latest(Search(tree), None, 100).entries]
        owed = [it for it in events if it[0] in latest.values() and query in matches[it[0]]]
        assert [(it.seq, it.matched) for it in reversed(found)] == owed, query

    for story in {(it.id, it.source) for it in versions}:
        delivery.deliver(story[0], source=story[1], status="canceled")
    delivery.server._archive.eraser.finish()
    for query, terms in live:
        for reader in (terms, delivery.subscribe(query=query, from_start=True)):
            assert {it.id for it in read(delivery, reader)} >= wanted[query], query
