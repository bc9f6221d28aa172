import gzip
import json

import pytest

from lstc import StoryError, read_stories
from lstc.formats.stream import MAX_LINE

CLEAN = '{"id": "1", "title": "Café\u2028society"}\n{"id": "2", "title": "B"}\n'.encode()
BOM = b"\xef\xbb\xbf"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "wire.jsonl").write_bytes(content)
        errors = []
        stories = list(read_stories(path, on_error=errors.append, **options))
        return stories, [str(error).removeprefix(f"{tmp_path}/") for error in errors]

    return read


@pytest.mark.parametrize(
    "saved",
    [
        BOM + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b"\n \n\n"),
        CLEAN.replace(b"\n{", b"\n" + BOM + b"{"),
        CLEAN.rstrip(),
        gzip.compress(CLEAN),
    ],
)
def test_file_as_saved_reads_like_the_clean_one(read, saved):
    stories, errors = read(saved)
    assert ([story.title for story in stories], errors) == (["Café\u2028society", "B"], [])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"id": "x", "title": ', "not JSON at column"),
        (b'{"title": "caf\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"id": "x"}', "no text"),
        (b"x" * (2 * MAX_LINE), "far over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_line_is_placed_and_its_neighbours_are_read(read, bad, cause):
    stories, (error,) = read(CLEAN.replace(b"\n", b"\n" + bad + b"\n", 1))
    assert [story.id for story in stories] == ["1", "2"]
    assert error.startswith("wire.jsonl:2: ")
    assert cause in error


def test_cut_gzip_gives_what_it_holds_and_says_so(read):
    whole = gzip.compress(b"".join(b'{"title": "%d"}\n' % number for number in range(20_000)))
    stories, (error,) = read(whole[: len(whole) // 2])
    assert 0 < len(stories) < 20_000
    assert "cut short" in error


def test_training_needs_labels_but_they_may_be_empty(read):
    stories, (error,) = read(b'{"title": "A", "topics": []}\n{"title": "B"}\n', labelled=True)
    assert [story.source_topics for story in stories] == [[]]
    assert error.startswith("wire.jsonl:2: the story has no labels")


def test_errors_are_raised_when_nobody_takes_them(tmp_path):
    with pytest.raises(StoryError, match=r"absent\.jsonl: No such file"):
        list(read_stories(tmp_path / "absent.jsonl"))


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="UTF-8"?>'])
def test_xml_is_read_in_the_named_encoding(read, declaration):
    feed = f"{declaration}<rss><channel><item><title>Łódź</title></item></channel></rss>"
    (story,), _ = read(feed.encode("cp1250"), encoding="cp1250")
    assert story.title == "Łódź"


@pytest.fixture(params=["json", "csv"])
def read_record(request, read):
    def read_record(fields, **options):
        record = {"id": "1", "headline": "A"} | fields
        table = f"{','.join(record)}\n{','.join(record.values())}\n"
        text = json.dumps(record) if request.param == "json" else table
        stories, errors = read(text.encode(), input_format=request.param, **options)
        return [*stories, *errors][0]

    return read_record


@pytest.mark.parametrize(
    "key", ["embargoed", "Embargoed until", "embargoedUntil", "embargo_until", "Embargo date"]
)
def test_embargo_and_status_have_other_names(read_record, key):
    story = read_record({key: "2090-01-31T09:00:00Z", "pubStatus": "withheld"})
    assert (story.embargo.year, story.status) == (2090, "withheld")
    assert read_record({key: "false"}).embargo is None


def test_embargo_or_status_never_goes_to_meta_unasked(read_record):
    assert "may state the embargo" in read_record({"embargo_time": "noon"})
    assert "may state the status" in read_record({"status": "usable", "pubstatus": "canceled"})
    assert read_record({"embargo_time": ""}).title == "A"
    assert read_record({"embargo_on": "oil"}, columns={"embargo": ""}).meta == {"embargo_on": "oil"}


def test_body_html_is_the_body_as_text(read_record):
    assert read_record({"body_html": "<p>B</p><p>C</p>", "summary": "S"}).body == "B\n\nC"
