import gzip
from pathlib import Path

import openpyxl
import pytest

from lstc import TreviError
from lstc.data.lexicon import Entry
from lstc.formats.vocabularies.entries import make_entry, read_entries
from lstc.formats.vocabularies.wordnet import read_wordnet

NESTLE = Entry(kind="name", text="Nestlé, SA", type="ORG", id="NESN", aliases=["Nestlé", "Nestle"])


@pytest.fixture
def read(tmp_path):
    def read(name, content, **defaults):
        (path := tmp_path / name).write_bytes(content)
        errors = []
        return read_entries(path, defaults, errors.append), [str(error) for error in errors]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", 'name,id,aliases\n"Nestlé, SA",NESN,Nestlé|Nestle\n'.encode()),
        (
            "c.csv",
            "Firms\n\nName;Ticker;Alias\nNestlé, SA;NESN;Nestlé\nNestlé, SA;;Nestle".encode(
                "cp1252"
            ),
        ),
        (
            "c.tsv",
            "NAME\tid\talias\talias\tsector\nNestlé, SA \tNESN\tNestlé\tNestle\tfood".encode(
                "utf-16"
            ),
        ),
        (
            "c.csv",
            '# Our "best\nCompany,Symbol,Alias\n# x\n"Nestlé, SA",NESN,Nestlé|Nestle'.encode(),
        ),
        (
            "c.csv.gz",
            gzip.compress("name;id;alias\nNestlé, SA;NESN;Nestlé|Nestle".encode(), mtime=0),
        ),
        ("c.jsonl", NESTLE.model_dump_json().encode()),
    ],
)
def test_catalogue_as_people_save_it(read, name, content):
    assert read(name, content, kind="name", type="ORG") == ([NESTLE], [])


def test_catalogue_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Name", "Ticker", "Aliases"])
    book.active.append(["Nestlé, SA", "NESN", "Nestlé|Nestle"])
    book.save(path := tmp_path / "c.xlsx")
    assert read_entries(path, {"kind": "name", "type": "ORG"}, pytest.fail) == [NESTLE]


def test_bad_rows_are_placed_and_the_rest_are_read(read):
    entries, errors = read(
        "c.csv", b"name,type,id\nA,ORG,1\nB,,2\nA,ORG,3\nC, Inc,ORG,4\n", kind="name"
    )
    assert [entry.text for entry in entries] == ["A"]
    for error, cause in zip(
        errors, [":3: a name needs its 'type'", ":4: 'A' already", ":5: the row"], strict=True
    ):
        assert cause in error


def test_list_skips_comments_and_refuses_columns(read):
    entries, errors = read("t.txt", b"# Ours\nbond issue\t\nAcme\tORG\n", kind="term")
    assert [entry.text for entry in entries] == ["bond issue"]
    assert ["t.txt:3: the line has columns" in error for error in errors] == [True]


@pytest.mark.parametrize("rest", [b"C,3\n", b'"C",3\n'])
def test_unclosed_quote_is_placed(read, rest):
    with pytest.raises(TreviError, match=r"c\.csv:3: a quoted cell"):
        read("c.csv", b'name,id\nA,1\n"B,2\n' + rest, kind="name", type="ORG")


@pytest.mark.parametrize("language", ["english", "eng"])
def test_language_must_be_a_code(read, language):
    with pytest.raises(TreviError, match="such as 'en'"):
        read("t.txt", b"bond issue\n", kind="term", language=language)
    with pytest.raises(TreviError, match="such as 'en'"):
        make_entry({"kind": "term", "text": "bond issue", "language": language})


def test_default_type_is_only_for_kinds_that_have_one(read):
    entries, errors = read("c.csv", b"kind,text\nname,Acme\nterm,bond issue\n", type="ORG")
    assert ([entry.type for entry in entries], errors) == (["ORG", None], [])


def test_every_id_column_is_kept(read):
    table = b"name,company,ticker,wikidata\nA,x,AA,Q1\nB,x,,Q2\n"
    entries, _ = read("c.csv", table, kind="name", type="ORG")
    assert [(it.text, it.id, it.other_ids) for it in entries] == [
        ("A", "AA", ["Q1"]),
        ("B", "Q2", None),
    ]


def test_list_needs_a_kind(read):
    assert [it.text for it in read("t.txt", b"bond issue\n\ncrude  oil\n", kind="term")[0]] == [
        "bond issue",
        "crude oil",
    ]
    assert "--kind" in read("t.txt", b"bond issue\n")[1][0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "pattern", "text": "(", "type": "X"}, "not a regular expression"),
        ({"kind": "term", "text": "a b", "id": "1"}, "a term has no 'id'"),
        ({"kind": "term", "text": "a b", "pos": "NN"}, "'NOUN'"),
        ({"kind": "lemma", "text": "a b", "lemma": "c"}, "one word"),
    ],
)
def test_bad_entry_is_explained(fields, cause):
    with pytest.raises(TreviError, match=cause):
        make_entry(fields)


def test_wordnet_gives_each_words_first_sense_and_its_class(tmp_path):
    index = "a_b%1:14:00:: 1 2 0\na_b%1:28:00:: 2 1 5\na_b%2:43:00:: 3 1 0\nc%5:00:00:d:00 4 1 0\n"
    (tmp_path / "index.sense").write_text(index)
    assert [(it.text, it.pos, it.type) for it in read_wordnet(tmp_path)] == [
        ("a b", "NOUN", "noun.time"),
        ("a b", "VERB", "verb.weather"),
        ("c", "ADJ", "adj.all"),
    ]


def test_debians_wordnet():
    if not (index := Path("/usr/share/wordnet/index.sense")).exists():
        pytest.skip("Debian's wordnet-sense-index is not installed")
    classes = {(it.text, it.pos): it.type for it in read_wordnet(index)}
    words = [("farmer", "NOUN"), ("flour", "NOUN"), ("buy", "VERB"), ("rain", "VERB")]
    expected = ["noun.person", "noun.food", "verb.possession", "verb.weather"]
    assert [classes[word] for word in words] == expected
