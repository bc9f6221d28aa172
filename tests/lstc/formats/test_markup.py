import pytest

from lstc.formats.markup import html_record, text_of


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("", ""),
        ("<!-- nothing -->", ""),
        ("1 < 2 &amp; so\non\n\nNext", "1 < 2 & so on\n\nNext"),
        ("<p>Wh<b>ea</b>t\n rose<!-- x -->.<p>Oil<br>fell", "Wheat rose.\n\nOil\n\nfell"),
        ("<style>p {}</style><script>x</script>A&nbsp;b", "A b"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\n\nc"),
        ("<pre>a\nb</pre>c\nd", "a\n\nb\n\nc d"),
        ("<figure><img src=x>Credit</figure>Text", "Text"),
        ('<?xml version="1.0" encoding="latin1"?><html><head><title/></head><p>é</p></html>', "é"),
        pytest.param("<font>" * 400 + "deep", "deep", id="unclosed"),
    ],
)
def test_markup_becomes_paragraphs(markup, text):
    assert text_of(markup) == text


def test_page_gives_its_article():
    page = """<html lang="pt"><head><title>Trigo | Site</title><meta charset="latin1"></head>
    <header><h1>Site</h1></header><nav>Menu</nav><div>Advert</div>
    <article><header><h1>Trigo</h1></header><p>Preço sobe.</p><aside>More</aside></article>"""
    assert html_record(page) == {"title": "Trigo", "body": "Preço sobe.", "language": "pt"}


def test_page_with_no_article_gives_all_but_its_furniture():
    page = "<title>Oil</title><form><p>It fell.</p></form><footer>Us</footer>Again."
    assert html_record(page) == {"title": "Oil", "body": "It fell.\n\nAgain."}


@pytest.mark.parametrize("tag", ["<font size=2>", "<div>", "<blockquote><b>"])
def test_text_after_thousands_of_open_tags_is_kept(tag):
    page = html_record(f"<h1>List</h1><script>a<b</script>{f'{tag}Name<br>' * 2_100}<p>End")
    assert page == {"title": "List", "body": "Name\n\n" * 2_100 + "End"}


@pytest.mark.parametrize("wrap", ["{}", "<p>{}</p>"])
def test_entity_with_no_semicolon_is_one_only_where_it_stands_alone(wrap):
    text = "a?b=1&copy=2&reg_id=4&para[]=5&region=3&notes, Arts&centre"
    assert text_of(wrap.format(f"{text} &copy 2030")) == f"{text} © 2030"


STORY = "<h1>Oil</h1><p>It fell by a tenth in a week, and may fall further.</p>"
TEASER = "<article><h3><a href=/>Soup</a></h3>Leek.</article>"


@pytest.mark.parametrize(
    "page",
    [
        f"<main>{STORY}</main><article>Soup</article>",
        f"{TEASER}<main>{STORY}</main>",
        f"<main>{STORY}{TEASER}</main>",
        f"<main>{STORY}</main><article><h1>Soup</h1>Leek.</article>",
        f"<main>{STORY}<article><a href=/>Soup</a></article></main>",
        f"<div>{STORY}</div>{TEASER}",
    ],
)
def test_teaser_is_not_the_pages_story(page):
    assert html_record(f"<title>Oil | Site</title>{page}") == html_record(STORY)


def test_post_with_a_linked_heading_is_no_teaser_however_long_its_comments():
    post = f"<article><h2><a href=/>Oil</a></h2>{'It fell. ' * 60}</article>"
    assert html_record(f"<h1>Site</h1>{post}{'<p>So true.' * 200}")["body"].endswith("It fell.")
