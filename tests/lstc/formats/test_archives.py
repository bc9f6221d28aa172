import gzip
import io
import json
import re
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from lstc import Story, StoryError, TreviError, read_stories
from lstc.formats import jsontext
from lstc.formats.layout import Layout, parse_columns
from lstc.formats.reading import read_stream

RECORDS = [
    {"id": 1, "headline": "Café prices", "text": 'Up, "sharply".\nAgain.', "tags": ["coffee", "é"]},
    {"id": 2, "headline": "Oil", "text": "Down; a little.", "tags": ["crude"]},
]
STORIES = [
    Story(id=str(it["id"]), title=it["headline"], body=it["text"], source_topics=it["tags"])
    for it in RECORDS
]
ROWS = [
    ["id", "headline", "text", "tags"],
    *([it["id"], it["headline"], it["text"], "|".join(it["tags"])] for it in RECORDS),
]
CSV = (
    "id,headline,text,tags\n"
    '1,Café prices,"Up, ""sharply"".\nAgain.",coffee|é\n'
    "2,Oil,Down; a little.,crude\n"
)
SEMICOLONS = (
    "ID; Headline ;Full_Text;Category;\n"
    '1.0;Café prices;"Up, ""sharply"".\nAgain.";"coffee ; é";\n'
    ";;;;\n\n"
    '2.0; Oil; "Down; a little."; crude ;\n'
)
TABS = CSV.replace(",", "\t").replace("Up\t", "Up,")
JSON_LINES = "".join(json.dumps(it, ensure_ascii=False) + "\n" for it in RECORDS)
RSS = (
    '<?xml version="1.0" encoding="{}"?>\n<rss version="2.0"><channel><title>T</title>'
    "<item><guid>1</guid><title>Café</title></item></channel></rss>"
)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (path := tmp_path / name).write_bytes(as_bytes(content))
        errors = []
        stories = list(read_stories(path, on_error=errors.append, **options))
        return stories, [str(error).removeprefix(f"{tmp_path}/") for error in errors]

    return read


