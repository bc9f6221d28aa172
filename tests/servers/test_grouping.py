"""Duplicates and storylines in the delivery server, and the readers who want no repeats."""

import random
from datetime import UTC, datetime

import pytest

from tests.servers.stores import seeded
from tests.servers.test_alerts import DIGEST, Newsroom
from trevi.connectors.outputs.messages import Wording
from trevi.protocol.delivery import Correct
from trevi.servers.delivery.retention import Retention

FERRY = (
    "A ferry with two hundred passengers ran aground near the northern harbour on Tuesday night, "
    "the coast guard said. Rescue boats brought everybody ashore before dawn, and nobody was hurt. "
    "Investigators will examine the vessel's steering, which failed during a storm last winter."
)
CHESS = (
    "The youngest player ever to reach a world chess final won the opening game with black. Her "
    "opponent resigned after forty moves, short of time, having declined an early sacrifice. "
    "Eleven games remain, and the winner takes a record prize that sponsors doubled in spring."
)
MORE = (
    " The shipping ministry later suspended the operator's licence, citing forged maintenance logs."
    " Prosecutors arrested its chief engineer at home, and seized computers from the head office."
    " Islanders, who depend on the route for food and medicine, demanded a replacement service."
    " Insurers put the salvage bill in the millions, as tugs wait for a higher tide at the weekend."
)


def pulled(delivery, terms):
    return [f"{it.event} {it.id}" for it in delivery.pull(terms).events]


def test_copy_names_its_original_across_a_restart_and_within_the_window(delivery, clock):
    delivery.deliver("1", source="ap", body=FERRY), delivery.deliver("2", body=CHESS)
    delivery.restart()
    delivery.deliver("3", body=FERRY, title="Retitled")
    delivery.server.call(Correct(id="3", add={"ships": None}))
    clock.now += 8 * 86_400
    delivery.deliver("4", body=FERRY)
    groups = [(a, b and b.to_record()) for a, b in delivery.replay("storyline", "duplicate_of")]
    copy = "s1", {"source": "ap", "id": "1"}
    assert groups == [("s1", None), ("s2", None), copy, copy, ("s5", None)]
    delivery.do_chores()
    assert delivery.database.execute("SELECT number FROM signatures").fetchall() == [(5,)]
    assert pulled(delivery, delivery.subscribe(query="storyline:S2", from_start=True)) == [
        "story 2"
    ]


def test_embargoed_copy_is_in_no_group_until_it_is_out(delivery, clock):
    delivery.deliver("held", body=FERRY, embargo=datetime.fromtimestamp(100, UTC))
    delivery.deliver("leak", body=FERRY)
    clock.now = 100
    delivery.restart(), delivery.do_chores()
    originals = [(it, copy and copy.id) for it, copy in delivery.replay("id", "duplicate_of")]
    assert originals == [("leak", None), ("held", "leak")]


def test_killed_story_is_nobodys_original_and_leaves_no_signature(delivery):
    delivery.deliver("1", body=FERRY), delivery.deliver("1", status="canceled")
    assert delivery.database.execute("SELECT count(*) FROM signatures").fetchone() == (0,)
    delivery.deliver("2", body=FERRY)
    assert delivery.replay("id", "duplicate_of")[-1] == ("2", None)


def test_story_that_was_rolled_back_is_nobodys_original(delivery):
    with delivery.database:  # The first event will collide with it.
        delivery.database.execute("INSERT INTO results VALUES (1, ?)", [b""])
    with pytest.raises(delivery.database.errors):
        delivery.deliver("1", body=FERRY)
    with delivery.database:
        delivery.database.execute("DELETE FROM results")
    delivery.deliver("2", body=CHESS), delivery.deliver("1", body=FERRY)
    assert delivery.replay("storyline", "duplicate_of") == [("s1", None), ("s2", None)]


