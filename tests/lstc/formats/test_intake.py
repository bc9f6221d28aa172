import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.data.result import Result, Topic
from lstc.data.story import Story, digest, language_of, story_fields
from lstc.data.value import pack, unpack
from lstc.errors import StoryError
from lstc.formats.intake import MAX_STORY_BYTES, admit


def test_story_with_no_id_is_named_by_its_text():
    assert admit({"title": "A"}).id == admit({"title": "A", "id": " ", "version": 2}).id
    assert admit({"title": "A"}).id != admit({"body": "A"}).id


def test_digest_is_the_one_that_archives_store():
    assert digest(Story(id="1", title="A", version="2")) == "e01ebf061fd2d39af51194ccf66f4883"


@pytest.mark.parametrize("change", [{"body": "B"}, {"version": 2}, {"status": "withheld"}])
def test_digest_covers_content_version_and_status(change):
    story = {"id": "1", "title": "A"}
    assert digest(admit(story)) != digest(admit(story | change))


def test_fields_as_people_write_them():
    story = admit(
        {
            " ID": 7.0,
            "Headline": "A",
            "text": "B",
            "Topics": [" x ", "x", "", 3],
            "status": "Cancelled",
        }
    )
    assert story == Story(id="7", title="A", body="B", source_topics=["x", "3"], status="canceled")


def test_unknown_and_shadowed_fields_are_kept_in_meta():
    story = admit({"text": "other", "body": "B", "url": "u", "model": "T", "meta": {"desk": 1}})
    assert (story.body, story.meta) == ("B", {"desk": 1, "url": "u", "model": "T", "text": "other"})


@pytest.mark.parametrize("topics", [[], [Topic(topic="grain", score=0.5)]])
def test_result_fed_again_is_the_same_story(topics):
    story = admit({"id": "1", "title": "A", "embargo": "2030-01-01T09:00+01:00", "url": "u"})
    result = Result(**story_fields(story), seq=4, model="m", topics=topics, reason="r")
    assert admit(json.loads(json.dumps(result.to_record()))) == story


def test_label_is_one_however_its_accents_are_stored():
    assert admit({"title": "A", "topics": ["cafe\u0301", "café"]}).source_topics == ["café"]


def test_common_word_is_a_field_only_if_its_value_suits():
    story = admit({"fullText": "B", "summary": "S", "tags": [{"name": "x"}], "story": 5})
    assert (story.body, story.source_topics) == ("B", None)
    assert story.meta.keys() == {"summary", "tags", "story"}


def test_lone_surrogate_is_replaced():
    assert admit(json.loads('{"title": "a\\ud800b"}')).title == "a\ufffdb"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([1], "must be an object"),
        ({"id": "1", "title": " "}, "no text"),
        ({"title": 5}, "'title' should be a valid string"),
        ({"title": "A", "status": "dead"}, "'usable', 'withheld' or 'canceled'"),
        ({"title": "A", "status": "canceled"}, "needs the 'id'"),
        ({"title": "A", "embargo": "2030-01-01T09:00"}, "no time zone"),
        ({"title": "A", "embargo": "01/02/2030"}, "ISO 8601"),
        ({"title": "A", "topics": [{"name": "x"}]}, "text or a number"),
        ({"title": "A", "url": 1, "meta": {"url": 2}}, "both a field and in 'meta'"),
        ({"title": "A", "blob": b"x"}, "type bytes"),
        ({"title": "A", "meta": json.loads('{"a":' * 40 + "1" + "}" * 40)}, "nested"),
        ({"body": "é" * (MAX_STORY_BYTES // 2)}, "over the limit of 500,000"),
        ({"body": "A", "notes": "a" * MAX_STORY_BYTES}, "over the limit"),
        ({"body": "A", "topics": [f"{at:0900}" for at in range(600)]}, "over the limit"),
    ],
)
def test_bad_record_is_refused_with_its_cause(record, cause):
    with pytest.raises(StoryError, match=cause):
        admit(record)


def test_language_is_the_primary_subtag():
    assert language_of(Story(title="A", language="PT_br"), "en") == "pt"
    assert language_of(Story(title="A"), "en") == "en"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from([*Result.model_fields, "Text", "x"]), ANY_JSON, max_size=3))
def test_whatever_is_admitted_survives_the_wire_and_a_second_admission(fields):
    try:
        story = admit({"title": "A"} | fields)
    except StoryError:
        return
    assert unpack(Story, pack(story)) == story
    assert admit(json.loads(json.dumps(story.to_record(), allow_nan=False))) == story
