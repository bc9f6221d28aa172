import os
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from story_edits import COPIES, OTHER_NEWS

from lstc.data.signature import Signature
from lstc.data.story import Story
from lstc.data.value import pack, unpack
from lstc.errors import TreviError
from lstc.grouping.placement import Placement
from lstc.grouping.postings import REACH, Postings
from lstc.grouping.signing import sign
from lstc.grouping.window import Window

DAY = 86_400
FIRE = Story(
    title="Norvik closes Tromsdal smelter after fire",
    body="Norvik Corp said on Monday that it had closed its Tromsdal aluminium smelter after a "
    "fire destroyed a transformer. Nobody was hurt, but 340 workers were sent home while engineers "
    "inspected the damage. The plant makes 180,000 tonnes a year, most of it for German car "
    "makers. A spokeswoman could not tell when production would resume. Traders expect prices to "
    "climb if the outage lasts beyond the spring. Police have ruled out arson, and believe that "
    "an ageing cable overheated during the night. Unions had warned about poor maintenance twice "
    "last winter. The mayor asked the government for help, since the town has no other large "
    "employer. Insurers will visit the ruins later this week, and a full report is due by summer. "
    "Shares in Norvik fell sharply in early trading before recovering some ground.",
)
FIRE_RETOLD = Story(
    title="Blaze halts Norvik's Tromsdal plant",
    body="Aluminium output at Tromsdal has stopped, Norvik announced, because a transformer caught "
    "fire. The smelter's 340 workers are waiting to hear when production can resume.",
)
MATCH = Story(
    title="Late goal takes Riverton to the cup final",
    body="Riverton beat Ashby with a header in the last minute, and will play in their first final "
    "since the club was founded. Their coach praised the goalkeeper, who saved a penalty. Fans "
    "ran on to the pitch and sang until stewards turned off the floodlights. Tickets go on sale "
    "on Friday, and extra trains will run to the capital. Ashby blamed the referee for the defeat.",
)
DIVIDEND = "Qtly div {} cts vs 20 cts prior\nPay April 15\nRecord March 31\nReuter"


class Wire:
    def __init__(self, *stories, **options):
        self.window, self.log = Window(**options), {}
        for story in stories:
            self.feed(story)

    def feed(self, story, now=0, number=None):
        number, signature = number or len(self.log) + 1, sign(story)
        placement = self.window.place(signature, now, exclude=number)
        self.window.add(number, signature, now, placement)
        self.log[number] = number, signature, now, placement
        return placement

    def place(self, story, now=0):
        return self.window.place(sign(story), now)


def test_reports_of_one_event_share_a_storyline():
    wire = Wire()
    placements = [wire.feed(story) for story in (FIRE, MATCH, FIRE_RETOLD)]
    assert placements == [Placement(), Placement(), Placement(storyline=1)]


@pytest.mark.parametrize("kind", COPIES)
def test_an_edited_copy_is_a_duplicate(kind):
    copy = COPIES[kind](FIRE, random.Random(0), [MATCH])
    assert copy != FIRE
    assert Wire(MATCH, FIRE).place(copy) == Placement(2, 2)


@pytest.mark.parametrize("kind", OTHER_NEWS)
def test_added_text_or_other_facts_are_no_duplicate(kind):
    other = OTHER_NEWS[kind](FIRE, random.Random(0), [MATCH] * 20)
    assert Wire(FIRE).place(other).original is None


@pytest.mark.parametrize("note", ["", FIRE.body], ids=["short", "with a long note"])
def test_notices_differ_by_a_company_in_the_headline_or_by_a_figure(note):
    def notice(company, cents):
        return Story(title=f"{company} SETS PAYOUT", body=f"{DIVIDEND.format(cents)} {note}")

    wire = Wire(notice("ACME CORP", 20))
    assert wire.place(notice("ACME CORP", 20)).original == 1
    assert wire.place(notice("ZENITH CORP", 20)).original is None
    assert wire.place(notice("ACME CORP", 25)).original is None


