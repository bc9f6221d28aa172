"""XML as people save it, and XML that must not be trusted."""

import io

import pytest

from lstc.errors import StoryError
from lstc.formats.wire.documents import xml_items
from tests.lstc.formats.wire.reading import xml


def feed(*titles, prologue=""):
    items = "".join(f"<item><title>{title}</title></item>" for title in titles)
    return f"{prologue}<rss><channel>{items}</channel></rss>"


@pytest.mark.parametrize("declared", ["UTF-8", "utf8", "UTF-16", "ISO-8859-1", "us-ascii", None])
@pytest.mark.parametrize("actual", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encoding_may_differ_from_the_declared_one(declared, actual):
    prologue = f'\n <?xml version="1.0" encoding="{declared}"?>' if declared else ""
    (story,) = xml(feed("Voilà le “blé” à 5 €", prologue=prologue).encode(actual))
    assert story.title == "Voilà le “blé” à 5 €"


@pytest.mark.parametrize(("encoding", "title"), [("Shift_JIS", "小麦"), ("koi8-r", "Пшеница")])
def test_declared_encoding_is_used(encoding, title):
    prologue = f"<?xml version='1.0' encoding='{encoding}'?>"
    assert xml(feed(title, prologue=prologue).encode(encoding))[0].title == title


@pytest.mark.parametrize("prologue", ["", '<!DOCTYPE rss SYSTEM "absent.dtd">'])
def test_html_entities_need_no_dtd_wherever_a_chunk_ends(prologue):
    (story,) = xml(feed("caf&eacute;&nbsp;&amp; " * 9_000, prologue=prologue))
    assert story.title == ("café & " * 9_000).strip()


def test_entity_that_the_file_spells_out_is_expanded():
    assert xml(feed("&us;", prologue='<!DOCTYPE rss [<!ENTITY us "Acme">]>'))[0].title == "Acme"


@pytest.mark.parametrize(
    ("doctype", "outside"),
    [
        ('[<!ENTITY leak SYSTEM "{}">]', "secret"),
        ('SYSTEM "{}"', '<!ENTITY leak "secret">'),
        ('[<!ENTITY % more SYSTEM "{}"> %more;]', '<!ENTITY leak "secret">'),
    ],
)
def test_nothing_outside_the_file_is_loaded(tmp_path, doctype, outside):
    (path := tmp_path / "outside").write_text(outside)
    items = xml(feed("A &leak;", prologue=f"<!DOCTYPE rss {doctype.format(path.as_uri())}>"))
    assert "secret" not in repr(items)
    assert isinstance(items[-1], StoryError)


def test_entities_cannot_multiply():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(7))
    (error,) = xml(feed("&e7;", prologue=f'<!DOCTYPE rss [<!ENTITY e0 "ha">{levels}]>'))
    assert "the XML is broken" in str(error)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is broken"),
        ("wheat", "is broken"),
        (feed("A &unheard; of"), "unheard"),
        ("<invoice/>", "<invoice>"),
        ("<RDF><Concept/></RDF>", "<RDF>"),
        ('<?xml version="1.0" encoding="runes"?><rss/>', "cannot be decoded"),
        ('<?xml version="1.0" encoding="zip"?><rss/>', "cannot be decoded"),
    ],
)
def test_what_cannot_be_read_gives_its_cause(content, cause):
    (error,) = xml(content)
    assert isinstance(error, StoryError)
    assert cause in str(error)


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "</title></it",
        "</wrong>",
        "</title></wrong>",
        "</title></item <",
        " & b;</title></item>",
    ],
)
def test_items_before_a_break_are_kept_and_the_broken_one_is_not(ending):
    story, error = xml(feed("A", "Bee").partition("ee")[0] + ending)
    assert (story.title, type(error)) == ("A", StoryError)


def test_large_file_streams():
    stream = io.BytesIO(feed(*(f"{n} {'x' * 200}" for n in range(2_000))).encode())
    items = xml_items(stream)
    next(items)
    assert stream.tell() < len(stream.getvalue()) / 3
    assert [int(it["title"].split()[0]) for it in items] == [*range(1, 2_000)]