SAVED = {
    "clean.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.CSV": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
    "decomposed.csv": CSV.replace("|é", "|e\u0301"),
    "semicolons.csv": SEMICOLONS,
    "titled.csv": "sep=;\nOur archive, 2030;;\n\n" + SEMICOLONS,
    "joined.csv": CSV.replace("2,Oil", "\ufeffid,headline,text,tags\n2,Oil"),
    "pandas.csv": CSV.replace("coffee|é", "\"['coffee', 'é']\""),
    "numpy.csv": CSV.replace("coffee|é", "['coffee' 'é']"),
    "numbered.csv": CSV.replace("tags", "Tag 1,Tag 2").replace("|", ",").replace("crude", "crude,"),
    "tabs.tsv": TABS,
    "unicode.txt": TABS.encode("utf-16"),
    "lines.jsonl": JSON_LINES,
    "powershell.jsonl": JSON_LINES.encode("utf-16"),
    "windows.jsonl": JSON_LINES.encode("cp1252"),
    "lines.json": JSON_LINES,
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "jq.json": "\n".join(json.dumps(it, indent=2) for it in RECORDS),
    "wrapped.json": json.dumps({"status": "ok", "title": "Export", "articles": RECORDS}, indent=1),
    "nested.json": json.dumps({"count": 2, "hits": {"found": RECORDS, "facets": [{"n": 1}]}}),
    "clean.xlsx": workbook(News=ROWS),
    "offset.xlsx": workbook(
        Notes=[["Description"], ["Ours"]], News=[["Archive"], [], *([None, *it] for it in ROWS)]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_archive_as_saved_reads_like_the_clean_one(read, name):
    assert read(name, SAVED[name]) == (STORIES, [])


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_format_is_known_with_no_name(name, packed):
    stream = io.BytesIO(packed(as_bytes(SAVED[name])))
    assert list(read_stream(stream, "https://example.org/latest?as=x.html", Layout())) == STORIES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_xml_is_known_with_no_name(read, encoding):
    (story,), errors = read("latest", RSS.format(encoding).encode(encoding))
    assert (story.title, errors) == ("Café", [])


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("a.json", SAVED["array.json"]),
        ("a.json", SAVED["wrapped.json"]),
        ("a.json", json.dumps(RECORDS[0], indent=1)),
        ("a.xml", RSS.format("utf-8")),
        ("a.xlsx", SAVED["clean.xlsx"]),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.xml.gz", gzip.compress(RSS.format("utf-8").encode())),
        ("a.txt.gz", gzip.compress(b"Wheat rose.")),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_file_cut_anywhere_gives_an_error(name, whole):
    whole = as_bytes(whole)
    for length in range(0, len(whole), 1 + len(whole) // 300):
        with pytest.raises(StoryError) as raised:
            list(read_stream(io.BytesIO(whole[:length]), name))
        assert str(raised.value).count(name) == 1


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "wrapped.json", "a.csv"])
def test_large_file_gives_its_first_story_before_it_is_all_read(name, monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_LINE", 100_000)
    many = [{"title": f"{number}", "body": "wheat " * 500} for number in range(1_000)]
    content = {
        "a.jsonl": "\n".join(map(json.dumps, many)),
        "a.json": json.dumps(many, indent=1),
        "wrapped.json": json.dumps({"a": [1], "response": {"docs": many}, "z": 1}, indent=1),
        "a.csv": "title,body\n" + "".join(f"{it['title']},{it['body']}\n" for it in many),
    }[name]
    stories = read_stream(stream := io.BytesIO(content.encode()), name)
    assert next(stories).title == "0"
    assert stream.tell() < len(content) / 2
    assert [story.title for story in stories] == [it["title"] for it in many[1:]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,tags\nA,"x, y"', "a.csv:2: 'x, y' may be one label or several"),
        ("a.jsonl", '{"text": "A", "tags": "x, y"}', "a.jsonl:1: 'x, y' may be one label"),
        ("a.csv", "copy,desk\nA,x", "among 'copy', 'desk'; name it with --column body="),
        ("piped", "copy,desk\nA,x", "among 'copy', 'desk'; name it with --column body="),
        ("a.csv", "text,tags\nA, B,x", "a.csv:2: the row should have 2 cells, and has 3"),
        ("a.csv", "text,tags\nA", "a.csv:2: the row should have 2 cells, and has 1"),
        ("a.csv", 'text,tags\n"A,x\nB, y', "a.csv:2: a quoted cell does not end"),
        ("a.csv", "text,Text\nA,B", "two columns"),
        ("a.csv", "id,text\n1.23457E+11,A", "rounded the id"),
        ("a.csv", "text,tags\nA,#N/A", "error #N/A"),
        ("a.csv", "text,embargo\nA,01/02/2030", "ISO 8601"),
        ("a.csv", "text,embargo\nA,2030-01-02 09:00", "--time-zone"),
        ("a.csv", b"\xef\xbb\xbftext\ncaf\xe9", "a.csv:2: the row is not UTF-8 text"),
        ("a.csv", "", "empty"),
        ("a.json", '[\n{"id": 1}\n]', "a.json:2 (item 1): the story has no text"),
        ("a.json", '{"a": [{"text": "A"}], "b": [{"text": "B"}]}', "'a' and 'b' may each"),
        ("a.xlsx", workbook(A=ROWS, B=ROWS), "sheets 'A', 'B'; choose one with --sheet"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0\0", "save it as .xlsx"),
        ("a.pdf", b"%PDF-1.7", "a PDF"),
        ("a.bin", b"\0\2\3", "NUL characters"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_doubt_is_explained_and_not_guessed(read, name, content, message):
    stories, (error,) = read(name, content)
    assert stories == []
    assert message in error


@pytest.mark.parametrize(("separator", "labels"), [(",", ["x", "y|z"]), ("none", ["x, y|z"])])
def test_label_separator_settles_it(read, separator, labels):
    (story,), _ = read("a.csv", 'text,tags\nA,"x, y|z"', label_separator=separator)
    assert story.source_topics == labels


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Copy,text,Desk,status\nB,other,x,live"),
        ("a.json", '{"Copy": "B", "text": "other", "Desk": "x", "status": "live"}'),
    ],
)
def test_named_columns_displace_the_usual_ones(read, name, content):
    (story,), _ = read(name, content, columns={"body": "copy", "topics": "DESK", "status": ""})
    assert (story.body, story.source_topics) == ("B", ["x"])
    assert story.meta == {"text": "other", "status": "live"}
    assert "'Cpy'" in read(name, content, columns={"body": "Cpy", "status": ""})[1][0]


def test_columns_with_no_header_are_named_by_number(read):
    stories, _ = read("a.csv", "3,A,B\n4,C,D", columns={"topics": "1", "title": "2", "body": "3"})
    assert [(it.source_topics, it.title, it.body) for it in stories] == [
        (["3"], "A", "B"),
        (["4"], "C", "D"),
    ]


def test_unknown_columns_go_to_meta_and_an_empty_cell_says_no_topic(read):
    (story,), _ = read("a.csv", ",text,url,meta,label,note\n0,A,u,m,,", labelled=True)
    assert (story.source_topics, story.meta) == ([], {"column 1": "0", "url": "u", "meta": "m"})


def test_tabs_need_no_quoting(read):
    (story,), _ = read("a.tsv", 'title\tbody\n"No deal" says bank\tA 5" disk\n')
    assert (story.title, story.body) == ('"No deal" says bank', 'A 5" disk')


def test_named_encoding_is_used(read):
    assert read("a.csv", "text\nŁódź".encode("cp1250"), encoding="cp1250")[0][0].body == "Łódź"


def test_excels_dates_and_numbers_become_what_it_shows(read):
    header = ["id", "title", "label", "embargo", "filed", "price"]
    row = [12345678901.0, 1984, 3, datetime(2030, 7, 1, 9), datetime(2030, 6, 30), 0.1 + 0.2]
    content = workbook(Old=ROWS, New=[header, row])
    (story,), _ = read("a.xlsx", content, sheet="new", time_zone="Europe/Rome")
    assert (story.id, story.title, story.source_topics) == ("12345678901", "1984", ["3"])
    assert story.embargo == datetime(2030, 7, 1, 7, tzinfo=UTC)
    assert story.meta == {"filed": "2030-06-30", "price": "0.3"}


def test_embargo_in_a_repeated_hour_is_the_later_instant(read):
    (story,), _ = read("a.csv", "text,embargo\nA,2030-10-27 02:30", time_zone="Europe/Rome")
    assert story.embargo == datetime(2030, 10, 27, 1, 30, tzinfo=UTC)


def test_zip_that_is_no_workbook_is_explained(read):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "A")
    assert "unpack it" in read("a.zip", content.getvalue())[1][0]


def test_results_as_csv_read_back(read):
    content = (
        "seq,event,id,source,version,status,language,title,body,topics,scores,entities\n"
        '1,story,7,ap,1.0,usable,en,\'=A,B,"arts, culture|x",0.9|0.5,Acme\n'
        "2,gap,,,,,,,,,,\n"
        "3,kill,7,ap,2,canceled,,,,,,\n"
    )
    skipped, known = [], {"id": "7", "source": "ap"}
    text = {"language": "en", "title": "=A", "body": "B"}
    assert read("a.csv", content, on_skip=skipped.append) == (
        [
            Story(**known, **text, version="1.0", source_topics=["arts, culture", "x"]),
            Story(**known, version="2", status="canceled", source_topics=[]),
        ],
        [],
    )
    assert skipped == ["gap"]


@pytest.mark.parametrize(
    "record",
    [
        {"title": "A", "related": [{"title": "B"}]},
        {"title": "A", "body": "B", "items": [{"title": "C"}]},
        {"id": "1", "status": "canceled", "entities": [{"text": "Acme"}]},
    ],
)
def test_story_with_an_array_of_its_own_is_no_wrapper(read, record):
    (story,), _ = read("a.json", json.dumps(record))
    assert story.title == record.get("title", "")


def test_fasttext_lines(read):
    stories, _ = read("news.train", "__label__a __label__b Wheat rose\n\nOil __label__c\nNone\n")
    assert [(it.body, it.source_topics) for it in stories] == [
        ("Wheat rose", ["a", "b"]),
        ("Oil", ["c"]),
        ("None", None),
    ]


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("Wheat rises\r\n\r\nIt rose.\r\n", "Wheat rises", "It rose."),
        ("Wheat, corn\nand oats, too.", "", "Wheat, corn\nand oats, too."),
        ("[Update] Up 1,000\nDown 2,000", "", "[Update] Up 1,000\nDown 2,000"),
        ("It is the city #39;s\nA; b", "", "It is the city #39;s\nA; b"),
        ("<ACME> buys", "", "<ACME> buys"),
        ("Summary\n\nIt rose.", "Summary", "It rose."),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "00123"])
