"""XML as people save it, and XML that must not be trusted."""

import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc import Story, StoryError
from lstc.formats.reading import read_stream
from lstc.formats.wire.repair import repaired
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
        (feed("A &unheard; of", prologue="<!DOCTYPE rss>"), "unheard"),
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
        "</title><title a=b/></item>",
    ],
)
def test_items_before_a_break_are_kept_and_the_broken_one_is_not(ending):
    story, error = xml(feed("A", "Bee").partition("ee")[0] + ending)
    assert (story.title, type(error)) == ("A", StoryError)


def test_large_file_streams():
    stream = io.BytesIO(feed(*(f"{n} {'x' * 4_000}" for n in range(2_000))).encode())
    stories = read_stream(stream, "a.xml")
    next(stories)
    assert stream.tell() < len(stream.getvalue()) / 2
    assert [int(it.title.split()[0]) for it in stories] == [*range(1, 2_000)]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Salt & vinegar, R&D; a?b=1&c=2 &amp; &#x &", "Salt & vinegar, R&D; a?b=1&c=2 & &#x &"),
        ("A\x08b\x00 c&#8;&#x1F;&#0;\x0cd\uffff", "Ab c d"),
        ("1 < 2, <5, <ann@a.example> ]]> end", "1 < 2, <5, <ann@a.example> ]]> end"),
        ("A<br>B<BR >C</br><hr>D", "A\n\nB\n\nC\n\nD"),
        ("<p>A<p>B <b><i>c</b></i> <img src=a.png?b&c alt='>'>d", "A\n\nB c d"),
        ("<ul><li>A<li>B</ul><a href=x>C</A></div>", "A\n\nB\n\nC"),
        ("<![CDATA[A & B <br> C]]><!-- a -> & <b -->", "A & B\n\nC"),
        ("if a <b and c > d", "if a <b and c > d"),
        ("A<hr noshade>B", "A\n\nB"),
        ("<o:p>A</o:p>", "A"),
        pytest.param("<font size=2>A " * 3_000, "A " * 2_999 + "A", id="thousands"),
    ],
)
def test_slip_costs_nothing(written, text):
    item = f"<item><title>T</title><description>{written}</description></item>"
    first, second = xml(f"<rss><channel>{item}<item><title>&lt;3</title></item></channel></rss>")
    assert (first.body, second.title) == (text, "<3")


@given(st.lists(st.integers(0, 100)))
def test_repair_is_the_same_wherever_the_pieces_end(cuts):
    text = '<?p <b>?><a u="1&2">&eacute; & <![CDATA[<b> & ]]><!-- <i> --><br>x < y<p>z</a>'
    ends = [0, *sorted(cuts), len(text)]
    pieces = [text[start:end] for start, end in itertools.pairwise(ends)]
    assert "".join(repaired(pieces)) == "".join(repaired([text]))


@pytest.mark.parametrize(
    "slip", ['<enclosure url="a?b&c">', '<atom:link href="a">', '<m:thumbnail url="a">', "<input>"]
)
def test_unclosed_tag_and_undeclared_prefix_hide_no_embargo(slip):
    embargo = "<prism:embargoDate>2090-01-31T09:00:00Z</prism:embargoDate>"
    (story,) = xml(f"<rss><channel><item>{slip}<title>A</title>{embargo}</item></channel></rss>")
    assert (story.title, story.embargo.year) == ("A", 2090)


@pytest.mark.parametrize(
    "doubt",
    [
        "<embargoed>2090-01-31T09:00:00Z",
        "<embargoed>2090-01-31<br>T09:00:00Z & after</embargoed>",
        "<pubStatus qcode=stat:canceled/>",
        '<pubStatus qcode="stat:canceled/>',
        '< pubStatus qcode="stat:canceled"/>',
        '<pubStatus qcode="stat:&killed;"/>',
        '<signal qcode="a"><pubStatus qcode="stat:canceled"/>',
    ],
)
def test_slip_that_leaves_the_status_or_embargo_in_doubt_is_refused(doubt):
    about = "<contentMeta><headline>A</headline></contentMeta>"
    (error,) = xml(f'<newsItem guid="1"><itemMeta>{doubt}</itemMeta>{about}</newsItem>')
    assert isinstance(error, StoryError)


def test_file_with_slips_is_still_refused_wherever_it_is_cut():
    whole = feed("A & <m:b/>b<br>c", "<![CDATA[d]]>")
    for length in range(len(whole)):
        *stories, error = xml(whole[:length])
        assert isinstance(error, StoryError)
        assert len(stories) == whole[:length].count("</item>")


@pytest.mark.parametrize("name", ["a.xml", "https://a.example/feed"])
@pytest.mark.parametrize(
    "before",
    [
        "\r\n\n\ufeff",
        "\ufeff\ufeff ",
        "<!-- cached -->\n",
        '<br />\n<b>Warning</b>: Undefined key "a" in <b>feed.php</b><br />\n',
        "Notice: Undefined index\n",
        '<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY % a SYSTEM "a.ent">%a;]>',
    ],
)
def test_what_comes_before_the_feed_is_no_part_of_it(name, before):
    declaration = "" if "?xml" in before else '<?xml version="1.0"?>'
    content = feed("Caf&eacute;", prologue=before + declaration).encode()
    assert [it.title for it in read_stream(io.BytesIO(content), name)] == ["Café"]


def test_many_undeclared_prefixes_hide_no_cut():
    whole = feed(*["A<m:b/>"] * 150)
    assert {type(it) for it in xml(whole)} == {Story}
    assert isinstance(xml(whole[:-6])[-1], StoryError)


@pytest.mark.parametrize(
    "doctype",
    [
        'SYSTEM "absent.dtd"',
        "PUBLIC '-//A//B' 'absent.dtd' []",
        '[<!ENTITY when SYSTEM "absent.ent">]',
        '[<!ENTITY % m SYSTEM "absent.ent"><!-- Dates -->%m;%m;<!ELEMENT a ANY> %m;]',
    ],
)
def test_item_with_an_entity_from_outside_is_refused_and_not_sent_without_it(doctype):
    content = feed("A", "B</title><embargoDate>&when;</embargoDate><title>")
    story, error = xml(f"<!DOCTYPE rss {doctype}>{content}")
    assert (story.title, "'when'" in str(error)) == ("A", True)


def test_files_own_entity_may_use_htmls():
    prologue = '<!DOCTYPE rss [<!ENTITY us "Caf&eacute;">]>'
    assert xml(feed("&us;", prologue=prologue))[0].title == "Café"


def test_unclosed_cloud_costs_nothing():
    assert xml(feed("A").replace("<item>", '<cloud domain="a" port="80"><item>'))[0].title == "A"