def test_a_short_story_is_known_in_another_style_and_a_foreign_wrapping():
    body = (
        "Norvik {} said it sold its {} unit for {}, or {} a share, which is {} above the last "
        "offer. The buyer, a group of managers, will pay {} at once and the rest in spring."
    )
    wire = Wire(Story(body=body.format("Corp", "U.S.", "5 mln dlrs", "20 cts", "4 pct", "2 mln")))
    styled = body.format("Corporation", "US", "$5 million", "20 cents", "4%", "2 million")
    footer = "Alle Rechte vorbehalten. Nachdruck nur mit Genehmigung des Verlags. Folgen Sie uns."
    more = (
        "The union said it was not told. Its members had hoped for a much better price than that."
    )
    assert wire.place(Story(body=f"Startseite > Wirtschaft\n{styled}\n{footer}")).original == 1
    assert wire.place(Story(body=f"{styled}\n{more}")).original is None


def test_a_brief_that_opens_with_its_subject_may_be_retitled():
    body = "Norvik said that it had closed its Tromsdal smelter after a fire."
    wire = Wire(Story(title="Norvik closes smelter", body=body))
    assert wire.place(Story(title="Blaze halts plant", body=body)).original == 1


def test_a_correction_is_no_duplicate_of_what_it_corrects():
    title, body = f"CORRECTED - {FIRE.title}", FIRE.body.replace("Monday", "Sunday")
    wire = Wire(FIRE)
    assert [wire.feed(Story(title=title, body=body)).original for _ in range(2)] == [None, 2]


def test_notices_of_other_companies_are_other_storylines():
    wire = Wire()
    titles = ["ACME <ACM>", "ZENITH <ZEN>", "ORBIT <ORB>", "HALCYON <HAL>", "VERTEX <VTX>"]
    placements = [wire.feed(Story(title=it, body=DIVIDEND.format(20))) for it in titles]
    assert set(placements) == {Placement()}


def test_a_headline_alone_must_be_the_same():
    wire = Wire(Story(title="Court does not approve Norvik merger"))
    assert wire.place(Story(title="COURT DOES NOT APPROVE NORVIK MERGER")).original == 1
    assert wire.place(Story(title="Court does approve Norvik merger")).original is None


def test_a_story_that_grows_by_small_steps_becomes_news():
    wire, more = Wire(FIRE), MATCH.body.split()
    grown = [Story(body=" ".join([FIRE.body, *more[:words]])) for words in range(15, 70, 15)]
    originals = [wire.feed(story).original for story in grown]
    assert originals[0] == 1
    assert originals[-1] is None


@pytest.mark.parametrize(
    ("report", "retold", "other"),
    [
        (
            "東京の港で大規模な火災が発生した",
            "東京の港で火災、倉庫が全焼",
            "中央銀行は金利を据え置く",
        ),
        ("Пожар остановил завод в Томске", "Завод в Томске закрыт: пожар", "Банк снизил ставку"),
    ],
)
def test_other_scripts(report, retold, other):
    wire = Wire(Story(body=report))
    placements = [wire.place(Story(body=it)) for it in (report, retold, other)]
    assert placements == [Placement(1, 1), Placement(1), Placement()]


def test_the_next_copy_takes_the_place_of_a_killed_original():
    wire = Wire(*[FIRE] * 30)
    assert wire.place(FIRE) == Placement(1, 1)
    wire.window.remove(1)
    assert wire.place(FIRE) == Placement(1, 2)
    for number in range(1, 31):
        wire.window.remove(number)
    assert wire.place(FIRE) == wire.place(FIRE_RETOLD) == Placement()


def test_a_new_version_is_no_duplicate_of_itself_or_of_its_copies():
    wire = Wire(FIRE, FIRE)
    assert wire.feed(FIRE, number=1) == Placement(1)
    assert wire.feed(FIRE, number=2) == Placement(1, 1)
    assert len(wire.window) == 2


def test_a_rewritten_story_keeps_its_storyline_and_is_no_longer_the_original():
    wire = Wire(FIRE, FIRE)
    assert wire.feed(MATCH, number=1) == Placement(1)
    assert wire.place(FIRE).original == 2


def test_stories_expire_by_time():
    wire = Wire(FIRE, days=2)
    wire.feed(FIRE, now=DAY)
    assert [wire.place(FIRE, days * DAY) for days in (1.5, 2.5, 3.5)] == [
        (1, 1),
        (1, 2),
        (None,) * 2,
    ]
    wire.feed(MATCH, now=4 * DAY)
    assert len(wire.window) == 1


def test_stories_expire_by_the_cap():
    wire = Wire(FIRE, MATCH, MATCH, max_stories=2)
    assert (len(wire.window), wire.place(FIRE)) == (2, Placement())


