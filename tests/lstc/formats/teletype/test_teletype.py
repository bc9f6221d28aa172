"""ANPA-1312 and IPTC 7901."""

import pytest

from lstc.data.story import identity
from lstc.errors import StoryError
from lstc.formats.teletype.messages import is_teletype
from tests.lstc.formats.wire.reading import teletype

TEXT = "\t   OMAHA _ ``Wheat\r\nrose,'' he said.\r\n\t   Corn fell.<\r\n"


def anpa(number=1, slug="BC-Wheat", day="01-31", lines="^Wheat rises<\r\n", text=TEXT):
    return (
        f"\x16\x16\x01a{number:04}\x1f-----\nr f\x13\x11 {slug[:24]}   {day} 0042\r\n"
        f"\x02^{slug},42<\r\n{lines}{text}\x03AP-NY-{day}-30 09{number:02}GMT<\r\n\x04"
    )


def iptc(slug="Wheat/", day="31", headline="Blé rises", notes=""):
    return (
        f"\x01abc001 3 wi 42 acme\r\n{slug}\r\n\x02{headline} =\r\n{notes}"
        f"   It rose\r\nagain.\r\n   Corn fell.\r\n\x03{day}0900 GMT Jan 30\r\n\x04"
    )


def test_teletype_is_told_by_its_first_bytes():
    assert all(is_teletype(message[:32]) for message in (anpa(), iptc()))
    assert not any(map(is_teletype, ["", "a0001 text", "\0\x01\0\0", "<rss>"]))


def test_anpa_text_is_clean_and_notes_are_apart():
    (story,) = teletype(anpa(lines="^Eds: Adds corn.<\r\n^Wheat rises<\r\n^By A. LEE=\r\n"))
    assert (story.id, story.title) == ("a0001", "Wheat rises")
    assert story.body == 'OMAHA — "Wheat rose," he said.\n\nCorn fell.'
    assert (story.meta["note"], story.meta["byline"]) == ("Eds: Adds corn.", "By A. LEE")


@pytest.mark.parametrize("ending", ["", "<"])
def test_anpa_digest_has_its_lines_as_body(ending):
    (story,) = teletype(anpa(text=f"^Oil falls{ending}\r\n^Corn falls{ending}\r\n"))
    assert story.body == "Oil falls\n\nCorn falls"


def test_anpa_keyword_joins_a_story_its_writethru_and_its_kill():
    slug = "BC-US--Wheat Prices-Midwest Drought"
    story, lead, kill = teletype(
        anpa(1, slug), anpa(7, f"{slug}, 1st Ld-Writethru"), anpa(9, f"{slug}, KILL", text="")
    )
    assert identity(story) == identity(lead) == identity(kill)
    assert story.version < lead.version
    assert kill.status == "canceled"


def test_recurring_counter_or_keyword_is_another_story():
    stories = teletype(
        *(anpa(), anpa(day="02-01"), anpa(slug="BC-Oil"), anpa(slug="BC-Wheat, 1st Add")),
        *(iptc(), iptc(day="30"), iptc(slug="Oil/")),
    )
    assert len(set(map(identity, stories))) == 7


def test_iptc_lines_are_unwrapped():
    (story,) = teletype(iptc(notes="   (Eds: adds corn)\r\n"))
    assert (story.title, story.body) == ("Blé rises", "It rose again.\n\nCorn fell.")
    assert (story.source_topics, story.meta["note"]) == (["wi"], "(Eds: adds corn)")


