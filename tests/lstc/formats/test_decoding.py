import io

import pytest

from lstc.formats.layout import Layout
from lstc.formats.reading import read_stream

FEED = '<?xml version="1.0" encoding="{}"?><feed><entry><title>{}</title></entry></feed>'
PAGES = [
    "<!DOCTYPE html><html><head><meta charset={}><title>{}</title></head><p>Text",
    '<html><META http-equiv="Content-Type" content="text/html; charset={}"><h1>{}</h1>Text',
]
MESSAGE = "\x01abc001 3 wi 42\r\nWheat/\r\n\x02{} =\r\n   It rose.\r\n\x03310900 GMT Jan 30\x04"


def title(content, **options):
    (story,) = read_stream(io.BytesIO(content), "-", Layout(**options))
    return story.title


@pytest.mark.parametrize("document", [FEED, *PAGES], ids=["xml", "meta", "http-equiv"])
@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("GB2312", "gb18030", "朱镕基𠮷"),
        ("x-gbk", "gbk", "小麦喆"),
        ("Shift_JIS", "cp932", "髙橋②"),
        ("x-sjis", "cp932", "小麦"),
        ("EUC-JP", "euc_jis_2004", "小麦②"),
        ("ISO-2022-JP", "iso2022_jp", "小麦"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("big5", "big5hkscs", "小麥嘅"),
        ("windows-874", "cp874", "ข้าว"),
        ("TIS-620", "cp874", "“ข้าว”"),
        ("iso-8859-9", "cp1254", "“Buğday”"),
        ("iso-8859-8-i", "iso8859-8", "חיטה"),
        ("koi8-r", "koi8-r", "Пшеница"),
        ("cp850", "cp850", "Blé"),
    ],
)
def test_declared_encoding_holds_until_saved_as_unicode(document, label, codec, text):
    for saved in (codec, "utf-8", "utf-8-sig", "utf-16"):
        assert title(document.format(label, text).encode(saved)) == text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_teletype_as_saved(codec):
    assert title(MESSAGE.format("Blé à 5 €").encode(codec)) == "Blé à 5 €"


@pytest.mark.parametrize("document", [MESSAGE, FEED.replace("{}", "utf-8", 1), "title,id\n{},1"])
@pytest.mark.parametrize(("named", "text"), [("cp1250", "Łódź"), ("windows-874", "ข้าว")])
def test_named_encoding_holds_for_every_format(document, named, text):
    content = document.format(text).encode(named.replace("windows-", "cp"))
    assert title(content, encoding=named) == text


def test_stray_byte_in_markup_is_windows_1252():
    content = FEED.format("utf-8", "Łódź caf*").encode().replace(b"*", b"\xe9")
    assert title(content) == "Łódź café"


def test_markup_in_a_cell_declares_nothing():
    assert title("title,body\nCafé,<meta charset=koi8-r>".encode("cp1252")) == "Café"


@pytest.mark.parametrize(
    ("label", "codec", "addition"), [("Shift_JIS", "cp932", "②"), ("gb2312", "gb18030", "喆")]
)
def test_wider_reading_of_a_label_changes_no_character_of_the_narrow_one(label, codec, addition):
    pairs = (bytes([lead, trail]) for lead in range(0x81, 0xA2) for trail in range(0x40, 0xFF))
    letters = (it.decode(label, "replace") for it in pairs)
    known = "".join(it.strip() for it in letters if len(it) == 1 and it != "\ufffd")
    content, text = known.encode(label) + addition.encode(codec), known + addition
    assert (
        title(FEED.format(label, "*").encode().replace(b"*", b"<![CDATA[%s]]>" % content)) == text
    )
    assert title(b'id,title\n1,"%s"' % content, encoding=label) == text


def test_label_of_the_superset_keeps_its_own_marks():
    assert title(FEED.format("ms932", "小麦\uff5e").encode("cp932")) == "小麦\uff5e"


@pytest.mark.parametrize("label", ["utf-8", "runes"])
def test_xml_in_a_record_declares_nothing(label):
    xml = f"<a><?xml version='1.0' encoding='{label}'?>"
    for content in (f'title,body\nCafé,"\n{xml}"', f'{{"title": "Café", "body": "{xml}"}}'):
        assert title(content.encode("cp1252")) == "Café"


def test_comment_declares_nothing():
    page = "<html><!-- <meta charset=koi8-r> --><meta charset=cp1251><h1>Рожь</h1>"
    assert title(page.encode("cp1251")) == "Рожь"
