import csv
import io
import json

import openpyxl
import pytest

from lstc.errors import TreviError
from lstc.query import parse_query
from tests.support import GRAIN, OIL, lines, records, trevi
from trevi.cli.query_file import read_queries

BRIEFS = {"wheat": '"wheat harvest" OR “corn, maize”', "café": "NOT exact:Nestlé; title:crude"}
ROWS = [("Name", "Query", "Owner"), *((name, text, "desk") for name, text in BRIEFS.items())]
OBJECTS = [{"name": name, "query": text} for name, text in BRIEFS.items()]
STORIES = lines([{"id": "g", **GRAIN}, {"id": "o", **OIL}, {"id": "x", "title": "Nothing"}])


def table(delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(ROWS)
    return text.getvalue().encode(encoding)


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "q.jsonl": lines(OBJECTS).encode(),
    "q.json": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "headers.json": json.dumps([dict(zip(ROWS[0], it, strict=True)) for it in ROWS[1:]]).encode(),
    "q.csv": table(",", "utf-8-sig"),
    "excel.csv": table(";", "cp1252"),
    "q.txt": table("\t", "utf-16"),
    "q.xlsx": workbook(),
}


@pytest.mark.parametrize("name", SAVED)
def test_queries_are_the_same_however_they_were_saved(name, tmp_path):
    (path := tmp_path / name).write_bytes(SAVED[name])
    expected = {name: parse_query(text) for name, text in BRIEFS.items()}
    assert read_queries(path, pytest.fail) == expected


def test_a_table_needs_its_header(tmp_path):
    (path := tmp_path / "q.csv").write_text("grain,wheat\n")
    with pytest.raises(TreviError, match="needs a header"):
        read_queries(path, pytest.fail)


def test_a_row_with_bad_quotes_is_reported_and_the_others_are_read(tmp_path):
    (path := tmp_path / "q.csv").write_text('name,query\na,"black sea" OR wheat\nb,corn\n')
    errors = []
    assert read_queries(path, errors.append) == {"b": parse_query("corn")}
    (error,) = errors
    assert str(error).startswith(f"{path}:2: a quoted cell does not end properly")


def test_bad_queries_are_reported_and_the_others_run_without_a_model(tmp_path):
    bad = [{"name": "b", "query": "oil and gas"}, {"name": "wheat", "query": "x"}, {"name": "c"}]
    (path := tmp_path / "q.jsonl").write_text(lines([*OBJECTS, *bad, {"name": 7, "query": "oil"}]))
    done = trevi("match", "--queries", path, "--model", "unread", "-", input=STORIES, check=False)
    assert records(done.stdout) == [
        {"id": "g", "matches": ["wheat"]},
        {"id": "o", "matches": ["café", "7"]},
        {"id": "x", "matches": []},
    ]
    assert done.returncode == 1
    ambiguous, repeated, incomplete = done.stderr.splitlines()
    assert ambiguous.startswith(f"{path}:3: At character 5 of the query, `oil ▶and gas`")
    assert repeated.startswith(f"{path}:4: an earlier query")
    assert incomplete.startswith(f"{path}:5: a name and a query")


def test_stories_are_tagged_if_a_query_needs_it(tmp_path, model_file):
    (path := tmp_path / "q.csv").write_text("name,query\ngrain,topic:grain harvest\n")
    done = trevi("match", "--queries", path, "--model", model_file, "-", input=STORIES)
    assert [it["matches"] for it in records(done.stdout)] == [["grain"], [], []]
