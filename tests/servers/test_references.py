"""A NITF notice by idref, from its bytes to the subscriber."""

import io

import pytest

from lstc.data.story import story_fields
from lstc.formats.reading import read_stream

DAY = 24 * 3600 * 10**6


def nitf(docdata):
    xml = f"<nitf><head><title>A</title>{docdata}</head></nitf>"
    return story_fields(next(read_stream(io.BytesIO(xml.encode()), "a.xml")))


def story(version=1, source="acme", key="wheat"):
    named = f'<doc-id regsrc="{source}" id-string="wheat_{version}"/><du-key key="{key}"/>'
    return nitf(f"<docdata>{named}</docdata>")


def notice(version=1, source="", key="", status="canceled"):
    refers = f'management-doc-idref="wheat_{version}" management-idref-status="{status}"'
    named = f'<doc-id regsrc="{source}" id-string="n"/><du-key key="{key}"/>'
    return nitf(f"<docdata {refers}>{named}</docdata>")


def shown(delivery):
    return delivery.replay("status", "source", "shared_id")


@pytest.mark.parametrize("status", ["canceled", "withheld"])
@pytest.mark.parametrize("own_key", ["", "wheat"])
@pytest.mark.parametrize(("source", "key"), [("", ""), ("acme", ""), ("", "wheat")])
def test_notice_finds_its_story_once(delivery, source, key, own_key, status):
    for fed in (story(key=own_key), *[notice(1, source, key, status)] * 2):
        delivery.deliver(**fed)
    assert shown(delivery) == [(status, "acme", own_key or None)]


@pytest.mark.parametrize("source", ["", "acme"])
def test_kill_that_overtakes_its_version_kills_the_whole_story(delivery, source):
    delivery.deliver(**story(1), stamp=1)
    delivery.deliver(**notice(2, source), stamp=3)
    delivery.deliver(**story(2), stamp=2)
    delivery.deliver(**story(3), stamp=4)
    assert shown(delivery)[1:] == [("canceled", "acme", "wheat")]
    assert shown(delivery)[0][0] == "canceled"


def test_kill_spares_another_sources_story(delivery):
    for fed in (story(source="other"), notice(source="acme"), story(source="third")):
        delivery.deliver(**fed)
    assert [source for status, source, _ in shown(delivery) if status == "usable"] == [
        "other",
        "third",
    ]


def test_kill_with_no_source_does_not_guess_between_two(delivery, caplog):
    for fed in (story(), story(source="other"), notice()):
        delivery.deliver(**fed)
    assert [status for status, *_ in shown(delivery)] == ["usable", "usable", "canceled"]
    assert "feed it again with its regsrc" in caplog.text


def test_kill_with_no_source_waits_only_a_day(delivery):
    delivery.deliver(**notice(), stamp=1)
    delivery.deliver(**story(), stamp=2 + DAY)
    assert ("usable", "acme", "wheat") in shown(delivery)
