"""RSS, Atom and JSON Feed."""

import re

import pytest

from lstc.data.story import digest, identity
from lstc.errors import StoryError
from lstc.formats.wire.records import NotAStory
from tests.lstc.formats.wire.reading import parsed, xml

ITEM = "<guid>1</guid><title>Wheat</title>"


def rss(item=ITEM, before="", after=""):
    channel = f"<channel>{before}<item>{item}</item>{after}</channel>"
    (story,) = xml(f'<rss xmlns:m="urn:module">{channel}</rss>')
    return story


def atom(entries):
    return xml(
        f'<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en"><id>f</id>{entries}</feed>'
    )


def test_small_guids_of_different_feeds_do_not_collide():
    channels = [
        "<link>https://a.example</link><title>News</title>",
        "<link>https://a.example</link><title>Sport</title>",
        "<link>https://b.example</link><title>News</title>",
        '<m:link rel="self" href="https://a.example/rss?feed=1"/>',
        '<m:link rel="self" href="https://a.example/rss?feed=2"/>',
    ]
    assert len({identity(rss(before=channel)) for channel in channels}) == len(channels)


def test_private_feeds_key_is_not_in_its_source():
    story = rss(before='<m:link rel="self" href="https://me:secret@a.example/rss?key=secret"/>')
    assert story.source.startswith("https://a.example/rss#")


def test_next_poll_is_a_repeat():
    polls = (rss(before=f"<pubDate>0{day} Jan 2030 09:00 GMT</pubDate>") for day in (1, 2))
    assert len(set(map(digest, polls))) == 1


def test_channel_may_describe_itself_after_its_items():
    story = rss(after="<title>News</title><language>pt</language>")
    assert (story.source, story.language) == ("News", "pt")


def test_rss_fields():
    story = rss(
        """<m:title>Photo</m:title><title>The &lt;video> tag &amp;amp; &lt;b>us&lt;/b></title>
        <link>https://a.example/1</link><description>Teaser</description>
        <m:encoded><![CDATA[<p>Whole&nbsp;text</p>]]></m:encoded><category>Web</category>
        <pubDate>Tue, 01 Jan 2030 04:00:00 EST</pubDate>"""
    )
    assert (story.title, story.body) == ("The <video> tag & us", "Whole text")
    assert (story.id, story.source_topics) == ("https://a.example/1", ["Web"])
    assert story.meta["published"] == "2030-01-01T09:00:00+00:00"


def test_rss_enclosure_alone_is_no_story():
    assert rss('<enclosure url="a.mp3"/>') == NotAStory("media")


def test_rss_embargo():
    assert rss(f"{ITEM}<m:valid>start=2090-01-31T09:00Z; scheme=W3C-DTF</m:valid>").embargo
    time = "31 Jan 2090 02:00 PM"
    assert isinstance(rss(f"{ITEM}<m:embargoDate>{time}</m:embargoDate>"), StoryError)


def test_atom_entry_its_draft_and_its_deletion():
    story, draft, kill = atom(
        """<entry><id>1</id><title>a &lt;b> c</title><updated>2030-01-01T00:00:00Z</updated>
        <source><id>other</id><title>Other</title></source><category term="t1" label="Grain"/>
        <content type="html" xml:lang="de">&lt;p>Text</content></entry>
        <entry><id>2</id><title>B</title><control><draft>yes</draft></control></entry>
        <deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="1"/>"""
    )
    assert (story.title, story.body, story.language) == ("a <b> c", "Text", "de")
    assert (story.version, story.source_topics) == ("2030-01-01T00:00:00.000Z", ["Grain"])
    assert (draft.status, kill.status, identity(kill)) == ("withheld", "canceled", identity(story))


def test_json_feed_goes_on_past_a_bad_item():
    items = [7, {"id": 1, "content_text": "a <b>", "tags": ["Grain"]}, {"id": 2, "image": "x"}]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "News", "language": "pt"}
    bad, story, picture = parsed(feed | {"items": items})
    assert (type(bad), picture) == (StoryError, NotAStory("media"))
    assert (identity(story), story.body, story.version) == (("News", "1"), "a <b>", None)
    assert (story.language, story.source_topics) == ("pt", ["Grain"])


def test_items_with_no_guid_that_share_a_link_are_apart():
    roads, corrected, school = (
        rss(
            f"<link>https://a.example</link><title>{title}</title><description>{text}</description>"
        )
        for title, text in [("Roads", "Shut"), ("Roads", "Open"), ("School", "Shut")]
    )
    assert identity(roads) == identity(corrected) != identity(school)


def test_description_is_html_only_if_it_has_a_known_tag():
    def body(text):
        return rss(f"{ITEM}<description><![CDATA[{text}]]></description>").body

    for text in ("If x <y and z > 2", "If a <b and c > 2", "Mail <a@x.example> now"):
        assert body(text) == text
    assert body('Up<img src="a.png"> <B>fast</B>') == "Up fast"


def poll(*items):
    parts = (
        f"<item><guid>1</guid><link>{link}</link><title>{title}</title>"
        f"<description>{text}</description></item>"
        for link, title, text in items
    )
    return [identity(it) for it in xml(f"<rss><channel>{''.join(parts)}</channel></rss>")]


@pytest.mark.parametrize("links", ["abc", ["", "", ""]])
def test_stories_with_one_guid_stay_apart_from_poll_to_poll(links):
    a, b, c = zip(links, "ABC", "xyz", strict=True)
    assert len(set(poll(a, b, c))) == 3
    assert poll(a, b)[1] == poll(b, c)[0]


