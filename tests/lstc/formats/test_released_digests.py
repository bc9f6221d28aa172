"""What release 6362ea1 read rightly has the digest that it gave, so no upgrade sends it again."""
# ruff: noqa: E501

import json
from pathlib import Path

import pytest

from lstc import read_stories
from lstc.data.story import digest

RELEASED = json.loads(Path(__file__).with_name("released_digests.json").read_text())
FILES = {
    "rss.xml": """<rss xmlns:a="urn:a"><channel><title>T</title><link>https://a.example</link>
    <copyright>Acme</copyright><item><link>https://a.example/1?</link><title>A &amp;amp; &lt;b>B&lt;/b>
    </title><description><![CDATA[<p>Caf&eacute; &copy 2030<br>x]]></description><a:rights>Acme</a:rights>
    <pubDate>Ter, 01 Jan 2030 04:00:00 EST</pubDate><category>04000000</category></item>
    <item><guid>2</guid><title>The &lt;video> tag</title><pubDate>March 3, 2030</pubDate></item>
    <item><guid>2</guid><title>The &lt;video> tag</title><description>a<br></br>b</description></item>
    </channel></rss>""",
    "atom.xml": """<feed xml:base="https://b.example/"><id>f</id><entry><id>1</id>
    <link href="https://a.example/1"/><title type="text">a &lt;i>b&lt;/i></title>
    <updated>2030-01-01T00:00:00</updated><content type="xhtml"><div><header>H</header><p>B</p></div>
    </content></entry></feed>""",
    "nitf.xml": """<nitf><head><docdata management-doc-idref="k_1" management-idref-status="canceled">
    <doc-id id-string="k_2"/><du-key key="k"/><doc.copyright holder="Acme"/><ed-msg info="Note"/>
    </docdata></head><body><body.content><p>B</p></body.content></body></nitf>""",
    "kill.json": '{"uri": "u", "pubstatus": "canceled", "headline": "A", "description_text": "B"}',
    "page.html": "<h1>Site</h1><article><h2><a href=/>A</a></h2><p>It rose fast.</p></article>",
    "7901.txt": "\x01abc001 3 wi\r\nA/\r\n\x02Blé\r\nrises =\r\n   B\r\n\x03310900 GMT Jan 30\x04",
    "rows.csv": 'title;body;usage_terms\r\n„Gruß“;"a\r\nb";No radio\r\n',
}


@pytest.mark.parametrize("name", FILES)
def test_made_up_file_keeps_its_digests(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name].encode("cp1252"))
    assert [*map(digest, read_stories(path))] == RELEASED[name]


def test_real_files_keep_their_digests(data):
    for name in RELEASED.keys() - FILES.keys():
        assert [*map(digest, read_stories(data / "wire" / name))] == RELEASED[name], name