def test_a_story_is_found_after_thousands_of_versions_of_another():
    wire, signature = Wire(FIRE), sign(MATCH)
    for _ in range(3_000):
        wire.window.add(2, signature, 0, Placement())
    placements = [wire.place(it) for it in (FIRE, FIRE_RETOLD, MATCH)]
    assert placements == [Placement(1, 1), Placement(1), Placement(2, 2)]


def test_a_full_window_goes_round_its_rows_and_forgets_the_oldest():
    wire, signature = Wire(FIRE, max_stories=5), sign(MATCH)
    for number in range(2, 2_100):
        wire.window.add(number, signature, 0, Placement())
    assert wire.place(FIRE) == wire.place(FIRE_RETOLD) == Placement()
    assert [wire.feed(it, number=3_000 + at) for at, it in enumerate([FIRE, FIRE_RETOLD])] == [
        Placement(),
        Placement(3_000),
    ]


def test_replaying_adds_rebuilds_the_window():
    wire, rebuilt = Wire(FIRE, MATCH, FIRE, FIRE_RETOLD, FIRE), Window()
    wire.window.remove(1)
    for number, signature, now, placement in list(wire.log.values())[1:]:
        rebuilt.add(number, unpack(Signature, pack(signature)), now, placement)
    for story in (
        FIRE,
        MATCH,
        FIRE_RETOLD,
        Story(title="Tromsdal smelter fire: Norvik counts cost"),
    ):
        assert rebuilt.place(sign(story), 0) == wire.place(story) != Placement()


def test_a_signature_of_another_version_matches_nothing():
    wire, other = Wire(FIRE), sign(FIRE).model_copy(update={"version": 0})
    assert wire.window.place(other, 0) == Placement()


@pytest.mark.parametrize("field", ["terms", "anchors", "wording"])
def test_a_damaged_signature_does_no_harm(field):
    whole, rng = sign(FIRE), random.Random(0)
    damages = [
        b"",
        b"abc",
        bytes(8),
        b"\xff" * 8,
        b"\x97" + bytes(7),
        rng.randbytes(48),
        bytes(900),
    ]
    for damage in damages:
        wire, damaged = Wire(FIRE), whole.model_copy(update={field: damage})
        for number in (2, 3):
            wire.window.add(number, damaged, 0, wire.window.place(damaged, 0))
        assert (wire.place(FIRE), wire.place(MATCH)) == (Placement(1, 1), Placement())
        wire.window.remove(2)


def test_an_impossible_window_is_refused():
    with pytest.raises(TreviError, match="more than 0 days"):
        Window(days=0)


def test_postings_survive_growth_and_the_wrap_of_serial_numbers():
    postings, keys = Postings(), np.array([0xFEDCBA98, 0x12345678], "<u4").tobytes()
    postings.add(keys, REACH - 1)
    postings.make_room(1_000_000)
    postings.add(keys[:4], REACH + 1)
    assert postings.find(keys).tolist() == [[0, REACH + 1], [0, REACH - 1], [1, REACH - 1]]


def test_a_signature_is_small_and_has_no_text():
    rng = random.Random(0)
    text = " ".join(f"Name{rng.randrange(900)} rose {n}" for n in range(5_000))
    assert len(pack(sign(Story(title=text[:500], body=text)))) < 1024
    assert b"orvik" not in pack(sign(FIRE)).lower()


def test_another_process_makes_the_same_signature():
    code = (
        "import sys; from lstc.data.story import Story; from lstc.grouping.signing import sign;"
        "assert 'spacy' not in sys.modules;"
        "print(sign(Story(body=sys.argv[1])).model_dump())"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code, FIRE.body], env=environment)
    assert printed.decode().strip() == str(sign(Story(body=FIRE.body)).model_dump())


PIECES = st.sampled_from(["the", "Acme", "1,5", "click", "here", "©", "火", "²", ".", " ", "\n"])
TEXTS = st.text() | st.lists(PIECES).map(" ".join)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=4))
def test_any_text_with_words_is_a_copy_of_itself(texts):
    stories = [Story(title=title, body=body) for title, body in texts]
    wire = Wire(*stories)
    for story in stories:
        assert (wire.place(story).original is not None) == bool(sign(story).anchors)