@pytest.mark.parametrize("name", [None, "durable"])
def test_reader_is_spared_only_copies_of_what_it_was_sent(delivery, name):
    delivery.deliver("before", body=CHESS)
    terms = delivery.subscribe(name=name, query="NOT source:blog", skip="duplicates")
    delivery.deliver("blog", source="blog", body=FERRY)
    for story in "abc":
        delivery.deliver(story, body=FERRY)
    delivery.deliver("chess", body=CHESS)
    delivery.deliver("a", body=FERRY, title="New"), delivery.deliver("b", body=FERRY, title="New")
    delivery.deliver("b", status="canceled"), delivery.deliver("c", body=FERRY + MORE)
    assert pulled(delivery, terms) == ["story a", "story chess", "update a", "update c"]


def test_copy_is_sent_to_a_reader_who_came_too_late_for_the_original(delivery, clock):
    terms = delivery.subscribe(name="away", skip="duplicates")
    delivery.deliver("a", body=FERRY)
    clock.now = 86_400
    delivery.restart(Retention(seconds=60)), delivery.do_chores()
    delivery.deliver("b", body=FERRY), delivery.deliver("c", body=FERRY)
    past_the_gap = terms.model_copy(update={"cursor": delivery.pull(terms).cursor})
    assert pulled(delivery, past_the_gap) == ["story b"]


def test_copy_is_sent_once_the_original_is_killed(delivery):
    terms = delivery.subscribe(name="live", skip="storyline")
    delivery.deliver("a", body=FERRY), delivery.deliver("b", body=FERRY)
    page = delivery.pull(terms)
    delivery.deliver("a", status="canceled")
    delivery.deliver("c", body=FERRY), delivery.deliver("d", body=FERRY)
    later = terms.model_copy(update={"cursor": page.cursor})
    assert ([it.id for it in page.events], pulled(delivery, later)) == (
        ["a"],
        ["kill a", "story c"],
    )


@seeded(20)
@pytest.mark.parametrize("name", [None, "durable"])
def test_sparing_a_reader_loses_it_no_update_no_kill_and_no_news(delivery, seed, name):
    chance, texts = random.Random(seed), {it: (FERRY, CHESS)[it % 2] for it in range(12)}
    terms = delivery.subscribe(name=name, query="title:yes", skip="duplicates")
    got, killed = [], set()
    for number in range(40):
        story = chance.randrange(12)
        if chance.random() < 0.15:
            delivery.deliver(str(story), status="canceled"), killed.add(story)
        else:
            title = chance.choice(["yes", "yes", "no"])
            delivery.deliver(str(story), body=texts[story], title=title, version=str(number))
        if chance.random() < 0.5 or number == 39:
            page = delivery.pull(terms)
            got += page.events
            terms = terms.model_copy(update={"cursor": page.cursor})
    log = delivery.pull(delivery.subscribe(from_start=True)).events
    seqs = {it.seq for it in got}
    for event in log:
        if any(it.id == event.id and it.seq < event.seq for it in got):
            assert event.seq in seqs
        elif event.title == "yes" and event.seq not in seqs:
            kills = {it.id for it in log if it.event == "kill" and it.seq < event.seq}
            assert any(
                it.body == event.body and it.seq < event.seq and it.id not in kills for it in got
            )


def test_digest_folds_a_storyline_and_names_its_other_sources(delivery, clock):
    room = Newsroom(delivery)
    room.manager.add("morning", **DIGEST)
    for number in range(14):
        delivery.deliver("1", source=f"outlet{number}", title="Ferry aground", body=FERRY)
    delivery.deliver("2", source="ap", title="Ferry aground: arrest", body=FERRY + MORE)
    delivery.deliver("3", body=CHESS), delivery.deliver("1", source="outlet1", status="canceled")
    clock.now = 7 * 3_600
    room.dispatch()
    ferry, chess = Wording("morning", None, None).items(room.last)
    assert ferry.others[0] == "Also: Ferry aground: arrest (ap · 2)"
    assert ferry.others[1].startswith("13 other reports, from outlet2, ")
    assert (ferry.others[1].endswith("outlet11, 3 more."), chess.others) == (True, [])
    for source in ("outlet0", "outlet5"):
        delivery.deliver("1", source=source, status="canceled")
    assert room.dispatch() == [["kill 1"]]
