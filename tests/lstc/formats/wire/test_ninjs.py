import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.data.story import digest, identity
from lstc.errors import StoryError
from lstc.formats.wire.documents import json_items
from lstc.formats.wire.records import NotAStory
from tests.lstc.formats.wire.reading import parsed

URI = "urn:newsml:acme.example:20300101:1"


def one(**fields):
    (item,) = parsed({"uri": URI, "headline": "Wheat"} | fields)
    return item


@pytest.mark.parametrize(
    "record",
    [
        {"id": "1", "title": "A", "body": "B", "topics": ["c"]},
        {"headline": "A", "text": "B"},
        {"headline": "A"},
        {"uri": "u", "type": "text", "headline": "A", "body": "B"},
        {"guid": "u", "title": "A"},
        {"id": "1", "status": "canceled", "version": "2"},
        {"title": "A", "items": []},
        ["uri"],
    ],
)
def test_plain_record_is_not_claimed(record):
    assert json_items(record) is None


def test_main_headline_and_whole_body_are_chosen():
    story = one(
        headlines=[{"role": "short", "value": "W"}, {"role": "main", "value": "Wheat up"}],
        bodies=[
            {"contentType": "text/plain", "value": "It rose."},
            {"contentType": "application/xml", "value": "<own><id>123456789</id>It rose.</own>"},
            {"contentType": "text/html", "value": "<h1>Wheat up</h1><p>It rose.<p>Fast."},
        ],
        edNote="Check this.",
    )
    assert (story.title, story.body) == ("Wheat up", "It rose.\n\nFast.")
    assert (story.meta, story.source_topics) == ({"note": "Check this."}, None)


def test_subjects_are_iptc_codes_or_else_names():
    subjects = [
        {"uri": "http://cv.iptc.org/newscodes/mediatopic/20000210", "name": "agriculture"},
        {"code": "04000000"},
        {"literal": "04001000"},
        {"code": "f00d", "name": "Food"},
        {"code": "own:7"},
    ]
    expected = ["medtop:20000210", "medtop:04000000", "subj:04001000", "Food", "own:7"]
    assert one(subject=subjects).source_topics == one(subjects=subjects).source_topics == expected


@pytest.mark.parametrize("status", ["canceled", "withheld"])
def test_notice_is_kept_whatever_its_type_and_embargo(status):
    assert one(type="picture") == NotAStory("picture")
    notice = one(type="picture", headline=None, pubStatus=status, embargoedUntil="soon")
    assert (notice.status, identity(notice)) == (status, identity(one()))


def test_kill_under_an_unreadable_embargo_loses_its_text():
    assert one(pubstatus="canceled", embargoed="soon").title == ""


@pytest.mark.parametrize("key", ["embargoed", "embargoedUntil"])
def test_embargo_is_read(key):
    assert one(**{key: "2090-01-31T10:00:00+0100"}).embargo.hour == 9


@pytest.mark.parametrize("time", ["2090-01-31T09:00:00", "2090-01-31", "noon", "", 0, {}])
def test_embargo_that_is_no_instant_is_refused(time):
    assert "is not a time with a zone" in str(one(embargoed=time))


def test_embargo_with_no_zone_is_taken_once_past_in_all():
    assert one(embargoed="2001-01-31T09:00:00").embargo.isoformat() == "2001-01-31T21:00:00+00:00"


def test_embargo_with_no_time_withholds():
    assert one(embargoed=True).status == "withheld"


def test_unknown_status_is_refused():
    assert isinstance(one(pubstatus="draft"), StoryError)


def test_time_stands_in_for_the_version_of_a_story_and_of_a_withhold():
    assert one(versioncreated="2030-01-01T01:00:00+01:00").version == "2030-01-01T00:00:00.000Z"
    withhold = one(versioncreated="2030-01-01T00:10:00Z", pubstatus="withheld")
    assert withhold.version == "2030-01-01T00:10:00.000Z"


@pytest.mark.parametrize("status", ["canceled", "withheld"])
def test_package_passes_its_notice_to_the_stories_that_it_holds(status):
    members = {"a": {"uri": "a", "body_text": "Text"}, "b": {"uri": "b", "headline": "Reference"}}
    items = parsed({"uri": URI, "type": "composite", "pubstatus": status, "associations": members})
    assert [(it.id, it.status) for it in items] == [(URI, status), ("a", status)]


def test_package_gives_the_stories_that_it_holds_under_its_embargo():
    members = {"a": {"uri": "a", "body_text": "Text"}, "b": {"uri": "b", "headline": "Reference"}}
    package = {"uri": URI, "type": "composite", "embargoed": "2090-01-01T00:00:00Z"}
    skipped, story = parsed(package | {"associations": members})
    assert (skipped, story.id, story.embargo.year) == (NotAStory("package"), "a", 2090)


KEYS = st.sampled_from(
    [
        *("type", "headlines", "bodies", "body_html", "subjects", "embargoed", "version", "value"),
        *("associations", "role", "items", "id", "tags", "authors", "content_html"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.just("composite"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=5))
def test_values_of_the_wrong_type_raise_nothing(fields):
    list(json_items(fields | {"uri": URI, "pubstatus": "usable"}))
    list(json_items(fields | {"version": "https://jsonfeed.org/version/1"}))


def test_providers_own_type_is_a_story_if_it_has_a_body():
    assert one(type="Article", body_text="It rose.").body == "It rose."
    assert one(type="widget") == NotAStory("widget")
    for kind in ("event", "planning", "photo"):
        assert one(type=kind, body_text="At noon.") == NotAStory(kind)
    assert parsed({"uri": URI, "type": "planning", "title": "A"}) == [NotAStory("planning")]


def test_description_stands_in_for_a_body_unless_it_has_another_role():
    assert one(description_html="<p>Up</p>").body == "Up"
    assert one(descriptions=[{"value": "Up"}]).body == "Up"
    assert one(description_text="Up", body_text="It rose.").body == "It rose."
    assert one(descriptions=[{"role": "caption", "value": "A field"}]).body == ""


def test_code_counts_only_in_its_scheme():
    schemes = ["http://cv.iptc.org/newscodes/subjectcode/", "https://a.example/subjects/"]
    subjects = [{"scheme": it, "code": "04000000", "name": "Farms"} for it in schemes]
    assert one(subject=subjects).source_topics == ["medtop:04000000", "Farms"]


def test_rights_travel_with_the_story_and_leave_its_digest_alone():
    story = one(copyrightNotice="© Acme", usageTerms="No radio")
    assert story.meta == {"iptc:copyrightNotice": "© Acme", "iptc:usageTerms": "No radio"}
    assert digest(story) == digest(one())