@pytest.mark.parametrize(
    ("message", "status"),
    [
        (iptc(headline="FLOODS KILL 20"), "usable"),
        (iptc(headline="KILL SWITCH FAILS"), "usable"),
        (iptc(headline="Embargoed oil reaches port", slug="Oil embargo/"), "usable"),
        (iptc(headline="Embargo-busting ship seized", slug="Cuba/Embargo/"), "usable"),
        (iptc(headline="Embargo for Cuba ends"), "usable"),
        (anpa(slug="BC-Fish Kill"), "usable"),
        (iptc(headline="KILL: Wheat rises"), "canceled"),
        (anpa(slug="BC-Wheat, WITHHOLD"), "withheld"),
        (anpa(slug="BC-Wheat, Adv01"), "withheld"),
        (anpa(slug="BC-Wheat, EMBARGOED"), "withheld"),
        (anpa(lines="^Wheat<\r\n^HOLD FOR RELEASE UNTIL 9 a.m.<\r\n"), "withheld"),
        (anpa(lines="^Wheat<\r\n^Eds: This is embargoed by the ministry.<\r\n"), "withheld"),
        (iptc(notes="   (Sperrfrist 12.00 Uhr)\r\n"), "withheld"),
        (iptc(headline="Embargo: Cuba marks 60 years"), "usable"),
        (iptc(headline="Jobs data due for release at 1330 GMT"), "usable"),
        (iptc(notes="   Eds: Updates with embargoed oil reaching port\r\n"), "usable"),
        (anpa(slug="BC-FISH-KILL"), "usable"),
    ],
)
def test_orders_are_told_from_news(message, status):
    (story,) = teletype(message)
    assert (story.status, story.embargo) == (status, None)


def test_bad_message_stops_no_other():
    cut, strange, story = teletype(anpa()[:80], "\x01???\x02Text\x03", iptc())
    assert (type(cut), type(strange), story.id) == (StoryError, StoryError, "abc001")


@pytest.mark.parametrize(
    ("message", "end"),
    [
        (iptc(headline="Haushalt steht (Sperrfrist 18.00 Uhr)"), "01-31 17:00"),
        (iptc(headline="(Sperrfrist 2. Februar 18.00 Uhr) Haushalt steht"), "02-02 17:00"),
        (iptc(headline="Budget agreed - EMBARGOED UNTIL 1800 GMT"), "01-31 18:00"),
        (iptc(notes="   EMBARGO 0800 GMT\r\n"), "02-01 08:00"),
        (anpa(lines="^Wheat<\r\n^Not for release before 4 p.m. EST<\r\n"), "01-31 21:00"),
        (anpa(lines="^Wheat<\r\n^Eds: Embargoed until 12:01 a.m. ET Monday.<\r\n"), "02-04 05:01"),
        (
            anpa(slug="BC-Wheat, HFR", lines="^Wheat<\r\n^Embargo: Feb. 3, 2000 GMT<\r\n"),
            "02-03 20:00",
        ),
    ],
)
def test_embargo_in_words_ends_on_time(message, end):
    (story,) = teletype(message, time_zone="Europe/Berlin")
    assert (story.status, f"{story.embargo:%Y-%m-%d %H:%M}") == ("usable", f"2030-{end}")
    assert story.body.endswith("\n\nCorn fell.")


@pytest.mark.parametrize(
    "end",
    [
        *("she speaks", "1800 GMT tomorrow", "1800 GMT 2/3", "4 p.m. Tokyo time", "4:00 EST"),
        *("1800 GMT-5", "Feb. 3", "1800 GMT Monday, Feb. 3", "1800 GMT. That is on Monday."),
    ],
)
def test_embargo_with_an_unclear_end_withholds_and_warns(end, caplog):
    (story,) = teletype(iptc(notes=f"   Embargoed until {end}\r\n"), time_zone="Europe/Berlin")
    (warning,) = caplog.messages
    assert story.status == "withheld"
    assert "abc001" in warning
    assert "withheld until it is fed again with a time" in warning


@pytest.mark.parametrize("order", [", KILL BULLETIN", "-KILL", " BULLETIN KILL", "-KILL-BULLETIN"])
def test_anpa_kill_in_the_slug_finds_its_story(order):
    story, kill = teletype(anpa(1, "BC-US--Mayor-Arrest"), anpa(2, f"BC-US--Mayor-Arrest{order}"))
    assert (identity(kill), kill.status) == (identity(story), "canceled")