def test_plain_text_is_one_story(read, name, text, title, body):
    assert read(name, text) == ([Story(title=title, body=body)], [])


@pytest.mark.parametrize("name", ["a.html", "page"])
def test_html_is_one_story(read, name):
    page = "<!DOCTYPE html><html><title>Café</title><script>x</script><p>It rose.</p></html>"
    (story,), _ = read(name, page.encode("cp1252"))
    assert (story.title, story.body) == ("Café", "It rose.")


def test_page_that_comes_in_place_of_a_feed_is_no_story():
    page, url = b"<html><h1>Please log in</h1></html>", "https://example.org/news.html"
    with pytest.raises(StoryError, match="a page, not a feed"):
        list(read_stream(io.BytesIO(page), url))
    assert list(read_stream(io.BytesIO(page), url, Layout(input_format="html")))
    assert list(read_stream(io.BytesIO(RSS.format("utf-8").encode()), url))


def test_ninjs_is_read_in_lines_and_arrays(read):
    item = {"uri": "urn:x:1", "headlines": [{"value": "A"}], "pubstatus": "usable"}
    for content in (json.dumps(item), json.dumps([item]), json.dumps({"items": [item]})):
        assert [story.title for story in read("a.json", content)[0]] == ["A"]


def test_every_wire_sample_is_known_with_and_without_its_name(data):
    for file, expected in json.loads((data / "wire" / "expected.json").read_text()).items():
        stories = list(read_stories(path := data / "wire" / file))
        assert [story.title for story in stories] == [it["title"] for it in expected], file
        assert list(read_stream(io.BytesIO(gzip.compress(path.read_bytes())), "-")) == stories


