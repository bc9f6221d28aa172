"""NewsML-G2, NewsML 1.2 and NITF."""

import pytest

from lstc.data.story import identity
from lstc.errors import StoryError
from lstc.formats.wire.records import NotAStory
from tests.lstc.formats.wire.reading import xml


def g2(management="", about="", content="", kind="text", tag="newsItem"):
    return f"""<{tag} guid="tag:acme.example,2030:1" xml:lang="fr">
    <itemMeta><itemClass qcode="ninat:{kind}"/>{management}</itemMeta>
    <contentMeta><headline>Wheat</headline>{about}</contentMeta>
    <contentSet>{content}</contentSet></{tag}>"""


def newsml(status="Usable", management="", component="", revision=1):
    return f"""<NewsML><NewsItem><Identification><NewsIdentifier>
    <ProviderId>acme.example</ProviderId><DateId>20300101</DateId><NewsItemId>7</NewsItemId>
    <RevisionId>{revision}</RevisionId></NewsIdentifier></Identification>
    <NewsManagement><Status FormalName="{status}"/>{management}</NewsManagement>
    <NewsComponent><NewsLines><HeadLine>Wheat</HeadLine></NewsLines>{component}</NewsComponent>
    </NewsItem></NewsML>"""


def part(role, data, medium="Text"):
    return f"""<NewsComponent><Role FormalName="{role}"/><ContentItem>
    <MediaType FormalName="{medium}"/><DataContent>{data}</DataContent>
    </ContentItem></NewsComponent>"""


def nitf(attributes="", docdata='<doc-id id-string="1"/>', content="<p>It rose.</p>"):
    return f"""<nitf><head><title>slug</title><docdata {attributes}>{docdata}</docdata></head>
    <body><body.head><hedline><hl1>Wheat</hl1></hedline></body.head>
    <body.content>{content}</body.content></body></nitf>"""


@pytest.mark.parametrize(
    "content",
    [
        f"<inlineXML>{nitf()}</inlineXML>",
        "<inlineXML><html><head><title>x</title></head><body>It rose.</body></html></inlineXML>",
        "<inlineXML><![CDATA[<p>It rose.</p>]]></inlineXML>",
        '<inlineData contenttype="text/plain">It rose.</inlineData>',
        '<inlineData contenttype="text/plain" encoding="encd:base64">SXQgcm9zZS4=</inlineData>',
    ],
)
def test_g2_body(content):
    (story,) = xml(g2(content=content))
    assert (story.body, story.version, story.language) == ("It rose.", "1", "fr")


def test_g2_topics_leave_out_people_and_places():
    about = """<subject qcode="medtop:04000000"><name>economy</name></subject>
    <subject qcode="own:1"><sameAs qcode="medtop:20000210"/></subject>
    <subject type="cpnat:person"><name>Ann</name></subject>"""
    assert xml(g2(about=about))[0].source_topics == ["medtop:04000000", "medtop:20000210"]


@pytest.mark.parametrize(
    ("management", "status"),
    [
        ("<embargoed/>", "withheld"),
        ("<embargoed/><edNote>Until she speaks</edNote>", "withheld"),
        ("<embargoed/><edNote/>", "usable"),
        ('<pubStatus uri="http://cv.iptc.org/newscodes/pubstatusg2/withheld"/>', "withheld"),
    ],
)
def test_g2_status(management, status):
    assert xml(g2(management))[0].status == status


def test_g2_message_goes_on_past_a_bad_item_and_skips_no_kill():
    killed = '<pubStatus qcode="stat:canceled"/>'
    items = [
        g2("<embargoed>noon</embargoed>"),
        g2("<embargoed/>", kind="video"),
        g2(tag="packageItem"),
        g2(killed, kind="picture"),
        g2(killed, tag="packageItem"),
    ]
    bad, video, package, *kills = xml(
        f"<newsMessage><itemSet>{''.join(items)}</itemSet></newsMessage>"
    )
    assert isinstance(bad, StoryError)
    assert (video, package) == (NotAStory("video"), NotAStory("package"))
    assert [kill.status for kill in kills] == ["canceled", "canceled"]


def test_newsml_revisions_have_their_own_ids_and_one_identity():
    (first,), (kill,) = xml(newsml()), xml(newsml("Canceled", revision=2))
    assert first.id == "urn:newsml:acme.example:20300101:7:1" != kill.id
    assert (identity(first), kill.status) == (identity(kill), "canceled")


def test_newsml_body_is_chosen_by_role():
    parts = part("Contact", "Ring us") + part("Abstract", "Up") + part("Main", "<p>It rose.</p>")
    assert xml(newsml(component=parts))[0].body == "It rose."


def test_newsml_picture_with_a_caption_is_skipped_unless_killed():
    parts = part("Caption", "A field") + part("Main", "AAAA", "Photo")
    assert xml(newsml(component=parts)) == [NotAStory("picture")]
    assert xml(newsml("Canceled", component=parts))[0].status == "canceled"