@pytest.mark.parametrize("slug", ["BC-US--APNewsAlert", "BC-Advisory", "BC-Business-News-Digest"])
def test_anpa_generic_keyword_joins_nothing(slug):
    stories = teletype(anpa(1, slug), anpa(2, f"{slug}, KILL"), anpa(3, slug))
    assert len(set(map(identity, stories))) == 3


def test_anpa_withhold_is_ordered_by_its_time():
    lead, withhold, later = teletype(
        anpa(1, "BC-A, 2nd Ld"), anpa(1, "BC-A, WITHHOLD"), anpa(2, "BC-A")
    )
    assert lead.version < withhold.version < later.version


def test_iptc_embargo_above_the_headline_is_no_part_of_it():
    (story,) = teletype(iptc(headline="(Embargo 1800 GMT)\r\nWheat rises"))
    assert (story.title, story.embargo.hour) == ("Wheat rises", 18)


@pytest.mark.parametrize(
    "word",
    [
        "ZURÜCKZIEHUNG",
        "ZURUECKZIEHUNG",
        "ANNULLIERUNG",
        "ANULACIÓN",
        "ANULACIO\u0301N",
        "ANNULLAMENTO",
    ],
)
def test_kill_in_other_languages(word):
    kills = [iptc(headline=f"{word} - Blé"), iptc(headline=f"{word}\r\nBlé"), iptc(f"A/{word}/")]
    assert {it.status for it in teletype(*kills)} == {"canceled"}
    assert teletype(iptc(headline=f"{word} DES FLUGS"))[0].status == "usable"


@pytest.mark.parametrize(
    "headline",
    [
        "3RD LEAD\r\nWheat rises\r\nagain",
        "URGENT\r\n1st Lead\r\nWheat rises again\r\nBy Ann Lee, acme",
        "(Zusammenfassung 1530)\r\nWheat rises again\r\nVon Ann Lee und\r\nJo Kim",
    ],
)
def test_iptc_lines_around_the_headline_are_no_part_of_it(headline):
    assert teletype(iptc(headline=headline))[0].title == "Wheat rises again"


@pytest.mark.parametrize(
    "headline", ["Wheat must rise\r\nBy Monday", "WHEAT\r\nRISES AS DROUGHT HITS THE MIDWEST"]
)
def test_iptc_wrapped_headline_stays_whole(headline):
    assert teletype(iptc(headline=headline))[0].title == " ".join(headline.split())


@pytest.mark.parametrize("lines", ["Wheat rises+\r\n", "Wheat\r\nrises\r\nBy Ann Lee\r\n"])
def test_anpa_display_lines_need_no_marks(lines):
    story, marked = teletype(anpa(lines=lines).replace("^BC-Wheat,42<", "BC-Wheat"), anpa())
    assert (story.title, story.body) == (marked.title, marked.body)
    assert identity(story) == identity(marked)


def test_anpa_paragraph_that_is_not_indented_is_no_headline():
    (story,) = teletype(anpa(lines="").replace("^BC-Wheat,42<", "It rose\r\nagain."))
    assert (story.title, story.body[:14]) == ("", "It rose again.")


@pytest.mark.parametrize(
    ("headline", "status"),
    [
        ("ZURÜCKZIEHUNG Weizen steigt", "canceled"),
        ("+++ ANNULLIERUNG +++ WEIZEN", "canceled"),
        ("ANULACIÓN-Sube el trigo", "canceled"),
        ("ANULACIÓN DE LAS ELECCIONES", "usable"),
        ("Anulación del contrato", "usable"),
        ("KILL Bill returns", "usable"),
    ],
)
def test_kill_needs_no_colon_where_its_capitals_set_it_apart(headline, status):
    assert teletype(iptc(headline=headline))[0].status == status


@pytest.mark.parametrize("first", ["NATO SUMMIT", "Lead"])
def test_line_that_the_headline_goes_on_from_is_no_label(first):
    assert teletype(iptc(headline=f"{first}\r\nin doubt"))[0].title == f"{first} in doubt"