@pytest.mark.parametrize("later", [("a", "B", "y"), ("b", "A", "y"), ("b", "B", "x")])
def test_versions_of_a_story_in_one_file_keep_their_guid(later):
    assert poll(("a", "A", "x"), later) == poll(later) * 2


def test_atom_and_json_feed_stories_with_one_id_are_apart():
    entry = '<entry><id>1</id><link href="{0}"/><title>{0}</title></entry>'
    feed = {"version": "jsonfeed.org/version/1"}
    feed["items"] = [{"id": 1, "url": it, "title": it} for it in "ab"]
    for stories in (atom("".join(map(entry.format, "ab"))), parsed(feed)):
        assert len(set(map(identity, stories))) == 2


@pytest.mark.parametrize(
    "post",
    [
        *(f"<status>{it}</status>" for it in ("draft", "pending", "private", "future", "trash")),
        "<status>publish</status><post_password>secret</post_password>",
        "<status>publish</status><post_type>nav_menu_item</post_type>",
    ],
)
def test_only_a_blogs_public_posts_are_stories(post):
    def exported(fields):
        namespace = 'xmlns="http://wordpress.org/export/1.1/"'
        return rss(ITEM + re.sub(r"<(\w+)>", rf"<\1 {namespace}>", fields))

    assert isinstance(exported(post), NotAStory)
    assert exported("<status>publish</status><post_password></post_password>").title == "Wheat"
    assert rss(f"{ITEM}<m:status>draft</m:status>").title == "Wheat"


@pytest.mark.parametrize("around", ["{}", "<m:group>{}</m:group>", "<m:content>{}</m:content>"])
def test_media_description_is_the_text_where_there_is_no_other(around):
    media = around.format("<m:description>It rose.</m:description>")
    assert rss(ITEM + media).body == "It rose."
    assert rss(f"{ITEM}{media}<description>Own</description>").body == "Own"
    assert atom(f'<entry xmlns:m="urn:m"><id>1</id>{media}</entry>')[0].body == "It rose."


@pytest.mark.parametrize(
    "title", ["<h2>Wheat</h2><div>up</div>", "Wheat<br>up", '<img src="a"/>Wheat <u>up</u>']
)
def test_plain_markup_leaves_a_title(title):
    assert rss(f"<title><![CDATA[{title}]]></title>").title == "Wheat up"
    assert atom(f"<entry><title><![CDATA[{title}]]></title></entry>")[0].title == "Wheat up"


def test_atom_in_base64():
    (story,) = atom(
        '<entry><title mode="base64">QmzDqQ==</title>'
        '<summary type="text/html" mode="base64">PHA+VXA8\n L3A+</summary></entry>'
    )
    assert (story.title, story.body) == ("Blé", "Up")


def test_relative_link_is_resolved_and_as_an_id_stays_as_written():
    (story,) = atom(
        '<entry xml:base="https://a.example/x/y/"><title>A</title>'
        '<link xml:base="../z/" href="1.html"/></entry>'
    )
    assert (story.id, story.meta["link"]) == ("1.html", "https://a.example/x/z/1.html")
    story = rss(f"{ITEM}<link>/1</link>", before="<link>https://a.example/x</link>")
    assert story.meta["link"] == "https://a.example/1"


def test_number_in_a_feeds_own_scheme_is_no_iptc_code():
    story = rss(f'{ITEM}<category domain="https://a.example">15000000</category>')
    assert story.source_topics == ["15000000"]


@pytest.mark.parametrize(("links", "texts"), [("aaa", "xyz"), ("abc", "xxx")])
def test_many_headlines_under_one_guid_are_apart_despite_a_common_link_or_text(links, texts):
    assert len(set(poll(*zip(links, "ABC", texts, strict=True)))) == 3


def test_many_pages_under_one_guid_are_apart_despite_a_common_title_or_some_common_links():
    assert len(set(poll(*zip("abc", "AAA", "xyz", strict=True)))) == 3
    assert len(set(poll(*zip("aab", "ABC", "xyz", strict=True)))) == 3


def test_tombstone_finds_every_entry_with_its_id():
    entry = '<entry><id>1</id><link href="{0}"/><title>{0}</title></entry>'
    stories = atom("".join(map(entry.format, "ab")) + '<deleted-entry ref="1"/>')
    assert len(set(map(identity, stories))) == 1


@pytest.mark.parametrize(
    "title", ["Use <input type=date>", "<Live>Wheat</Live> up", "The <br> tag", "A stray </div>"]
)
def test_words_about_markup_stay_in_a_title(title):
    assert rss(f"<title><![CDATA[{title}]]></title>").title == title


def test_header_in_an_entry_is_text():
    text = "<div><article><header>Lead</header><p>B</p></article></div>"
    assert atom(f'<entry><content type="xhtml">{text}</content></entry>')[0].body == "Lead\n\nB"


def test_base64_needs_no_padding():
    assert atom('<entry><title mode="base64">QmzDqQ</title></entry>')[0].title == "Blé"


def test_feeds_rights_cover_the_items_that_state_none():
    entries = "<entry><title>A</title></entry><entry><title>B</title><rights>Own</rights></entry>"
    stories = [*atom(f"<rights>Acme</rights>{entries}"), rss(before="<copyright>Acme</copyright>")]
    assert [it.meta["iptc:copyrightNotice"] for it in stories] == ["Acme", "Own", "Acme"]


def test_rss_link_may_have_its_own_base():
    story = rss(f'{ITEM}<link xml:base="https://a.example/x/">1</link>')
    assert story.meta["link"] == "https://a.example/x/1"