def test_newsml_nested_item_is_read_for_itself():
    inner = newsml(component=part("Main", "Inner")).removeprefix("<NewsML>")
    story, package = xml(newsml(component=inner.removesuffix("</NewsML>")))
    assert (story.body, package) == ("Inner", NotAStory("package"))


def test_newsml_embargo_ends_when_the_status_will_change():
    change = """<StatusWillChange><FutureStatus FormalName="Usable"/>
    <DateAndTime>20900131T100000+0100</DateAndTime></StatusWillChange>"""
    (story,) = xml(newsml("Embargoed", change))
    assert (story.status, story.embargo.hour) == ("usable", 9)
    assert xml(newsml("Embargoed"))[0].status == "withheld"


def test_newsml_patch_is_refused():
    (error,) = xml(newsml().replace("</NewsItem>", "<Update/></NewsItem>"))
    assert "only changes" in str(error)


def test_nitf_notes_and_captions_are_not_body():
    content = "<note><body.content><p>Check</p></body.content></note><media>A field</media><p>A</p>"
    (story,) = xml(nitf(content=content))
    assert (story.title, story.body, story.meta) == ("Wheat", "A", {"note": "Check"})


def test_nitf_embargo():
    embargoed = 'management-status="embargoed"'
    assert xml(nitf(docdata='<date.release norm="20900131T090000Z"/>'))[0].embargo.year == 2090
    assert xml(nitf(embargoed))[0].status == "withheld"
    assert "embargoed with no time" in str(xml(nitf(embargoed, docdata=""))[0])


def test_nitf_release_at_the_time_of_issue_is_no_embargo_unless_still_to_come():
    dates = '<date.issue norm="20900131T090000"/><date.release norm="20900131T090000"/>'
    assert xml(nitf(docdata=dates.replace("2090", "2001")))[0].embargo is None
    assert isinstance(xml(nitf(docdata=dates))[0], StoryError)
    assert xml(nitf(docdata=dates), time_zone="Europe/Rome")[0].embargo.hour == 8
    assert isinstance(xml(nitf('management-status="embargoed"', dates))[0], StoryError)


def test_nitf_can_kill_another_document():
    kill, story = xml(nitf('management-doc-idref="0" management-idref-status="canceled"'))
    assert (kill.id, kill.status, story.id, story.status) == ("0", "canceled", "1", "usable")


@pytest.mark.parametrize(("identifier", "shared"), [("wheat_2", "wheat"), ("81", None)])
def test_nitf_key_joins_versions_only_where_the_id_is_built_on_it(identifier, shared):
    docdata = f'<doc-id id-string="{identifier}"/><du-key key="wheat" version="2"/>'
    assert xml(nitf(docdata=docdata))[0].shared_id == shared


def test_nitf_kill_reaches_the_document_that_it_refers_to():
    refers = 'management-status="canceled" management-doc-idref="0"'
    assert [(it.id, it.status) for it in xml(nitf(refers, docdata=""))] == [("0", "canceled")]
    assert [it.id for it in xml(nitf(f'{refers} management-idref-status="usable"'))] == ["1"]


def test_embargo_of_inline_nitf_is_kept():
    inline = nitf(docdata='<date.release norm="20900131T090000Z"/>')
    assert xml(g2(content=f"<inlineXML>{inline}</inlineXML>"))[0].embargo.year == 2090
    assert xml(newsml(component=part("Main", inline)))[0].embargo.year == 2090


@pytest.mark.parametrize(
    ("named", "is_held"), [("", True), ("tag:acme.example,2030:1", True), ("other", False)]
)
def test_g2_package_embargo_covers_its_items(named, is_held):
    package = f"""<packageItem guid="p">
    <itemMeta><embargoed>2090-01-31T09:00:00Z</embargoed></itemMeta>
    <groupSet><group><itemRef residref="{named}"/></group></groupSet></packageItem>"""
    before, _, after = xml(f"<newsMessage><itemSet>{g2()}{package}{g2()}</itemSet></newsMessage>")
    assert bool(before.embargo) == bool(after.embargo) == is_held


def will_change(changes):
    return "".join(
        f'<StatusWillChange><FutureStatus FormalName="{status}"/>'
        f"<DateAndTime>{year}0131T090000Z</DateAndTime></StatusWillChange>"
        for status, year in map(str.split, changes.split(","))
    )


@pytest.mark.parametrize(
    ("now", "changes", "status", "year"),
    [
        ("Embargoed", "Usable 2001, Embargoed 2002, Usable 2090", "usable", 2090),
        ("Embargoed", "Usable 2090, Withheld 2002, Usable 2001", "usable", 2090),
        ("Embargoed", "Usable 2001, Embargoed 2002", "withheld", None),
        ("Usable", "Withheld 2002", "withheld", None),
        ("Usable", "Canceled 2002", "canceled", None),
        ("Usable", "Canceled 2090", "usable", None),
        ("Canceled", "Withheld 2002", "canceled", None),
    ],
)
def test_newsml_status_changes_take_effect_in_order_of_time(now, changes, status, year):
    (story,) = xml(newsml(now, will_change(changes)))
    assert (story.status, story.embargo and story.embargo.year) == (status, year)