def test_folder_per_topic(tmp_path):
    files = {
        "README.TXT": "About",
        "loose.csv": "text,label\nLoose,own",
        "grain/.DS_Store": "\0",
        "grain/1.txt": "Both",
        "grain/2.txt": "Wheat",
        "grain/photo.jpg": "\0",
        "ship/1.txt": "Both",
        "ship/2.txt": "Ports",
        "sport/tennis/a.jsonl": '{"text": "Ace"}\n{"text": "Net", "label": "own"}',
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "ship" / "loop").symlink_to(tmp_path)
    skipped = []
    stories = read_stories(tmp_path, labelled=True, on_skip=skipped.append)
    assert {story.body: story.source_topics for story in stories} == {
        "Both": ["grain", "ship"],
        "Wheat": ["grain"],
        "Ports": ["ship"],
        "Loose": ["own"],
        "Ace": ["sport/tennis"],
        "Net": ["own"],
    }
    assert skipped == ["picture"]


def test_layout_survives_json_and_refuses_what_it_does_not_know():
    layout = Layout(columns={"body": "Copy"}, encoding="latin1", time_zone="Europe/Rome")
    assert Layout.model_validate_json(layout.model_dump_json()) == layout
    with pytest.raises(TreviError, match="'shet'"):
        list(read_stories("a.xlsx", shet="News"))


@pytest.mark.parametrize("after", ["", "3,C,c\n", '3,C,"c, c"\n4,D,d\n'])
@pytest.mark.parametrize(
    "bad", ['2,B,"open', '2,"B" said,b', '2,B,"A 5" disk,\nit is, or, was"', '2,B,"a\n\nb, c, d']
)
def test_badly_quoted_row_spoils_no_other(read, bad, after):
    stories, (error,) = read("a.csv", f"id,title,body\n1,A,a\n{bad}\n{after}")
    assert [story.id for story in stories] == ["1", *(row[0] for row in after.splitlines())]
    assert error.startswith("a.csv:3: a quoted cell does not end")
    assert f"to line {2 + len(bad.splitlines())};" in error


def test_badly_quoted_row_spoils_no_other_where_commas_are_spaced(read):
    stories, errors = read("a.csv", 'id, title, body\n1, "A" said, a\n2, B, b\n')
    assert ([story.id for story in stories], len(errors)) == (["2"], 1)


@pytest.mark.parametrize(
    ("cell", "part"), [("{}", "x"), ('"{}"', "x"), ('"{}"', '\n9,y,""z""')], ids=list("abc")
)
def test_huge_cell_is_refused_by_its_limit_and_spoils_no_other_row(read, cell, part):
    huge = cell.format(part.ljust(1_000, "x") * 9_000)
    stories, errors = read("a.csv", f"id,title,body\n1,A,a\n2,B,{huge}\n3,C,c\n4,,\n")
    assert [story.id for story in stories] == ["1", "3"]
    assert re.match("a.csv:3: .* limit of 500,000 bytes", errors[0])
    assert errors[1].startswith(f"a.csv:{4 + len(huge.splitlines())}: the story has no text")


def test_workbook_that_unpacks_past_the_limit_is_refused_unread(read):
    with zipfile.ZipFile(content := io.BytesIO(workbook(News=ROWS)), "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", bytes(51_000_000), zipfile.ZIP_DEFLATED, 1)
    stories, (error,) = read("a.xlsx", content.getvalue())
    assert (stories, "over the limit of 50,000,000" in error) == ([], True)


def test_column_options_take_any_name_of_a_field():
    assert parse_columns(["Headline= A=B ", "status="]) == {"title": "A=B", "status": ""}
    with pytest.raises(TreviError, match="takes FIELD=NAME, not 'bdy=A'"):
        parse_columns(["bdy=A"])
