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