def test_newsml_change_at_an_unreadable_time_is_refused():
    assert isinstance(xml(newsml("Usable", will_change("Withheld soon")))[0], StoryError)


def test_newsml_complex_data_is_what_its_mime_type_says():
    def read(mime_type):
        medium = f'ComplexData"/><MimeType FormalName="{mime_type}'
        return xml(newsml(component=part("Main", "<p>It rose.</p>", medium)))[0]

    assert read("application/xhtml+xml").body == "It rose."
    assert read("application/pdf") == NotAStory("data")


def test_nitf_can_put_another_document_under_embargo():
    notice, advisory = xml(nitf('management-doc-idref="0" management-idref-status="embargoed"'))
    assert (notice.id, notice.status, advisory.status) == ("0", "withheld", "usable")
    own = xml(nitf('management-doc-idref="0" management-status="embargoed"'))
    assert [it.id for it in own] == ["1"]


def test_what_is_not_for_publication_is_left_out():
    private = 'pubconstraint="p:nonpublic">Secret'
    notes = f"<edNote>Public</edNote><edNote {private}</edNote><edNote>NOT FOR PUBLICATION</edNote>"
    assert xml(g2(notes, about=f"<by {private}</by>"))[0].meta == {"note": "Public"}
    assert xml(g2(f"<embargoed/><edNote {private}</edNote>"))[0].status == "withheld"
    notes = '<note type="npa"><p>Secret</p></note><note type="pa"><p>Public</p></note><p>A</p>'
    assert xml(nitf(content=notes))[0].meta == {"note": "Public"}


@pytest.mark.parametrize(
    "document",
    [
        g2().replace(
            "<itemMeta>",
            "<rightsInfo><copyrightNotice>Acme</copyrightNotice><usageTerms>No</usageTerms>"
            "<usageTerms>radio</usageTerms></rightsInfo><itemMeta>",
        ),
        newsml().replace(
            "</NewsLines>",
            "<CopyrightLine>Acme</CopyrightLine><RightsLine>No radio</RightsLine></NewsLines>",
        ),
        nitf(docdata='<doc.copyright holder="Acme"/><doc.rights limitations="No radio"/>'),
    ],
    ids=["g2", "newsml", "nitf"],
)
def test_rights_travel_with_the_story(document):
    assert xml(document)[0].meta == {"iptc:copyrightNotice": "Acme", "iptc:usageTerms": "No radio"}


def test_header_of_inline_xhtml_is_not_body():
    page = "<html><body><header><time>Noon</time><h1>Oil</h1></header><p>It rose.</p></body></html>"
    (story,) = xml(g2(content=f"<inlineXML>{page}</inlineXML>").replace("Wheat", ""))
    assert (story.title, story.body) == ("Oil", "It rose.")


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("<main><header>Noon</header><p>A</p></main>", "A"),
        ("<section><header>Part</header><p>A</p></section>", "Part\n\nA"),
        ("<p>A</p><div><header>Facts</header></div>", "A\n\nFacts"),
    ],
)
def test_only_a_header_above_the_whole_text_is_left_out(text, body):
    assert (
        xml(g2(content=f"<inlineXML><html><body>{text}</body></html></inlineXML>"))[0].body == body
    )


@pytest.mark.parametrize(
    ("now", "changes", "status"),
    [
        ("Embargoed", [("Usable", 2001), ("Withheld", 2002), ("Canceled", 2090)], "withheld"),
        ("Usable", [("Canceled", 2001), ("Withheld", 2090)], "canceled"),
        ("Withheld", [("Canceled", 2001)], "canceled"),
    ],
)
def test_newsml_change_to_come_hides_none_that_is_past(now, changes, status):
    change = (
        '<StatusWillChange><FutureStatus FormalName="{}"/>'
        "<DateAndTime>{}0131T090000Z</DateAndTime></StatusWillChange>"
    )
    assert xml(newsml(now, "".join(change.format(*it) for it in changes)))[0].status == status


@pytest.mark.parametrize(
    ("note", "is_kept"),
    [
        ("Not for publication in Canada.", True),
        ("Not for publication or broadcast before noon", True),
        ("Nicht zur Veröffentlichung außerhalb Bayerns", True),
        ("Not for publication: call Ann before noon", False),
    ],
)
def test_note_that_limits_the_story_travels_with_it(note, is_kept):
    assert xml(g2(f"<edNote>{note}</edNote>"))[0].meta == ({"note": note} if is_kept else None)


@pytest.mark.parametrize("document", [g2(), newsml(), nitf()], ids=["g2", "newsml", "nitf"])
def test_escaped_markup_leaves_a_headline(document):
    assert xml(document.replace("Wheat", "Wheat&lt;br/>up"))[0].title == "Wheat up"
